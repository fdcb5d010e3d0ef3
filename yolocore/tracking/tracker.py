"""The online tracker, which assigns ids to each frame's boxes from the previous frames alone.

As in ByteTrack (Zhang et al., 2022), a weak detection can extend a track but cannot start one.
"""

import itertools
import math
from array import array
from collections import defaultdict, deque
from dataclasses import dataclass, field, replace

import numpy as np

from yolocore.boxes import Detections, Floats, compute_ioa, compute_iou, get_areas
from yolocore.images import RgbImage
from yolocore.letterbox import resize_image
from yolocore.tracking import appearance, association, motion
from yolocore.tracking.camera import CameraMotionEstimator
from yolocore.tracking.motion import MotionState
from yolocore.tracking.poses import IDENTITY, Poses, transform_boxes, transform_points
from yolocore.tracking.tracks import (
    MAX_STATIC_DISTANCE,
    MIN_STATIC_SCORE_FRACTION,
    WEAK_SCORE_FRACTION,
    Recording,
    Track,
    Tracklet,
)

CONFIRM_SECONDS, CONFIRM_DETECTIONS = 0.3, 3
# An unmatched track ends after both a time and a number of frames, so any frame rate allows a miss.
TIMEOUT_SECONDS, TIMEOUT_FRAMES = 2.5, 3
TENTATIVE_TIMEOUT_SECONDS, TENTATIVE_TIMEOUT_FRAMES = 0.2, 2
GAP_STEP_RATIO = 5  # a frame interval this many times the previous one is a gap in the recording
APPEARANCE_MEMORY_SECONDS = 0.75
SCORE_MEMORY_SECONDS = 30.0
DUPLICATE_IOU = 0.7  # two classes' boxes with this IoU are one object
# A tracklet ends at an ambiguous match, or after a gap that exceeds both of these.
TRACKLET_GAP_SECONDS, TRACKLET_GAP_FRAMES = 0.3, 2
_MAX_BACKLOG_LENGTH = 64

_Observation = tuple[int, float, list[float], float]  # frame, seconds, scene box, score


class _TrackletBuilder:
    def __init__(self) -> None:
        self.rows = array("d")  # frame, x1, y1, x2, y2, score, class, confident
        self.histograms: list[Floats] = []
        self._second = -1

    def add_row(self, row: tuple[float, ...], histogram: Floats, seconds: float) -> None:
        self.rows.extend(row)
        if int(seconds) == self._second:
            self.histograms[-1] += histogram
        else:
            self._second = int(seconds)
            self.histograms.append(histogram.astype(np.float32))

    def build_tracklet(self) -> Tracklet:
        rows = np.frombuffer(self.rows).reshape(-1, 8)
        frames, classes = rows[:, 0].astype(np.int32), rows[:, 6].astype(np.int32)
        boxes = rows[:, 1:6].astype(np.float32)
        return Tracklet(
            frames, boxes[:, :4], boxes[:, 4], classes, rows[:, 7] > 0, np.array(self.histograms)
        )


@dataclass
class _Target:
    last_seen: float
    histogram: Floats
    origin: list[float]  # its first box, in scene coordinates
    id: int = 0  # 0 until it is confirmed
    detection_count: int = 0
    missed_frames: int = 0
    backlog: deque[_Observation] = field(default_factory=lambda: deque(maxlen=_MAX_BACKLOG_LENGTH))
    class_index: int = 0
    confident_detections: int = 0
    confident_seconds: float = 0.0
    confident_scores: float = 0.0  # their sum
    votes: defaultdict[int, float] = field(default_factory=lambda: defaultdict(float))
    tracklet: _TrackletBuilder | None = None


