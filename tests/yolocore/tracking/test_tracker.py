import pickle

import numpy as np
import pytest

from yolocore.boxes import Detections
from yolocore.tracking.refinement import refine
from yolocore.tracking.tracker import Tracker

RED, BLUE = (200, 40, 40), (40, 40, 200)


def make_object(x, y=100, color=RED, score=0.9, class_index=0):
    return (x, y, x + 20, y + 50), color, score, class_index


def run_tracker(get_objects, seconds, rate=10, scale=1, record=True):
    """Return the tracker, times and ids per frame, for noisy detections of `get_objects(time)`."""
    tracker, rng, ids = Tracker(0.25, record), np.random.default_rng(0), []
    times = np.arange(round(seconds * rate)) / rate
    for time in times.tolist():
        objects = get_objects(time)
        image = np.full((240 * scale, 400 * scale, 3), 120, np.uint8)
        xyxy = np.array([item[0] for item in objects], float).reshape(-1, 4) * scale
        for (x1, y1, x2, y2), item in zip(xyxy.astype(int), objects, strict=True):
            image[y1:y2, x1:x2] = item[1]
        detections = Detections(
            xyxy + rng.normal(0, 0.7 * scale, xyxy.shape),
            np.array([item[2] for item in objects]),
            np.array([item[3] for item in objects], int),
        )
        ids.append(tracker.update(detections, image, time).track_ids.tolist())
    return tracker, times, ids


def compute_final_tracks(get_objects, seconds, **options):
    tracker, times, _ = run_tracker(get_objects, seconds, **options)
    return refine(tracker.finish(), times, tracker.size_wh)


@pytest.mark.parametrize(("rate", "scale"), [(3, 1), (10, 1), (60, 1), (10, 3)])
def test_objects_that_cross_while_occluded_keep_their_tracks_at_any_rate_and_size(rate, scale):
    def get_objects(time):
        return (
            []
            if 2.5 < time < 5.5
            else [make_object(30 + 40 * time), make_object(350 - 40 * time, 104, BLUE)]
        )

    tracks = compute_final_tracks(get_objects, 8, rate=rate, scale=scale)
    assert [track.frames for track in tracks] == [range(8 * rate)] * 2
    rightwards = min(tracks, key=lambda track: track.xyxy[0, 0])
    assert rightwards.xyxy[:, 0] / scale == pytest.approx(30 + 40 * rightwards.seconds, abs=3)


def test_color_distinguishes_objects_that_meet_while_occluded_and_reverse():
    def get_objects(time):
        distance = 25 * min(time, 8 - time)
        return (
            []
            if 2.5 < time < 5.5
            else [make_object(90 + distance), make_object(290 - distance, color=BLUE)]
        )

    tracks = compute_final_tracks(get_objects, 8)
    assert sorted(track.xyxy[-1, 0] - track.xyxy[0, 0] for track in tracks) == pytest.approx(
        [0, 0], abs=6
    )


def test_an_object_that_exits_is_not_linked_to_one_that_enters_later():
    def get_objects(time):
        return (
            [make_object(260 + 40 * time)]
            if time < 3
            else [make_object(560 - 40 * time, color=BLUE)] * (time > 4.5)
        )

    assert len(compute_final_tracks(get_objects, 8)) == 2


def test_brief_and_weak_static_tracks_are_dropped_but_a_confident_static_one_stays():
    def get_objects(time):
        flicker = [make_object(300, 10)] * (2 <= time < 2.2)
        return [
            make_object(30 + 40 * time),
            make_object(200, 10, score=0.3),
            make_object(100, 180, BLUE),
            *flicker,
        ]

    assert sorted(
        round(track.xyxy[0, 1], -1) for track in compute_final_tracks(get_objects, 5)
    ) == [100, 180]


def test_a_track_has_the_class_that_it_was_given_most():
    def get_objects(time):
        duplicate = [make_object(30 + 40 * time, score=0.5, class_index=2)] * (time < 1)
        return [make_object(30 + 40 * time, class_index=3 if time < 2 else 1), *duplicate]

    assert [(track.id, track.class_index) for track in compute_final_tracks(get_objects, 6)] == [
        (1, 1)
    ]


def test_a_weak_detection_extends_a_track_but_starts_none():
    def get_objects(time):
        return [
            make_object(30 + 40 * time, score=0.9 if time < 1 else 0.15),
            make_object(300, 10, score=0.15),
        ]

    assert run_tracker(get_objects, 5)[2][5:] == [[1]] * 45


def test_a_live_tracker_confirms_a_weak_object_only_if_it_moves():
    def get_objects(time):
        return [
            make_object(100, 180),
            make_object(300, 10, score=0.3),
            make_object(30 + 40 * time, score=0.3),
        ]

    ids = run_tracker(get_objects, 5)[2]
    assert ids[5] == [1]
    assert sorted(ids[-1]) == [1, 2]


def test_a_track_continues_across_a_change_of_image_size():
    tracker = Tracker(0.25)
    for index, scale in enumerate([1] * 8 + [2] * 2):
        xyxy = scale * np.array([[30.0 + index, 100, 50 + index, 150]])
        image = np.zeros((240 * scale, 400 * scale, 3), np.uint8)
        tracked = tracker.update(
            Detections(xyxy, np.array([0.9]), np.array([0])), image, index / 10
        )
    assert tracked.track_ids.tolist() == [1]
    assert tracked.xyxy == pytest.approx(xyxy)


def test_a_static_object_keeps_its_id_across_a_gap_in_the_recording():
    tracker, image = Tracker(0.25), np.zeros((240, 400, 3), np.uint8)
    detections = Detections(np.array([[30.0, 100, 50, 150]]), np.array([0.9]), np.array([0]))
    for seconds in [*np.arange(10) / 10, 60]:
        tracked = tracker.update(detections, image, float(seconds))
    assert tracked.track_ids.tolist() == [1]


@pytest.mark.slow
def test_a_live_tracker_keeps_nothing_of_objects_that_have_gone():
    def get_objects(time):
        return [make_object(10 + 120 * (time % 3))]

    (short, *_), (long, _, ids) = (
        run_tracker(get_objects, s, rate=5, record=False) for s in (15, 150)
    )
    assert ids[-1] == [50]
    assert len(pickle.dumps(long)) < 1.05 * len(pickle.dumps(short))


@pytest.mark.parametrize("seconds", [0, 0.1, 3])
def test_an_empty_recording_has_no_tracks(seconds):
    assert compute_final_tracks(lambda time: [], seconds) == []
