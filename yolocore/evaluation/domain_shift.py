"""Detecting that a batch of images differs from those on which a model's errors were measured."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from yolocore.boxes import Detections, Floats, get_areas
from yolocore.inference.predictor import DecodedImage
from yolocore.language import tr, tr_noop

_THUMBNAIL_SIDE = 256
_SIGNIFICANCE = 0.004  # for each feature, so that about 3% of ordinary batches fail any
_OUTLIER_DEVIATIONS = 4.0
_MAX_OUTLIER_FRACTION = 0.1
_MIN_REFERENCE_COUNT = 3


class _Feature(NamedTuple):
    tolerance: float  # a smaller difference is ignored, however significant
    if_lower: str
    if_higher: str


_OTHER_COLORS = tr_noop("they have other colours")
_FEATURES = (
    _Feature(0.25, tr_noop("they have fewer pixels"), tr_noop("they have more pixels")),
    _Feature(0.1, tr_noop("they are darker"), tr_noop("they are brighter")),
    _Feature(0.15, tr_noop("they have less contrast"), tr_noop("they have more contrast")),
    _Feature(0.15, tr_noop("they are less sharp"), tr_noop("they have more fine detail")),
    _Feature(0.03, _OTHER_COLORS, _OTHER_COLORS),
    _Feature(0.03, _OTHER_COLORS, _OTHER_COLORS),
    _Feature(0.15, tr_noop("the objects are smaller"), tr_noop("the objects are larger")),
    _Feature(0.04, tr_noop("the model is less sure"), tr_noop("the model scores them higher")),
)
FEATURE_COUNT = len(_FEATURES)


def compute_descriptor(image: DecodedImage, detections: Detections) -> Floats:
    """Return the values of `_FEATURES`. Those of the objects are NaN without `detections`."""
    thumbnail = Image.fromarray(image.rgb)
    scale = min(1, _THUMBNAIL_SIDE / max(thumbnail.size))
    width, height = (max(3, round(side * scale)) for side in thumbnail.size)
    rgb = np.asarray(thumbnail.resize((width, height), Image.Resampling.BOX))
    gray = rgb @ np.full(3, 1 / 3, np.float32)
    red, green, blue = (float(rgb[..., channel].mean()) for channel in range(3))
    brightness, contrast = float(gray.mean()) + 4, float(gray.std()) + 1
    neighbors = gray[:-2, 1:-1] + gray[2:, 1:-1] + gray[1:-1, :-2] + gray[1:-1, 2:]
    detail = float(np.abs(4 * gray[1:-1, 1:-1] - neighbors).mean()) + 0.1
    long_side, object_features = max(image.size_wh), [np.nan, np.nan]
    if len(detections):
        sides = np.sqrt(get_areas(detections.xyxy).clip(min=1)) / long_side
        object_features = [float(np.log(sides).mean()), float(detections.scores.mean())]
    logs = np.log([long_side, brightness, contrast, detail / contrast])
    chroma = (red - green) / brightness, (blue - green) / brightness
    return np.array([*logs, *chroma, *object_features], np.float32)


def find_shifts(reference: Floats, batch: Floats) -> list[str]:
    """Return a phrase for each way in which the descriptors `batch` differ from `reference`.

    A feature differs if its mean does, by Student's t-test, or if too many images are outliers.
    """
    from scipy.special import stdtrit

    phrases = []
    for feature, known, values in zip(_FEATURES, reference.T, batch.T, strict=True):
        known, values = known[~np.isnan(known)], values[~np.isnan(values)]
        if len(known) < _MIN_REFERENCE_COUNT or not len(values):
            continue
        offsets, deviation = values - known.mean(), known.std(ddof=1)
        quantile = stdtrit(len(known) - 1, 1 - _SIGNIFICANCE / 2)
        max_mean_offset = quantile * deviation * np.sqrt(1 / len(known) + 1 / len(values))
        max_offset = max(_OUTLIER_DEVIATIONS, quantile) * deviation + feature.tolerance
        outliers = offsets[np.abs(offsets) > max_offset]
        if len(outliers) > _MAX_OUTLIER_FRACTION * len(values):
            offsets = outliers
        elif abs(offsets.mean()) <= max(max_mean_offset, feature.tolerance):
            continue
        phrases.append(tr(feature.if_lower if offsets.mean() < 0 else feature.if_higher))
    return list(dict.fromkeys(phrases))
