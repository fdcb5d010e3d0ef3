"""Orders of labelled boxes by their DINOv2 features, in which wrong labels stand out."""

import itertools
from collections.abc import Sequence

import numpy as np

from app.domain.labels import Box
from app.domain.progress import SILENT, Progress
from app.domain.selection import Selection
from app.services.project.projects import Project
from app.services.system.foundation import open_foundation
from yolocore.boxes import Floats
from yolocore.errors import InputError
from yolocore.few_shot.pooling import normalize_vectors
from yolocore.images import read_image
from yolocore.language import tr, tr_noop

MAX_BOX_COUNT = 5000
_CROP_SIDE = 84
_REFERENCE_COUNT = 60  # of each class
_NEIGHBOR_COUNT = 3


def sort_by_similarity(
    project: Project, box_ids: Sequence[int], progress: Progress = SILENT
) -> list[int]:
    """Return `box_ids` with similar boxes adjacent, and those of unreadable images last."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    _check_count(box_ids)
    boxes, vectors = _embed_boxes(project, box_ids, progress)
    order = leaves_list(linkage(vectors, "ward")) if len(boxes) > 1 else range(len(boxes))
    return list(dict.fromkeys([*(boxes[index].id for index in order), *box_ids]))


def sort_by_disagreement(
    project: Project, box_ids: Sequence[int], progress: Progress = SILENT
) -> list[int]:
    """Return `box_ids` with those first that look more like another class than like their own."""
    _check_count(box_ids)
    all_ids = set(box_ids)
    for label_class in project.store.get_classes():
        class_ids = project.store.get_box_ids(Selection(class_id=label_class.id))
        all_ids.update(class_ids[:: 1 + len(class_ids) // (_REFERENCE_COUNT + 1)])
    boxes, vectors = _embed_boxes(project, sorted(all_ids), progress)
    classes = np.array([box.class_id for box in boxes])
    own, other = np.zeros(len(boxes)), np.zeros(len(boxes))
    for class_id in np.unique(classes):
        is_member = classes == class_id
        similarity = vectors @ vectors[is_member].T
        similarity[np.flatnonzero(is_member), np.arange(is_member.sum())] = 0  # not to itself
        nearest = np.sort(similarity)[:, -_NEIGHBOR_COUNT:].mean(1)
        own, other = np.where(is_member, nearest, own), np.fmax(other, nearest * ~is_member)
    listed, ranked = set(box_ids), (boxes[index].id for index in np.argsort(own - other))
    return list(dict.fromkeys([*filter(listed.__contains__, ranked), *box_ids]))


def _check_count(box_ids: Sequence[int]) -> None:
    if len(box_ids) > MAX_BOX_COUNT:
        raise InputError(
            tr(
                "This order takes at most {limit:,} boxes, and there are {count:,}. Filter them.",
                limit=MAX_BOX_COUNT,
                count=len(box_ids),
            )
        )


def _embed_boxes(
    project: Project, box_ids: Sequence[int], progress: Progress
) -> tuple[list[Box], Floats]:
    """Return the boxes on readable images, and a unit vector for each."""
    store, dinov2, intensity = (
        project.store,
        open_foundation().dinov2,
        project.store.get_intensity(),
    )
    all_boxes = sorted(store.get_boxes(box_ids), key=lambda box: box.image_id)
    boxes, vectors = list[Box](), []
    for image_id, group in itertools.groupby(all_boxes, lambda box: box.image_id):
        try:
            pixels = read_image(store.get_image(image_id).path, intensity)
        except InputError:
            continue
        for box in group:
            progress.report(tr_noop("Comparing boxes"), len(boxes), len(all_boxes))
            left, top, right, bottom = map(int, box.xyxy)
            if (crop := pixels[top : bottom + 1, left : right + 1]).size:
                boxes.append(box)
                vectors.append(dinov2.summarize_image(crop, _CROP_SIDE))
    return boxes, normalize_vectors(vectors - np.mean(vectors, 0)) if boxes else np.zeros((0, 1))
