"""The project's one training run at a time, as signals."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from app.services.project.model_in_use import use_run
from app.services.project.projects import Project
from app.services.project.runs import Run, read_run
from app.services.system.model_queue import Priority
from app.services.training.train import OnEvent, resume_run, train_project
from app.workers.jobs import Job, JobRunner
from yolocore.language import tr, tr_noop
from yolocore.training.events import (
    ImagePreview,
    Notice,
    PseudoLabelling,
    RunFinished,
    RunStarted,
    Step,
    TrainingEvent,
    Validation,
)
from yolocore.training.settings import TrainOptions


class TrainingController(QObject):
    started = Signal(RunStarted)
    stepped = Signal(Step)
    validated = Signal(Validation)
    previewed = Signal(ImagePreview)
    pseudo_labelled = Signal(PseudoLabelling)
    notice = Signal(str)
    finished = Signal(RunFinished, str)  # and why another model stays in use, if one does
    running_changed = Signal()
    runs_changed = Signal()

    def __init__(self, project: Project, jobs: JobRunner) -> None:
        super().__init__()
        self.run_directory: Path | None = None  # of the run in progress
        self._project, self._jobs = project, jobs
        self._job: Job | None = None

    @property
    def is_running(self) -> bool:
        return self._job is not None

    @property
    def is_stopping(self) -> bool:
        return self._job is not None and self._job.is_stopping

    def start(self, options: TrainOptions) -> None:
        self._start_job(
            lambda job, on_event: train_project(self._project, options, on_event, job.progress)
        )

    def resume(self, run: Run) -> None:
        self._start_job(lambda job, on_event: resume_run(run, on_event, job.progress))

    def use_run(self, run: Run) -> None:
        """Make this run's model the one in use."""
        self._jobs.start(
            self, lambda job: use_run(self._project, run), on_end=self.runs_changed.emit
        )

    def stop(self) -> None:
        if self._job:
            self._job.stop()
            self.running_changed.emit()

    def _start_job(self, train: Callable[[Job, OnEvent], RunFinished]) -> None:
        def run_job(job: Job) -> tuple[RunFinished, str]:
            from app.services.assist.promotion import promote_if_no_worse

            def on_event(event: TrainingEvent) -> None:
                if isinstance(event, Step):
                    job.report_progress(tr_noop("Training"), round(1000 * event.progress), 1000)
                job.post_callback(self._relay_event, event)

            finished = train(job, on_event)
            if not finished.model:
                return finished, ""
            run = read_run(finished.model.parent)
            return finished, promote_if_no_worse(self._project, run, job.progress).message

        if not self._job:
            self._job = self._jobs.start(
                self,
                run_job,
                lambda outcome: self.finished.emit(*outcome),
                title=tr("Training"),
                on_end=self._on_ended,
                priority=Priority.LONG,
            )
            self.running_changed.emit()

    def _relay_event(self, event: TrainingEvent) -> None:
        if isinstance(event, Step):
            self.stepped.emit(event)
        elif isinstance(event, Validation):
            self.validated.emit(event)
        elif isinstance(event, ImagePreview):
            self.previewed.emit(event)
        elif isinstance(event, PseudoLabelling):
            self.pseudo_labelled.emit(event)
        elif isinstance(event, Notice):
            self.notice.emit(event.message)
        elif isinstance(event, RunStarted):
            self.run_directory = event.run_directory
            self.started.emit(event)

    def _on_ended(self) -> None:
        self._job = self.run_directory = None
        self.running_changed.emit()
        self.runs_changed.emit()
