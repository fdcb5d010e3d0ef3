"""The calibration that is measured on a model's validation images and stored in its card."""

from dataclasses import dataclass
from typing import Annotated

import msgspec

MIN_CONFIDENCE = 0.05  # no class's threshold is lower
Confidence = Annotated[float, msgspec.Meta(gt=0, lt=1)]
Count = Annotated[int, msgspec.Meta(ge=0)]


@dataclass(frozen=True)
class TtaTransform:
    """The input transform of one forward pass in test-time augmentation."""

    scale: Annotated[float, msgspec.Meta(ge=0.25, le=4)] = 1.0  # of the image size
    flip: bool = False  # horizontal


TtaTransforms = Annotated[tuple[TtaTransform, ...], msgspec.Meta(min_length=1, max_length=8)]
ONE_PASS = (TtaTransform(),)
LARGEST_PASS = TtaTransform(1.6)  # of those that calibration tries


@dataclass(frozen=True)
class CountErrors:
    """Summary statistics of one class's predicted and labelled counts per validation image."""

    labelled: Count
    found: Count
    squared_error: Annotated[float, msgspec.Meta(ge=0)]
    degrees_of_freedom: float  # low where a few images account for most of the error


@dataclass(frozen=True)
class Calibration:
    """The thresholds for a set of passes, and the model's validation metrics with them."""

    passes: TtaTransforms
    confidence: Confidence  # at which false positives and negatives cancel over all classes
    suggesting_confidence: Confidence
    class_confidences: tuple[Confidence, ...]
    count_errors: tuple[CountErrors, ...]  # for each class, at its threshold
    images: Count
    map50: float
    map50_95: float
    precision: float  # over all boxes, at the classes' thresholds and IoU 0.5
    recall: float
    exclusive_classes: bool = False  # no labelled object has two classes, so no detection does
    # Of some validation images, by `domain_shift.compute_descriptor`. None stands for NaN.
    descriptors: tuple[tuple[float | None, ...], ...] = ()
