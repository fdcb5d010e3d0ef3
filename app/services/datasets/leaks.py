"""Detection of splits that inflate a score, or leave no images to score on."""

from dataclasses import dataclass

import numpy as np

from app.domain.labels import Split
from app.domain.progress import SILENT, Progress
from app.services.datasets.holdout import MIN_IMAGES_FOR_VALIDATION, SplitArray, is_held_out
from app.services.datasets.image_set import ImageSet
from app.services.datasets.relations import Relations
from app.services.datasets.splitting import plan_reassignment, plan_splits
from app.services.project.projects import Project
from yolocore.boxes import Flags
from yolocore.language import tr, tr_n

# A clip's gap widens as more of it is labelled, which must not turn an earlier gap into a leak.
_MAX_LEAK_SECONDS = 2.0


@dataclass(frozen=True)
class SplitProblem:
    """A defect of the stored splits that `reassign_splits` would fix."""

    message: str
    image_ids: tuple[int, ...]


def check_splits(project: Project, progress: Progress = SILENT) -> SplitProblem | None:
    """Return a problem if related images are in different splits, or a split is empty."""
    images = ImageSet.from_labelled(project, progress)
    splits = plan_splits(images)
    has_train = (splits == Split.TRAIN).any()
    if has_train and is_held_out(splits).any():
        is_leaking = find_leaks(images.relations, splits)
        if not is_leaking.any():
            return None
        held_out_split = Split.VAL if (is_leaking & (splits == Split.VAL)).any() else Split.TEST
        message = tr_n(
            "{count:,} of the {total:,} images in {split} has a copy, an overlapping tile or a "
            "neighbouring frame in train, so the score may look better than it is.",
            "{count:,} of the {total:,} images in {split} have a copy, an overlapping tile or a "
            "neighbouring frame in train, so the score may look better than it is.",
            int((is_leaking & (splits == held_out_split)).sum()),
            total=int((splits == held_out_split).sum()),
            split=held_out_split.value,
        )
        return SplitProblem(message, tuple(images.ids[is_leaking].tolist()))
    if len(splits) < MIN_IMAGES_FOR_VALIDATION or Split.VAL not in plan_reassignment(images):
        return None
    empty_split = Split.VAL if has_train else Split.TRAIN
    return SplitProblem(tr("The {split} split is empty.", split=empty_split.value), ())


def find_leaks(relations: Relations, splits: SplitArray) -> Flags:
    """Return a mask of the train and held-out images that are directly related to each other."""
    is_train, held_out_mask = splits == Split.TRAIN, is_held_out(splits)
    return np.asarray(
        held_out_mask & relations.expand_to_neighbors(is_train, _MAX_LEAK_SECONDS)
        | is_train & relations.expand_to_neighbors(held_out_mask, _MAX_LEAK_SECONDS)
    )
