"""The content of the report on what was counted in video."""

import itertools
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from app.domain.datasets import Problem
from app.domain.measurement import ReportOptions, TimeSettings
from app.formats.spreadsheet import Cell, Sheet
from app.services.analysis.timeline import Timeline, describe_overlaps
from app.services.analysis.video_counts import (
    RegionTotals,
    VideoCounts,
    format_duration,
    merge_counts,
)
from app.services.reporting import video_sheets
from app.services.reporting.charts import ColumnChart
from app.services.reporting.html import format_cell, write_html
from app.services.reporting.methods import describe_video_method
from app.services.reporting.overlay import draw_regions
from app.services.reporting.sinks import ClassInfo
from app.services.reporting.timeline_tables import build_interval_chart, build_intervals_sheet
from yolocore.boxes import Floats
from yolocore.images import RgbImage
from yolocore.language import tr, tr_n

_MAX_EVENTS = 500
_MAX_CHARTED_TIMELINES = 12


@dataclass(frozen=True)
class VideoReportInfo:
    title: str
    model_name: str
    thresholds: Floats
    classes: ClassInfo
    notes: tuple[str, ...] = ()  # on the files and directories that were not read
    time: TimeSettings = field(default_factory=TimeSettings)
    options: ReportOptions = field(default_factory=ReportOptions)

    def list_notes(self, batch: Sequence[VideoCounts], skipped: Sequence[Problem]) -> list[str]:
        """Return every note that accompanies the totals of `batch`."""
        clip_notes = (note for counts in batch for note in counts.notes)
        return [*self.notes, *map(str, skipped), *clip_notes, *describe_overlaps(batch)]


def write_report(
    directory: Path,
    info: VideoReportInfo,
    timelines: Sequence[Timeline],
    batch: Sequence[VideoCounts],
    skipped: Sequence[Problem],
    view: RgbImage,
) -> None:
    """Write the report. `view` is a frame of the first source, on which the regions are drawn."""
    merged, is_batch = merge_counts(batch), len(batch) + len(skipped) > 1
    events = _shorten_sources(video_sheets.build_events_sheet(batch))
    # The list omits a constant source, the offset and frame, and appearances if there are regions.
    columns = [*[0] * (len(batch) > 1), 1, 4, 5, 6, 7, 8]
    event_rows = (row for row in events.rows if not merged.regions or row[4] != tr("Whole picture"))
    listed_rows = [[row[i] for i in columns] for row in itertools.islice(event_rows, _MAX_EVENTS)]
    unlisted_count = sum(1 for _ in event_rows)
    more_events_note = tr_n(
        "The spreadsheet has {count:,} more event.",
        "The spreadsheet has {count:,} more events.",
        unlisted_count,
    )
    extremes = {f"{value:.2f}" for value in (info.thresholds.min(), info.thresholds.max())}
    start_time = min(filter(None, (counts.start_time for counts in batch)), default=None)
    settings: dict[str, Cell] = {
        tr("Model"): info.model_name,
        tr("Confidence"): " – ".join(sorted(extremes)),
        tr("Length"): format_duration(round(merged.duration_seconds)),
        **({tr("Began"): start_time} if start_time else {}),
    }
    intervals, classes = build_intervals_sheet(timelines), timelines[0].classes
    class_names = {merged.class_names[index] for index in merged.count_relevant_objects()}
    write_html(
        directory,
        "video_report.html",
        info.options,
        title=info.title,
        subtitle=format_cell(datetime.now()),
        totals=_build_totals(merged, class_names),
        problems=info.list_notes(batch, skipped),
        view=draw_regions(view, merged.regions, list(map(RegionTotals.from_events, merged.events))),
        clips=_shorten_sources(video_sheets.build_clips_sheet(batch, skipped, class_names))
        if is_batch
        else None,
        charts=list(_build_charts(timelines, info.classes.colors)),
        intervals=_shorten_sources(intervals),
        method=describe_video_method(info.classes.predictor, info.thresholds, classes),
        events=Sheet("", [events.header[i] for i in columns], listed_rows),
        more_events_note=more_events_note if unlisted_count else "",
        settings=settings,
    )


def _build_charts(timelines: Sequence[Timeline], colors: Sequence[str]) -> Iterator[ColumnChart]:
    """Yield a chart of each region on each of the first timelines."""
    for timeline in timelines[:_MAX_CHARTED_TIMELINES]:
        indices: Sequence[int | None] = range(len(timeline.clips[0].regions)) or [None]
        for index in indices:
            chart = build_interval_chart(timeline, index, colors)
            prefix = f"{Path(timeline.title).name}, " * (len(timelines) > 1)
            yield chart._replace(title=prefix + chart.title)


def _build_totals(merged: VideoCounts, class_names: Container[str]) -> Sheet:
    """Return the totals of `class_names`, with those of the regions first."""
    sheet, whole = video_sheets.build_totals_sheet([merged]), tr("Whole picture")
    rows = (row for row in sheet.rows if row[1] in class_names)
    return replace(sheet, rows=sorted(rows, key=lambda row: row[0] == whole))


def _shorten_sources(sheet: Sheet) -> Sheet:
    """Return `sheet` with only the names of the paths in its first column."""
    return replace(sheet, rows=([Path(str(row[0])).name, *row[1:]] for row in sheet.rows))
