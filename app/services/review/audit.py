"""Finding the labels that are most likely wrong.

A model repeats the errors that it trained on, so the images are divided into folds, and each fold
is predicted by a model that trained on the others.
"""

import math
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace

from app.domain.mistakes import Mistake
from app.domain.progress import SILENT, Progress
from app.services.datasets.folds import make_folds
from app.services.datasets.samples import LabelledSamples, get_class_indices, get_labelled_ids
from app.services.inference.stream import OnSkipped
from app.services.project.projects import Project
from app.services.review.evaluation import (
    LabelledDetections,
    detect_labelled,
    format_skipped_heading,
    load_labelled,
)
from app.services.review.suspects import rank_suspects
from yolocore.data.sample import Sample
from yolocore.errors import InputError, Stopped
from yolocore.inference.detector import Detector
from yolocore.language import tr, tr_n, tr_noop
from yolocore.training.events import Step, TrainingEvent
from yolocore.training.settings import TrainOptions

FOLD_COUNT = 3
MIN_IMAGE_COUNT = 12
_RUN_LENGTH_FRACTION = 0.6  # with less, the model's errors outnumber the label errors


def audit_project(
    project: Project,
    options: TrainOptions,
    progress: Progress = SILENT,
    on_skipped: OnSkipped = lambda problem: None,
) -> list[Mistake]:
    """Return the suspect labels, most likely first. Unreadable images go to `on_skipped`."""
    class_indices = get_class_indices(project)
    labelled, missing = load_labelled(project, get_labelled_ids(project), class_indices, progress)
    if (missing_count := MIN_IMAGE_COUNT - len(labelled.samples)) > 0:
        advice = tr_n(
            "An audit needs {least} labelled images. Label {count} more.",
            "An audit needs {least} labelled images. Label {count} more.",
            missing_count,
            least=MIN_IMAGE_COUNT,
        )
        details = [format_skipped_heading(missing), *map(str, missing)] if missing else []
        raise InputError("\n".join([advice, *details]))
    predictions = detect_held_out(project, labelled, options, progress)
    class_ids = {class_index: class_id for class_id, class_index in class_indices.items()}
    for problem in missing + predictions.skipped:
        on_skipped(problem)
    return rank_suspects(predictions.labelled, predictions.detections, class_ids)


def detect_held_out(
    project: Project, labelled: LabelledSamples, options: TrainOptions, progress: Progress
) -> LabelledDetections:
    """Return each readable image's detections by a model that trained on the other folds."""
    folds = make_folds(project, labelled.image_ids, FOLD_COUNT, progress)
    names, predictions = (
        [label_class.name for label_class in project.store.get_classes()],
        LabelledDetections(LabelledSamples(), [], []),
    )
    options = replace(options, effort="balanced", intensity=project.store.get_intensity())
    for fold_index, fold in enumerate(folds):

        def on_event(event: TrainingEvent, finished_count: int = fold_index) -> None:
            if isinstance(event, Step):
                permille = round(1000 * (finished_count + event.progress) / len(folds))
                progress.on_report(tr_noop("Auditing"), permille, 1000)

        samples = [labelled.samples[index] for index in fold.train]
        if not any(len(sample.objects[1]) for sample in samples):
            raise InputError(tr("Too few of the labelled images have boxes for an audit."))
        detector = _train_fold_model(samples, names, options, on_event, progress)
        held_out = LabelledSamples(
            [labelled.samples[index] for index in fold.held_out],
            [labelled.image_ids[index] for index in fold.held_out],
        )
        fold_predictions = detect_labelled(detector, held_out, progress)
        predictions.labelled.samples.extend(fold_predictions.labelled.samples)
        predictions.labelled.image_ids.extend(fold_predictions.labelled.image_ids)
        predictions.detections.extend(fold_predictions.detections)
        predictions.skipped.extend(fold_predictions.skipped)
    return predictions


def _train_fold_model(
    samples: Sequence[Sample],
    names: Sequence[str],
    options: TrainOptions,
    on_event: Callable[[TrainingEvent], None],
    progress: Progress,
) -> Detector:
    from yolocore.training import planner
    from yolocore.training.trainer import train

    image_count = _RUN_LENGTH_FRACTION * planner.compute_total_images(
        len(samples), options, bool(options.weights)
    )
    options = replace(options, epochs=math.ceil(image_count / len(samples)))
    with tempfile.TemporaryDirectory() as temporary_directory:
        finished = train(
            samples,
            [],
            names,
            temporary_directory,
            options,
            on_event=on_event,
            should_stop=progress.should_stop,
        )
        if finished.stopped or not finished.model:
            raise Stopped
        return Detector.load(finished.model, options.device)
