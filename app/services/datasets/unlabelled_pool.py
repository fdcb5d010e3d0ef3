"""The unlabelled images that a semi-supervised run may learn from."""

from collections.abc import Sequence

import numpy as np

from app.domain.labels import ImageState, Split
from app.domain.progress import SILENT, Progress
from app.domain.selection import Selection
from app.services.datasets.image_set import ImageSet
from app.services.project.projects import Project
from yolocore.boxes import Detections
from yolocore.data.sample import Sample
from yolocore.few_shot.diversity import MAX_CANDIDATE_COUNT

_HINT_HOP_COUNT = 2  # a group of hints is a star, whose points are two hops apart


def list_candidate_ids(project: Project) -> list[int]:
    """Return an even sample of the unlabelled images that are in neither val nor test."""
    held_out = set(_list_held_out_ids(project))
    unlabelled = project.store.get_image_ids(Selection(state=ImageState.UNLABELLED))
    ids = [image_id for image_id in unlabelled if image_id not in held_out]
    indices = np.linspace(0, len(ids) - 1, min(len(ids), MAX_CANDIDATE_COUNT)).round().astype(int)
    return [ids[index] for index in indices]


def select_pool_ids(
    project: Project, validation_ids: Sequence[int], progress: Progress = SILENT
) -> list[int]:
    """Return the candidates that may not be related to val, test or `validation_ids`."""
    candidates, held_out = (
        list_candidate_ids(project),
        {*_list_held_out_ids(project), *validation_ids},
    )
    if not (candidates and held_out):
        return candidates
    compared = held_out.union(candidates)
    ids = [image_id for image_id in project.store.get_image_ids() if image_id in compared]
    images = ImageSet(project, ids, progress)
    relations, is_related = images.relations, np.isin(ids, list(held_out))
    is_neighbor = relations.expand_to_neighbors(is_related)
    for _ in range(_HINT_HOP_COUNT):
        is_related[relations.hints[is_related[relations.hints].any(1)]] = True
    return list(images.ids[~(is_neighbor | relations.expand_to_families(is_related))].tolist())


def load_unlabelled(project: Project, image_ids: Sequence[int]) -> list[Sample]:
    return [
        Sample.of(image.path, [], [], size_wh=(image.width, image.height)).with_pseudo_labels(
            Detections()
        )
        for image in project.store.iter_images(image_ids)
        if image.path.is_file()
    ]


def _list_held_out_ids(project: Project) -> list[int]:
    splits = Split.VAL, Split.TEST
    return [id_ for split in splits for id_ in project.store.get_image_ids(Selection(split=split))]
