from pathlib import Path

import pytest

from app.domain.measurement import TimeSettings
from app.services.analysis.regions import RegionLayout, append_region, get_direction_names
from app.services.analysis.timeline import build_timelines
from app.services.analysis.video_counts import VideoCounts
from app.services.reporting import video_sheets
from app.services.reporting.timeline_tables import build_interval_chart
from yolocore.tracking.counting import CountEvent, EventKind, Region

DOOR = Region(((5, 0), (5, 9)), "=Door")


def make_counts(duration, *moments):
    events = [CountEvent(EventKind.FORWARD, n, n % 2, 0, at) for n, at in enumerate(moments)]
    return VideoCounts(Path("a.mp4"), ("cat", "dog", "fox"), (DOOR,), [], (events,), duration)


@pytest.mark.parametrize("duration", [0, 0.4, 40, 41, 113.6, 3600, 5e6])
def test_the_chart_has_few_columns_and_loses_no_event(duration):
    counts = make_counts(duration, 0, duration / 2, duration)
    (timeline,) = build_timelines([counts], TimeSettings())
    chart = build_interval_chart(timeline, 0, [])
    assert 1 <= len(chart.labels) == len(chart.series[0].values) <= 40
    assert {s.name: sum(s.values) for s in chart.series} == {"left to right": 3, "right to left": 0}


def test_a_class_that_was_asked_for_is_listed_even_if_none_came():
    assert make_counts(9, 1, 2).select_classes([1, 2]).to_json() == {
        "objects": {"dog": 0, "fox": 0},
        "lines": [{"dog": [1, 0], "fox": [0, 0]}],
        "zones": [],
    }


def test_events_are_in_order_with_times_that_excel_reads_as_hours_minutes_and_seconds():
    rows = video_sheets.build_events_sheet([make_counts(4000, 3725, 5, 754)]).rows
    assert [row[1] for row in rows] == ["0:00:05", "0:12:34", "1:02:05"]


@pytest.mark.parametrize(
    ("end", "forward"),
    [
        ((1, 9), "left to right"),
        ((1, -9), "right to left"),
        ((9, 1), "bottom to top"),
        ((-9, 1), "top to bottom"),
    ],
)
def test_directions_are_named_as_they_lie_on_the_screen(end, forward):
    assert get_direction_names(Region(((0, 0), end)))[0] == forward


def test_regions_get_free_names_and_follow_a_change_of_resolution():
    regions = append_region([Region(DOOR.points, "Line 1")], [(0, 0), (10, 10)])
    assert RegionLayout(regions, (10, 10)).scale_to((20, 30))[1] == Region(
        ((0, 0), (20, 30)), "Line 2"
    )
