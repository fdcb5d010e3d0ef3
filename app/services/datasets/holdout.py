"""Holdout selection: about a fifth of the images validate, and related images share a split.

A group of related images goes to val as a unit. A group that is too large for that, such as the
only clip, contributes one contiguous segment, whose neighbours form a gap and get no split.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.domain.labels import Split
from app.services.datasets.relations import Relations
from yolocore.boxes import Flags, Ints

VALIDATION_FRACTION = 0.2
MIN_VALIDATION_FRACTION, MAX_VALIDATION_FRACTION = 0.15, 0.25
MIN_IMAGES_FOR_VALIDATION = 15  # labelled images; below it, all are needed for train
_SEGMENT_FRACTION = 0.19  # of a large group, which also loses its gap
_SEGMENT_POSITION_COUNT = 9

NO_SPLIT = ""
SplitArray = NDArray[np.str_]  # the value of each image's `Split`, or `NO_SPLIT`


@dataclass(frozen=True, eq=False)
class SplitPool:
    """The images to split. Every field has one entry per image."""

    relations: Relations
    classes: Sequence[frozenset[int]]
    can_validate: Flags
    sort_keys: Sequence[str]  # derived from file contents, so the order of the groups is stable


def select_holdout(pool: SplitPool, splits: SplitArray, max_new_fraction: float = 1) -> SplitArray:
    """Return `splits` with every `NO_SPLIT` entry assigned, except those in a gap.

    At most `max_new_fraction` of the unassigned images go to val.
    """
    splits = _inherit_splits(pool, splits)
    if len(splits) >= MIN_IMAGES_FOR_VALIDATION and max_new_fraction:
        splits = _ValidationSelector(pool, splits, max_new_fraction).select_images()
    splits[(splits == NO_SPLIT) & ~pool.relations.expand_to_neighbors(is_held_out(splits))] = (
        Split.TRAIN
    )
    return splits


def is_held_out(splits: SplitArray) -> Flags:
    return np.isin(splits, [Split.VAL, Split.TEST])


def _inherit_splits(pool: SplitPool, splits: SplitArray) -> SplitArray:
    """Return `splits`, extended to each image's family, small group and enclosing val segment."""
    splits, relations = splits.copy(), pool.relations
    for split in Split:
        splits[(splits == NO_SPLIT) & relations.expand_to_families(splits == split)] = split
    for with_hints in (False, True):
        group = relations.get_group_ids(with_hints)
        has_split = {split: np.isin(group, group[splits == split]) for split in Split}
        inherits = (splits == NO_SPLIT) & (np.sum(list(has_split.values()), 0) == 1)
        inherits &= np.bincount(group)[group] <= MAX_VALIDATION_FRACTION * len(splits)
        if with_hints:  # a hint does not justify an image that could neither train nor validate
            inherits &= has_split[Split.TRAIN] | ~np.isin(group, group[~pool.can_validate])
        for split in Split:
            splits[inherits & has_split[split]] = split
    is_enclosed = np.zeros(len(splits), bool)
    for clip in relations.clips:
        assigned = np.flatnonzero(splits[clip.indices] != NO_SPLIT)
        is_val = np.r_[False, splits[clip.indices[assigned]] == Split.VAL, False]
        previous = np.searchsorted(assigned, np.arange(len(clip.indices)))
        is_enclosed[clip.indices] = is_val[previous] & is_val[previous + 1]
    is_enclosed &= relations.expand_to_neighbors(
        splits == Split.VAL
    ) & ~relations.expand_to_neighbors(splits == Split.TRAIN)
    splits[(splits == NO_SPLIT) & is_enclosed] = Split.VAL
    return splits


