"""Whether a trained model or the search for similar objects gives the better suggestions."""

from pathlib import Path

import numpy as np

from app.domain.labels import Box, Suggestion, SuggestionSource
from app.domain.progress import SILENT, Progress
from app.services.datasets.validation import select_scoring_images
from app.services.inference.predictors import open_detector
from app.services.inference.project_examples import create_similar_choice
from app.services.inference.stream import predict_images
from app.services.labelling.suggestions import MATCH_IOU, as_suggestions, match_class_ids, to_xyxy
from app.services.project.projects import Project
from yolocore.boxes import compute_iou
from yolocore.inference.predictor import Predictor

_MAX_IMAGE_COUNT = 6


def choose_source(
    project: Project, model_path: Path, progress: Progress = SILENT
) -> SuggestionSource | None:
    """Return the source with the higher F1 on images that neither has learned from, if any."""
    ids = select_scoring_images(project, [model_path], None, progress).independent
    ids = ids[:: 1 + len(ids) // (_MAX_IMAGE_COUNT + 1)]
    choice = create_similar_choice(project, excluded_ids=ids)
    if not (ids and choice.examples):
        return None
    detector = open_detector(model_path, intensity=project.store.get_intensity())
    model_f1, similar_f1 = (
        _compute_f1(project, predictor, ids, progress) for predictor in (detector, choice.open())
    )
    return SuggestionSource.SIMILAR if similar_f1 > model_f1 else SuggestionSource.MODEL


def _compute_f1(
    project: Project, predictor: Predictor, image_ids: list[int], progress: Progress
) -> float:
    class_ids = match_class_ids(project.store.get_classes(), predictor.info.classes)
    labels = {image.path: boxes for image, boxes in project.store.iter_labels(image_ids)}
    predictor = predictor.with_confidence(predictor.info.suggesting_confidence)
    match_count = total_count = 0
    for result in predict_images(predictor, list(labels), lambda problem: None, progress):
        suggested, boxes = (
            as_suggestions(0, result.detections, class_ids),
            labels[Path(result.source)],
        )
        match_count += _count_matches(suggested, boxes)
        total_count += len(suggested) + len(boxes)
    return 2 * match_count / max(total_count, 1)


def _count_matches(suggested: list[Suggestion], boxes: list[Box]) -> int:
    is_match = compute_iou(to_xyxy(suggested), to_xyxy(boxes)) > MATCH_IOU
    is_match &= np.equal.outer([s.class_id for s in suggested], [box.class_id for box in boxes])
    return int(min(is_match.any(0).sum(), is_match.any(1).sum()))
