"""Average precision, and the optimal confidence thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from yolocore.boxes import Flags, Floats
from yolocore.evaluation.matching import Matches

SCORING_CONFIDENCE = 0.001
SINGLE_IMAGE_NOISE = 0.15  # the standard deviation of the difference of two mAPs on one image
SCORING_IOU = 0.6
RECALLS = np.linspace(0, 1, 101)
_TIGHT_IOU_INDEX = 4  # the index of 0.7 in `IOU_THRESHOLDS`
CONFIDENCES = np.arange(5, 96) / 100


@dataclass(frozen=True, eq=False)
class ClassScore:
    index: int
    label_count: int
    map50: float
    map50_95: float
    precision_curve: Floats  # at IoU 0.5, for each of `RECALLS`
    f1_curve: Floats  # at IoU 0.5, for each of `CONFIDENCES`


@dataclass(frozen=True)
class DetectionScores:
    """Means over the classes that have labels. The other classes have no score."""

    classes: tuple[ClassScore, ...]
    map50: float
    map50_95: float
    best_confidence: float
    best_f1: float
    suggesting_confidence: float  # the threshold that minimizes the labelling effort

    def interpolate_f1(self, confidence: float) -> float:
        curve = np.mean([class_score.f1_curve for class_score in self.classes], axis=0)
        return float(np.interp(confidence, CONFIDENCES, curve))


def compute_scores(matches: Sequence[Matches]) -> DetectionScores | None:
    """Return the average precision per class and its mean, or None if `matches` has no labels."""
    if not any(len(image.label_classes) for image in matches):
        return None
    label_counts = np.bincount(np.concatenate([image.label_classes for image in matches]))
    scores = np.concatenate([image.scores for image in matches])
    classes = np.concatenate([image.classes for image in matches])
    hit = np.concatenate([image.hit for image in matches])
    ignored = np.concatenate([image.ignored for image in matches])
    order = np.lexsort((-scores, classes))
    starts = np.searchsorted(classes[order], np.arange(len(label_counts) + 1))
    by_class = []
    for class_index in np.flatnonzero(label_counts):
        indices = order[starts[class_index] : starts[class_index + 1]]
        by_class.append(
            _score_class(
                int(class_index),
                int(label_counts[class_index]),
                scores[indices],
                hit[indices],
                ignored[indices],
            )
        )
    f1 = np.mean([class_score.f1_curve for class_score in by_class], axis=0)
    best_index = find_plateau_center(f1, tolerance=0.005)
    return DetectionScores(
        classes=tuple(by_class),
        map50=float(np.mean([class_score.map50 for class_score in by_class])),
        map50_95=float(np.mean([class_score.map50_95 for class_score in by_class])),
        best_confidence=float(CONFIDENCES[best_index]),
        best_f1=float(f1[best_index]),
        suggesting_confidence=_find_suggestion_confidence(scores, hit, ignored),
    )


def _find_suggestion_confidence(scores: Floats, hit: Flags, ignored: Flags) -> float:
    """Return the threshold that minimizes the labelling effort.

    Drawing a box takes about three actions, adjusting a loose one two, and rejecting one.
    """
    is_tight = hit[:, min(_TIGHT_IOU_INDEX, hit.shape[1] - 1)]
    saved_actions = np.where(is_tight, 3, np.where(hit[:, 0], 1, -1)) * ~ignored[:, 0]
    savings = np.histogram(scores, np.append(CONFIDENCES, 1), weights=saved_actions)[0][
        ::-1
    ].cumsum()[::-1]
    return float(CONFIDENCES[find_plateau_center(savings, tolerance=0.02 * abs(savings.max()))])


def find_plateau_center(values: Floats, tolerance: float) -> int:
    """Return the median index of the `values` that are within `tolerance` of the maximum.

    It generalizes to new images better than the index of the maximum.
    """
    plateau = np.flatnonzero(values >= values.max() - tolerance)
    return int(plateau[len(plateau) // 2])


def _score_class(
    class_index: int, label_count: int, scores: Floats, hit: Flags, ignored: Flags
) -> ClassScore:
    true_positives, detection_counts = hit.cumsum(0), (~ignored).cumsum(0)
    precision = true_positives / detection_counts.clip(min=1)
    envelope = np.maximum.accumulate(precision[::-1])[::-1]
    curves = np.stack([
        np.append(best_precision, 0)[np.searchsorted(recall, RECALLS)]
        for best_precision, recall in zip(envelope.T, true_positives.T / label_count, strict=True)
    ])  # fmt: skip
    counts_above = np.searchsorted(-scores, -CONFIDENCES, side="right")
    f1 = (
        2
        * np.append(0, true_positives[:, 0])[counts_above]
        / (np.append(0, detection_counts[:, 0])[counts_above] + label_count)
    )
    return ClassScore(
        class_index, label_count, float(curves[0].mean()), float(curves.mean()), curves[0], f1
    )
