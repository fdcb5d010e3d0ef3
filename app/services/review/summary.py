"""A run's scores and mistakes on held-out images."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.domain.labels import Split
from app.domain.mistakes import ConfusionCell, Mistake
from app.domain.progress import SILENT, Progress
from app.services.inference.predictors import open_detector
from app.services.project.projects import Project
from app.services.project.runs import Run
from app.services.review.advice import build_advice
from app.services.review.evaluation import Evaluation, evaluate_model, get_no_score_advice
from app.services.review.mistakes import compare_detections
from app.services.review.verdict import Performance, build_verdict, compute_class_performances
from yolocore.boxes import Floats
from yolocore.data.sample import Sample
from yolocore.evaluation.matching import Matches
from yolocore.evaluation.scores import compute_scores
from yolocore.language import tr, tr_noop

_MAP_TOLERANCE = 0.01  # of mAP, between the runtime that trains and the one that detects


@dataclass(frozen=True)
class Review:
    """The contents of the Review page for one run."""

    run: Run
    evaluation: Evaluation
    verdict: list[str]  # the first sentence is the headline
    performances: dict[int, Performance]  # by the model's class index
    map50: float
    map50_95: float
    interval: tuple[float, float] | None  # of mAP50
    confusion: Counter[ConfusionCell]
    mistakes: list[Mistake]
    advice: list[str]
    caveats: list[str]


def review_run(
    project: Project,
    run: Run,
    split: Split | None,
    progress: Progress = SILENT,
    *,
    compared_runs: Sequence[Run] = (),
) -> Review:
    """Return the review of `run`, on images that neither it nor `compared_runs` trained on."""
    model_paths = [compared_run.directory.model_path for compared_run in (run, *compared_runs)]
    result = evaluate_model(
        project, open_detector(model_paths[0]), split, progress, model_paths=model_paths
    )
    confusion, mistakes = _collect_mistakes(result)
    interval = compute_bootstrap_interval(result.matches, progress)
    performances = compute_class_performances(result)
    sentences = build_verdict(
        {
            result.info.classes[class_index]: performance
            for class_index, performance in performances.items()
        }
    )
    advice = build_advice(result, mistakes, interval)
    if result.uses_accepted_boxes:
        sentences, advice = [tr("No fair score yet.")], [get_no_score_advice(project)]
    elif not any(performance.true_positives for performance in performances.values()):
        advice = [tr("Train for longer, from the published weights, and label more images.")]
    if run.can_resume:
        advice.insert(0, tr("This run has not finished. Let it do so before you blame the labels."))
    map50, map50_95, notes = _reconcile_scores(run, result, split)
    return Review(
        run=run,
        evaluation=result,
        verdict=sentences,
        performances=performances,
        map50=map50,
        map50_95=map50_95,
        interval=interval,
        confusion=confusion,
        mistakes=mistakes,
        advice=advice,
        caveats=[*result.caveats, *notes],
    )


def _collect_mistakes(result: Evaluation) -> tuple[Counter[ConfusionCell], list[Mistake]]:
    labelled, thresholds = result.labelled, result.info.get_thresholds()
    confusion, mistakes = Counter[ConfusionCell](), list[Mistake]()
    for image_id, sample, detections in zip(
        labelled.image_ids, labelled.samples, result.displayed_detections, strict=True
    ):
        comparison = compare_detections(image_id, sample, detections, result.class_ids, thresholds)
        confusion.update((class_id, class_id) for class_id in comparison.matched_class_ids)
        confusion.update(mistake.cell for mistake in comparison.mistakes)
        mistakes += comparison.mistakes
    return confusion, sorted(mistakes, key=lambda mistake: -mistake.score)


def _reconcile_scores(
    run: Run, result: Evaluation, split: Split | None
) -> tuple[float, float, list[str]]:
    """Return the run's recorded mAP50 and mAP50-95, or the current ones with a note on why."""
    map50, map50_95 = result.scores.map50, result.scores.map50_95
    if split is not None or run.result.map50 is None or run.result.map50_95 is None:
        return map50, map50_95, []
    # Rounding can tip one box over an IoU threshold, which shows where there are few.
    tolerance = max(
        _MAP_TOLERANCE, 1 / sum(class_scores.label_count for class_scores in result.scores.classes)
    )
    if _get_labels_by_path(run, run.directory.load_samples()[1]) != _get_labels_by_path(
        run, result.labelled.samples
    ):
        note = tr(
            "The Train page's mAP50 of {score:.2f} is from other images or labels.",
            score=run.result.map50,
        )
    elif max(abs(map50 - run.result.map50), abs(map50_95 - run.result.map50_95)) > tolerance:
        note = tr(
            "The Train page's mAP50 of {score:.2f} was an estimate during the run.",
            score=run.result.map50,
        )
    else:
        return run.result.map50, run.result.map50_95, []
    return map50, map50_95, [note] * (round(map50, 2) != round(run.result.map50, 2))


def compute_bootstrap_interval(
    images: Sequence[Matches], progress: Progress = SILENT
) -> tuple[float, float] | None:
    """Return the 95% confidence interval of mAP50, or None with under five `images`."""
    values = resample_map50(images, progress)
    if not np.isfinite(values).any():
        return None
    low, high = np.nanquantile(values, [0.025, 0.975])
    # A few error-free images resample to no variance, yet prove little: the rule of three.
    object_count = sum(len(matches.label_classes) for matches in images)
    return float(min(low, max(0, 1 - 3 / object_count))), float(high)


def resample_map50(images: Sequence[Matches], progress: Progress = SILENT) -> Floats:
    """Return mAP50 on seeded resamples of `images`, which are equal for as many images."""
    if len(images) < 5:
        return np.zeros(0)
    at_50 = [
        Matches(
            matches.scores,
            matches.classes,
            matches.hit[:, :1],
            matches.ignored[:, :1],
            matches.label_classes,
        )
        for matches in images
    ]
    resample_count = int(np.clip(2e5 / len(images), 40, 300))
    rng, values = np.random.default_rng(0), []
    for _ in progress.iterate(tr_noop("Scoring"), range(resample_count)):
        scores = compute_scores(
            [at_50[index] for index in rng.integers(len(images), size=len(images))]
        )
        values.append(scores.map50 if scores else np.nan)
    return np.array(values)


def has_different_validation(first: Run, second: Run) -> bool:
    """Return whether the two runs were validated on different labels."""
    return _get_labels_by_path(first, first.directory.load_samples()[1]) != _get_labels_by_path(
        second, second.directory.load_samples()[1]
    )


def _get_labels_by_path(run: Run, samples: Sequence[Sample]) -> dict[object, object]:
    names = run.plan.card.classes
    return {
        sample.path: sorted(
            zip(
                (names[class_index] for class_index in sample.classes),
                sample.xyxy.round(1).tolist(),
                strict=True,
            )
        )
        for sample in samples
    }
