import numpy as np
import pytest

from tests.support import scenes
from yolocore.tracking.camera import CameraMotionEstimator

pytestmark = pytest.mark.slow


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def assert_exact_counts(scene, rate, rng, line_x=scenes.LINE_X, camera_offsets=None):
    clip_count, live_count = scenes.count_scene(scene, rate, rng, line_x, camera_offsets)
    assert clip_count == scene.count_crossings(line_x)
    assert live_count == scene.count_crossings(line_x)


@pytest.mark.parametrize(
    ("spacing", "step_fraction", "rate"), [(1.5, 0.45, 30), (3, 0.3, 1), (6, 0.45, 30)]
)
def test_identical_objects_in_a_row_are_each_counted(rng, spacing, step_fraction, rate):
    assert_exact_counts(scenes.make_conveyor(spacing, step_fraction, rng, count=20), rate, rng)


def test_a_row_at_half_its_spacing_is_not_taken_for_static_objects(rng, monkeypatch):
    monkeypatch.setattr(scenes, "OBJECT_SIZE", 96)
    monkeypatch.setattr(scenes, "EDGE_NOISE", 0.02)
    monkeypatch.setattr(scenes, "MISS_PROBABILITY", 0)
    for rightward, leftward in scenes.count_scene(scenes.make_conveyor(3.1, 0.48, rng), 30, rng):
        assert rightward == 50
        assert leftward == 0


def test_a_conveyor_may_stop_and_start(rng):
    assert_exact_counts(scenes.make_conveyor(2, 0.4, rng, count=20, pause_frames=6), 10, rng)


def test_traffic_is_counted_in_both_directions(rng):
    assert_exact_counts(scenes.make_traffic(3, 0.4, rng, count=20), 10, rng)


@pytest.mark.parametrize("line_x", [2, scenes.SIZE_WH[0] - 2])
def test_a_line_at_the_image_border_counts_every_object(rng, line_x):
    scene = scenes.make_conveyor(3, 0.2, rng, count=10)
    # The clip continues after the last object, so that its live track ends.
    xyxy = np.concatenate([scene.xyxy, scene.xyxy[-1:].repeat(5, 0)])
    assert_exact_counts(scenes.Scene(xyxy, scene.colors), 10, rng, line_x)


@pytest.mark.parametrize("radians_per_frame", [0.3, 0.8])
def test_a_swaying_camera_gives_no_crossing_of_static_objects(rng, radians_per_frame):
    scene = scenes.make_conveyor(3, 0.2, rng, count=3)
    static_scene = scenes.Scene(scene.xyxy[:1].repeat(40, 0), scene.colors)
    offsets = (np.sin(np.arange(40) * radians_per_frame)[:, None] * [70, 10]).astype(int)
    assert_exact_counts(static_scene, 10, rng, camera_offsets=offsets)


def test_a_camera_that_was_nudged_while_covered_is_registered_to_its_first_frame(rng):
    background, estimator = scenes.draw_texture(scenes.SIZE_WH, rng), CameraMotionEstimator()
    for image in [background, np.zeros_like(background), *[np.roll(background, 12, axis=1)] * 10]:
        estimator.update(image, np.zeros((0, 4)))
    assert estimator.pose == pytest.approx([1, -12], abs=0.5)


def test_objects_on_a_belt_that_fills_the_image_are_counted(rng):
    scene = scenes.make_conveyor(3, 0.125, rng, count=12)
    offsets = np.arange(len(scene.xyxy))[:, None] * [9, 0]
    static_scene = scenes.Scene(scene.xyxy - np.tile(offsets, 2)[:, None], scene.colors)
    assert scenes.count_scene(static_scene, 10, rng, camera_offsets=offsets) == [(12, 0)] * 2
