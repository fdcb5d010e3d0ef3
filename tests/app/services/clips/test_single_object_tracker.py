import itertools

import numpy as np
import pytest

from app.domain.labels import Origin
from app.services.clips.propagation import TrackedBox, join_passes
from app.services.clips.single_object_tracker import Observation, SingleObjectTracker
from app.services.media.video import VideoReader
from tests.app.services.clips.scenes import SIZE_WH, draw_scene, make_square
from yolocore.boxes import Detections, compute_iou


def track_object(scenes, start=None, detected=None, stride=1):
    """Return the tracked boxes of the first object, in `scenes` that are 0.1 s apart."""

    def observe_frame(frame):
        xyxy = [detected[frame]] if detected else []
        return Observation(
            np.ascontiguousarray(draw_scene(scenes[frame])[::stride, ::stride]),
            SIZE_WH,
            frame / 10,
            Detections(
                np.array(xyxy, float).reshape(-1, 4),
                np.ones(len(xyxy)),
                np.zeros(len(xyxy), int),
            ),
        )

    tracker, boxes = (
        SingleObjectTracker(observe_frame(0), start or scenes[0][0]),
        [start or scenes[0][0]],
    )
    while len(boxes) < len(scenes) and (box := tracker.update_box(observe_frame(len(boxes)))):
        boxes.append(box)
    return boxes


def compute_min_iou(boxes, truth):
    assert len(boxes) == len(truth)
    return compute_iou(np.array(boxes, float), np.array(truth, float)).diagonal().min()


@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize(
    "path",
    [
        [make_square(60, 40)] * 20,
        [make_square(60 + 40 * np.sin(n / 5), 45 + 30 * np.cos(n / 5)) for n in range(30)],
        [make_square(4 + 14 * n, 40) for n in range(10)],
        [make_square(20 + n, 20, 24 * 1.015**n) for n in range(35)],
    ],
    ids=["still", "circling", "fast", "growing"],
)
def test_a_box_follows_its_object_without_a_model(path, stride):
    assert compute_min_iou(track_object([[box] for box in path], stride=stride), path) > 0.7


def test_a_box_stays_on_its_object_while_another_occludes_it():
    path = [make_square(10 + 4 * n, 40) for n in range(28)]
    boxes = track_object([[box, other] for box, other in zip(path, path[::-1], strict=True)])
    assert compute_min_iou(boxes[-8:], path[-8:]) > 0.7


def test_a_box_keeps_its_velocity_while_its_object_is_occluded():
    path = [make_square(10 + 4 * n, 40) for n in range(25)]
    boxes = track_object([[None if 10 <= n < 16 else box] for n, box in enumerate(path)])
    assert compute_min_iou(boxes, path) > 0.6


def test_tracking_ends_when_the_object_exits_or_stays_occluded():
    assert 12 <= len(track_object([[make_square(90 + 4 * n, 40)] for n in range(25)])) <= 18
    assert (
        5 <= len(track_object([[make_square(60, 40) if n < 5 else None] for n in range(40)])) <= 22
    )


def test_detections_extend_a_track_that_the_filter_loses_and_keep_the_users_margin():
    path = [make_square(20 + 2 * n, 40) for n in range(30)]
    padded = [(x1 - 2, y1 - 2, x2 + 2, y2 + 2) for x1, y1, x2, y2 in path]
    scenes = [[box if n < 5 else None] for n, box in enumerate(path)]
    assert len(track_object(scenes, padded[0])) < 25
    assert compute_min_iou(track_object(scenes, padded[0], detected=path), padded) > 0.85


@pytest.mark.parametrize(
    "box", [(0, 0, 1, 1), (0, 0, 160, 120), (5, 60, 155, 61), (159, 0, 160, 120)]
)
def test_a_box_of_any_shape_stays_inside_the_image(box):
    boxes = np.array(track_object([[make_square(60, 40)]] * 4, box))
    assert ((boxes >= 0) & (boxes <= SIZE_WH * 2)).all()


def make_pass(lefts):
    return [TrackedBox(make_square(left, 0), Origin.ACCEPTED) for left in lefts]


@pytest.mark.parametrize(
    ("forwards", "backwards"),
    [
        (range(0, 100, 10), range(100, 0, -10)),
        ([0], [100]),
        ([0, 10, 20], [100, 90]),
        ([0, 10, 20, 30, 40, 50, 50, 50, 50, 50], [100, 90, 80, 70, 60, 50, 50, 50, 50, 50]),
    ],
    ids=["both right", "both lost at once", "both lost later", "both stuck halfway"],
)
def test_two_passes_are_joined_where_each_is_right_and_interpolated_elsewhere(forwards, backwards):
    joined = join_passes(make_pass(forwards), make_pass(backwards), 11)
    assert [box.xyxy[0] for box in joined] == pytest.approx(range(0, 101, 10))


@pytest.mark.parametrize("seed", range(30))
def test_joined_passes_have_a_box_for_each_frame_and_meet_both_labels(seed):
    rng = np.random.default_rng(seed)
    count = int(rng.integers(3, 20))
    forwards, backwards = (make_pass(rng.uniform(0, 30, rng.integers(1, count))) for _ in range(2))
    joined = join_passes(forwards, backwards, count)
    assert len(joined) == count
    assert joined[0] == forwards[0]
    assert joined[-1] == backwards[0]


def test_tracking_ends_when_the_object_exits_a_real_video(shared):
    with VideoReader(shared / "data/tracking/tud-campus.mp4") as reader:
        frames = [reader.read_frame_at(index).image for index in range(54, 71, 2)]
    # The last frame is held, so that the empty background stays for two more seconds.
    observations = [
        Observation(image, (640, 480), 0.08 * step, Detections())
        for step, image in enumerate([*frames, *frames[-1:] * 25])
    ]
    tracker = SingleObjectTracker(observations[0], (514, 151, 619, 457))
    assert 4 <= len(list(itertools.takewhile(tracker.update_box, observations[1:]))) <= 9


def test_an_object_that_stays_at_the_edge_keeps_its_box():
    path = [make_square(min(136, 100 + 4 * n), 40) for n in range(40)]
    assert compute_min_iou(track_object([[box] for box in path]), path) > 0.6
