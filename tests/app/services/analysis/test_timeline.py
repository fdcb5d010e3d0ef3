from datetime import datetime
from pathlib import Path

import av
import numpy as np
import pytest

from app.domain.measurement import TimeSettings
from app.services.analysis.regions import RegionLayout
from app.services.analysis.timeline import build_timelines, describe_overlaps
from app.services.analysis.tracks import ClipTracks
from app.services.analysis.video_counts import VideoCounts
from app.services.media.clip_time import parse_name_time, read_start_time
from app.services.reporting.timeline_tables import iter_interval_rows
from yolocore.errors import InputError
from yolocore.tracking.counting import CountEvent, EventKind, Region

LINE = Region(((5, 0), (5, 9)), "Door")


def make_clip(name, duration, *moments, gaps=()):
    events = [CountEvent(EventKind.FORWARD, n, 0, 0, seconds) for n, seconds in enumerate(moments)]
    path = Path("clips", name)
    start_time = parse_name_time(path.stem)
    return VideoCounts(path, ("car",), (LINE,), [], (events,), duration, start_time, gaps=gaps)


def list_forward_rows(clips, **settings):
    timelines = build_timelines(clips, TimeSettings(**settings))
    rows = [row for row in iter_interval_rows(timelines) if row[4] == "left to right"]
    return [(row[1].removeprefix("2026-05-03T"), *row[6:]) for row in rows]


def test_clips_share_the_clock_and_unobserved_time_is_blank():
    clips = [
        make_clip("cam_20260503_100330.mp4", 90, 29, 31, gaps=((40, 50),)),
        make_clip("cam_20260503_100045.mp4", 75, 0, 14.9, 15),
    ]
    assert list_forward_rows(clips, interval_seconds=60) == [
        ("10:00:00", 2, 15),
        ("10:01:00", 1, 60),
        ("10:02:00", None, 0),
        ("10:03:00", 1, 30),
        ("10:04:00", 1, 50),
    ]


def test_cameras_and_overlapping_clips_are_never_added_up():
    names = ["east_20260503_1000", "east_20260503_1001", "west_20260503_1000"]
    names += ["20260503_1000", "20260503_1000 (1)", "20260503_1002_north", "untimed"]
    clips = [make_clip(f"{name}.mp4", 60) for name in names]
    for start_time in (None, datetime(2026, 6, 1)):
        timelines = build_timelines(clips, TimeSettings(start_time=start_time))
        assert [len(timeline.clips) for timeline in timelines] == [2, 1, 1, 1, 1, 1]
    (note,) = describe_overlaps(clips)
    assert "20260503_1000 (1).mp4" in note


def test_a_pause_in_a_recording_is_not_observed():
    times = np.concatenate([np.arange(30), np.arange(630, 660)]) / 10
    clip = ClipTracks(Path("20260503_100000.mp4"), ("car",), (64, 48), times, [])
    counts = clip.count_regions(RegionLayout())
    (timeline,) = build_timelines([counts], TimeSettings(interval_seconds=20))
    assert timeline.observed_seconds.tolist() == [3, 0, 0, 3]
    assert "0:03.0 – 1:03.0" in counts.notes[0]


def test_untimed_clips_follow_each_other_from_a_typed_start():
    clips = [make_clip("1.mp4", 45, 40), make_clip("2.mp4", 45, 10)]
    start_time = datetime(2026, 5, 3, 8, 0, 10)
    assert list_forward_rows(clips, interval_seconds=60, start_time=start_time) == [
        ("08:00:00", 1, 50),
        ("08:01:00", 1, 40),
    ]


def test_too_many_intervals_are_refused():
    clips = [make_clip("20250503_1000.mp4", 9), make_clip("20260503_1000.mp4", 9)]
    with pytest.raises(InputError, match="100,000 intervals"):
        build_timelines(clips, TimeSettings(interval_seconds=1))


@pytest.mark.parametrize(
    "stem",
    [
        *("VID_20260503_141530", "PXL_20260503_141530123", "2026-05-03 14-15-30"),
        *("ch01_20260503141530_20260503143000", "2026-05-03T14.15.30", "2026_05_03_14h15m30s"),
        "Recording 2026-05-03 at 2.15.30 PM",
    ],
)
def test_a_time_is_read_from_a_name(stem):
    assert parse_name_time(stem) == datetime(2026, 5, 3, 14, 15, 30)


@pytest.mark.parametrize("stem", ["GOPR0012", "20260503", "20261303_1000", "120260503100000"])
def test_other_numbers_are_no_time(stem):
    assert parse_name_time(stem) is None


def test_a_time_is_read_from_metadata(tmp_path):
    expected = datetime(2026, 5, 3, 14, 15, 30)
    with av.open(str(tmp_path / "clip.mp4"), "w") as container:
        container.metadata["creation_time"] = expected.astimezone().isoformat()
        stream = container.add_stream("mpeg4", 10, width=64, height=48)
        container.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((48, 64, 3), np.uint8))))
        container.mux(stream.encode())
    assert read_start_time(tmp_path / "clip.mp4") == expected
