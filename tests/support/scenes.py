"""Drawn conveyors, traffic and crowds with synthetic detections, for tests and benchmarks.

`spacing` is the distance between neighbors in object sizes, and `step_fraction` is the fraction of
that distance by which the fastest object moves in one frame.
"""

from dataclasses import dataclass
from types import SimpleNamespace

import cv2
import numpy as np

from app.services.analysis.video_counts import RegionTotals
from app.services.inference.live_counter import LiveCounter
from app.services.inference.stream import create_frame_result
from app.services.media.video import Camera, Frame
from yolocore.boxes import Detections, clip_boxes, compute_ioa, get_areas
from yolocore.tracking.counting import Region, count_events
from yolocore.tracking.refinement import refine
from yolocore.tracking.tracker import Tracker

SIZE_WH = (480, 270)
LINE_X = 240
CONFIDENCE = 0.25
OBJECT_SIZE = 24
EDGE_NOISE = 0.04  # standard deviation of each box edge, in object sizes
MISS_PROBABILITY = 0.05
FALSE_POSITIVES_PER_FRAME = 0.02
MIN_VISIBLE_FRACTION = 0.4  # an object that is more truncated or occluded is not detected


@dataclass(frozen=True)
class Scene:
    xyxy: np.ndarray  # [frames, objects, 4], including positions outside the image
    colors: np.ndarray  # [objects, 3]

    def count_crossings(self, x):
        """Return the net number of objects that cross column `x` rightwards, and leftwards."""
        is_past = (self.xyxy[[0, -1], :, 0] + self.xyxy[[0, -1], :, 2]) / 2 > x
        return int((~is_past[0] & is_past[1]).sum()), int((is_past[0] & ~is_past[1]).sum())


def make_conveyor(spacing, step_fraction, rng, count=50, pause_frames=0):
    """Return a row of identical objects. The belt stops for `pause_frames` after every 20."""
    gap = spacing * OBJECT_SIZE
    starts = SIZE_WH[0] * 0.4 - gap * (np.arange(count) + rng.uniform(0, 0.04, count))
    steps = np.full(int((SIZE_WH[0] - starts[-1]) / (gap * step_fraction)) + 4, gap * step_fraction)
    steps = np.insert(steps, np.arange(20, len(steps), 20).repeat(pause_frames), 0)
    x = starts + (np.cumsum(steps) - steps[0])[:, None]
    centers = np.stack([x, np.broadcast_to(135 + rng.normal(0, 1, count), x.shape)], -1)
    return Scene(_to_boxes(centers, OBJECT_SIZE), np.tile((200, 40, 40), (count, 1)))


def make_traffic(spacing, step_fraction, rng, count=52):
    """Return two lanes each way, with their own varying speeds, random gaps and three colors."""
    gap, lane_count = spacing * OBJECT_SIZE, count // 4
    offsets = np.cumsum(gap * (1 + rng.exponential(0.4, (4, lane_count))), axis=1)
    lane_speeds = gap * step_fraction * np.array([0.7, 1, 0.9, 0.6])
    frame_count = int(((offsets[:, -1] + SIZE_WH[0] + 60) / (0.8 * lane_speeds)).max()) + 8
    phases = np.arange(frame_count)[:, None] / 15 + rng.uniform(0, 6, 4)
    distances = np.cumsum(lane_speeds * (0.85 + 0.15 * np.sin(phases)), axis=0)
    x = distances[..., None] - offsets - 30
    x[:, 2:] = SIZE_WH[0] - x[:, 2:]
    y = np.broadcast_to(np.array([80, 112, 158, 190])[:, None], x.shape)
    centers = np.stack([x, y], -1).reshape(frame_count, -1, 2)
    size_wh = np.array([26, 20]) * rng.uniform(0.9, 1.1, (4 * lane_count, 1))
    palette = np.array([(230, 230, 230), (30, 30, 30), (170, 170, 180)])
    return Scene(_to_boxes(centers, size_wh), palette[rng.integers(0, 3, 4 * lane_count)])


