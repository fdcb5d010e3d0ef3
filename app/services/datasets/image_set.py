"""A subset of a project's images, with the data that splitting needs."""

import functools
import hashlib
from collections.abc import Collection, Sequence
from typing import Self

import numpy as np

from app.domain.labels import ImageState, Origin, Split
from app.domain.progress import Progress
from app.domain.selection import Selection
from app.services.datasets.appearance import Appearances, read_appearances
from app.services.datasets.duplicates import RelativeLabels
from app.services.datasets.holdout import NO_SPLIT, SplitArray, SplitPool
from app.services.datasets.image_files import get_content_key
from app.services.datasets.relations import Relations, find_relations
from app.services.project.projects import Project
from yolocore.boxes import Flags

# Holds one entry: the forecast, the run and its evaluation query the same images in turn.
_relations_cache: dict[bytes, Relations] = {}


class ImageSet:
    """Images in name order. Their boxes and files are read lazily."""

    def __init__(self, project: Project, ids: Sequence[int], progress: Progress) -> None:
        self._project, self._progress = project, progress
        self.images = list(project.store.iter_images(ids))
        self.ids = np.array(ids, np.int64)
        self.splits = np.array([image.split or NO_SPLIT for image in self.images], "U5")

    @classmethod
    def from_labelled(cls, project: Project, progress: Progress) -> Self:
        return cls(
            project, project.store.get_image_ids(Selection(state=ImageState.LABELLED)), progress
        )

    def has_origin(self, origin: Origin) -> Flags:
        """Return a mask of the images that have a box of `origin`."""
        return np.isin(self.ids, list(self._project.store.find_by_origin(origin)))

    def get_leakage_mask(self, seen_keys: Collection[str], splits: SplitArray) -> Flags:
        """Return a mask of the images whose content key, or a relative's, is in `seen_keys`.

        Relatives matter once a reassignment has moved a training image out of train.
        """
        is_seen = np.array([get_content_key(image) in seen_keys for image in self.images], bool)
        is_moved = is_seen & (splits != Split.TRAIN)
        if is_moved.any() and (splits == Split.TRAIN).any():
            is_seen |= self.relations.expand_to_neighbors(is_moved)
        return is_seen

    def build_pool(self, can_validate: Flags | None = None) -> SplitPool:
        """Return the input of `select_holdout`. An image with accepted boxes never validates."""
        is_eligible = self.relations.readable & ~self.has_origin(Origin.ACCEPTED)
        classes = [frozenset(labels.class_ids.tolist()) for labels in self.labels]
        sort_keys = [get_content_key(image) for image in self.images]
        return SplitPool(
            self.relations,
            classes,
            is_eligible if can_validate is None else is_eligible & can_validate,
            sort_keys,
        )

    @functools.cached_property
    def labels(self) -> list[RelativeLabels]:
        rows = self._project.store.iter_labels(self.ids.tolist())
        tracked_rows = self._progress.iterate("Reading labels", rows, len(self.ids))
        return [RelativeLabels.from_boxes(image, boxes) for image, boxes in tracked_rows]

    @functools.cached_property
    def appearances(self) -> Appearances:
        return read_appearances(self._project, self.images, self._progress)

    @functools.cached_property
    def relations(self) -> Relations:
        digest = hashlib.sha256(self.appearances.view(np.uint8).data)
        for image, labels in zip(self.images, self.labels, strict=True):
            digest.update(repr((image.path, image.clip, image.seconds)).encode())
            digest.update(labels.class_ids.tobytes() + labels.relative_xyxy.tobytes())
        relations = _relations_cache.get(digest.digest()) or find_relations(
            self.images, self.labels, self.appearances, self._progress
        )
        _relations_cache.clear()
        _relations_cache[digest.digest()] = relations
        return relations
