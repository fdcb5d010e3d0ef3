"""Writing a batch of images to an output directory."""

import json
import os
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from app.domain.datasets import Problem
from app.domain.file_names import UniqueNames, sanitize_name
from app.domain.measurement import MeasureSettings, ReportOptions
from app.domain.progress import SILENT, Progress
from app.domain.results import DetectionFilter, ImageResult, require_unchanged
from app.formats.spreadsheet import write_csv, write_xlsx
from app.services.analysis.counts import CountSummary
from app.services.analysis.measurements import measure_objects
from app.services.analysis.objects import read_objects
from app.services.analysis.result_table import ResultTable
from app.services.reporting import image_sheets, measurement_sheets, object_files
from app.services.reporting.image_report import write_report
from app.services.reporting.output_directory import OutputDirectory
from app.services.reporting.sinks import (
    ClassInfo,
    SinkInput,
    SinkOptions,
    describe_failure,
    open_sinks,
)
from app.services.reporting.video_sheets import build_notes_sheet
from app.services.system.paths import find_unused_path
from yolocore.boxes import Ints
from yolocore.errors import InputError
from yolocore.language import tr, tr_noop
from yolocore.threads import map_ahead

OnProblem = Callable[[Problem], object]


@dataclass(frozen=True)
class ExportOptions:
    model_name: str
    colors: Sequence[str]
    spreadsheets: bool = True
    report: bool = True
    sort: bool = False
    files: SinkOptions = field(default_factory=SinkOptions)
    measure: MeasureSettings = field(default_factory=MeasureSettings)
    report_options: ReportOptions = field(default_factory=ReportOptions)


def export_images(
    summary: CountSummary,
    output: OutputDirectory,
    options: ExportOptions,
    progress: Progress = SILENT,
) -> list[Problem]:
    """Write what `options` select, and return the images that could not be copied or drawn."""
    if options.sort:
        _require_free_space(summary, output.root)
    problems: list[Problem] = []
    indices = np.flatnonzero(summary.is_counted)
    with output.replace_all() as staging:
        output.notes += write_summaries(summary, staging, options, progress)
        output.originals |= write_image_files(
            summary.table, indices, summary.filter, staging, options, problems.append, progress
        )
    return list(dict.fromkeys(problems))


def write_summaries(
    summary: CountSummary, directory: Path, options: ExportOptions, progress: Progress = SILENT
) -> list[str]:
    """Write the files that describe the whole batch, and return the notes on its measurements."""
    objects = read_objects(summary, options.measure.uses_outlines, progress)
    measurements, is_enabled = measure_objects(objects, options.measure), options.measure.is_enabled
    notes = measurement_sheets.list_notes(measurements)
    if options.files.tables:
        content = image_sheets.build_summary_json(summary, notes)
        text = json.dumps(content | measurement_sheets.build_summary_json(measurements), indent=2)
        (directory / "summary.json").write_bytes(f"{text}\n".encode())
        object_files.write_objects(directory / "objects.csv", measurements)
    has_events = not np.isnat(summary.capture_times).all()
    if options.files.tables or (is_enabled and has_events):
        object_files.write_timelapse(directory / "timelapse.json", objects, options.model_name)
    if options.report:
        write_report(
            directory, measurements, options.model_name, options.colors, options.report_options
        )
    if options.spreadsheets:
        write_csv(directory / "photos.csv", image_sheets.build_images_sheet(summary, progress))
        boxes, classes = object_files.build_boxes_sheet(measurements), measurements.classes
        box_rows = progress.iterate(tr_noop("Writing tables"), boxes.rows, len(objects.objects))
        sheets = [
            image_sheets.build_totals_sheet(summary),
            image_sheets.build_images_sheet(summary, progress),
            replace(boxes, rows=box_rows),
        ]
        if len(summary.table.directories) > 1:
            sheets.append(image_sheets.build_directories_sheet(summary, classes))
        if is_enabled:
            sheets.append(measurement_sheets.build_groups_sheet(measurements, classes))
            sheets.append(measurement_sheets.build_regions_sheet(measurements, classes))
        if is_enabled and has_events:
            sheets.append(measurement_sheets.build_event_totals_sheet(measurements, classes))
            sheets.append(events := measurement_sheets.build_events_sheet(measurements))
            write_csv(directory / "events.csv", events)
        if is_enabled and notes:
            sheets.append(build_notes_sheet(notes))
        write_xlsx(directory / "results.xlsx", sheets)
    return notes


def write_image_files(
    table: ResultTable,
    indices: Ints,
    detection_filter: DetectionFilter,
    directory: Path,
    options: ExportOptions,
    on_problem: OnProblem,
    progress: Progress = SILENT,
) -> dict[Path, Path]:
    """Pass the images at `indices` to the sinks, and return the source of each sorted copy."""
    sink_options, originals = options.files, {}
    if not (
        sink_options.needs_images
        or sink_options.tables
        or sink_options.label_format
        or options.sort
    ):
        return {}
    classes = ClassInfo(table.info, options.colors, detection_filter.classes)
    nothing, *class_directories = map(UniqueNames().allocate, (tr("nothing"), *classes.names))

    def load(entry: tuple[int, ImageResult]) -> tuple[SinkInput, Problem | None]:
        index, result = entry
        item = SinkInput(result, None, _get_subdirectory(table, index))
        try:
            if sink_options.needs_images:
                item = item._replace(image=table.read_image(index))
            elif options.sort or sink_options.label_format:
                require_unchanged(table.paths[index], table.get_stat(index))
        except (InputError, MemoryError) as error:
            return item._replace(is_readable=False), describe_failure(table.paths[index], error)
        return item, None

    results = table.read(indices, detection_filter)
    items = map_ahead(load, results) if sink_options.needs_images else map(load, results)
    with open_sinks(directory, sink_options, classes, on_problem) as write:
        for item, problem in progress.iterate(tr_noop("Saving"), items, len(indices)):
            write(item)
            source, present = Path(item.result.source), np.unique(item.result.detections.classes)
            if problem:
                on_problem(problem)
            elif options.sort:
                for name in [class_directories[index] for index in present] or [nothing]:
                    copy = directory / tr("sorted") / name / item.subdirectory / source.name
                    originals[_copy_file(source, copy)] = source
    return originals


def compute_sorted_bytes(summary: CountSummary) -> int:
    """Return the disk space that the sorted copies take."""
    present = [index for index in summary.filter.classes if summary.class_counts[index]]
    copy_counts = np.count_nonzero(summary.counts[:, present], axis=1).clip(min=1)
    return int((summary.table.stamps[:, 0] * copy_counts)[summary.is_counted].sum())


def _get_subdirectory(table: ResultTable, index: int) -> Path:
    path = Path(table.directories[table.directory_indices[index]])
    return Path(sanitize_name(path.drive), *path.parts[1:]) if path.anchor else path


def _copy_file(source: Path, destination: Path) -> Path:
    """Copy the content and times, but not the mode: a memory card's files may be read-only."""
    destination, status = find_unused_path(destination), source.stat()
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, destination)
    os.utime(destination, ns=(status.st_atime_ns, status.st_mtime_ns))
    return destination


def _require_free_space(summary: CountSummary, directory: Path) -> None:
    required_bytes = compute_sorted_bytes(summary)
    if required_bytes > (free_bytes := shutil.disk_usage(directory).free):
        raise InputError(
            tr(
                "The sorted copies need {needed:,.1f} GB, and {out} has {free:,.1f} GB free.",
                needed=required_bytes / 1e9,
                free=free_bytes / 1e9,
                out=directory,
            )
        )
