"""Promotion of a new run's model to the project's model in use."""

import math
from dataclasses import dataclass
from enum import Enum, auto

from app.domain.progress import SILENT, Progress
from app.services.datasets.validation import select_scoring_images
from app.services.inference.predictors import open_detector
from app.services.labelling.suggestions import match_class_ids
from app.services.project.model_in_use import get_run_in_use, use_run
from app.services.project.projects import Project
from app.services.project.runs import Run
from app.services.review.evaluation import Evaluation, NothingToScoreError, evaluate_model
from yolocore.errors import InputError
from yolocore.evaluation.scores import SINGLE_IMAGE_NOISE
from yolocore.language import tr

_MIN_TOLERANCE = 0.01  # scores this close are equal, and the newer model has seen more labels


class PromotionOutcome(Enum):
    PROMOTED = auto()
    UNFINISHED = auto()
    WORSE = auto()
    NOT_COMPARED = auto()


@dataclass(frozen=True)
class Promotion:
    outcome: PromotionOutcome
    message: str = ""  # why the previous model stays in use


def promote_if_no_worse(
    project: Project,
    new_run: Run,
    progress: Progress = SILENT,
    device: str = "auto",
    *,
    prefer_new: bool = False,
) -> Promotion:
    """Promote `new_run` if it finished, and is no worse on the same images or cannot be scored.

    With `prefer_new`, it may score lower by the sampling noise of that many images.
    """
    old_run = get_run_in_use(project)
    if old_run is None or old_run.directory == new_run.directory:
        return Promotion(PromotionOutcome.PROMOTED)
    if not new_run.result.complete:
        return Promotion(PromotionOutcome.UNFINISHED, tr("“{run}” stays in use.", run=old_run.name))
    try:
        gain, image_count = _compare_runs(project, new_run, old_run, progress, device)
    except NothingToScoreError:
        gain, image_count = 0, 1
    except InputError as error:
        message = tr("“{run}” stays in use, as the two could not be compared.", run=old_run.name)
        return Promotion(PromotionOutcome.NOT_COMPARED, f"{message} {error}")
    if gain < -max(_MIN_TOLERANCE, prefer_new * SINGLE_IMAGE_NOISE / math.sqrt(image_count)):
        message = tr(
            "“{run}” stays in use, as it does better on the same images.", run=old_run.name
        )
        return Promotion(PromotionOutcome.WORSE, message)
    use_run(project, new_run)
    return Promotion(PromotionOutcome.PROMOTED)


def _compare_runs(
    project: Project, new_run: Run, old_run: Run, progress: Progress, device: str
) -> tuple[float, int]:
    """Return the gain of `new_run` in the mean of mAP50 and mAP50-95, and the image count.

    Neither run trained on the images. A class that only one knows counts as missed by the other.
    """
    ids = select_scoring_images(
        project, [new_run.directory.model_path, old_run.directory.model_path], None, progress
    ).independent

    def evaluate_run(run: Run) -> Evaluation:
        detector = open_detector(run.directory.model_path, device)
        return evaluate_model(project, detector, None, progress, image_ids=ids)

    def get_class_scores(result: Evaluation) -> dict[int, float]:
        return {
            result.class_ids[class_scores.index]: (class_scores.map50 + class_scores.map50_95) / 2
            for class_scores in result.scores.classes
        }

    new_scores, old_scores = get_class_scores(evaluate_run(new_run)), {}
    if match_class_ids(project.store.get_classes(), old_run.plan.card.classes):
        old_scores = get_class_scores(evaluate_run(old_run))
    class_count = len(new_scores | old_scores)
    return (sum(new_scores.values()) - sum(old_scores.values())) / class_count, len(ids)
