"""Single-object tracking by a model's detections, a correlation filter, color and motion."""

from dataclasses import dataclass

import numpy as np

from app.domain.labels import Corners, clip_corners
from app.services.clips.correlation_filter import CorrelationFilter
from yolocore.boxes import Detections, Floats, compute_iou
from yolocore.images import RgbImage
from yolocore.tracking.appearance import compute_histograms, embed_histograms

# Below either of these the object counts as occluded, and its box keeps its velocity.
_MIN_RESPONSE, _MIN_COLOR_SIMILARITY = 0.35, 0.8
_COLOR_MEMORY_SECONDS = 5.0  # long, so that it adapts to the light but not to the background
_OCCLUSION_TIMEOUT_SECONDS = 1.5
_EXIT_TIMEOUT_SECONDS = 0.2  # for an object whose colors vanish at the image border
_BORDER_MARGIN = 0.1  # of the box's sides
_MIN_VISIBLE_FRACTION = 0.4  # of the box
_VELOCITY_MEMORY_SECONDS = 0.3
_SEARCH_SIGMA, _INITIAL_SEARCH_SIGMA = 0.45, 1.0  # box sizes, with and without a known velocity
_MIN_DETECTION_IOU = 0.5  # between a detection and the predicted box
_AMBIGUOUS_IOU = 0.3  # with a second detection, to which the box could jump
_SAME_OBJECT_IOU = 0.7  # between a detection and the user's box
_CENTER_GAIN, _SIZE_GAIN = 0.4, 0.2  # the fraction of the way to a detection that the box moves
_SCALE_STEP, _SCALE_GAIN = 1.06, 0.4


@dataclass(frozen=True, eq=False)
class Observation:
    """The tracker's input for one frame."""

    image: RgbImage  # may be downscaled from `size_wh`
    size_wh: tuple[int, int]
    seconds: float
    detections: Detections  # of any class; empty without a model

    @property
    def scale(self) -> float:
        return float(self.image.shape[1] / self.size_wh[0])


