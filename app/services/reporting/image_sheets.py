"""A summary as tables for people: totals, folders, photos and boxes."""

from collections.abc import Iterator, Sequence

import numpy as np

from app.domain.progress import SILENT, Progress
from app.domain.results import ImageResult
from app.formats.spreadsheet import Cell, Sheet
from app.services.analysis.counts import CountSummary
from app.services.analysis.groups import count_by_directory, create_image_estimator
from app.services.analysis.result_table import MOVED, split_chunks
from app.services.reporting.messages import (
    describe_method,
    describe_omitted_images,
    describe_range_basis,
    describe_tiling,
    format_check_status,
    format_provenance,
    get_total_heading,
)
from app.services.system.paths import to_absolute_path
from yolocore.language import tr, tr_noop

_STAGE = tr_noop("Writing tables")


def build_summary_json(summary: CountSummary, notes: Sequence[str] = ()) -> dict[str, object]:
    """Return the content of summary.json."""
    batch = summary.table
    totals = {
        batch.info.classes[class_index]: total for class_index, total in summary.totals.items()
    }
    return {
        "totals": {
            name: {"count": total.count, "low": total.low, "high": total.high}
            for name, total in totals.items()
        },
        "images": summary.image_count,
        "checked": summary.checked_count,
        "unreadable": [str(batch.paths[index]) for index in summary.unreadable_indices],
        "notes": [*describe_method(summary), *describe_omitted_images(summary), *notes],
    }


def build_totals_sheet(summary: CountSummary) -> Sheet:
    notes = [describe_tiling(summary.tiled_count), *describe_omitted_images(summary)]
    header = [
        tr("Class"),
        get_total_heading(summary),
        tr("Low"),
        tr("High"),
        tr("Counted"),
        tr("Photos"),
    ]
    rows: list[list[Cell]] = [
        [
            summary.class_names[class_index],
            *(total.count, total.low, total.high),
            int(summary.class_counts[class_index]),
            int(np.count_nonzero(summary.counts[:, class_index])),
            " ".join(filter(None, [total.reason or describe_range_basis(summary), *notes])),
        ]
        for class_index, total in summary.totals.items()
    ]
    return Sheet(tr("Totals"), [*header, tr("Note")], rows)


def build_directories_sheet(summary: CountSummary, class_indices: list[int]) -> Sheet:
    names = [summary.class_names[class_index] for class_index in class_indices]
    rows: list[list[Cell]] = [
        [
            directory.name or summary.table.title,
            directory.image_count,
            *directory.counts[class_indices].tolist(),
        ]
        for directory in count_by_directory(summary)
    ]
    return Sheet(tr("Folders"), [tr("Folder"), tr("Photos"), *names], rows)


def build_images_sheet(summary: CountSummary, progress: Progress = SILENT) -> Sheet:
    """Return a row for each image. One that is not counted has blank counts and a note."""
    table, classes = summary.table, list(summary.filter.classes)
    ranged_classes = [index for index in classes if summary.totals[index].low is not None]
    header = [
        *(tr("Path"), tr("Folder"), tr("Time taken"), tr("Latitude"), tr("Longitude")),
        *(summary.class_names[index] for index in classes),
        *(tr("Total"), tr("Note")),
    ]
    for name in (summary.class_names[index] for index in ranged_classes):
        header += [tr("{name}, low", name=name), tr("{name}, high", name=name)]
    estimate = create_image_estimator(summary)

    def build_row(index: int, result: ImageResult | None) -> list[Cell]:
        directory = table.directories[table.directory_indices[index]] or table.title
        cells: list[Cell] = [str(to_absolute_path(table.paths[index])), directory]
        if result is None or not summary.is_counted[index]:
            problem = table.problems.get(index)
            note = tr("Not labelled") if result else tr("Not counted yet")
            cells += [*[None] * (len(classes) + 4), problem.message if problem else note]
            return [*cells, *[None] * (2 * len(ranged_classes) + 1)]
        metadata = result.metadata
        position = (value and round(value, 6) for value in (metadata.latitude, metadata.longitude))
        cells += [metadata.taken, *position, *summary.counts[index, classes].tolist()]
        cells += [int(summary.object_counts[index]), format_check_status(summary, index) or None]
        for total in (estimate(index, class_index) for class_index in ranged_classes):
            cells += [total.low, total.high]
        return [*cells, format_provenance(summary.provenance[index])]

    def iter_rows() -> Iterator[list[Cell]]:
        for indices in split_chunks(np.flatnonzero(table.result_ids != MOVED)):
            progress.report(_STAGE, int(indices[0]), len(table))
            result_ids = table.result_ids[indices].tolist()
            results = table.cache.read(result_ids)
            yield from map(build_row, indices.tolist(), map(results.get, result_ids))

    return Sheet(tr("Photos"), [*header, tr("Boxes by")], iter_rows())
