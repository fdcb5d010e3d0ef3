"""The state of a batch of images in the window: running, watched, counted and corrected."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from app.domain.edits import Edit
from app.domain.results import Correction, DetectionFilter, FileStat
from app.services.analysis.counts import CountSummary
from app.services.corrections.correction_edits import BoxChange, describe_change
from app.services.corrections.correction_index import CorrectionIndex
from app.services.inference.batch import ImageBatch, open_batch
from app.services.inference.directory_watcher import DirectoryWatcher
from app.services.inference.predictors import PredictorChoice
from app.services.inference.sources import ImageFiles
from app.services.system.model_queue import Priority
from app.state.history import History
from app.state.session import Session
from app.workers.jobs import Job, JobRunner
from yolocore.errors import InputError, Stopped
from yolocore.language import tr, tr_noop

_MAX_INTERACTIVE_IMAGES = 8  # a batch up to this size does not queue behind long jobs


@dataclass(frozen=True)
class _CorrectionCommand:
    """A change to one image's boxes, in the project's labels, its correction or both."""

    controller: "BatchController"
    path: Path
    stat: FileStat
    edit: Edit | None
    correction: Correction | None

    def apply(self) -> "_CorrectionCommand | None":
        return self.controller.apply_command(self)

    def reveal(self) -> None:
        if (index := self.controller.find_index(self.path)) is not None:
            self.controller.reveal_requested.emit(index)


class BatchController(QObject):
    opened = Signal()  # `batch` is new. The receiver must call `set_filter`
    counted = Signal()  # `summary` is new
    corrected = Signal()
    labels_invalidated = Signal()
    reveal_requested = Signal(int)  # the index of an image whose correction was undone or redone
    state_changed = Signal()  # of the run or the watch
    failed = Signal(str)

    def __init__(
        self, jobs: JobRunner, history: History, session: Session | None, parent: QObject
    ) -> None:
        super().__init__(parent)
        self.source: ImageFiles | None = None
        self.batch: ImageBatch | None = None
        self.filter: DetectionFilter | None = None
        self.summary: CountSummary | None = None
        self._jobs, self._history, self._session = jobs, history, session
        self._are_labels_stale = self._is_reading_labels = False
        self._detection_job: Job | None = None
        self._eta_start: tuple[float, int] | None = (
            None  # time and pending count at the first result
        )
        self._watcher: DirectoryWatcher | None = None
        self._is_polling = self._is_counting = self._is_stale = False
        self._poll_timer = QTimer(self, singleShot=True)
        self._poll_timer.timeout.connect(self._poll_directory)
        self._count_timer = QTimer(self, singleShot=True)  # throttles recounts as results arrive
        self._count_timer.timeout.connect(self.recount)
        if session:
            session.edited.connect(self._invalidate_labels)

    @property
    def is_running(self) -> bool:
        return self._detection_job is not None

    @property
    def is_watching(self) -> bool:
        return self._watcher is not None

    @property
    def seconds_left(self) -> float | None:
        if self.batch is None or not self._eta_start or not self.is_running:
            return None
        elapsed, remaining = (
            time.monotonic() - self._eta_start[0],
            len(self.batch.pending_indices),
        )
        done = self._eta_start[1] - remaining
        return elapsed / done * remaining if done > 0 and elapsed > 1 else None

    def open_source(self, source: ImageFiles, choice: PredictorChoice) -> None:
        """Load the cached results for `source`, and detect in the remaining images."""

        def run_job(job: Job) -> ImageBatch:
            try:
                return open_batch(source, choice, project, job.progress)
            except Stopped:
                raise InputError(tr("Stopped. Choose the photos again to go on.")) from None

        project = self._session.project if self._session else None
        self._are_labels_stale = self._is_reading_labels = False
        self._jobs.abandon(self)
        self.source = source
        self.batch = self.summary = self.filter = self._watcher = self._detection_job = None
        self._is_polling = self._is_counting = self._is_stale = False
        self._jobs.start(
            self,
            run_job,
            self._on_batch_opened,
            title=tr("Counting"),
            on_error=self.failed.emit,
            priority=Priority.REQUESTED,
        )
        self.state_changed.emit()

    def reopen_source(self, choice: PredictorChoice) -> None:
        """Reopen the source, including images added by the watcher, with the predictor `choice`."""
        if source := self.source:
            if (batch := self.batch) is not None:
                paths = [batch.paths[i] for i in range(len(batch)) if not batch.is_moved(i)]
                source = replace(source, paths=paths)
            self.open_source(source, choice)

    def start_detection(self) -> None:
        batch = self.batch
        if batch is None or self.is_running or self._is_polling or not len(batch.pending_indices):
            return

        def run_job(job: Job) -> None:
            for _ in batch.predict_pending(job.progress):
                job.post_callback(self._on_results)

        self._eta_start = None
        self._detection_job = self._jobs.start(
            self,
            run_job,
            title=tr("Counting"),
            on_end=self._on_run_ended,
            priority=Priority.REQUESTED
            if len(batch.pending_indices) <= _MAX_INTERACTIVE_IMAGES
            else Priority.LONG,
        )
        self.state_changed.emit()

    def stop_detection(self) -> None:
        if self._detection_job:
            self._detection_job.stop()

    def set_watching(self, enabled: bool) -> None:
        directory = self.source and self.source.directory
        if enabled != self.is_watching and directory and self.batch is not None:
            self._watcher = DirectoryWatcher(self.batch, directory) if enabled else None
            self.state_changed.emit()
            self._poll_directory()

    def set_filter(self, detection_filter: DetectionFilter) -> None:
        self.filter = detection_filter
        self.recount()

    def correct_image(self, index: int, change: BoxChange) -> bool:
        """Store a change to an image's boxes as an undo step, and return whether that succeeded."""
        assert self.batch is not None
        file = self.batch.paths[index], self.batch.get_stat(index)
        try:
            parts = describe_change(self.batch.label_reader, *file, change)
        except InputError as error:
            self._jobs.failed.emit(str(error))
            return False
        return self._push(change.title, _CorrectionCommand(self, *file, *parts))

    def discard_correction(self, index: int) -> None:
        assert self.batch is not None
        file = self.batch.paths[index], self.batch.get_stat(index)
        self._push(tr_noop("discard fixes"), _CorrectionCommand(self, *file, None, Correction()))

    def find_index(self, path: Path) -> int | None:
        paths = [] if self.batch is None else self.batch.paths
        return paths.index(path) if path in paths else None

    def apply_command(self, command: _CorrectionCommand) -> _CorrectionCommand | None:
        inverse, was_stale = command, self._are_labels_stale
        try:
            if command.correction is not None:
                batch, file = self.batch, (command.path, command.stat)
                corrections = CorrectionIndex() if batch is None else batch.label_reader.corrections
                inverse = replace(inverse, correction=corrections.find(*file))
                corrections.put(*file, command.correction)
        except InputError as error:
            self._jobs.failed.emit(str(error))
            return None
        if command.edit and self._session:
            applied = self._session.write_edit(command.edit)
            if not applied and command.correction is None:
                return None
            inverse = replace(inverse, edit=applied.inverse if applied else None)
        # Only this image has changed, unless a job that is reading all labels overwrites it.
        self._are_labels_stale = was_stale or self._is_reading_labels
        if self.batch is not None and (index := self.find_index(command.path)) is not None:
            self.batch.read_labels([index])
        self.corrected.emit()
        self.recount()
        return inverse

    def refresh_labels(self) -> None:
        """Count again if the project's labels have changed since they were read."""
        if self._are_labels_stale:
            self.recount()

    def _push(self, title: str, command: _CorrectionCommand) -> bool:
        if inverse := command.apply():
            self._history.push(title, inverse)
        return inverse is not None

    def _invalidate_labels(self, tables: frozenset[str]) -> None:
        if tables - {"suggestions"}:
            self._are_labels_stale = True
            self.labels_invalidated.emit()

    def recount(self) -> None:
        """Compute a new summary. One in progress finishes first, so a slider drag shows results."""
        batch, detection_filter, started = self.batch, self.filter, time.monotonic()
        self._is_stale = self._is_counting
        if batch is None or detection_filter is None or self._is_counting:
            return

        def on_summary(summary: CountSummary) -> None:
            self.summary = summary
            self._count_timer.setInterval(round(5000 * (time.monotonic() - started)))
            self.counted.emit()
            if self._is_stale:
                self.recount()

        def summarize(job: Job) -> CountSummary:
            if read_labels:
                batch.read_all_labels(job.progress)
            return batch.summarize(detection_filter, job.progress)

        read_labels = self._is_reading_labels = self._are_labels_stale
        self._is_counting, self._are_labels_stale = True, False
        self._jobs.start(self, summarize, on_summary, on_end=self._on_counting_ended)

    def _on_counting_ended(self) -> None:
        self._is_counting = self._is_reading_labels = False

    def _on_batch_opened(self, batch: ImageBatch) -> None:
        self.batch = batch
        self.start_detection()
        self.opened.emit()

    def _on_results(self) -> None:
        assert self.batch is not None
        self._eta_start = self._eta_start or (time.monotonic(), len(self.batch.pending_indices))
        if not self._count_timer.isActive():
            self._count_timer.start()
        self.state_changed.emit()

    def _on_run_ended(self) -> None:
        assert self.batch is not None
        self._detection_job = None
        if len(self.batch.pending_indices):  # it was stopped or failed
            self._watcher = None  # which would restart it
        self._count_timer.stop()
        self.recount()
        self.state_changed.emit()
        self._schedule_poll()

    def _poll_directory(self) -> None:
        if not (watcher := self._watcher) or self.is_running or self._is_polling:
            return

        def on_polled(changed: bool) -> None:
            if changed:
                self.recount()
            self.start_detection()

        def on_end() -> None:
            self._is_polling = False
            self._schedule_poll()

        self._is_polling = True
        self._jobs.start(self, lambda job: watcher.poll(job.progress), on_polled, on_end=on_end)

    def _schedule_poll(self) -> None:
        if self._watcher:
            self._poll_timer.start(round(1000 * self._watcher.poll_interval))