class SingleObjectTracker:
    """Tracks one box forwards or backwards in time, in the order of the observations."""

    def __init__(self, start: Observation, xyxy: Corners, velocity: Floats | None = None) -> None:
        """`velocity` is that of the box's center, in pixels per second."""
        self._center, self._size = _to_center_and_size(np.array(xyxy, float))
        self._velocity = velocity
        self._seconds = self._last_match_seconds = start.seconds
        self.is_detected = False  # whether a detection positioned the latest box
        self.is_uncertain = False  # whether the latest box is unmatched or ambiguous
        self._filter = CorrelationFilter(start.image, *self._scale_box(start))
        self._histogram = self._compute_histogram(start, self._center)
        # The user's margins around the object are preserved relative to the model's box.
        self._user_offset, self._user_scale = np.zeros(2), np.ones(2)
        overlaps = compute_iou(np.array([xyxy]), start.detections.xyxy)[0]
        if overlaps.max(initial=0) > _SAME_OBJECT_IOU:
            center, size = _to_center_and_size(start.detections.xyxy[overlaps.argmax()])
            self._user_offset, self._user_scale = (self._center - center) / size, self._size / size

    def update_box(self, observation: Observation) -> Corners | None:
        """Return the box in the next frame, or None once the object has exited or is lost."""
        elapsed, previous_center = observation.seconds - self._seconds, self._center
        if self._velocity is not None:
            self._center = self._center + self._velocity * elapsed
        self._seconds, predicted_xyxy = observation.seconds, self._xyxy
        peak_center, response = self._find_peak(observation)
        histogram = self._compute_histogram(observation, peak_center)
        has_same_colors = (
            embed_histograms(histogram) @ embed_histograms(self._histogram) >= _MIN_COLOR_SIMILARITY
        )
        if is_matched := bool(has_same_colors and response >= _MIN_RESPONSE):
            self._center = peak_center
            self._histogram = _blend(self._histogram, histogram, elapsed, _COLOR_MEMORY_SECONDS)
        self.is_detected = self._move_to_detection(observation.detections, predicted_xyxy)
        is_visible = is_matched or self.is_detected
        if is_matched and not self.is_detected:
            self._update_size(observation)
        if is_visible:
            self._last_match_seconds = observation.seconds
            self._filter.update_filter(observation.image, *self._scale_box(observation))
        if is_visible and elapsed:
            measured = (self._center - previous_center) / elapsed
            previous = measured if self._velocity is None else self._velocity
            self._velocity = _blend(previous, measured, elapsed, _VELOCITY_MEMORY_SECONDS)

        x1, y1, x2, y2 = xyxy = clip_corners(tuple(self._xyxy.tolist()), *observation.size_wh)
        visible_fraction = (x2 - x1) * (y2 - y1) / self._size.prod()
        overlap_count = (
            compute_iou(self._xyxy[None], observation.detections.xyxy) > _AMBIGUOUS_IOU
        ).sum()
        # A box that is mostly outside the image is expected not to match.
        self.is_uncertain = bool(overlap_count > 1 or (not is_visible and visible_fraction > 0.5))
        border_distance = np.minimum(self._center, observation.size_wh - self._center)
        is_exiting = not has_same_colors and any(
            border_distance < (0.5 + _BORDER_MARGIN) * self._size
        )
        timeout = _EXIT_TIMEOUT_SECONDS if is_exiting else _OCCLUSION_TIMEOUT_SECONDS
        is_lost = abs(observation.seconds - self._last_match_seconds) > timeout
        return None if is_lost or visible_fraction < _MIN_VISIBLE_FRACTION else xyxy

    @property
    def _xyxy(self) -> Floats:
        return _to_xyxy(self._center, self._size)

    def _find_peak(self, observation: Observation) -> tuple[Floats, float]:
        """Return the most probable center, given the motion, and the filter's response there."""
        response = self._filter.compute_response(observation.image, *self._scale_box(observation))
        shifts = self._filter.offsets * self._size
        sigma = _INITIAL_SEARCH_SIGMA if self._velocity is None else _SEARCH_SIGMA
        posterior = response * np.exp(-(shifts**2).sum(-1) / (2 * sigma**2 * self._size.prod()))
        peak = np.unravel_index(posterior.argmax(), posterior.shape)
        neighborhood = tuple(slice(max(0, index - 1), index + 2) for index in peak)
        weights = posterior[neighborhood] - posterior[neighborhood].min() + 1e-9
        return self._center + np.average(shifts[neighborhood], (0, 1), weights), response[peak]

    def _move_to_detection(self, detections: Detections, predicted_xyxy: Floats) -> bool:
        """Move the box towards the detection that overlaps it most. Return whether one does."""
        centers, sizes = _to_center_and_size(detections.xyxy)
        centers, sizes = centers + self._user_offset * sizes, sizes * self._user_scale
        overlaps = compute_iou(
            np.array([self._xyxy, predicted_xyxy]), _to_xyxy(centers, sizes)
        ).mean(0)
        if overlaps.max(initial=0) < _MIN_DETECTION_IOU:
            return False
        self._center = self._center + _CENTER_GAIN * (centers[overlaps.argmax()] - self._center)
        self._size = self._size + _SIZE_GAIN * (sizes[overlaps.argmax()] - self._size)
        return True

    def _update_size(self, observation: Observation) -> None:
        center, size = self._scale_box(observation)
        factors = (1, _SCALE_STEP, 1 / _SCALE_STEP)
        peaks = [
            self._filter.compute_response(observation.image, center, size * factor).max()
            for factor in factors
        ]
        self._size = self._size * factors[np.argmax(peaks)] ** _SCALE_GAIN

    def _compute_histogram(self, observation: Observation, center: Floats) -> Floats:
        xyxy = _to_xyxy(center, self._size) * observation.scale
        return np.asarray(compute_histograms(observation.image, xyxy[None])[0])

    def _scale_box(self, observation: Observation) -> tuple[Floats, Floats]:
        """Return the box's center and size in the pixels of `observation.image`."""
        return self._center * observation.scale, (self._size * observation.scale).clip(2)


def _blend(average: Floats, value: Floats, elapsed: float, memory_seconds: float) -> Floats:
    """Return the exponential moving `average` after `value` has held for `elapsed` seconds."""
    return average + min(1, abs(elapsed) / memory_seconds) * (value - average)


def _to_center_and_size(xyxy: Floats) -> tuple[Floats, Floats]:
    return (xyxy[..., :2] + xyxy[..., 2:]) / 2, xyxy[..., 2:] - xyxy[..., :2]


def _to_xyxy(center: Floats, size: Floats) -> Floats:
    return np.concatenate([center - size / 2, center + size / 2], -1)
