"""How near a model's totals come to the truth, and how often their 95% ranges hold it.

Each dataset's held-out images are detected once. They are then dealt at random, many times, into
those that choose the thresholds and those that are counted.
"""

import functools
from collections import defaultdict
from pathlib import Path

import numpy as np

from app.domain.labels import Split
from app.services.datasets.samples import get_class_indices, get_labelled_ids, load_samples
from app.services.inference.predictors import open_detector
from app.services.project.projects import open_project
from benchmarks.common import (
    WEIGHTS,
    get_project_directory,
    make_parser,
    print_metrics,
    reset_work_path,
)
from yolocore.evaluation.count_intervals import (
    compute_count_errors,
    estimate_from_errors,
    estimate_from_sample,
)
from yolocore.evaluation.count_thresholds import (
    ConfusionCounts,
    choose_count_thresholds,
    filter_for_display,
    has_exclusive_classes,
)
from yolocore.evaluation.evaluate import detect_samples
from yolocore.evaluation.matching import match_detections
from yolocore.evaluation.scores import compute_scores
from yolocore.weights.model_file import DEFAULT_CONFIDENCE

LARGE_CLASS = 200  # objects in the held-out images


def load_splits(dataset):
    """Return the samples that are not held out, those in val or test, and the class names."""
    with open_project(get_project_directory(dataset), edit=False) as project:
        held_out_ids = get_labelled_ids(project, Split.VAL) + get_labelled_ids(project, Split.TEST)
        train_ids = [id_ for id_ in get_labelled_ids(project) if id_ not in held_out_ids]
        train, held_out = (
            load_samples(project, ids, get_class_indices(project)).samples
            for ids in (train_ids, held_out_ids)
        )
        return train, held_out, [item.name for item in project.store.get_classes()]


def train_model(samples, names, effort):
    """A model that saw no held-out image, not even to choose its checkpoint or its passes."""
    from yolocore.training.settings import TrainOptions
    from yolocore.training.trainer import train

    return train(
        samples, [], names, reset_work_path("counting"), TrainOptions(WEIGHTS, effort=effort)
    ).model


def resample(detected, classes, rounds, checked, validating=None):
    """For each method and class, a row a round: the error, the range held, and its half-width."""
    scoring = [match_detections(predicted, sample) for sample, predicted in detected]
    exclusive = has_exclusive_classes(sample for sample, _ in detected)
    counting = [
        match_detections(filter_for_display(predicted, exclusive), sample)
        for sample, predicted in detected
    ]
    random, outcomes = np.random.default_rng(0), defaultdict(list)

    def note(method, class_index, truth, count, total=None):
        has_range = total is not None and total.low is not None
        held = total.low <= truth <= total.high if has_range else np.nan
        width = (total.high - total.low) / 2 / max(truth, 1) if has_range else np.nan
        outcomes[method, class_index].append(((count - truth) / max(truth, 1), held, width))

    for _ in range(rounds):
        chooser, counted = np.split(
            random.permutation(len(detected)), [validating or len(detected) // 2]
        )
        validation, test = ([counting[index] for index in half] for half in (chooser, counted))
        _, thresholds = choose_count_thresholds(validation, classes)
        known, unknown = (
            ConfusionCounts.from_matches(validation, thresholds),
            ConfusionCounts.from_matches(test, thresholds),
        )
        scores = compute_scores([scoring[index] for index in chooser])
        best_f1 = scores.best_confidence if scores else DEFAULT_CONFIDENCE
        plain = ConfusionCounts.from_matches(test, np.full(classes, best_f1))
        for class_index in range(classes):
            predicted, true = unknown.detected[:, class_index], unknown.labelled[:, class_index]
            record = functools.partial(note, class_index=class_index, truth=true.sum())
            record("best F1", count=plain.detected[:, class_index].sum())
            errors = compute_count_errors(
                known.detected[:, class_index], known.labelled[:, class_index]
            )
            record(
                "default",
                count=predicted.sum(),
                total=estimate_from_errors(errors, int(predicted.sum())),
            )
            total = estimate_from_sample(
                predicted[:checked], true[:checked], predicted.sum(), len(test)
            )
            record(f"{checked} checked", count=total.count, total=total)
    return {key: np.array(rows, float) for key, rows in outcomes.items()}


def measure(dataset, options):
    samples, held_out, names = load_splits(dataset)
    if options.models:
        model = options.models / f"{dataset}.safetensors"
    else:
        model = train_model(samples, names, options.effort)
    detector = open_detector(model)
    assert list(detector.card.classes) == names
    detected = list(detect_samples(detector, held_out))
    objects = np.bincount(
        np.concatenate([sample.objects[1] for sample in held_out]), None, len(names)
    )
    outcomes = resample(detected, len(names), options.rounds, options.checked, options.validating)
    for (method, class_index), rows in outcomes.items():
        if objects[class_index] >= LARGE_CLASS:
            print_metrics(
                f"{dataset} {names[class_index]} ({objects[class_index]}), {method}",
                median_error=np.median(rows[:, 0]),
                median_absolute_error=np.median(abs(rows[:, 0])),
                **ranges(rows),
            )
    for method in ("default", f"{options.checked} checked"):
        rows = np.vstack([outcomes[method, class_index] for class_index in range(len(names))])
        print_metrics(f"{dataset} every class, {method}", **ranges(rows))


def ranges(rows):
    stated = rows[~np.isnan(rows[:, 1])]
    if not len(stated):
        return {}
    return {"held": stated[:, 1].mean(), "half_width": np.median(stated[:, 2])}


if __name__ == "__main__":
    parser = make_parser(__doc__, ("aquarium", "uav", "bccd"))
    parser.add_argument("--models", type=Path, help="a folder of DATASET.safetensors, to not train")
    parser.add_argument("--effort", default="balanced")
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--checked", type=int, default=30, help="images in the checked sample")
    parser.add_argument("--validating", type=int, help="images that choose; by default, half")
    options = parser.parse_args()
    for dataset in options.parts:
        measure(dataset, options)
