"""A model's recall, false positives and count error, in plain sentences."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from app.services.review.evaluation import Evaluation
from yolocore.evaluation.count_intervals import (
    MIN_IMAGES,
    compute_count_errors,
    compute_relative_margin,
)
from yolocore.evaluation.count_thresholds import ConfusionCounts
from yolocore.evaluation.matching import match_detections
from yolocore.language import tr

_MAX_USEFUL_MARGIN = 0.75  # a wider one says only that a count is unreliable


@dataclass(frozen=True)
class Performance:
    """A model's counts on one class, or on all, at its own thresholds."""

    label_count: int
    detection_count: int
    true_positives: int
    count_margin: float | None = None  # the fraction by which a large total may be off

    @property
    def recall(self) -> float:
        return self.true_positives / self.label_count

    @property
    def false_discovery_rate(self) -> float | None:
        return 1 - self.true_positives / self.detection_count if self.detection_count else None


def compute_class_performances(result: Evaluation) -> dict[int, Performance]:
    """Return the performance on each class that was labelled or detected, by class index."""
    matches = list(map(match_detections, result.displayed_detections, result.labelled.samples))
    summary = ConfusionCounts.from_matches(matches, result.info.get_thresholds())
    performances = {}
    for class_index in sorted(result.class_ids):
        labelled, detected = summary.labelled[:, class_index], summary.detected[:, class_index]
        if labelled.any() or detected.any():
            errors = compute_count_errors(detected, labelled)
            performances[class_index] = Performance(
                errors.labelled,
                errors.found,
                int(summary.true_positives[:, class_index].sum()),
                compute_relative_margin(errors) if len(matches) >= MIN_IMAGES else None,
            )
    return performances


def build_verdict(performances: Mapping[str, Performance]) -> list[str]:
    """Return the sentences that describe `performances`, by class name. The headline is first."""
    sums = np.sum(
        [
            (performance.label_count, performance.detection_count, performance.true_positives)
            for performance in performances.values()
        ],
        axis=0,
    )
    overall = Performance(*sums.tolist())
    if overall.false_discovery_rate is None:
        return [tr("Finds nothing yet.")]
    present = [name for name, performance in performances.items() if performance.label_count]
    subject = tr("“{name}”", name=present[0]) if len(present) == 1 else tr("objects")
    margins = {
        name: performance.count_margin
        for name, performance in performances.items()
        if performance.count_margin
    }
    return [
        _describe_recall(overall, subject),
        _describe_false_positives(overall.false_discovery_rate),
        *([_describe_count_margins(margins, name_classes=len(present) > 1)] if margins else []),
    ]


def format_margin(margin: float | None) -> str:
    if margin is None:
        return "–"
    return f"±{format_percent_bound(margin)}" if margin <= _MAX_USEFUL_MARGIN else tr("unreliable")


def format_percent_bound(fraction: float) -> str:
    """Format `fraction` as a whole percentage, rounded up so that the bound still holds."""
    return f"{math.ceil(round(100 * fraction, 6))}%"


def _describe_recall(overall: Performance, subject: str) -> str:
    recall = overall.recall
    if recall == 1:
        return tr("Finds all {things}.", things=subject)
    if recall < 0.01:
        return tr("Finds almost no {things}.", things=subject)
    denominator = 10 if 0.1 <= recall <= 0.92 else 100
    if overall.label_count < denominator:  # a fraction would read as a count of more than there are
        denominator = overall.label_count
    numerator = min(round(denominator * recall), denominator - 1)
    return tr(
        "Finds {part} of {whole} {things}.", part=numerator, whole=denominator, things=subject
    )


def _describe_false_positives(fraction: float) -> str:
    if fraction == 0:
        return tr("None of its finds is wrong.")
    if fraction < 0.35:
        return tr("1 in {count:,} of its finds is wrong.", count=round(1 / fraction))
    if fraction > 0.95:
        return tr("Nearly all of its finds are wrong.")
    return tr("{count} in 10 of its finds are wrong.", count=min(round(10 * fraction), 9))


def _describe_count_margins(margins: Mapping[str, float], name_classes: bool) -> str:
    usable = {name: margin for name, margin in margins.items() if margin <= _MAX_USEFUL_MARGIN}
    if not usable:
        return tr("Its counts cannot be relied on yet.")
    best, worst = (choose(usable, key=usable.__getitem__) for choose in (min, max))
    least, most = (format_percent_bound(usable[name]) for name in (best, worst))
    if not name_classes:
        return tr("Counts are within {margin}.", margin=least)
    if best == worst:
        text = tr("Counts of “{name}” are within {margin}.", name=best, margin=least)
    else:
        text = tr(
            "Counts are within {least} for “{best}”, and within {most} for “{worst}”.",
            least=least,
            best=best,
            most=most,
            worst=worst,
        )
    if names := ", ".join(f"“{name}”" for name in margins if name not in usable):
        text += " " + tr("Counts of {names} cannot be relied on yet.", names=names)
    return text
