"""The counts in each interval of a timeline, as tables and as a chart."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

import numpy as np

from app.domain.colors import PALETTE
from app.formats.spreadsheet import Cell, Sheet
from app.services.analysis.timeline import IntervalSeries, Timeline
from app.services.analysis.video_counts import format_moment
from app.services.reporting.charts import ChartSeries, ColumnChart
from yolocore.boxes import Ints
from yolocore.language import tr, tr_n


def iter_interval_rows(timelines: Sequence[Timeline]) -> Iterator[list[Cell]]:
    """Yield the rows of intervals.csv, with its header."""
    yield ["source", "start", "end", "region", "direction", "class", "count", "observed_seconds"]
    for timeline in timelines:
        all_series, names = _list_series(timeline), timeline.clips[0].class_names
        for *span, observed, counts in _iter_intervals(timeline, all_series):
            times = [
                t.isoformat(timespec="seconds") if isinstance(t, datetime) else t for t in span
            ]
            for series, count in zip(all_series, counts, strict=True):
                description = series.region, series.direction, names[series.class_index]
                yield [timeline.title, *times, *description, count, observed]


def build_intervals_sheet(timelines: Sequence[Timeline]) -> Sheet:
    """Return a row for each interval, and a column for each region, direction and class."""
    names = timelines[0].clips[0].class_names
    titles = [
        f"{s.region}, {s.direction}, {names[s.class_index]}" for s in _list_series(timelines[0])
    ]
    rows = (
        [timeline.title, start, end, observed, *counts]
        for timeline in timelines
        for start, end, observed, counts in _iter_intervals(timeline, _list_series(timeline))
    )
    header = [tr("Source"), tr("From"), tr("Until"), tr("Seconds observed"), *titles]
    return Sheet(tr("Over time"), header, rows)


def build_interval_chart(
    timeline: Timeline, region_index: int | None, class_colors: Sequence[str]
) -> ColumnChart:
    """A line has a series for each direction, and a zone or the whole image for each class."""
    clip, duration = timeline.clips[0], format_interval(timeline.interval_seconds)
    region = None if region_index is None else clip.regions[region_index]
    all_series = timeline.count_events(region_index)
    if region and region.is_line:
        title = tr("{name}: crossings every {time}", name=region.name, time=duration)
        sums = defaultdict[str, Ints](lambda: np.zeros(len(timeline.edges) - 1, np.int64))
        for item in all_series:
            sums[item.direction] += item.counts
        series = [
            ChartSeries(name, color, sums[name].tolist())
            for name, color in zip(sums, PALETTE[4:], strict=False)
        ]
    else:
        title = (
            tr("{name}: entries every {time}", name=region.name, time=duration)
            if region
            else tr("New objects every {time}", time=duration)
        )
        series = [
            ChartSeries(
                clip.class_names[s.class_index], class_colors[s.class_index], s.counts.tolist()
            )
            for s in all_series
        ]
    labels = [timeline.format_label(start) for start in timeline.edges[:-1].tolist()]
    return ColumnChart(
        title, labels, series, np.flatnonzero(timeline.observed_seconds == 0).tolist()
    )


def format_interval(seconds: int) -> str:
    if seconds % 3600 == 0:
        return tr_n("hour", "{count:,} hours", seconds // 3600)
    if seconds % 60 == 0:
        return tr_n("minute", "{count:,} minutes", seconds // 60)
    return tr_n("second", "{count:,} seconds", seconds)


def _list_series(timeline: Timeline) -> list[IntervalSeries]:
    indices: Sequence[int | None] = range(len(timeline.clips[0].regions)) or [None]
    return [series for index in indices for series in timeline.count_events(index)]


def _iter_intervals(
    timeline: Timeline, all_series: Sequence[IntervalSeries]
) -> Iterator[tuple[datetime | str, datetime | str, float, list[int | None]]]:
    """Yield each interval's start, end, observed seconds and counts, None if unobserved."""
    edges = timeline.edges.tolist()
    for index, observed in enumerate(timeline.observed_seconds.tolist()):
        counts = [int(series.counts[index]) for series in all_series]
        cells = [count if observed or count else None for count in counts]
        start, end = (format_moment(timeline.origin, edge) for edge in edges[index : index + 2])
        yield start, end, observed, cells
