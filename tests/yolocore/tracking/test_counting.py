from dataclasses import replace

import numpy as np
import pytest

from yolocore.tracking.counting import Region, count_events, create_counter
from yolocore.tracking.tracks import Track

DOWNWARDS = Region(((100, 0), (100, 200)))
SQUARE = Region(((100, 0), (200, 0), (200, 200), (100, 200)))


def make_track(*waypoints, steps=20):
    """Return a 40 px box whose foot takes `steps` tenths of a second between `waypoints`."""
    indices = np.arange((len(waypoints) - 1) * steps + 1)
    x, y = (
        np.interp(indices / steps, range(len(waypoints)), axis)
        for axis in zip(*waypoints, strict=True)
    )
    xyxy = np.column_stack([x - 20, y - 38, x + 20, y + 2])
    return Track(1, 0, 0, indices / 10, xyxy, np.ones(len(indices)))


def get_event_kinds(track, region):
    return [event.kind.value for event in count_events([track], region)]


def make_horizontal_track(*xs):
    return make_track(*((x, 100) for x in xs))


@pytest.mark.parametrize(
    ("track", "expected"),
    [
        (make_horizontal_track(50, 150), ["forward"]),
        (make_horizontal_track(150, 50, 150), ["backward", "forward"]),
        (make_horizontal_track(50, 105, 95, 106, 94, 104, 150), ["forward"]),  # lingers
        (make_horizontal_track(50, 105, 95, 106, 50), []),  # turns back
        (make_horizontal_track(50, 104), ["forward"]),  # vanishes through a door
        (make_horizontal_track(97, 150), ["forward"]),  # comes out of one
        (make_horizontal_track(97, 103, 96, 104), []),  # parked on the line
        (make_track((50, 250), (150, 250)), []),  # passes beyond its end
        (
            make_track((50, 100), (150, 100), (150, 250), (50, 250), (50, 100), (150, 100)),
            ["forward"] * 2,
        ),
    ],
)
def test_a_line_counts_each_true_crossing_once(track, expected):
    assert get_event_kinds(track, DOWNWARDS) == expected


def test_a_crossing_is_timed_at_the_line_and_its_direction_follows_the_drawing():
    [event] = count_events([make_horizontal_track(52, 152)], Region(DOWNWARDS.points[::-1]))
    assert event.kind.value == "backward"
    assert event.frame == 10
    assert event.seconds == 1.0


def test_a_zone_counts_visits_and_their_length():
    events = count_events([make_horizontal_track(52, 152, 252, 152)], SQUARE)
    assert [(event.kind.value, event.seconds, event.stay_seconds) for event in events] == [
        ("entry", 1.0, 2.0),
        ("exit", 3.0, 0.0),
        ("entry", 5.1, pytest.approx(0.9)),
    ]
    assert get_event_kinds(make_horizontal_track(50, 105, 90, 105, 90, 105, 50), SQUARE) == [
        "entry",
        "exit",
    ]


def test_a_zone_may_be_concave():
    cup = Region(((0, 0), (10, 0), (10, 20), (20, 20), (20, 0), (30, 0), (30, 30), (0, 30)))
    points = np.array([(5, 5), (15, 5), (25, 5), (15, 25), (35, 20), (-5, 20)], float)
    assert cup.contains(points).tolist() == [True, False, True, True, False, False]


@pytest.mark.parametrize("region", [DOWNWARDS, SQUARE])
def test_a_track_given_frame_by_frame_counts_as_it_does_whole(region):
    track = make_track(*np.random.default_rng(0).uniform(40, 260, (60, 2)), steps=7)
    counter = create_counter(region)
    for frame in track.frames:
        frame_slice = slice(frame, frame + 1)
        counter.add_segment(
            replace(
                track,
                first_frame=frame,
                seconds=track.seconds[frame_slice],
                xyxy=track.xyxy[frame_slice],
            )
        )
    counter.end_track(track.id)
    assert len(counter.events) > 10
    assert counter.events == count_events([track], region)


def test_a_zone_that_is_passed_between_two_frames_is_entered():
    assert get_event_kinds(make_track((20, 100), (290, 100), steps=1), SQUARE) == ["entry", "exit"]
