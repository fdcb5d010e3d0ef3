"""Folds for cross-validation, in which related images are held out together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.domain.progress import SILENT, Progress
from app.services.datasets.image_set import ImageSet
from app.services.project.projects import Project
from yolocore.errors import InputError
from yolocore.language import tr


@dataclass(frozen=True)
class Fold:
    """The indices of one model's training images, and of those that it predicts."""

    train: list[int]
    held_out: list[int]


def make_folds(
    project: Project, image_ids: Sequence[int], fold_count: int, progress: Progress = SILENT
) -> list[Fold]:
    """Hold each image out once, in at most `fold_count` folds. Large groups are segmented."""
    relations = ImageSet(project, image_ids, progress).relations
    segments = [
        segment
        for group in relations.list_groups(with_hints=False)
        for segment in np.array_split(group, math.ceil(len(group) * fold_count / len(image_ids)))
    ]
    fold_of_family, sizes = np.zeros(len(image_ids), int), [0] * fold_count
    for segment in sorted(segments, key=len, reverse=True):
        smallest = sizes.index(min(sizes))
        fold_of_family[relations.family[segment]] = smallest
        sizes[smallest] += len(segment)
    fold_of_image = fold_of_family[relations.family]
    folds = [
        Fold(
            np.flatnonzero(~relations.expand_to_neighbors(is_held_out)).tolist(),
            np.flatnonzero(is_held_out).tolist(),
        )
        for is_held_out in (fold_of_image == fold_index for fold_index in np.unique(fold_of_image))
    ]
    if not all(fold.train for fold in folds):
        raise InputError(
            tr("The labelled images are too alike to be divided. Label some of another scene.")
        )
    return folds
