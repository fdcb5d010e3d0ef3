"""Every decision about splits: the stored ones, and those of a training run.

Only `assign_splits` writes to the store. An image keeps its split until the user reassigns it.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from app.domain.edits import Edit, Update
from app.domain.labels import ImageState, Origin, Split
from app.domain.progress import SILENT, Progress
from app.domain.selection import Selection
from app.services.datasets.holdout import (
    MIN_IMAGES_FOR_VALIDATION,
    MIN_VALIDATION_FRACTION,
    NO_SPLIT,
    SplitArray,
    select_holdout,
)
from app.services.datasets.image_set import ImageSet
from app.services.datasets.relations import find_clips
from app.services.project.projects import Project
from yolocore.boxes import Flags
from yolocore.language import tr, tr_n, tr_noop

_MAX_NEW_FRACTION = 0.5  # new labels must also reach train, however small val is
_MIN_RUN_VALIDATION_COUNT = 10  # with fewer images in val, a run borrows from train
_FRAME_SPACING_SECONDS = 0.4  # between the frames that a run takes from a clip
_MIN_CLIP_FRAME_COUNT = 60  # that subsampling leaves of a short clip


@dataclass(frozen=True)
class RunSplit:
    """The ids of a run's images, and notes for the user on their selection."""

    train: list[int]
    validation: list[int]
    notes: list[str]


def plan_splits(images: ImageSet) -> SplitArray:
    """Return the split that each image has, or would get from `assign_splits`."""
    if not (images.splits == NO_SPLIT).any():
        return images.splits
    if len(images.ids) < MIN_IMAGES_FOR_VALIDATION and set(images.splits) <= {
        NO_SPLIT,
        Split.TRAIN,
    }:
        return np.full_like(images.splits, Split.TRAIN)
    # A dataset that was imported as train and test keeps validating on test as it grows.
    validates_on_test = set(images.splits) - {NO_SPLIT} == {Split.TRAIN, Split.TEST}
    return select_holdout(
        images.build_pool(), images.splits, 0 if validates_on_test else _MAX_NEW_FRACTION
    )


def plan_reassignment(images: ImageSet) -> SplitArray:
    """Return new train and val splits. Test keeps the images that have no relative outside it."""
    group = images.relations.get_group_ids(with_hints=False)
    splits = np.full_like(images.splits, NO_SPLIT)
    stays_in_test = ~np.isin(group, group[images.splits != Split.TEST])
    if not stays_in_test.all():
        splits[stays_in_test] = Split.TEST
    return select_holdout(images.build_pool(), splits)


def assign_splits(project: Project, progress: Progress = SILENT) -> None:
    """Store a split for each labelled image that has none, except those in a gap."""
    if project.store.count_images()[ImageState.LABELLED, None]:
        images = ImageSet.from_labelled(project, progress)
        splits = plan_splits(images)
        if (
            len(splits) >= MIN_IMAGES_FOR_VALIDATION
        ):  # a missing file gets its split once it is readable
            splits = np.where(images.relations.readable, splits, images.splits)
        edit = Edit("split", _build_updates(images, splits))
        if edit.changes:
            project.store.apply_edit(edit)


def reassign_splits(project: Project, progress: Progress = SILENT) -> Edit:
    """Return the edit that stores the result of `plan_reassignment`."""
    images = ImageSet.from_labelled(project, progress)
    updates = _build_updates(images, plan_reassignment(images))
    # An image that is labelled later must not keep a split from before the reassignment.
    labelled_ids = set(images.ids.tolist())
    stale_ids = [
        image_id
        for split in (Split.TRAIN, Split.VAL)
        for image_id in project.store.get_image_ids(Selection(split=split))
        if image_id not in labelled_ids
    ]
    return Edit(tr_noop("split anew"), [*updates, Update("images", stale_ids, {"split": None})])


