"""An immutable view of a batch: a row for each image, and the table of their objects."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from app.domain.datasets import Problem
from app.domain.results import (
    DetectionFilter,
    FileStat,
    ImageResult,
    ManualLabels,
    require_unchanged,
    tag_provenance,
)
from app.services.system.paths import to_absolute_path
from yolocore.boxes import Ints
from yolocore.images import RgbImage, read_image
from yolocore.inference.predictor import PredictorInfo

if TYPE_CHECKING:
    from app.storage.prediction_cache import CachedScores, PredictionCache

PENDING, UNREADABLE, MOVED = 0, -1, -2  # in `result_ids`, for an image without a result
CHUNK_SIZE = 1000  # images per query, which bounds the memory and the time that a lock is held


@dataclass(frozen=True, eq=False)
class ResultTable:
    """The predicted boxes stay in `cache`, so memory does not grow with their number."""

    title: str
    root: Path
    info: PredictorInfo
    cache: "PredictionCache"
    paths: Sequence[Path]
    stamps: Ints  # [images, 3], the fields of `FileStat`
    result_ids: Ints
    sample_keys: Ints  # a random sample draws the images with the lowest
    directories: Sequence[str]  # relative to `root`, which is ""
    directory_indices: Ints
    problems: Mapping[int, Problem]
    manual_labels: Mapping[int, ManualLabels]
    notes: Sequence[str] = ()  # on the files of the source that are not in the table

    def __len__(self) -> int:
        return len(self.result_ids)

    def get_stat(self, index: int) -> FileStat:
        return FileStat(*self.stamps[index].tolist())

    def get_relative_path(self, index: int) -> Path:
        return get_relative_path(self.paths[index], self.root)

    def iter_scores(self) -> Iterator[tuple[Ints, "CachedScores"]]:
        """Yield the predicted objects in chunks, each with the image indices that it covers."""
        for indices in split_chunks(np.flatnonzero(self.result_ids > 0)):
            yield indices, self.cache.read_scores(self.result_ids[indices].tolist())

    def read(
        self, indices: Ints, detection_filter: DetectionFilter
    ) -> Iterator[tuple[int, ImageResult]]:
        """Yield the images that have a result, filtered and with a person's boxes overlaid."""
        for chunk in split_chunks(indices):
            result_ids = self.result_ids[chunk].tolist()
            cached = self.cache.read(result_ids)
            for index, result_id in zip(chunk.tolist(), result_ids, strict=True):
                if result := cached.get(result_id):
                    labels = self.manual_labels.get(index)
                    overlay = labels.overlay if labels else tag_provenance
                    detections = detection_filter.apply(overlay(result.detections))
                    yield index, replace(result, source=self.paths[index], detections=detections)

    def read_one(self, index: int, detection_filter: DetectionFilter) -> ImageResult | None:
        return dict(self.read(np.array([index]), detection_filter)).get(index)

    def read_image(self, index: int, min_long_side: int | None = None) -> RgbImage:
        """Decode an image. Raise `InputError` if it is not the file that was counted."""
        require_unchanged(self.paths[index], self.get_stat(index))
        return read_image(self.paths[index], self.info.intensity, min_long_side)


def split_chunks(indices: Ints) -> Iterator[Ints]:
    return (indices[start : start + CHUNK_SIZE] for start in range(0, len(indices), CHUNK_SIZE))


def get_relative_path(path: Path, root: Path) -> Path:
    """Return `path` relative to `root`, or absolute if it lies elsewhere."""
    path = to_absolute_path(path)
    return path.relative_to(root) if path.is_relative_to(root) else path
