"""The content of the report on a batch of images."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np

from app.domain.measurement import ReportOptions
from app.formats.spreadsheet import Cell, Sheet
from app.services.analysis.counts import CountSummary
from app.services.analysis.groups import count_by_hour, count_by_period, get_listed_classes
from app.services.analysis.measurements import Measurements, Quantity
from app.services.media.drawing import draw_detections
from app.services.reporting import measurement_charts, measurement_sheets, messages
from app.services.reporting.charts import Bar, ChartSeries, ColumnChart
from app.services.reporting.html import write_html
from app.services.reporting.image_sheets import build_directories_sheet
from app.services.reporting.methods import describe_image_method
from app.services.reporting.overlay import draw_regions
from yolocore.errors import InputError
from yolocore.evaluation.count_intervals import MIN_IMAGES
from yolocore.images import RgbImage
from yolocore.inference.predictor import PredictorInfo
from yolocore.language import tr, tr_n
from yolocore.letterbox import resize_image
from yolocore.tracking.counting import Region

_EXAMPLE_COUNT = 9
_EXAMPLE_SIDE = 520
_MIN_SCORED_OBJECTS = 20
_MAX_MEASURED_CLASSES = 10  # the spreadsheet has them all


def write_report(
    directory: Path,
    measurements: Measurements,
    model_name: str,
    colors: Sequence[str],
    options: ReportOptions,
) -> None:
    """Write the report. It has neither absolute paths nor GPS positions."""
    summary = measurements.table.summary
    table, names, classes = summary.table, summary.class_names, get_listed_classes(summary)
    subtitle = tr_n(
        "{count:,} photo, {empty:,} with nothing found. Counted with Boxwright on {date}.",
        "{count:,} photos, {empty:,} with nothing found. Counted with Boxwright on {date}.",
        summary.image_count,
        empty=summary.empty_count,
        date=f"{datetime.now():%Y-%m-%d}",
    )
    totals = {index: summary.totals[index] for index in classes}
    write_html(
        directory,
        "image_report.html",
        options,
        title=table.title,
        subtitle=subtitle,
        bars=[Bar(names[i], colors[i], total.count, total.interval) for i, total in totals.items()],
        totals=_build_totals(summary, classes),
        range_notes=messages.describe_method(summary),
        charts=[
            ColumnChart(
                data.title,
                data.labels,
                [ChartSeries(names[i], colors[i], data.counts[:, i].tolist()) for i in classes],
            )
            for data in filter(None, (count_by_period(summary), count_by_hour(summary)))
        ],
        measured=_build_measured_sections(measurements, colors),
        method=describe_image_method(measurements),
        undated_note=messages.describe_undated(summary),
        directories=build_directories_sheet(summary, classes),
        examples=list(_draw_examples(measurements, classes, colors)),
        omission_notes=messages.describe_omitted_images(summary),
        unreadable_names=[
            table.get_relative_path(i).as_posix() for i in summary.unreadable_indices
        ],
        settings=dict(_iter_settings(summary, classes, model_name)),
    )


def _build_measured_sections(
    measurements: Measurements, colors: Sequence[str]
) -> dict[str, object] | None:
    if not measurements.settings.is_enabled:
        return None
    summary, classes = measurements.table.summary, measurements.classes
    has_events = not np.isnat(summary.capture_times).all()
    # In a survey over time without a scale, a size in pixels says only how near the camera was.
    has_sizes = measurements.unit != "px" or not has_events
    quantities = list(Quantity) if has_sizes else [Quantity.COUNT]
    by_class = [
        {
            "name": summary.class_names[index],
            "charts": [
                measurement_charts.build_group_chart(measurements, index, quantity)
                for quantity in quantities[:2]
            ],
            "histogram": has_sizes
            and measurement_charts.build_histogram(measurements, index, Quantity.DIAMETER),
            "table": measurement_sheets.build_groups_sheet(measurements, [index], quantities),
        }
        for index in classes[:_MAX_MEASURED_CLASSES]
        if summary.class_counts[index]
    ]
    return {
        "classes": by_class,
        "interval_note": measurement_sheets.describe_interval(measurements),
        "notes": measurement_sheets.describe_omissions(measurements),
        "regions": measurement_sheets.build_regions_sheet(measurements, classes),
        "events": has_events and measurement_sheets.build_event_totals_sheet(measurements, classes),
        "activity": has_events and measurement_charts.build_activity_chart(measurements, colors),
        "events_note": measurement_sheets.describe_events(measurements),
    }


def _build_totals(summary: CountSummary, classes: Sequence[int]) -> Sheet:
    header = [tr("Class"), messages.get_total_heading(summary), tr("95% range")]
    rows: list[list[Cell]] = [
        [
            summary.class_names[index],
            summary.totals[index].count,
            messages.format_range(summary.totals[index]) or "–",
            *[int(summary.class_counts[index])] * summary.is_estimated,
            int(np.count_nonzero(summary.counts[:, index])),
        ]
        for index in classes
    ]
    return Sheet("", [*header, *[tr("Counted")] * summary.is_estimated, tr("Photos")], rows)


def _draw_examples(
    measurements: Measurements, classes: Sequence[int], colors: Sequence[str]
) -> Iterator[tuple[RgbImage, str]]:
    """Yield an image of each class and then others, in random order so that none is favoured."""
    summary = measurements.table.summary
    table = summary.table
    order = np.argsort(table.sample_keys)
    order = order[summary.object_counts[order] > 0]
    first_of_class = (order[summary.counts[order, index] > 0][:1] for index in classes)
    indices = list(
        dict.fromkeys(np.concatenate([*first_of_class, order[:_EXAMPLE_COUNT]]).tolist())
    )
    for index, result in table.read(np.array(indices[:_EXAMPLE_COUNT], int), summary.filter):
        try:
            image = table.read_image(index, _EXAMPLE_SIDE)
        except (InputError, MemoryError):
            continue
        scale = _EXAMPLE_SIDE / max(result.size_wh)
        width, height = (max(1, round(side * scale)) for side in result.size_wh)
        detections = replace(result.detections, xyxy=result.detections.xyxy * scale)
        image = resize_image(image, (width, height))
        image = draw_detections(image, detections, summary.class_names, colors)
        path, regions = table.get_relative_path(index).as_posix(), list[Region]()
        for region in measurements.settings.regions:
            if region.image in (None, path):
                factors = np.divide((width, height), region.size_wh or result.size_wh)
                points = tuple((x, y) for x, y in (factors * region.points).tolist())
                regions.append(Region(points, region.name))
        caption = f"{path}: {messages.format_image_counts(summary, index)}"
        yield draw_regions(image, regions), caption


def _iter_settings(
    summary: CountSummary, classes: Sequence[int], model_name: str
) -> Iterator[tuple[str, Cell]]:
    info, selected = summary.table.info, summary.filter.classes
    if info.architecture:
        yield tr("Model"), f"{model_name} ({info.architecture})"
        yield tr("Score"), _describe_score(info)
        thresholds = (f"{info.classes[i]} {summary.filter.thresholds[i]:.2f}" for i in classes)
        yield tr("Confidence"), ", ".join(thresholds)
        yield from info.settings
    else:
        yield tr("Model"), tr("None: only your labels")
    if len(selected) < len(info.classes):
        yield tr("Only these classes were counted"), ", ".join(info.classes[i] for i in selected)
    yield tr("Photos checked by a person"), summary.checked_count
    if summary.edited_count:
        yield tr("Other photos edited by a person"), summary.edited_count


def _describe_score(info: PredictorInfo) -> str:
    if not (calibration := info.calibration):
        if info.interim_map50 is None:
            return tr("The model's file holds no score.")
        return tr(
            "mAP50 {map50:.2f} on its validation images. Its training was not finished.",
            map50=info.interim_map50,
        )
    object_count = sum(errors.labelled for errors in calibration.count_errors)
    if calibration.images < MIN_IMAGES or object_count < _MIN_SCORED_OBJECTS:
        return tr(
            "Too few validation images ({images:,}) or objects ({objects:,}) to say.",
            images=calibration.images,
            objects=object_count,
        )
    return tr_n(
        "On {count:,} validation image it found {recall:.0%} of the objects, and "
        "{precision:.0%} of its finds were right (mAP50 {map50:.2f}).",
        "On {count:,} validation images it found {recall:.0%} of the objects, and "
        "{precision:.0%} of its finds were right (mAP50 {map50:.2f}).",
        calibration.images,
        recall=calibration.recall,
        precision=calibration.precision,
        map50=calibration.map50,
    )