class Tracker:
    """Call `update` with each frame in turn.

    `confidence` is the score threshold, for all classes or for each. Pass detections down to
    `WEAK_SCORE_FRACTION` of it. With `record` it keeps the tracklets that `refine` needs; without,
    it keeps no state for ended tracks.
    """

    def __init__(self, confidence: float | Floats, record: bool = False) -> None:
        self.confidence = confidence
        self.size_wh = (0, 0)  # of the first frame, to which any other size is scaled
        self.camera = CameraMotionEstimator()
        self.follows_gap = False  # whether the last frame came after a gap in the recording
        self._record = record
        self._targets: list[_Target] = []
        self._motion = MotionState.from_boxes(np.zeros((0, 4)), self.size_wh)
        self._associator = association.Associator()
        self._tracklets: list[Tracklet] = []
        self._poses: dict[int, Poses] = {}
        self._frame = -1
        self._seconds = self._step = 0.0
        self._last_id = 0
        self._typical_scores: dict[int, float] = {}  # a running mean of each class's best score

    @property
    def active_ids(self) -> set[int]:
        """The tracks that may still get boxes."""
        return {target.id for target in self._targets if target.id}

    def update(
        self, detections: Detections, image: RgbImage, seconds: float, frame: int | None = None
    ) -> Detections:
        """Return the boxes of confirmed tracks. Without `frame`, frames are counted from 0."""
        size_wh = (image.shape[1], image.shape[0])
        if self._frame < 0:
            self.size_wh, self._seconds = size_wh, seconds
        scale = np.tile(np.divide(self.size_wh, size_wh), 2)
        if size_wh != self.size_wh:
            image = resize_image(image, self.size_wh)
            detections = replace(detections, xyxy=detections.xyxy * scale)
        self._start_frame(seconds, self._frame + 1 if frame is None else frame)
        self._compensate_camera_motion(image, detections.xyxy)
        detections = _remove_duplicates(
            detections[detections.scores >= WEAK_SCORE_FRACTION * self._get_thresholds(detections)]
        )
        tracked = self._match_detections(detections, image)
        return replace(tracked, xyxy=tracked.xyxy / scale)

    def pop_segments(self) -> list[Track]:
        """Return the confirmed tracks' boxes since the last call, as one-frame tracks.

        They are in scene coordinates, and include the boxes from before a track had its id.
        """
        segments = []
        for target in self._targets:
            while target.id and target.backlog:
                frame, *values = target.backlog.popleft()
                seconds, xyxy, scores = (np.array([value]) for value in values)
                segments.append(Track(target.id, target.class_index, frame, seconds, xyxy, scores))
        return segments

    def finish(self) -> Recording:
        """Return the recorded tracklets and camera poses."""
        for target in self._targets:
            self._close_tracklet(target)
        if self.camera.is_travelling or not self._poses:
            return Recording(self._tracklets)
        poses = np.tile(IDENTITY, (self._frame + 1, 1))
        poses[list(self._poses)] = list(self._poses.values())
        return Recording(self._tracklets, poses)

    def _start_frame(self, seconds: float, frame: int) -> None:
        """Advance the clock, and remove the targets that timed out or left the image."""
        step = seconds - self._seconds
        self.follows_gap = (
            step > max(TIMEOUT_SECONDS, GAP_STEP_RATIO * self._step) and self._step > 0
        )
        is_lost = np.array([self._has_timed_out(target) for target in self._targets], bool)
        if self.follows_gap:  # only a static object can be recognized after it, by its position
            speeds = np.linalg.norm(self._motion.velocity, axis=1) / self._motion.size
            is_lost |= speeds > motion.MIN_SPEED
            for target in self._targets:
                target.last_seen += step - self._step
            self._associator.reset_previous_frame()
        self._frame, self._seconds, self._step = frame, seconds, step
        unmatched_seconds = self._get_unmatched_seconds()
        # A static object that a swaying camera has moved out of view will return.
        distances = np.linalg.norm(self._motion.velocity, axis=1) * unmatched_seconds
        is_lost |= self._motion.predict_state(unmatched_seconds).is_outside(self.size_wh) & (
            distances > self._motion.size / 2
        )
        if is_lost.any():
            for target in itertools.compress(self._targets, is_lost):
                self._close_tracklet(target)
            self._targets = list(itertools.compress(self._targets, ~is_lost))
            self._motion = self._motion[~is_lost]

    def _compensate_camera_motion(self, image: RgbImage, xyxy: Floats) -> None:
        transform = self.camera.update(image, xyxy)
        if self._record and not np.array_equal(self.camera.pose, IDENTITY):
            self._poses[self._frame] = self.camera.pose
        if np.array_equal(transform, IDENTITY):
            return
        if self.camera.is_travelling:  # from this frame on, the view's motion is the objects' own
            states = self._motion
            shift = transform_points(states.center, transform) - states.center
            velocity = shift / max(self._step, association.MIN_STEP_SECONDS)
            # A missed target's position was moved with the view up to the previous frame.
            center = states.center - velocity * (
                self._get_unmatched_seconds()[:, None] - self._step
            )
            self._motion = replace(states, center=center, velocity=states.velocity + velocity)
        else:
            self._motion = self._motion.transform_state(transform)
            self._associator.transform_previous_frame(transform)

    def _match_detections(self, detections: Detections, image: RgbImage) -> Detections:
        confident = detections.scores >= self._get_thresholds(detections)
        self._update_typical_scores(detections[confident], self._step)
        histograms = appearance.compute_histograms(image, detections.xyxy)
        observed = MotionState.from_boxes(detections.xyxy, self.size_wh)
        targets = self._targets
        matches = self._associator.match(
            association.TargetBatch(
                self._motion,
                self._get_unmatched_seconds(),
                np.array([t.histogram for t in targets]).reshape(-1, appearance.HISTOGRAM_LENGTH),
                np.array([target.class_index for target in targets], np.int64),
                np.array([target.id > 0 for target in targets], bool),
                np.array([target.detection_count == 1 for target in targets], bool),
            ),
            association.DetectionBatch(observed, histograms, detections.classes, confident),
            self._step,
            self.size_wh,
        )
        matched = [targets[row] for row in matches.rows]
        for target, is_ambiguous in zip(matched, matches.is_ambiguous, strict=True):
            has_gap = self._seconds - target.last_seen > TRACKLET_GAP_SECONDS + self._step
            if is_ambiguous or (has_gap and target.missed_frames > TRACKLET_GAP_FRAMES):
                self._close_tracklet(target)
        scene_xyxy = transform_boxes(detections.xyxy, self.camera.pose).tolist()
        new_columns = np.setdiff1d(np.flatnonzero(confident), matches.columns, assume_unique=True)
        matched += [
            _Target(self._seconds, histograms[c].copy(), scene_xyxy[c]) for c in new_columns
        ]
        missed_rows = np.setdiff1d(np.arange(len(targets)), matches.rows, assume_unique=True)
        for row in missed_rows:
            targets[row].missed_frames += 1
        self._targets = matched + [targets[row] for row in missed_rows]
        self._motion = MotionState.concatenate_states(
            [matches.states, observed[new_columns], self._motion[missed_rows]]
        )

        overlaps = compute_ioa(detections.xyxy, detections.xyxy)
        np.fill_diagonal(overlaps, 0)
        visibility = (1 - overlaps.max(1, initial=0)).clip(min=0.1) ** 2  # occlusion mixes colors
        columns = np.concatenate([matches.columns, new_columns])
        follows_flow = np.append(matches.follows_flow, np.zeros(len(new_columns), bool))
        for target, column, has_prior in zip(matched, columns.tolist(), follows_flow, strict=True):
            score, class_index = float(detections.scores[column]), int(detections.classes[column])
            target.last_seen, target.missed_frames = self._seconds, 0
            target.detection_count += 1
            target.backlog.append((self._frame, self._seconds, scene_xyxy[column], score))
            target.votes[class_index] += score
            target.class_index = max(target.votes, key=target.votes.__getitem__)
            if confident[column] and not target.id:
                self._try_to_confirm(target, scene_xyxy[column], score, bool(has_prior))
            weight = visibility[column] * score
            # A running mean at first, since an entering object's first box shows only a part.
            gain = weight * max(self._step / APPEARANCE_MEMORY_SECONDS, 1 / target.detection_count)
            target.histogram += min(1.0, gain) * (histograms[column] - target.histogram)
            if self._record:
                target.tracklet = target.tracklet or _TrackletBuilder()
                box = detections.xyxy[column].tolist()
                values = (self._frame, *box, score, class_index, confident[column])
                target.tracklet.add_row(values, weight * histograms[column], self._seconds)
        ids = np.array([target.id for target in matched], np.int64)
        classes = np.array([target.class_index for target in matched], np.int64)
        tracked = Detections(detections.xyxy[columns], detections.scores[columns], classes, ids)
        return tracked[ids > 0]

    def _get_unmatched_seconds(self) -> Floats:
        return np.array([self._seconds - target.last_seen for target in self._targets])

    def _get_thresholds(self, detections: Detections) -> Floats | float:
        confidence = self.confidence
        return confidence[detections.classes] if isinstance(confidence, np.ndarray) else confidence

    def _update_typical_scores(self, sorted_detections: Detections, step: float) -> None:
        best = dict(
            zip(
                sorted_detections.classes.tolist()[::-1],
                sorted_detections.scores.tolist()[::-1],
                strict=True,
            )
        )
        gain = min(1.0, step / SCORE_MEMORY_SECONDS)
        for class_index, score in best.items():
            average = self._typical_scores.get(class_index, score)
            self._typical_scores[class_index] = average + gain * (score - average)

    def _try_to_confirm(
        self, target: _Target, box: list[float], score: float, follows_flow: bool
    ) -> None:
        """Give `target` an id once it has lasted long enough, or has moved far enough."""
        target.confident_detections += 1
        target.confident_seconds += self._step
        target.confident_scores += score
        mean_score = target.confident_scores / target.confident_detections
        typical_score = self._typical_scores.get(target.class_index, 0)
        has_high_score = mean_score >= MIN_STATIC_SCORE_FRACTION * typical_score
        distance = math.dist(*motion.compute_centers(np.array([target.origin, box])))
        has_moved = distance >= MAX_STATIC_DISTANCE * math.sqrt(get_areas(np.array([box]))[0])
        has_lasted = target.confident_seconds >= CONFIRM_SECONDS
        if target.confident_detections >= CONFIRM_DETECTIONS:
            is_confirmed = sum(map(int, (has_lasted, has_moved, has_high_score))) >= 2
        else:  # a fast object may be in view for only two frames
            is_confirmed = has_moved and has_high_score and (follows_flow or has_lasted)
        if is_confirmed:
            target.id = self._last_id = self._last_id + 1

    def _has_timed_out(self, target: _Target) -> bool:
        seconds, frames = (
            (TIMEOUT_SECONDS, TIMEOUT_FRAMES)
            if target.id
            else (TENTATIVE_TIMEOUT_SECONDS, TENTATIVE_TIMEOUT_FRAMES)
        )
        return self._seconds - target.last_seen > seconds and target.missed_frames > frames

    def _close_tracklet(self, target: _Target) -> None:
        if target.tracklet:
            self._tracklets.append(target.tracklet.build_tracklet())
            target.tracklet = None


def _remove_duplicates(detections: Detections) -> Detections:
    """Apply NMS across classes, since a detector may report a van as a car and a truck."""
    detections = detections[np.argsort(-detections.scores, kind="stable")]
    return detections[
        np.triu(compute_iou(detections.xyxy, detections.xyxy), 1).max(0, initial=0) <= DUPLICATE_IOU
    ]
