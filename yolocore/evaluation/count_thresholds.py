"""Selection of thresholds at which false positives and false negatives cancel in a count."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from yolocore.boxes import Detections, Floats, Ints, compute_iou
from yolocore.data.sample import Sample
from yolocore.evaluation.matching import Matches
from yolocore.evaluation.scores import CONFIDENCES, find_plateau_center
from yolocore.inference.detector import DEFAULT_IOU
from yolocore.inference.postprocess import (
    SAME_BOX_IOU,
    apply_class_nms,
    suppress_cross_class_duplicates,
)
from yolocore.inference.thresholds import logit, sigmoid
from yolocore.weights.calibration import MIN_CONFIDENCE

_LABEL_NOISE_FRACTION = 0.05
_PRIOR_BOXES = 10  # this many labels give equal weight to a class's and the common threshold


@dataclass(frozen=True, eq=False)
class ConfusionCounts:
    """Counts for each image and class, [image, class], at one set of thresholds."""

    labelled: Ints
    detected: Ints
    true_positives: Ints

    @classmethod
    def from_matches(cls, matches: Sequence[Matches], thresholds: Floats) -> Self:
        counts = np.zeros((3, len(matches), len(thresholds)), np.int64)
        for index, image_matches in enumerate(matches):
            is_detected = (
                image_matches.scores >= thresholds[image_matches.classes]
            ) & ~image_matches.ignored[:, 0]
            class_arrays = (
                image_matches.label_classes,
                image_matches.classes[is_detected],
                image_matches.classes[is_detected & image_matches.hit[:, 0]],
            )
            counts[:, index] = [
                np.bincount(classes, minlength=len(thresholds)) for classes in class_arrays
            ]
        return cls(*counts)


def filter_for_display(detections: Detections, exclusive_classes: bool) -> Detections:
    """Return those scoring `detections` that would be displayed at some threshold."""
    suppressed = apply_class_nms(detections[detections.scores >= MIN_CONFIDENCE], DEFAULT_IOU)
    return (
        suppress_cross_class_duplicates(suppressed, DEFAULT_IOU)
        if exclusive_classes
        else suppressed
    )


def has_exclusive_classes(samples: Iterable[Sample]) -> bool:
    """Return whether, apart from label noise, no box has two classes, such as "ripe" and "pear"."""
    label_counts, duplicate_counts = Counter[int](), Counter[int]()
    for xyxy, classes in (sample.objects for sample in samples):
        is_duplicate = (compute_iou(xyxy, xyxy) > SAME_BOX_IOU) & (classes[:, None] != classes)
        label_counts.update(classes.tolist())
        duplicate_counts.update(classes[is_duplicate.any(1)].tolist())
    return all(
        count <= _LABEL_NOISE_FRACTION * label_counts[class_index]
        for class_index, count in duplicate_counts.items()
    )


def choose_count_thresholds(matches: Sequence[Matches], class_count: int) -> tuple[float, Floats]:
    """Return the common threshold and each class's, shrunk towards it where labels are few."""
    label_counts = np.bincount(
        np.concatenate([image.label_classes for image in matches]), minlength=class_count
    )
    is_counted = ~np.concatenate([image.ignored[:, 0] for image in matches])
    scores = np.concatenate([image.scores for image in matches])[is_counted]
    classes_detected = np.concatenate([image.classes for image in matches])[is_counted]
    hit = np.concatenate([image.hit[:, 0] for image in matches])[is_counted]
    common = _find_unbiased_threshold(scores, int(label_counts.sum()))
    thresholds = np.full(class_count, common)
    for class_index in np.unique(
        classes_detected[hit]
    ):  # an undetected class has only false positives
        thresholds[class_index] = _find_unbiased_threshold(
            scores[classes_detected == class_index], int(label_counts[class_index])
        )
    weight = label_counts / (label_counts + _PRIOR_BOXES)
    return common, sigmoid(weight * logit(thresholds) + (1 - weight) * logit(common)).round(3)


def _find_unbiased_threshold(scores: Floats, label_count: int) -> float:
    detection_counts = len(scores) - np.searchsorted(np.sort(scores), CONFIDENCES)
    return float(
        CONFIDENCES[
            find_plateau_center(
                -np.abs(detection_counts - label_count), tolerance=0.01 * label_count
            )
        ]
    )
