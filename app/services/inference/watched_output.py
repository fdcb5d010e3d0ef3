"""An output directory that is kept up to date with a watched batch, also across restarts."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from app.domain.datasets import Problem
from app.domain.progress import SILENT, Progress
from app.domain.results import NO_FILE, DetectionFilter, FileStat, ImageResult, read_stat
from app.services.analysis.counts import CountSummary
from app.services.analysis.result_table import UNREADABLE, ResultTable
from app.services.corrections.correction_index import compute_digest
from app.services.inference.batch import ImageBatch
from app.services.reporting.image_export import (
    ExportOptions,
    OnProblem,
    write_image_files,
    write_summaries,
)
from app.services.reporting.output_directory import OutputDirectory
from app.services.reporting.sinks import SinkOptions
from app.storage.prediction_cache import PredictionCache
from yolocore.boxes import Ints
from yolocore.errors import InputError
from yolocore.language import tr

LOG_NAME = ".watched.jsonl"
_HISTORY_NAME = ".watched.sqlite"


class _Settings(msgspec.Struct, tag="_Start"):
    settings: str  # a hash of everything that determines the output


class _Entry(msgspec.Struct, tag="_Handled"):
    path: bytes
    stamp: FileStat
    digest: str
    moved_from: bytes | None = None
    result_id: int = 0  # in the history; 0 in a format 2 log


class WatchedOutput:
    """Each image's files are written once, and the summaries whenever they are refreshed.

    The directory holds a log of the images that are done, and their results. The summaries come
    from that history, so an image keeps its row when its file is removed or its name is reused.
    Writing an image's files twice changes nothing, so a crash before its log line is harmless.
    """

    def __init__(
        self,
        batch: ImageBatch,
        detection_filter: DetectionFilter,
        output: OutputDirectory,
        options: ExportOptions,
    ) -> None:
        self._batch, self._filter, self._output = batch, detection_filter, output
        self._options = options
        if output.root.resolve() == batch.root.resolve():
            raise InputError(
                tr("{out} is being watched, so results need a new folder.", out=output.root)
            )
        entries = self._read_log()
        cache = PredictionCache(output.root / _HISTORY_NAME)
        self.history = ImageBatch(batch.source, batch.predictor, "", cache, batch.label_reader)
        self._rows: defaultdict[str, dict[bytes, int]] = defaultdict(dict)  # by digest and path
        self._problem_rows: dict[Problem, int] = {}
        self._load_history(entries)
        self._seen_ids: Ints = np.zeros(0, np.int64)

    def save_new(self, on_problem: OnProblem, progress: Progress = SILENT) -> Iterator[ImageResult]:
        """Save each image that has a result and is not in the history, and then yield it."""
        table = self._batch.take_snapshot()
        self._seen_ids = np.pad(self._seen_ids, (0, len(table) - len(self._seen_ids)))
        indices = np.flatnonzero((table.result_ids > 0) & (table.result_ids != self._seen_ids))
        for index, result in progress.iterate("", table.read(indices, self._filter)):
            path, stamp = table.paths[index], table.get_stat(index)
            if not (digest := compute_digest(path, stamp)):
                continue
            entry, copies = _Entry(os.fsencode(path), stamp, digest), self._rows[digest]
            if entry.path not in copies:
                entry.moved_from = next((p for p in copies if not os.path.lexists(p)), None)
                if not entry.moved_from:
                    self._write_files(table, index, on_problem)
                self._record(entry, int(table.result_ids[index]))
                if not entry.moved_from:
                    yield result
            self._seen_ids[index] = table.result_ids[index]

    def refresh(self, on_problem: OnProblem | None = None) -> CountSummary:
        """Rewrite the tables and the report, and with `on_problem` the label files too."""
        self._update_problem_rows()
        self.history.source = self._batch.source  # the watcher updates its notes
        summary = self.history.summarize(self._filter)
        label_format = self._options.files.label_format if on_problem else None
        files = SinkOptions(annotated=False, label_format=label_format)
        options = replace(self._options, sort=False, files=files)
        with self._output.add_files(replace=True) as staging:
            indices = np.flatnonzero(summary.is_counted)
            report = on_problem or (lambda problem: None)
            write_image_files(summary.table, indices, self._filter, staging, options, report)
            write_summaries(summary, staging, options)
        return summary

    def _update_problem_rows(self) -> None:
        """Give the history a row for each file that is unreadable now, and for no other."""
        history, problems = self.history, set(self._batch.problems.values())
        for problem in self._problem_rows.keys() - problems:
            history.mark_moved(self._problem_rows.pop(problem))
        for problem in problems - self._problem_rows.keys():
            self._problem_rows[problem] = len(history)
            history.add_files([(problem.file, NO_FILE)], [UNREADABLE])
            history.mark_unreadable(len(history) - 1, problem.message)

    def _write_files(self, table: ResultTable, index: int, on_problem: OnProblem) -> None:
        files = replace(self._options.files, tables=False, label_format=None)
        options = replace(self._options, files=files)
        with self._output.add_files(replace=False) as staging:
            self._output.originals |= write_image_files(
                table, np.array([index]), self._filter, staging, options, on_problem
            )

    def _record(self, entry: _Entry, cached_id: int) -> None:
        """Copy a result from the shared cache into the history, and log it."""
        path, result = Path(os.fsdecode(entry.path)), self._batch.cache.read([cached_id])[cached_id]
        # The digest is the key, so that a reused file name does not replace the earlier result.
        (entry.result_id,) = self.history.cache.put(entry.digest, [(path, entry.stamp, result)])
        self._append(entry)
        self._add_rows([entry])

    def _add_rows(self, entries: list[_Entry]) -> None:
        first_index = len(self.history)
        files = [(Path(os.fsdecode(entry.path)), entry.stamp) for entry in entries]
        self.history.add_files(files, [entry.result_id for entry in entries])
        for index, entry in enumerate(entries, first_index):
            rows = self._rows[entry.digest]
            for path in rows.keys() & {entry.path, entry.moved_from or b""}:
                self.history.mark_moved(rows.pop(path))
            rows[entry.path] = index

    def _load_history(self, entries: list[_Entry]) -> None:
        recorded = [entry for entry in entries if entry.result_id]
        self._add_rows(recorded)
        # Format 2 logged no results, so they come from the shared cache while it has them.
        moved = {(entry.digest, entry.moved_from) for entry in entries}
        for entry in {(e.digest, e.path): e for e in entries if not e.result_id}.values():
            path = Path(os.fsdecode(entry.path))
            if entry.path in self._rows[entry.digest] or (entry.digest, entry.path) in moved:
                continue
            if cached_id := self._batch.cache.find(self._batch.key, [(path, entry.stamp)])[0]:
                self._record(entry, cached_id)
            elif read_stat(path).content_key != entry.stamp.content_key:
                self._add_rows([entry])
                message = tr("{path} has changed or gone since it was counted.", path=path)
                self.history.mark_unreadable(len(self.history) - 1, message)

    def _read_log(self) -> list[_Entry]:
        """Return the log's entries. A new log replaces the output of any earlier run."""
        detection_filter, options = self._filter, self._options
        selection = (
            self._batch.key,
            detection_filter.thresholds.tolist(),
            detection_filter.classes,
        )
        description = repr((*selection, self._batch.root, options.sort, options.files.crops))
        settings = _Settings(hashlib.sha256(description.encode()).hexdigest())
        path, decoder = self._output.root / LOG_NAME, msgspec.json.Decoder(_Settings | _Entry)
        lines = []
        for line in path.read_bytes().splitlines() if path.exists() else ():
            with suppress(msgspec.DecodeError):  # cut off by a crash; its image is done again
                lines.append(decoder.decode(line))
        if not lines:
            with self._output.replace_all():
                self._append(settings)
        elif lines[0] != settings:
            raise InputError(
                tr(
                    "{out} was filled from another folder, by another model or with other "
                    "options. Give the same ones, or choose a new folder.",
                    out=self._output.root,
                )
            )
        return [line for line in lines if isinstance(line, _Entry)]

    def _append(self, line: _Settings | _Entry) -> None:
        with (self._output.root / LOG_NAME).open("ab") as log:
            log.write(b"\n" + msgspec.json.encode(line))
