"""Measurements as tables, and the notes that go with them."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from app.domain.measurement import MeasureSettings, format_unit
from app.formats.spreadsheet import Cell, Sheet
from app.services.analysis.camera_events import find_events
from app.services.analysis.image_regions import RegionMembers
from app.services.analysis.measurements import Measurements, Quantity
from app.services.reporting.messages import describe_undated
from yolocore.language import tr, tr_n


def format_quantity(measurements: Measurements, quantity: Quantity) -> str:
    unit = format_unit(measurements.unit)
    return {
        Quantity.COUNT: tr("Count per photo"),
        Quantity.DIAMETER: tr("Diameter ({unit})", unit=unit),
        Quantity.AREA: tr("Area ({unit}²)", unit=unit),
        Quantity.LENGTH: tr("Length ({unit})", unit=unit),
    }[quantity]


def build_groups_sheet(
    measurements: Measurements, classes: Sequence[int], quantities: Iterable[Quantity] = Quantity
) -> Sheet:
    def iter_rows() -> Iterator[list[Cell]]:
        for class_index, quantity in itertools.product(classes, quantities):
            description = class_names[class_index], format_quantity(measurements, quantity)
            columns = (a.tolist() for a in measurements.compute_statistics(class_index, quantity))
            for name, count, *values in zip(measurements.groups.names, *columns, strict=True):
                yield [name, *description, count, *map(round_figure, values)]

    class_names = measurements.table.summary.class_names
    header = [tr("Group"), tr("Class"), tr("What"), tr("Photos"), tr("Mean"), tr("SD")]
    return Sheet(tr("Groups"), [*header, tr("95% low"), tr("95% high")], iter_rows())


def build_regions_sheet(measurements: Measurements, classes: Sequence[int]) -> Sheet:
    names, rows, unit = measurements.table.summary.class_names, list[list[Cell]](), ""
    for members in measurements.members:
        counts = measurements.count_members(members).tolist()
        densities, unit = measurements.compute_densities(members)
        image_count = int(np.count_nonzero(members.pixel_areas))
        rows += [
            [get_region_name(members), names[i], image_count, counts[i], round_figure(densities[i])]
            for i in classes
        ]
    header = [tr("Region"), tr("Class"), tr("Photos"), tr("Count"), tr("Per {unit}", unit=unit)]
    return Sheet(tr("Regions"), header, rows)


def build_events_sheet(measurements: Measurements) -> Sheet:
    table, rows = measurements.table, list[list[Cell]]()
    for class_index in measurements.classes:
        columns = (column.tolist() for column in find_events(measurements, class_index))
        rows += [
            [
                measurements.groups.names[group],
                table.summary.class_names[class_index],
                *values,
                table.relative_paths[image],
            ]
            for group, *values, image in zip(*columns, strict=True)
        ]
    header = [tr("Camera"), tr("Class"), tr("From"), tr("Until"), tr("Photos")]
    return Sheet(tr("Events"), [*header, tr("Most in one photo"), tr("First photo")], rows)


def build_event_totals_sheet(measurements: Measurements, classes: Sequence[int]) -> Sheet:
    """A camera none of whose images has a time has blank cells."""
    groups, summary, rows = measurements.groups, measurements.table.summary, list[list[Cell]]()
    timed_groups = set(np.unique(groups.indices[~np.isnat(summary.capture_times)]).tolist())
    for class_index in classes:
        events, group_count = find_events(measurements, class_index), len(groups.names)
        totals = (
            np.bincount(events.groups, weights, group_count).astype(int).tolist()
            for weights in (None, events.max_counts)
        )
        for index, (name, *values) in enumerate(zip(groups.names, *totals, strict=True)):
            cells = values if index in timed_groups else [None, None]
            rows.append([name, summary.class_names[class_index], *cells])
    header = [
        tr("Camera"),
        tr("Class"),
        tr("Events"),
        tr("Individuals (most in one photo of each event)"),
    ]
    return Sheet(tr("Events by camera"), header, rows)


def build_summary_json(measurements: Measurements) -> dict[str, object]:
    """Return the keys that measurements add to summary.json."""
    names, classes = measurements.table.summary.class_names, measurements.classes
    groups: dict[str, dict[str, object]] = {name: {} for name in measurements.groups.names}
    sizes: dict[str, dict[str, dict[str, object]]] = {name: {} for name in groups}
    for index, quantity in itertools.product(classes, Quantity):
        columns = (column.tolist() for column in measurements.compute_statistics(index, quantity))
        for group, count, *values in zip(groups, *columns, strict=True):
            figures = dict(
                zip(("mean", "sd", "low", "high"), map(round_figure, values), strict=True)
            )
            if quantity is Quantity.COUNT:
                groups[group][names[index]] = {"images": count, **figures}
            else:
                sizes[group].setdefault(names[index], {})[quantity] = {"images": count, **figures}
    zones = [measurements.count_members(m).tolist() for m in measurements.members if m.region]
    return {
        "groups": groups,
        "sizes": sizes,
        "unit": measurements.unit,
        "zones": [
            {names[index]: {"count": counts[index]} for index in classes} for counts in zones
        ],
    }


def describe_omissions(measurements: Measurements) -> list[str]:
    """Return a sentence for each kind of image or object that a statistic leaves out."""
    table, settings, notes = measurements.table, measurements.settings, []
    if column := measurements.groups.column:
        notes.append(tr("The groups are from the column “{column}”.", column=column))
    if count := measurements.groups.ungrouped_count:
        notes.append(
            tr_n("{count:,} photo is in no group.", "{count:,} photos are in no group.", count)
        )
    if count := int((table.summary.is_counted & ~measurements.has_unit).sum()):
        notes.append(
            tr_n(
                "{count:,} photo has no scale: it is in no size or density, and has no size limit.",
                "{count:,} photos have no scale: they are in no size or density, and have no "
                "size limit.",
                count,
            )
        )
    if count := int((measurements.is_included & table.touches_edge).sum()):
        notes.append(
            tr_n(
                "{count:,} object is cut by the edge, so it is counted but not sized.",
                "{count:,} objects are cut by the edge, so they are counted but not sized.",
                count,
            )
        )
    if count := int((measurements.is_included & np.isnan(measurements.sizes["area"])).sum()):
        notes.append(
            tr_n(
                "{count:,} object has no outline, so it is counted but not sized.",
                "{count:,} objects have no outline, so they are counted but not sized.",
                count,
            )
        )
    if settings.regions or settings.min_diameter or settings.max_diameter:
        notes.append(
            tr(
                "These figures are of the {count:,} objects within the regions and the size "
                "limits. The totals are of all {total:,}.",
                count=int(measurements.is_included.sum()),
                total=len(table.objects),
            )
        )
    return notes


def list_notes(measurements: Measurements) -> list[str]:
    """Return the notes for the command line and summary.json, which are none for a plain count."""
    summary, settings = measurements.table.summary, measurements.settings
    if not settings.is_enabled and measurements.has_unit[summary.is_counted].all():
        return []
    has_own_gap = settings.event_gap_seconds != MeasureSettings.event_gap_seconds
    undated_count = int((summary.is_counted & np.isnat(summary.capture_times)).sum())
    note = tr_n(
        "{count:,} photo does not say when it was taken, and is in no event.",
        "{count:,} photos do not say when they were taken, and are in no event.",
        undated_count,
    )
    is_relevant = undated_count > 0 and (has_own_gap or undated_count < summary.image_count)
    return [*describe_omissions(measurements), *[note] * is_relevant]


def describe_interval(measurements: Measurements) -> str:
    summary = measurements.table.summary
    if summary.checked_count == summary.image_count:
        return tr("The 95% intervals cover the variation between photos. A person checked each.")
    return tr(
        "The 95% intervals cover the variation between photos, and not an error that the model "
        "makes in all of them."
    )


def describe_events(measurements: Measurements) -> str:
    text = tr(
        "A camera's photos of a class are one event until none follows for over {minutes:g} "
        "minutes. Each group is taken for one camera.",
        minutes=measurements.settings.event_gap_seconds / 60,
    )
    return f"{text} {describe_undated(measurements.table.summary)}".strip()


def get_region_name(members: RegionMembers) -> str:
    return members.region.name if members.region else tr("Whole picture")


def round_figure(value: float) -> float | None:
    return float(f"{value:.5g}") if math.isfinite(value) else None
