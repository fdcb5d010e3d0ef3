"""The counts as tables, for a spreadsheet and for the report."""

import heapq
from collections.abc import Container, Iterator, Sequence

from app.domain.datasets import Problem
from app.formats.spreadsheet import Cell, Sheet
from app.services.analysis.regions import get_direction_names
from app.services.analysis.video_counts import (
    RegionTotals,
    VideoCounts,
    format_moment,
    merge_counts,
)
from yolocore.language import tr
from yolocore.tracking.counting import CountEvent, EventKind, Region


def get_region_values(region: Region, totals: RegionTotals) -> dict[str, int | float]:
    """Return a region's two figures, by their names."""
    if region.is_line:
        return dict(
            zip(get_direction_names(region), (totals.forward, totals.backward), strict=True)
        )
    return {tr("entered"): totals.entries, tr("seconds inside"): round(totals.seconds_inside, 1)}


def build_totals_sheet(batch: Sequence[VideoCounts]) -> Sheet:
    header = [tr("Where"), tr("Class"), tr("What"), tr("Total")]
    return Sheet(tr("Totals"), header, list(iter_total_rows(merge_counts(batch))))


def build_clips_sheet(
    batch: Sequence[VideoCounts],
    skipped: Sequence[Problem],
    class_names: Container[str] | None = None,
) -> Sheet:
    """Return a row for each clip, with a column for each total of `class_names` (None is all)."""
    columns = [row[:3] for row in iter_total_rows(merge_counts(batch))]
    columns = [column for column in columns if class_names is None or column[1] in class_names]
    rows: list[list[Cell]] = []
    for counts in batch:
        totals = {row[:3]: row[3] for row in iter_total_rows(counts)}
        cells = [totals.get(column, 0) for column in columns]
        rows.append(
            [str(counts.source), round(counts.duration_seconds, 1), *cells, " ".join(counts.notes)]
        )
    rows += [
        [str(problem.file), *[None] * (1 + len(columns)), problem.message] for problem in skipped
    ]
    titles = [", ".join(column) for column in columns]
    return Sheet(tr("Clips"), [tr("Clip"), tr("Seconds"), *titles, tr("Problem")], rows)


def build_notes_sheet(notes: Sequence[str]) -> Sheet:
    return Sheet(tr("Notes"), [tr("Note")], [[note] for note in notes])


def build_events_sheet(batch: Sequence[VideoCounts]) -> Sheet:
    """Every appearance, crossing, entry and exit, in order of time within each source."""
    header = [
        *(tr("Source"), tr("Time"), tr("Seconds"), tr("Frame"), tr("Where"), tr("Event")),
        *(tr("Class"), tr("Track"), tr("Seconds stayed")),
    ]
    return Sheet(
        tr("Events"), header, (row for counts in batch for row in _iter_event_rows(counts))
    )


def iter_total_rows(counts: VideoCounts) -> Iterator[tuple[str, str, str, int | float]]:
    """Where, of which class, what, and how many."""
    names = counts.class_names
    for class_index, count in counts.count_objects().items():
        yield tr("Whole picture"), names[class_index], tr("in all"), count
    for region, by_class in zip(counts.regions, counts.compute_totals(), strict=True):
        # Classes that never came near are left out, unless that leaves nothing to say so.
        active = {
            index: class_totals
            for index, class_totals in by_class.items()
            if class_totals != RegionTotals() or index in counts.requested_classes
        }
        for class_index, totals in (active or by_class).items():
            for quantity, value in get_region_values(region, totals).items():
                yield region.name, names[class_index], quantity, value


def _iter_event_rows(counts: VideoCounts) -> Iterator[list[Cell]]:
    def describe_events(
        region: Region | None, events: Sequence[CountEvent]
    ) -> list[tuple[CountEvent, str, str]]:
        event_names = {
            EventKind.APPEARANCE: tr("appeared"),
            EventKind.ENTRY: tr("entered"),
            EventKind.EXIT: tr("exited"),
        }
        if region and region.is_line:
            event_names[EventKind.FORWARD], event_names[EventKind.BACKWARD] = get_direction_names(
                region
            )
        region_name = region.name if region else tr("Whole picture")
        return [
            (e, region_name, event_names[e.kind]) for e in sorted(events, key=lambda e: e.seconds)
        ]

    lists = [
        describe_events(None, counts.appearances),
        *map(describe_events, counts.regions, counts.events),
    ]
    for event, region_name, event_name in heapq.merge(*lists, key=lambda row: row[0].seconds):
        stays = event.kind in (EventKind.APPEARANCE, EventKind.ENTRY)
        yield [
            *(
                str(counts.source),
                format_moment(counts.start_time, event.seconds),
                round(event.seconds, 2),
            ),
            *(
                event.frame,
                region_name,
                event_name,
                counts.class_names[event.class_index],
                event.track_id,
            ),
            round(event.stay_seconds, 2) if stays else None,
        ]
