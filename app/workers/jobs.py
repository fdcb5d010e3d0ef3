"""The QThread job runner, with progress signals, GUI-thread callbacks and cancellation."""

import sys
import threading
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, Qt, QThread, Signal

from app.domain.errors import describe_error
from app.domain.progress import Progress
from app.services.system.model_queue import DeviceLease, ModelQueue, Priority
from app.workers.persistent_threads import run_on_persistent_thread
from yolocore import threads
from yolocore.errors import Stopped

_STACK_BYTES = 16 * 2**20  # macOS gives a thread 512 KB, too little for torch
_REPORTS_PER_SECOND = 15


@dataclass(frozen=True)
class ProgressReport:
    stage: str = ""
    done: int = 0
    total: int = 0


class Job(QThread):
    """A thread that calls `task` with this job. All callbacks run on the GUI thread."""

    progress_changed = Signal()
    _callback_posted = Signal(object)

    def __init__(self, task: Callable[["Job"], Any], title: str, owner: object) -> None:
        super().__init__()
        self.title, self.owner = title, owner
        self.last_progress = ProgressReport()
        self.result: Any = None
        self.error: BaseException | None = None
        self.is_abandoned = False
        self.stop_warning = ""  # confirmation text, for a long job that cannot be resumed
        self.device_lease: DeviceLease | None = None  # set if the task runs a model
        self._task: Callable[[Job], Any] | None = task
        self._stop_event = threading.Event()
        self._reported_at = 0.0
        self.setStackSize(_STACK_BYTES)
        self._callback_posted.connect(self._invoke_callback, Qt.ConnectionType.QueuedConnection)

    @property
    def progress(self) -> Progress:
        using_device = self.device_lease.borrow_device if self.device_lease else nullcontext
        return Progress(self.report_progress, self._should_stop, using_device)

    @property
    def is_stopping(self) -> bool:
        return self._stop_event.is_set()

    def post_callback(self, callback: Callable[..., object], *arguments: object) -> None:
        """Schedule `callback(*arguments)` on the GUI thread."""
        self._callback_posted.emit((callback, arguments))

    def stop(self) -> None:
        self._stop_event.set()

    def abandon(self) -> None:
        """Request a stop, and suppress all remaining callbacks."""
        self.is_abandoned = True
        self.stop()

    def run(self) -> None:
        try:
            with self.device_lease or nullcontext():
                if self.device_lease and threads.KEEP_THREADS:
                    self.result = run_on_persistent_thread(self._run_task)
                else:
                    self.result = self._run_task()
        except BaseException as error:
            self.error = error

    def release(self) -> None:
        self._task = self.result = self.error = self.owner = self.device_lease = None
        self.deleteLater()

    def _run_task(self) -> Any:
        assert self._task
        if self.device_lease:
            self.device_lease.bind_to_current_thread()
        return self._task(self)

    def _should_stop(self) -> bool:
        """Yield the device to higher-priority jobs, then return whether a stop was requested."""
        if self.device_lease:
            self.device_lease.yield_device()
        return self.is_stopping

    def _invoke_callback(self, posted: tuple[Callable[..., object], tuple[object, ...]]) -> None:
        if not self.is_abandoned:
            posted[0](*posted[1])

    def report_progress(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        if stage != self.last_progress.stage or now - self._reported_at > 1 / _REPORTS_PER_SECOND:
            self.last_progress, self._reported_at = ProgressReport(stage, done, total), now
            self.progress_changed.emit()


@dataclass(frozen=True)
class _Callbacks:
    on_done: Callable[[Any], object]
    on_error: Callable[[str], object]
    on_end: Callable[[], object]


class JobRunner(QObject):
    """Starts and tracks jobs. Jobs with a title appear in the status bar."""

    changed = Signal()
    failed = Signal(str)

    def __init__(self, parent: QObject | None = None, queue: ModelQueue | None = None) -> None:
        super().__init__(parent)
        self.queue = queue or ModelQueue()
        self._running: dict[Job, _Callbacks] = {}

    @property
    def running(self) -> list[Job]:
        return list(self._running)

    @property
    def visible(self) -> list[Job]:
        """The jobs that the status bar lists: those that have a title and are not abandoned."""
        return [job for job in self._running if job.title and not job.is_abandoned]

    def start[Result](
        self,
        owner: object,
        task: Callable[[Job], Result],
        on_done: Callable[[Result], object] = lambda result: None,
        *,
        title: str = "",
        on_error: Callable[[str], object] | None = None,
        on_end: Callable[[], object] = lambda: None,
        priority: Priority | None = None,
    ) -> Job:
        """Run `task` on a new thread.

        `on_end` is called on success, failure and stop, before `on_done` or `on_error`. A task that
        runs a model passes a `priority`, and waits in the model queue for the device.
        """
        job = Job(task, title, owner)
        job.device_lease = (
            DeviceLease(self.queue, priority, lambda: job.is_stopping) if priority else None
        )
        self._running[job] = _Callbacks(on_done, on_error or self.failed.emit, on_end)
        job.finished.connect(self._on_job_finished)
        job.progress_changed.connect(self.changed)
        if title:
            self.changed.emit()
        is_long = priority is not None and priority >= Priority.LONG
        job.start(QThread.Priority.LowPriority if is_long else QThread.Priority.NormalPriority)
        return job

    def abandon(self, owner: object) -> None:
        for job in self._running:
            if job.owner is owner:
                job.abandon()

    def stop_all(self) -> None:
        """Abandon all jobs and wait for them to end. A training run saves its checkpoint first."""
        for job in self._running:
            job.abandon()
        for job in self._running:
            job.wait()

    def _on_job_finished(self) -> None:
        job = self.sender()
        assert isinstance(job, Job)
        job.wait()
        callbacks, result, error, is_abandoned = (
            self._running.pop(job),
            job.result,
            job.error,
            job.is_abandoned,
        )
        job.release()
        if not is_abandoned:
            callbacks.on_end()
        self.changed.emit()
        if isinstance(error, Stopped):
            return
        if error is None:
            if not is_abandoned:
                callbacks.on_done(result)
        elif (message := describe_error(error)) is None:
            sys.excepthook(type(error), error, error.__traceback__)
        elif not is_abandoned:
            callbacks.on_error(message)


class LatestJobRunner:
    """Runs one job at a time. A new submission cancels the previous one."""

    def __init__(self, jobs: JobRunner) -> None:
        self._jobs = jobs

    def submit[Result](
        self, task: Callable[[Job], Result], on_done: Callable[[Result], object], **options: Any
    ) -> Job:
        self.cancel()
        return self._jobs.start(self, task, on_done, **options)

    def cancel(self) -> None:
        self._jobs.abandon(self)

    @property
    def is_busy(self) -> bool:
        return any(job.owner is self and not job.is_abandoned for job in self._jobs.running)
