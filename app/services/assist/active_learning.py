"""Active learning: ranking unlabelled images by their expected value for training."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from app.domain.datasets import Problem
from app.domain.labels import ImageState
from app.domain.progress import SILENT, Progress
from app.domain.selection import Selection
from app.services.datasets.appearance import read_appearances
from app.services.datasets.samples import get_labelled_ids
from app.services.inference.predictors import with_intensity
from app.services.inference.stream import OnSkipped, predict_images
from app.services.labelling.suggestions import match_class_ids
from app.services.project.projects import Project
from app.services.project.statistics import read_statistics
from app.services.system.foundation import find_foundation
from yolocore.boxes import Floats
from yolocore.errors import InputError
from yolocore.few_shot.diversity import MAX_CANDIDATE_COUNT, select_representatives
from yolocore.foundation.dinov2 import SUMMARY_SIDE
from yolocore.images import read_image
from yolocore.inference.detector import Detector
from yolocore.language import tr, tr_noop
from yolocore.weights.calibration import MIN_CONFIDENCE

_MAX_RANKED_COUNT = 200
_STAGE = tr_noop("Looking at the images")


def rank_unlabelled_images(
    project: Project,
    detector: Detector | None,
    progress: Progress = SILENT,
    on_skipped: OnSkipped = lambda problem: None,
) -> list[int]:
    """Return the unlabelled ids, with those first that best cover what is not labelled yet.

    With a `detector`, they are ranked by their novelty and by its uncertainty on rare classes.
    """
    unlabelled_ids = project.store.get_image_ids(Selection(state=ImageState.UNLABELLED))
    labelled_ids = get_labelled_ids(project)
    features, known = (
        _compute_features(project, ids[:: 1 + len(ids) // (limit + 1)], progress, on_problem)
        for ids, limit, on_problem in (
            (unlabelled_ids, MAX_CANDIDATE_COUNT, on_skipped),
            (labelled_ids, _MAX_RANKED_COUNT, lambda problem: None),
        )
    )
    ids, vectors = list(features), np.array(list(features.values()))
    known_vectors = np.array(list(known.values()))
    if detector and ids:
        uncertainties = _compute_uncertainties(project, detector, ids, progress)
        order = _select_uncertain(vectors, known_vectors, uncertainties)
    else:
        order = select_representatives(vectors, known_vectors, _MAX_RANKED_COUNT)
    return list(dict.fromkeys([ids[index] for index in order] + unlabelled_ids))


def _compute_features(
    project: Project, image_ids: list[int], progress: Progress, on_skipped: OnSkipped
) -> dict[int, Floats]:
    """Return each readable image's DINOv2 embedding, or without that model its thumbnail."""
    images, features = list(project.store.iter_images(image_ids)), {}
    if models := find_foundation():
        intensity = project.store.get_intensity()
        for image in progress.iterate(_STAGE, images):
            try:
                pixels = read_image(image.path, intensity, SUMMARY_SIDE)
            except InputError as error:
                on_skipped(Problem(image.path, str(error)))
            else:
                features[image.id] = models.dinov2.summarize_image(pixels)
        return features
    for image, appearance in zip(images, read_appearances(project, images, progress), strict=True):
        if appearance["readable"]:
            features[image.id] = appearance["color"].astype(np.float32)
        else:
            on_skipped(Problem(image.path, tr("{path} cannot be read.", path=image.path)))
    return features


def _compute_uncertainties(
    project: Project, detector: Detector, image_ids: list[int], progress: Progress
) -> Floats:
    counts, rarity = read_statistics(project), np.zeros(len(detector.info.classes))
    for class_index, class_id in match_class_ids(counts.classes, detector.info.classes).items():
        rarity[class_index] = (1 + counts.count_boxes(class_id)) ** -0.5
    detector = with_intensity(detector.one_pass(), project.store.get_intensity())
    by_path = dict.fromkeys((image.path for image in project.store.iter_images(image_ids)), 0.0)
    for result in predict_images(
        replace(detector, confidence=MIN_CONFIDENCE),
        list(by_path),
        lambda problem: None,
        progress,
        stage=_STAGE,
    ):
        scores, classes = result.detections.scores, result.detections.classes
        by_path[Path(result.source)] = float((scores * (1 - scores) * rarity[classes]).sum())
    return np.array(list(by_path.values()))


def _select_uncertain(vectors: Floats, known: Floats, uncertainties: Floats) -> list[int]:
    """Return indices greedily, by uncertainty times the distance to the nearest known row."""
    novelty, priority, order = np.full(len(vectors), 255.0), uncertainties + 1e-3, list[int]()
    for vector in known:
        novelty = np.fmin(novelty, np.abs(vectors - vector).mean(1))
    for _ in range(min(len(vectors), _MAX_RANKED_COUNT)):
        order.append(index := int((priority * (novelty + 1e-6)).argmax()))
        novelty, priority[index] = np.fmin(novelty, np.abs(vectors - vectors[index]).mean(1)), -1
    return order
