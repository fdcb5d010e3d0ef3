"""Calibration of a model's TTA passes, thresholds and count errors on its validation images."""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from yolocore.boxes import Detections
from yolocore.data.sample import Sample, subsample_evenly
from yolocore.errors import InputError, Stopped
from yolocore.evaluation.count_intervals import compute_count_errors
from yolocore.evaluation.count_thresholds import (
    ConfusionCounts,
    choose_count_thresholds,
    filter_for_display,
    has_exclusive_classes,
)
from yolocore.evaluation.domain_shift import compute_descriptor
from yolocore.evaluation.evaluate import detect_samples, detect_samples_by_pass
from yolocore.evaluation.matching import match_detections
from yolocore.evaluation.scores import DetectionScores, compute_scores
from yolocore.evaluation.tta_selection import (
    MIN_TRIAL_IMAGES,
    choose_passes,
    fuse_for_scoring,
    select_affordable_passes,
    select_default_passes,
)
from yolocore.inference.detector import Detector
from yolocore.inference.fusion import PassResult
from yolocore.inference.thresholds import filter_by_score
from yolocore.threads import map_ahead
from yolocore.weights.calibration import ONE_PASS, Calibration, TtaTransform
from yolocore.weights.model_file import ModelCard

_MAX_TRIAL_IMAGES = 128
_MAX_DESCRIPTOR_COUNT = 64


@dataclass(frozen=True)
class CalibrationResult:
    """A calibrated model card and its scores, which are None if the samples have no objects."""

    card: ModelCard
    scores: DetectionScores | None  # with the card's passes, as Review and `evaluate` compute them
    one_pass_scores: DetectionScores | None
    unreadable: dict[Sample, InputError]  # skipped samples


def calibrate_model(
    detector: Detector,
    samples: Sequence[Sample],
    *,
    may_flip: bool,
    budget_seconds: float = math.inf,
    should_stop: Callable[[], bool] = lambda: False,
) -> CalibrationResult:
    """Score `detector` on the untiled `samples`, and choose its passes and thresholds.

    One pass always runs. Others are tried as far as the total time fits in `budget_seconds`.
    """
    start_time, unreadable = time.monotonic(), dict[Sample, InputError]()
    card = replace(detector.card.with_calibration(None), box_voting=True)
    detector = Detector.from_card(card, detector.runtime)

    def check_stop[Item](items: Iterator[Item]) -> Iterator[Item]:
        for item in items:
            if should_stop():
                raise Stopped
            yield item

    def run_passes(
        passes: Sequence[TtaTransform], subset: Sequence[Sample]
    ) -> dict[Sample, tuple[PassResult, ...]]:
        """Rerun the plain pass too, since a file is decoded at a larger size for several passes."""
        all_passes = (*ONE_PASS, *passes)
        return dict(
            check_stop(detect_samples_by_pass(detector, all_passes, subset, unreadable.__setitem__))
        )

    detections = dict(check_stop(detect_samples(detector, samples, unreadable.__setitem__)))
    one_pass_scores, one_pass_calibration = measure_calibration(detections, len(card.classes))
    one_pass_calibration = _add_descriptors(one_pass_calibration, detector, detections)
    elapsed_seconds = max(time.monotonic() - start_time, 1e-3)
    budget, can_choose = budget_seconds / elapsed_seconds - 2, len(detections) >= MIN_TRIAL_IMAGES
    candidates = (
        select_affordable_passes(budget, may_flip)
        if can_choose
        else select_default_passes(may_flip, budget)
    )
    if one_pass_calibration and candidates:
        trial_results = run_passes(
            candidates, subsample_evenly(list(detections), _MAX_TRIAL_IMAGES)
        )
        if (
            selected_indices := choose_passes(trial_results)
            if can_choose
            else range(len(candidates))
        ):
            passes = tuple(candidates[index] for index in selected_indices)
            by_pass = {
                sample: (plain, *(others[index] for index in selected_indices))
                for sample, (plain, *others) in trial_results.items()
            }
            by_pass |= run_passes(
                passes, [sample for sample in detections if sample not in trial_results]
            )
            fused = {
                sample: fuse_for_scoring(by_pass[sample])
                for sample in detections
                if sample in by_pass
            }
            scores, tta_calibration = measure_calibration(
                fused, len(card.classes), ONE_PASS + passes
            )
            if tta_calibration := _add_descriptors(tta_calibration, detector, fused):
                card = card.with_calibration(tta_calibration, one_pass_calibration)
                return CalibrationResult(card, scores, one_pass_scores, unreadable)
    return CalibrationResult(
        card.with_calibration(one_pass_calibration), one_pass_scores, one_pass_scores, unreadable
    )


def _add_descriptors(
    calibration: Calibration | None,
    detector: Detector,
    detections_by_sample: Mapping[Sample, Detections],
) -> Calibration | None:
    if calibration is None:
        return None

    def describe_sample(sample: Sample) -> tuple[float | None, ...] | None:
        try:
            image = detector.read(sample.path, calibration.passes)
        except InputError:
            return None
        detections = filter_for_display(detections_by_sample[sample], calibration.exclusive_classes)
        counted = filter_by_score(detections, np.array(calibration.class_confidences))
        values = compute_descriptor(image, counted).tolist()
        return tuple(None if math.isnan(value) else round(value, 3) for value in values)

    samples = subsample_evenly(list(detections_by_sample), _MAX_DESCRIPTOR_COUNT)
    return replace(
        calibration, descriptors=tuple(filter(None, map_ahead(describe_sample, samples)))
    )


def measure_calibration(
    detections_by_sample: Mapping[Sample, Detections],
    class_count: int,
    passes: tuple[TtaTransform, ...] = ONE_PASS,
) -> tuple[DetectionScores | None, Calibration | None]:
    """Return the scores of `detections_by_sample`, and a calibration if any is a true positive."""
    scores = compute_scores(
        [
            match_detections(detections, sample)
            for sample, detections in detections_by_sample.items()
        ]
    )
    if scores is None or scores.best_f1 == 0:
        return scores, None
    exclusive = has_exclusive_classes(detections_by_sample)
    matches = [
        match_detections(filter_for_display(detections, exclusive), sample)
        for sample, detections in detections_by_sample.items()
    ]
    common, thresholds = choose_count_thresholds(matches, class_count)
    counts = ConfusionCounts.from_matches(matches, thresholds)
    true_positive_count = counts.true_positives.sum()
    return scores, Calibration(
        passes=passes,
        confidence=common,
        suggesting_confidence=scores.suggesting_confidence,
        class_confidences=tuple(thresholds.tolist()),
        count_errors=tuple(map(compute_count_errors, counts.detected.T, counts.labelled.T)),
        images=len(detections_by_sample),
        map50=scores.map50,
        map50_95=scores.map50_95,
        precision=float(true_positive_count / np.maximum(counts.detected.sum(), 1)),
        recall=float(true_positive_count / counts.labelled.sum()),
        exclusive_classes=exclusive,
    )