def make_crowd(spacing, step_fraction, rng, count=50):
    """Return people who walk both ways on curved paths and occlude each other.

    There is one person for each square whose side is `spacing`.
    """
    gap = spacing * OBJECT_SIZE
    length = count * gap**2 / 200
    speeds = gap * step_fraction * rng.uniform(0.6, 1, count)
    frames = np.arange(int((length + SIZE_WH[0] + 60) / (0.6 * gap * step_fraction)) + 3)
    distances = frames[:, None] * speeds - rng.uniform(30, 30 + length, count)
    x = np.where(np.arange(count) % 2, distances, SIZE_WH[0] - distances)
    y = rng.uniform(45, 225, count) + 15 * np.sin(x / 70 + rng.uniform(0, 6, count))
    size_wh = np.array([16, 36]) * rng.uniform(0.9, 1.1, (count, 1))
    return Scene(_to_boxes(np.stack([x, y], -1), size_wh), rng.integers(20, 235, (count, 3)))


def draw_texture(size_wh, rng):
    """Return a grey RGB image of smooth noise."""
    noise = rng.integers(90, 160, (size_wh[1] // 6, size_wh[0] // 6), np.uint8)
    return cv2.cvtColor(cv2.resize(noise, size_wh), cv2.COLOR_GRAY2RGB)


def iter_frames(scene, rng, camera_offsets=None):
    """Yield each frame's image and detections. `camera_offsets` [frames, 2] shifts the view."""
    background = draw_texture(SIZE_WH, rng)
    for index, xyxy in enumerate(scene.xyxy):
        offset = np.zeros(2, int) if camera_offsets is None else camera_offsets[index]
        image = np.roll(background, tuple(offset), axis=(1, 0))
        xyxy = xyxy + np.tile(offset, 2)
        boxes = clip_boxes(xyxy, (0, 0, *SIZE_WH))
        visible = np.flatnonzero(get_areas(boxes) > 0)
        visible = visible[np.argsort(xyxy[visible, 3], kind="stable")]  # the nearest is drawn last
        boxes = boxes[visible]
        for (x1, y1, x2, y2), color in zip(boxes.astype(int), scene.colors[visible], strict=True):
            image[y1:y2, x1:x2] = color
        occluded = np.triu(compute_ioa(boxes, boxes), 1).max(1, initial=0)
        fraction = get_areas(boxes) / get_areas(xyxy[visible]) * (1 - occluded)
        boxes = boxes[
            (fraction >= MIN_VISIBLE_FRACTION) & (rng.random(len(boxes)) > MISS_PROBABILITY)
        ]
        boxes = boxes + rng.normal(0, EDGE_NOISE * OBJECT_SIZE, boxes.shape)
        false_count = rng.poisson(FALSE_POSITIVES_PER_FRAME)
        false_boxes = _to_boxes(rng.uniform(0, SIZE_WH, (false_count, 2)), OBJECT_SIZE)
        scores = np.append(rng.uniform(0.6, 0.9, len(boxes)), rng.uniform(0.2, 0.5, false_count))
        boxes = clip_boxes(np.vstack([boxes, false_boxes]), (0, 0, *SIZE_WH))
        yield image, Detections(boxes, scores, np.zeros(len(scores), np.int64))


def count_scene(scene, rate, rng, line_x=LINE_X, camera_offsets=None):
    """Return the rightward and leftward crossings of column `line_x`: of the clip, and live."""
    line = Region(((line_x, 0), (line_x, SIZE_WH[1])))
    counter = LiveCounter(Camera(0), SimpleNamespace(classes=("object",), confidence=CONFIDENCE))
    counter.tracker = Tracker(CONFIDENCE, record=True)  # one pass then gives both counts
    counter.set_regions([line])
    times = np.arange(len(scene.xyxy)) / rate
    for index, (image, detections) in enumerate(iter_frames(scene, rng, camera_offsets)):
        frame = Frame(image, SIZE_WH, counter.source, index, float(times[index]))
        counter.update(create_frame_result(frame, detections), frame, CONFIDENCE)
    counter.finish()
    clip_events = count_events(refine(counter.tracker.finish(), times, SIZE_WH), line)
    totals = map(RegionTotals.from_events, (clip_events, counter.get_counts().events[0]))
    return [(total.forward, total.backward) for total in totals]


def _to_boxes(centers, size_wh):
    return np.concatenate([centers - size_wh / 2, centers + size_wh / 2], -1)