class _ValidationSelector:
    """Moves unassigned images to val, greedily, until val has its target size."""

    def __init__(self, pool: SplitPool, splits: SplitArray, max_new_fraction: float) -> None:
        self._pool, self._splits, relations = pool, splits, pool.relations
        is_free = (splits == NO_SPLIT) & ~relations.expand_to_neighbors(is_held_out(splits))
        self._is_eligible = is_free & ~relations.expand_to_neighbors(splits == Split.TRAIN)
        self._is_eligible &= ~relations.expand_to_families(~pool.can_validate)
        self._has_objects = np.array([bool(classes) for classes in pool.classes])
        val_indices = np.flatnonzero((splits == Split.VAL) & pool.can_validate)
        self._train_counts = self._count_classes(np.flatnonzero(~is_held_out(splits)))
        self._val_classes = set(self._count_classes(val_indices))
        self._image_count = int((splits != Split.TEST).sum())
        self._tolerance = (MAX_VALIDATION_FRACTION - VALIDATION_FRACTION) * self._image_count
        self._deficit = min(
            VALIDATION_FRACTION * self._image_count - len(val_indices),
            max_new_fraction * int(is_free.sum()),
        )

    def select_images(self) -> SplitArray:
        hinted_groups, strict_groups = self._list_groups(True), self._list_groups(False)
        for group in hinted_groups:
            if (
                len(group) > MAX_VALIDATION_FRACTION * len(self._splits)
                and len(group) >= MIN_IMAGES_FOR_VALIDATION
            ):
                val_count = (self._splits[group] == Split.VAL).sum()
                self._add_segment(group, _SEGMENT_FRACTION * len(group) - val_count)
        # Hints are ignored only for a class or a count that the hinted groups cannot supply.
        self._cover_classes(hinted_groups + strict_groups)
        self._add_groups(hinted_groups)
        if self._deficit > self._tolerance:
            self._add_groups(strict_groups)
        for group in sorted(strict_groups, key=len, reverse=True):
            if self._deficit > self._tolerance and len(group) >= 4:
                self._add_segment(group, len(group) // 2)
        for group in sorted(strict_groups, key=len):  # an oversized val is better than none
            if not self._val_classes and self._deficit > self._tolerance:
                self._add_images(group)
        return self._splits

    def _list_groups(self, with_hints: bool) -> list[Ints]:
        """Return the groups that have an eligible image, in a stable pseudorandom order."""
        groups = self._pool.relations.list_groups(with_hints)
        groups = [group for group in groups if self._is_eligible[group].any()]
        return sorted(groups, key=lambda group: min(self._pool.sort_keys[index] for index in group))

    def _cover_classes(self, groups: list[Ints]) -> None:
        """Add one of `groups`, or a segment, for each class that val lacks, rarest class first."""
        groups_by_class: dict[int, list[Ints]] = {}
        for group in groups:
            for class_id in self._count_classes(group):
                groups_by_class.setdefault(class_id, []).append(group)
        for _, class_id in sorted((self._train_counts[key], key) for key in groups_by_class):
            for group in groups_by_class[class_id]:
                if class_id in self._val_classes:
                    break
                if len(group) <= self._deficit + self._tolerance:
                    self._add_images(group)
            if class_id not in self._val_classes:
                group = max(groups_by_class[class_id], key=len)
                self._add_segment(group, _SEGMENT_FRACTION * len(group))

    def _add_groups(self, groups: list[Ints]) -> None:
        """Add each group that fits, up to a quota of background images.

        Where suggestions were accepted, most images that may validate are background.
        """
        quota = MAX_VALIDATION_FRACTION * (~self._has_objects).sum()
        quota -= (~self._has_objects[self._splits == Split.VAL]).sum()
        for group in groups:
            background_count = 0 if self._has_objects[group].any() else len(group)
            fits_quota = not background_count or background_count <= quota + 0.5
            if fits_quota and len(group) <= self._deficit + 0.5 and self._add_images(group):
                quota -= background_count

    def _add_segment(self, group: Ints, max_length: float) -> None:
        """Add the most representative segment of `group`, of at most `max_length` images."""
        indices = group[self._is_eligible[group]]
        length = round(min(max_length, self._deficit, len(indices)))
        if length < 1:
            return
        last_start, family = len(indices) - length, self._pool.relations.family
        # A new clip is cut in the middle, so that train spans it. An end costs one gap less.
        is_new_clip = len(indices) == len(group) and any(
            len(clip.indices) >= MIN_IMAGES_FOR_VALIDATION and clip.indices[0] in group
            for clip in self._pool.relations.clips
        )
        candidates = []
        for start in np.unique(np.linspace(0, last_start, _SEGMENT_POSITION_COUNT).round()):
            window = indices[int(start) : int(start) + length]
            segment = np.flatnonzero(np.isin(family, family[window]))
            bias = abs(self._has_objects[window].mean() - self._has_objects[indices].mean())
            new_class_count = len(self._count_classes(segment).keys() - self._val_classes)
            if len(segment) <= 1.5 * length:
                offset = abs(start - last_start / 2) * (1 if is_new_clip else -1)
                rank = -new_class_count, round(4 * bias), offset
                candidates.append((rank, segment))
        for _, segment in sorted(candidates, key=lambda candidate: candidate[0]):
            if self._add_images(segment):
                return

    def _add_images(self, indices: Ints) -> bool:
        """Move `indices` to val, unless that takes over half of a class's training images."""
        if not self._is_eligible[indices].all():
            return False
        counts = self._count_classes(indices)
        if any(2 * count > self._train_counts[class_id] for class_id, count in counts.items()):
            return False
        self._splits[indices], self._is_eligible[indices] = Split.VAL, False
        self._train_counts.subtract(counts)
        self._val_classes.update(counts)
        self._deficit -= len(indices)
        return True

    def _count_classes(self, indices: Ints) -> Counter[int]:
        """Return the number of images among `indices` that contain each class."""
        classes = self._pool.classes
        return Counter(class_id for index in indices.tolist() for class_id in classes[index])
