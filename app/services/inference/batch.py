"""A list of image files, whose results are taken from the cache or predicted."""

import hashlib
import itertools
import os
import time
from collections.abc import Collection, Generator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from app.domain.datasets import Problem
from app.domain.errors import DamagedStoreError
from app.domain.progress import SILENT, Progress
from app.domain.results import DetectionFilter, FileStat, ImageResult, ManualLabels, read_stat
from app.services.analysis.counts import CountSummary, summarize_counts
from app.services.analysis.result_table import (
    CHUNK_SIZE,
    MOVED,
    PENDING,
    UNREADABLE,
    ResultTable,
    get_relative_path,
)
from app.services.corrections.manual_labels import ManualLabelReader
from app.services.inference.predictors import PredictorChoice
from app.services.inference.sources import ImageFiles
from app.services.inference.stream import predict_images
from app.services.project.projects import Project
from app.services.system.paths import find_unused_path, get_data_directory, to_absolute_path
from app.storage.prediction_cache import PredictionCache
from yolocore.boxes import Ints
from yolocore.files import move_path
from yolocore.images.capture_metadata import read_capture_metadata
from yolocore.inference.predictor import Predictor
from yolocore.language import tr, tr_noop
from yolocore.weights.calibration import MIN_CONFIDENCE

_COMMIT_SECONDS = 0.5


class ImageBatch:
    """Images are identified by index, and the list only grows. Only this class changes a status.

    One thread at a time may add images or predict, while others take snapshots.
    """

    def __init__(
        self,
        source: ImageFiles,
        predictor: Predictor,
        key: str,
        cache: PredictionCache,
        label_reader: ManualLabelReader,
    ) -> None:
        self.source, self.predictor, self.key = source, predictor, key
        self.cache, self.label_reader = cache, label_reader
        self.root = (
            to_absolute_path(source.directory) if source.directory else _find_root(source.paths)
        )
        self.paths: list[Path] = []
        self.problems: dict[int, Problem] = {}
        self._result_ids: Ints = np.zeros(0, np.int64)
        self._stamps: Ints = np.zeros((0, 3), np.int64)
        self._sample_keys: Ints = np.zeros(0, np.uint32)
        self._directory_indices: Ints = np.zeros(0, np.int32)
        self._directories: dict[str, int] = {}
        self._directories_by_parent: dict[str, str] = {}
        self._manual_labels: dict[int, ManualLabels] = {}

    def __len__(self) -> int:
        return len(self._result_ids)

    @property
    def pending_indices(self) -> Ints:
        return np.flatnonzero(self._result_ids == PENDING)

    @property
    def present_count(self) -> int:
        """The number of images, without the old entries of those that were moved."""
        return int((self._result_ids != MOVED).sum())

    def get_stat(self, index: int) -> FileStat:
        return FileStat(*self._stamps[index].tolist())

    def get_result_id(self, index: int) -> int:
        return int(self._result_ids[index])

    def is_checked(self, index: int, classes: Collection[int]) -> bool:
        labels = self._manual_labels.get(index)
        return labels is not None and labels.checked.issuperset(classes)

    def is_moved(self, index: int) -> bool:
        return bool(self._result_ids[index] == MOVED)

    def take_snapshot(self) -> ResultTable:
        result_ids = self._result_ids.copy()
        count, labels = len(result_ids), self._manual_labels.copy()
        for index in range(count, len(self.paths)):  # another thread is adding these
            labels.pop(index, None)
        return ResultTable(
            self.source.title,
            self.root,
            self.predictor.info,
            self.cache,
            paths=self.paths[:count],
            stamps=self._stamps[:count].copy(),
            result_ids=result_ids,
            sample_keys=self._sample_keys[:count],
            directories=list(self._directories),
            directory_indices=self._directory_indices[:count],
            problems=self.problems.copy(),
            manual_labels=labels,
            notes=self.source.notes,
        )

    def summarize(
        self, detection_filter: DetectionFilter, progress: Progress = SILENT
    ) -> CountSummary:
        """Count a snapshot. An image whose result has left the cache becomes pending again."""
        table = self.take_snapshot()
        summary = summarize_counts(table, detection_filter, progress)
        self._result_ids[np.flatnonzero(summary.table.result_ids != table.result_ids)] = PENDING
        return summary

    def add(self, paths: Sequence[Path], progress: Progress = SILENT) -> None:
        for chunk in itertools.batched(paths, CHUNK_SIZE):
            progress.report(tr_noop("Looking for earlier results"), len(self), len(paths))
            self.add_files([(path, read_stat(path)) for path in chunk])

    def add_files(
        self, files: Sequence[tuple[Path, FileStat]], result_ids: Sequence[int] | None = None
    ) -> None:
        """Add up to `CHUNK_SIZE` images, by default with the results cached for their stamps."""
        result_ids = self.cache.find(self.key, files) if result_ids is None else result_ids
        directories = [self._get_directory(path) for path, _ in files]
        indices = [self._directories.setdefault(d, len(self._directories)) for d in directories]
        keys = [_compute_sample_key(d, *file) for d, file in zip(directories, files, strict=True)]
        stamps = np.array([stat for _, stat in files], np.int64).reshape(-1, 3)
        self.paths += [path for path, _ in files]
        self._manual_labels |= self.label_reader.read(dict(enumerate(files, len(self))))
        self._directory_indices = np.append(self._directory_indices, np.array(indices, np.int32))
        self._sample_keys = np.append(self._sample_keys, np.array(keys, np.uint32))
        self._stamps = np.vstack([self._stamps, stamps])
        # This comes last, since its length tells other threads how many images there are.
        self._result_ids = np.append(self._result_ids, np.array(result_ids, np.int64))

    def mark_unreadable(self, index: int, message: str) -> None:
        self.problems[index] = Problem(self.paths[index], message)
        self._result_ids[index] = UNREADABLE

    def mark_moved(self, index: int) -> None:
        self.problems.pop(index, None)
        self._result_ids[index] = MOVED

    def mark_pending(self, index: int, stat: FileStat) -> None:
        """Queue an image again, because its file has changed or could not be read."""
        self._stamps[index], self._result_ids[index] = stat, PENDING
        self.problems.pop(index, None)
        self.read_labels([index])

    def read_labels(self, indices: Sequence[int]) -> None:
        """Read a person's boxes on the images at `indices` again."""
        labels = self.label_reader.read({i: (self.paths[i], self.get_stat(i)) for i in indices})
        self._manual_labels |= labels
        for index in set(indices) - labels.keys():
            self._manual_labels.pop(index, None)

    def read_all_labels(self, progress: Progress = SILENT) -> None:
        self.label_reader.refresh()
        for indices in progress.iterate("", itertools.batched(range(len(self)), CHUNK_SIZE)):
            self.read_labels(indices)

    def predict_pending(self, progress: Progress = SILENT) -> Generator[None, None, None]:
        """Run the predictor on the pending images, and yield after each write to the cache.

        The results that precede a stop are stored too.
        """
        indices = {self.paths[index]: index for index in self.pending_indices.tolist()}
        results: dict[int, ImageResult] = {}

        def skip(problem: Problem) -> None:
            self.mark_unreadable(indices[problem.file], problem.message)

        def commit() -> None:
            entries = [(self.paths[i], self.get_stat(i), result) for i, result in results.items()]
            self._result_ids[list(results)] = self.cache.put(self.key, entries)
            results.clear()

        commit_time, calibration = 0.0, self.predictor.info.calibration
        is_comparable = bool(calibration and calibration.descriptors)
        try:
            for result in predict_images(
                self.predictor, list(indices), skip, progress, with_descriptors=is_comparable
            ):
                path = Path(result.source)
                index, metadata = indices[path], read_capture_metadata(path)
                if read_stat(path).content_key == self.get_stat(index).content_key:
                    results[index] = replace(result, metadata=metadata)
                else:
                    self.mark_unreadable(index, tr("{path} changed while it was read.", path=path))
                if time.monotonic() > commit_time or len(results) >= CHUNK_SIZE:
                    commit()
                    yield
                    commit_time = time.monotonic() + _COMMIT_SECONDS
        finally:
            commit()
        yield

    def close(self) -> None:
        """Release the database files. Any later call opens them again."""
        self.cache.close()
        self.label_reader.corrections.store.close()

    def _get_directory(self, path: Path) -> str:
        parent = os.path.dirname(path)  # noqa: PTH120 - several times faster than `parent`
        if parent not in self._directories_by_parent:
            relative = get_relative_path(Path(parent), self.root)
            self._directories_by_parent[parent] = relative.as_posix() if relative.parts else ""
        return self._directories_by_parent[parent]