def plan_run_split(
    project: Project, progress: Progress = SILENT, seen_keys: Collection[str] = frozenset()
) -> RunSplit:
    """Return the images that a run would train and validate on.

    Validation excludes images with accepted boxes, and those whose content key is in `seen_keys`,
    which the run's ancestors trained on.
    """
    images = ImageSet.from_labelled(project, progress)
    splits, notes = plan_splits(images).copy(), []
    is_seen = images.get_leakage_mask(seen_keys, splits)
    is_independent = ~is_seen & ~images.has_origin(Origin.ACCEPTED)
    if Split.TRAIN not in splits:
        splits[splits == (Split.VAL if Split.VAL in splits else Split.TEST)] = Split.TRAIN
    elif Split.VAL not in splits and Split.TEST in splits[is_independent]:
        splits[splits == Split.TEST] = Split.VAL
        notes.append(tr("There is no val split, so the test split validates."))

    is_train, is_val = splits == Split.TRAIN, (splits == Split.VAL) & is_independent
    used_count = (is_train | is_val).sum()
    min_val_count = min(_MIN_RUN_VALIDATION_COUNT, MIN_VALIDATION_FRACTION * used_count)
    if used_count >= MIN_IMAGES_FOR_VALIDATION and is_val.sum() < min_val_count:
        # An imported val split is the user's choice, however small.
        can_borrow = is_independent & ~(images.has_origin(Origin.IMPORTED) & is_val.any())
        if (is_train & can_borrow).any():
            splits[is_train & ~is_seen] = NO_SPLIT
            splits = select_holdout(images.build_pool(can_borrow | is_val), splits)
        if borrowed_count := int((is_train & (splits == Split.VAL)).sum()):
            notes.append(
                tr_n(
                    "The val split is too small, so this run keeps back {count:,} image of train.",
                    "The val split is too small, so this run keeps back {count:,} images of train.",
                    borrowed_count,
                )
            )
        is_train, is_val = splits == Split.TRAIN, (splits == Split.VAL) & is_independent

    if not is_val.any():
        notes.append(_explain_empty_validation(len(splits), int(is_independent.sum())))
    elif dependent_count := int(((splits == Split.VAL) & ~is_independent).sum()):
        notes.append(
            tr_n(
                "{count:,} validation image is left out, since a model suggested its boxes or "
                "trained on it.",
                "{count:,} validation images are left out, since a model suggested their boxes or "
                "trained on them.",
                dependent_count,
            )
        )
    is_redundant = _find_redundant_frames(images, is_train) | _find_redundant_frames(images, is_val)
    if unused_count := int(((splits == NO_SPLIT) | is_redundant).sum()):
        notes.append(
            tr_n(
                "{count:,} image is left out, since it is too like its neighbours.",
                "{count:,} images are left out, since they are too like their neighbours.",
                unused_count,
            )
        )
    train_ids, val_ids = (images.ids[mask & ~is_redundant].tolist() for mask in (is_train, is_val))
    return RunSplit(train_ids, val_ids, notes)


def _build_updates(images: ImageSet, splits: SplitArray) -> list[Update]:
    is_moved = splits != images.splits
    ids, new_splits = images.ids[is_moved], splits[is_moved]
    return [
        Update("images", ids[new_splits == split].tolist(), {"split": split or None})
        for split in np.unique(new_splits).tolist()
    ]


def _find_redundant_frames(images: ImageSet, mask: Flags) -> Flags:
    """Return a mask of the frames in `mask` that closely follow another and add no class."""
    is_redundant = np.zeros_like(mask)
    for clip in find_clips(images.images):
        spacing = min(_FRAME_SPACING_SECONDS, float(np.ptp(clip.seconds)) / _MIN_CLIP_FRAME_COUNT)
        last_seconds, last_classes = -np.inf, set[int]()
        for index, seconds in zip(clip.indices.tolist(), clip.seconds.tolist(), strict=True):
            if mask[index]:
                classes = set(images.labels[index].class_ids.tolist())
                is_redundant[index] = seconds - last_seconds < spacing and classes <= last_classes
                if not is_redundant[index]:
                    last_seconds, last_classes = seconds, classes
    return is_redundant


def _explain_empty_validation(labelled_count: int, independent_count: int) -> str:
    if labelled_count < MIN_IMAGES_FOR_VALIDATION:
        return tr(
            "No images can be spared for validation, so there will be no score. That takes {count} "
            "labelled images.",
            count=MIN_IMAGES_FOR_VALIDATION,
        )
    if independent_count < labelled_count:
        return tr(
            "There will be no score. That takes images that you labelled without suggestions, and "
            "that the model has not trained on. Label offers you one now and then."
        )
    return tr(
        "There will be no score: the images are too closely related, or their classes too rare, "
        "to keep any apart. Label some of another scene."
    )
