"""The files that list every object of a batch of images."""

import json
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import numpy as np

from app.domain.results import Provenance
from app.formats.spreadsheet import Cell, Sheet, escape_formula, open_csv_writer
from app.services.analysis.measurements import Measurements
from app.services.analysis.objects import ObjectTable
from app.services.analysis.result_table import split_chunks
from app.services.reporting.measurement_sheets import round_figure
from app.services.reporting.messages import format_provenance
from app.services.system.paths import to_absolute_path
from yolocore.language import tr

_COLUMNS = (
    *("source", "class", "score", "xmin", "ymin", "xmax", "ymax", "width", "height", "diameter"),
    *("area", "length", "unit", "group", "zone", "touches_edge", "included", "origin"),
)
_BOX_COLUMN_COUNT = 7


def write_objects(path: Path, measurements: Measurements) -> None:
    with open_csv_writer(path, for_excel=True) as writer:
        writer.writerow(_COLUMNS)
        for cells, provenance in _iter_rows(measurements):
            escaped = (escape_formula(cell) if isinstance(cell, str) else cell for cell in cells)
            writer.writerow([*escaped, Provenance(provenance).name.lower()])


def build_boxes_sheet(measurements: Measurements) -> Sheet:
    """The measurements follow the boxes' columns, if they are enabled."""
    header = [
        tr("Path"),
        tr("Class"),
        tr("Confidence"),
        "xmin",
        "ymin",
        "xmax",
        "ymax",
        tr("Boxes by"),
    ]
    is_enabled = measurements.settings.is_enabled
    if is_enabled:
        header += [tr("Width"), tr("Height"), tr("Diameter"), tr("Area"), tr("Length"), tr("Unit")]
        header += [tr("Group"), tr("Region"), tr("Cut by the edge"), tr("Included")]
    rows = (
        [
            *cells[:_BOX_COLUMN_COUNT],
            format_provenance(provenance),
            *cells[_BOX_COLUMN_COUNT:] * is_enabled,
        ]
        for cells, provenance in _iter_rows(measurements)
    )
    return Sheet(tr("Boxes"), header, rows)


def write_timelapse(path: Path, objects: ObjectTable, model_name: str) -> None:
    """Write MegaDetector's batch output format. File names are relative to the source."""
    summary = objects.summary
    threshold = round(
        float(summary.filter.thresholds[list(summary.filter.classes)].min(initial=1)), 3
    )
    head = {
        "info": {
            "format_version": "1.4",
            "detector": model_name,
            "detection_completion_time": f"{datetime.now():%Y-%m-%d %H:%M:%S}",
            "detector_metadata": {
                "typical_detection_threshold": threshold,
                "conservative_detection_threshold": threshold,
            },
        },
        "detection_categories": {
            str(i + 1): summary.class_names[i] for i in summary.filter.classes
        },
    }
    with path.open("w", encoding="ascii") as file:
        file.write(json.dumps(head).removesuffix("}") + ', "images": [')
        for index, record in enumerate(_iter_timelapse_records(objects)):
            file.write((",\n" if index else "\n") + json.dumps(record))
        file.write("\n]}\n")


def _iter_timelapse_records(table: ObjectTable) -> Iterator[dict[str, object]]:
    objects = table.objects
    starts = np.searchsorted(table.image_indices, np.arange(len(table.sizes_wh) + 1))
    for index in np.flatnonzero(table.summary.is_counted).tolist():
        rows = slice(starts[index], starts[index + 1])
        corners = (objects.xyxy[rows] / np.tile(table.sizes_wh[index], 2)).clip(0, 1)
        corners[:, 2:] -= corners[:, :2]
        columns = objects.classes[rows], objects.scores[rows].round(3), corners.round(5)
        detections = [
            {"category": str(class_index + 1), "conf": score, "bbox": xywh}
            for class_index, score, xywh in zip(*(c.tolist() for c in columns), strict=True)
        ]
        yield {"file": table.relative_paths[index], "detections": detections}
    for index in table.summary.unreadable_indices.tolist():
        yield {"file": table.relative_paths[index], "failure": "Failure image access"}


def _iter_rows(measurements: Measurements) -> Iterator[tuple[list[Cell], int]]:
    """Yield the cells of `_COLUMNS` before the last, and the provenance, for each object."""
    table, objects = measurements.table, measurements.table.objects
    paths = [str(to_absolute_path(path)) for path in table.summary.table.paths]
    zones = np.full(len(objects), "", object)
    for members in measurements.members:
        if members.region:
            zones[members.object_indices] += f"; {members.region.name}"
    for rows in split_chunks(np.arange(len(objects))):
        images, sizes = table.image_indices[rows], [a[rows] for a in measurements.sizes.values()]
        columns = (
            *(images, objects.classes[rows], objects.scores[rows].round(4)),
            *(objects.xyxy[rows].astype(float).round(1), np.column_stack(sizes)),
            *(measurements.has_unit[images], measurements.groups.indices[images], zones[rows]),
            np.column_stack([table.touches_edge[rows], measurements.is_included[rows]]).astype(int),
            objects.columns["provenance"][rows],
        )
        for image, class_index, score, xyxy, size, has_unit, group, zone, flags, provenance in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            cells = [paths[image], table.summary.class_names[class_index], score, *xyxy]
            cells += [*map(round_figure, size), measurements.unit if has_unit else "px"]
            yield [*cells, measurements.groups.names[group], zone[2:], *flags], provenance