def open_batch(
    source: ImageFiles,
    choice: PredictorChoice,
    project: Project | None = None,
    progress: Progress = SILENT,
    min_confidence: float = MIN_CONFIDENCE,
) -> ImageBatch:
    """Return the images of `source` with their cached results, and `project`'s labels on them."""
    predictor, key = choice.open_with_key(min_confidence)
    # The reader comes first, as it takes any format 2 corrections out of the cache's file.
    label_reader = ManualLabelReader(project, predictor.info.classes)

    def load() -> ImageBatch:
        batch = ImageBatch(source, predictor, key, open_cache(), label_reader)
        try:
            batch.cache.begin(key)
            batch.add(source.paths, progress)
        except DamagedStoreError:
            batch.close()
            raise
        return batch

    try:
        return load()
    except DamagedStoreError:
        move_path(path := _get_cache_path(), find_unused_path(path.with_stem("results damaged")))
        return load()


def open_cache() -> PredictionCache:
    return PredictionCache(_get_cache_path())


def _get_cache_path() -> Path:
    return get_data_directory() / "results.sqlite"


def _compute_sample_key(directory: str, path: Path, stat: FileStat) -> int:
    """Return a pseudorandom number that is stable for an image, so that a sample can resume."""
    identity = os.fsencode(f"{directory}/{path.name}/{stat.size}")
    return int.from_bytes(hashlib.blake2s(identity, digest_size=4).digest())


def _find_root(paths: Sequence[Path]) -> Path:
    parents = [to_absolute_path(Path(parent)) for parent in set(map(os.path.dirname, paths))]
    try:
        return Path(os.path.commonpath(parents))
    except ValueError:  # they are on several drives, or there are none
        return Path()
