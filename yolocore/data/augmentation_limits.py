"""Limits on augmentation that would turn one class into another, estimated from object crops."""

import itertools
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from yolocore.boxes import Floats
from yolocore.data.cache import ImageCache
from yolocore.data.sample import Sample, subsample_evenly
from yolocore.data.settings import Augmentation
from yolocore.images import RgbImage

Crops = dict[int, Floats]  # class: [n, side, side, 3] RGB in 0..1

_THUMBNAIL_SIDE = 24
_CROPS_PER_CLASS = 60
_MIN_CROPS = 4
_DIRECTIONAL_NAME = re.compile(
    r"left|right|clockwise|[左右]|links|rechts|gauche|droit|izquierd|derech"
)


def collect_crops(samples: Sequence[Sample], cache: ImageCache) -> Crops:
    """Return thumbnails of a subset of the objects in `samples`, by class."""
    crops_by_class = defaultdict(list)
    for sample, image in cache.iter_readable(subsample_evenly(samples, 150)):
        xyxy, classes = sample.objects
        corners = (xyxy * (cache.image_size / max(sample.size_wh))).round().astype(int).clip(min=0)
        for (left, top, right, bottom), class_index in zip(corners, classes, strict=True):
            crop = image[top:bottom, left:right]
            if min(crop.shape[:2]) >= 3:
                crops_by_class[int(class_index)].append(crop)
    return {
        class_index: np.stack(
            [_make_thumbnail(crop) for crop in crops[:: 1 + len(crops) // _CROPS_PER_CLASS]]
        )
        for class_index, crops in crops_by_class.items()
        if len(crops) >= _MIN_CROPS
    }


def limit_augmentation(
    augmentation: Augmentation, crops: Crops, class_names: Sequence[str]
) -> Augmentation:
    """Return `augmentation` without the flips and color jitter that would confuse the classes."""
    is_directional = any(_DIRECTIONAL_NAME.search(name.casefold()) for name in class_names)
    is_directional = is_directional or any(
        has_consistent_direction(class_crops) for class_crops in crops.values()
    )
    hue, saturation, value = _compute_max_hsv_gains(crops).tolist()
    return replace(
        augmentation,
        flip=0.0 if is_directional else augmentation.flip,
        hue=min(augmentation.hue, hue),
        saturation=min(augmentation.saturation, saturation),
        value=min(augmentation.value, value),
    )


def has_consistent_direction(crops: Floats) -> bool:
    """Return whether nearly all `crops` have the same horizontal asymmetry, as arrows do.

    The mirror image is then a different object, whether or not it has a class of its own.
    """
    edges, mirrored = _compute_edge_features(crops), _compute_edge_features(crops[:, :, ::-1])
    asymmetry = edges - mirrored
    mean_of_others = (asymmetry.sum(0) - asymmetry) / (len(crops) - 1)
    agreement = (asymmetry * mean_of_others).sum(1)
    return bool((agreement > 0).mean() >= 0.9 and agreement.mean() > 0.1)


def _make_thumbnail(crop: RgbImage) -> Floats:
    resized = cv2.resize(crop, (_THUMBNAIL_SIDE, _THUMBNAIL_SIDE), interpolation=cv2.INTER_AREA)
    return resized.astype(np.float32) / 255


def _compute_edge_features(crops: Floats) -> Floats:
    """Return L2-normalized edge strengths in four directions on a 4×4 grid, which ignore color."""
    dy, dx = np.gradient(crops, axis=(1, 2))
    strengths = np.square(np.stack([dy, dx, (dy + dx) / 2**0.5, (dy - dx) / 2**0.5]))
    cells = (
        strengths.sum(-1)
        .reshape(4, len(crops), 4, _THUMBNAIL_SIDE // 4, 4, _THUMBNAIL_SIDE // 4)
        .sum((3, 5))
    )
    flat = np.sqrt(cells).swapaxes(0, 1).reshape(len(crops), -1)
    normalized: Floats = flat / np.linalg.norm(flat, axis=1, keepdims=True).clip(min=1e-6)
    return normalized


def _compute_max_hsv_gains(crops: Crops) -> Floats:
    """Return the maximum gain on hue, saturation and value that keeps separable classes apart."""
    middle = slice(_THUMBNAIL_SIDE // 4, -_THUMBNAIL_SIDE // 4)
    quantiles = []
    for class_crops in crops.values():
        colors = np.median(class_crops[:, middle, middle], axis=(1, 2))
        hsv = cv2.cvtColor(colors[None], cv2.COLOR_RGB2HSV)[0] / (360, 1, 1)
        quantiles.append(np.quantile(np.log(hsv + 0.02), [0.1, 0.5, 0.9], axis=0))
    max_gains = np.ones(3)
    for lower, higher in itertools.permutations(quantiles, 2):
        is_separated = lower[2] < higher[0]
        max_gains[is_separated] = np.minimum(max_gains, (higher[1] - lower[1]) / 4)[is_separated]
    return max_gains.round(4)
