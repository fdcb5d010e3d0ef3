"""The paragraph that describes a count's method, in the style of a paper."""

import math
from collections.abc import Iterator, Sequence

from app import VERSION
from app.domain.measurement import format_unit
from app.services.analysis.measurements import Measurements
from app.services.reporting.measurement_sheets import describe_interval
from yolocore.boxes import Floats
from yolocore.inference.predictor import PredictorInfo
from yolocore.language import tr


def describe_detector(info: PredictorInfo, thresholds: Floats, classes: Sequence[int]) -> str:
    if not info.architecture:
        return tr("Objects were boxed by a person in Boxwright {version}.", version=VERSION)
    text = tr(
        "Objects were detected with Boxwright {version} ({architecture}), at a confidence of at "
        "least {thresholds}.",
        version=VERSION,
        architecture=info.architecture,
        thresholds=", ".join(f"{thresholds[i]:.2f} ({info.classes[i]})" for i in classes) or "–",
    )
    if calibration := info.calibration:
        text += " " + tr(
            "The model's mAP50 was {score:.2f} (validation images: {count:,}).",
            score=calibration.map50,
            count=calibration.images,
        )
    return text


def describe_image_method(measurements: Measurements) -> str:
    summary = measurements.table.summary
    sentences = [
        describe_detector(summary.table.info, summary.filter.thresholds, measurements.classes),
        tr(
            "Images analysed: {count:,}, of which a person labelled or checked {checked:,}.",
            count=summary.image_count,
            checked=summary.checked_count,
        ),
    ]
    if summary.is_estimated:
        sentences.append(tr("Totals were corrected by a checked random sample of the images."))
    if measurements.settings.is_enabled:
        sentences += _iter_measurement_sentences(measurements)
    return " ".join(sentences)


def describe_video_method(info: PredictorInfo, thresholds: Floats, classes: Sequence[int]) -> str:
    tracking = tr(
        "Detections were linked into tracks by motion and colour. A crossing or an entry was "
        "counted when the bottom centre of a track's box passed a line or a zone's edge by a "
        "quarter of the box's size."
    )
    return f"{describe_detector(info, thresholds, classes)} {tracking}"


def _iter_measurement_sentences(measurements: Measurements) -> Iterator[str]:
    settings, unit = measurements.settings, format_unit(measurements.unit)
    if settings.pixel_size:
        yield tr(
            "The scale was {size:.4g} {unit} per pixel.", size=settings.pixel_size.value, unit=unit
        )
    elif measurements.unit != "px":
        yield tr("The scale was read from each file's metadata.")
    if settings.uses_outlines:
        yield tr("Each object was outlined with SAM 2.1, and its length is its longest chord.")
    else:
        yield tr("Each object was taken for the ellipse that fills its box.")
    yield tr(
        "Diameters are those of the circle with the same area. Objects cut by the image's edge "
        "were counted, and left out of the sizes."
    )
    if settings.regions:
        yield tr("An object belongs to a region if the centre of its box does.")
    if settings.min_diameter or settings.max_diameter:
        low, high = settings.min_diameter or 0, f"{settings.max_diameter or math.inf:g}"
        yield tr(
            "Only diameters from {low:g} to {high} {unit} were included.",
            low=low,
            high=high,
            unit=unit,
        )
    yield tr("Means and Student's t intervals take the image as the unit of replication.")
    yield describe_interval(measurements)
