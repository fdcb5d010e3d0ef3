"""A watcher that adds new and changed images to a batch once they are fully written."""

import itertools
import time
from dataclasses import replace
from pathlib import Path

from app.domain.datasets import Problem
from app.domain.progress import SILENT, Progress
from app.domain.results import NO_FILE, FileStat, read_stat
from app.formats.directory_scan import list_images
from app.services.analysis.result_table import CHUNK_SIZE
from app.services.inference.batch import ImageBatch

POLL_SECONDS = 1.0
_RETRY_SECONDS = 30  # for a file that could not be read, which may have been locked


class DirectoryWatcher:
    """Polls a directory, since network and synced drives do not report changes reliably.

    A file is added once its stat is equal in two polls. If its writer has only paused, it fails
    to decode, and is added again when it grows. A deleted image stays counted.
    """

    def __init__(self, batch: ImageBatch, directory: Path) -> None:
        self.poll_interval = POLL_SECONDS  # before the next poll; longer where a poll takes long
        self.unreadable_directories: list[Problem] = []
        self._batch, self._directory = batch, directory
        self._indices: dict[Path, int] = {}
        self._unstable: dict[Path, FileStat] = {}
        self._absent: set[int] = set()
        self._vanished: dict[tuple[int, int], int] = {}  # at the last poll
        self._retried_at = time.monotonic()

    def poll(self, progress: Progress = SILENT) -> bool:
        """Synchronize the batch with the directory, and return whether anything changed."""
        batch, started = self._batch, time.monotonic()
        known_count = len(self._indices)
        self._indices.update(zip(batch.paths[known_count:], itertools.count(known_count)))
        is_retry = started - self._retried_at > _RETRY_SECONDS
        self._retried_at = started if is_retry else self._retried_at
        changed, absent = {}, set(self._indices.values())
        listing = list_images([self._directory])
        has_new_notes = listing.unreadable_directories != self.unreadable_directories
        if has_new_notes:
            self.unreadable_directories = listing.unreadable_directories
            batch.source = replace(batch.source, notes=tuple(listing.describe_skipped()))
        for path in progress.iterate("", listing):
            stat, index = read_stat(path), self._indices.get(path, -1)
            absent.discard(index)
            if index < 0 or stat != batch.get_stat(index) or batch.is_moved(index):
                changed[path] = stat
            elif is_retry and index in batch.problems:
                changed[path] = self._unstable[path] = stat
        stable = [file for file in changed.items() if self._is_stable(*file)]
        self._add_files(stable)
        self._vanished = {
            batch.get_stat(index).content_key: index for index in absent - self._absent
        }
        self._unstable, self._absent = changed, absent
        self.poll_interval = max(POLL_SECONDS, 5 * (time.monotonic() - started))
        return bool(stable) or has_new_notes

    def _is_stable(self, path: Path, stat: FileStat) -> bool:
        return stat != NO_FILE and self._unstable.get(path) == stat

    def _add_files(self, files: list[tuple[Path, FileStat]]) -> None:
        batch, new_files = self._batch, []
        for path, stat in files:
            old_index = self._vanished.pop(stat.content_key, None)
            if old_index is not None:  # it vanished as this one appeared, so it was moved
                batch.mark_moved(old_index)
            if path in self._indices:
                batch.mark_pending(self._indices[path], stat)
            else:
                new_files.append((path, stat))
        for start in range(0, len(new_files), CHUNK_SIZE):
            batch.add_files(new_files[start : start + CHUNK_SIZE])
