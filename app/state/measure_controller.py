"""The measurements of a batch in the window, which follow its counts and their settings."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from app.domain.measurement import Grouping, MeasureSettings
from app.services.analysis.counts import CountSummary
from app.services.analysis.measurements import Measurements, measure_objects
from app.services.analysis.objects import ObjectTable, read_objects
from app.services.inference.outline_tracing import trace_missing_outlines
from app.services.inference.source_settings import load_settings, save_settings
from app.services.system.foundation import has_foundation
from app.services.system.model_queue import Priority
from app.state.batch_controller import BatchController
from app.workers.jobs import Job, JobRunner, LatestJobRunner
from yolocore.language import tr


class MeasureController(QObject):
    """It does nothing until `refresh` is called, so a plain count costs no more."""

    measured = Signal()
    failed = Signal(str)

    def __init__(self, jobs: JobRunner, results: BatchController) -> None:
        super().__init__(results)
        self.settings = MeasureSettings()
        self.measurements: Measurements | None = None
        self._results, self._source_path = results, Path()
        self._table: ObjectTable | None = None
        self._traced_summary: CountSummary | None = None  # the last for which tracing was started
        self._is_stale = False
        self._measuring, self._tracing = LatestJobRunner(jobs), LatestJobRunner(jobs)
        results.opened.connect(self._load_settings)

    @property
    def is_tracing(self) -> bool:
        return self._tracing.is_busy

    def change_settings(self, **changes: Any) -> None:
        if "uses_outlines" in changes:
            self._tracing.cancel()
            self._measuring.cancel()
            self._table = self._traced_summary = None
        self.settings = replace(self.settings, **changes)
        save_settings(self._source_path, self.settings)
        self.refresh()

    def refresh(self) -> None:
        """Measure again. A job in progress finishes first, so a running count shows results."""
        summary, settings, table = self._results.summary, self.settings, self._table
        self._is_stale = self._measuring.is_busy
        if summary is None or self._is_stale:
            return

        def measure(job: Job) -> Measurements:
            objects = table
            if objects is None or objects.summary is not summary:
                objects = read_objects(summary, settings.uses_outlines, job.progress)
            measurements = measure_objects(objects, settings)
            measurements.is_sized.any()  # computed here, and not on the GUI thread
            return measurements

        self._measuring.submit(measure, self._on_measured, on_error=self._on_error)

    def _load_settings(self) -> None:
        assert self._results.batch is not None
        self._measuring.cancel()
        self._tracing.cancel()
        self._source_path, self._table, self.measurements = self._results.batch.root, None, None
        self.settings = load_settings(self._source_path, MeasureSettings)

    def _on_measured(self, measurements: Measurements) -> None:
        self.measurements, self._table = measurements, measurements.table
        if self._is_stale:
            self.refresh()
        elif self.settings.uses_outlines and measurements.table.summary is not self._traced_summary:
            self._trace_outlines(measurements.table)
        self.measured.emit()

    def _on_error(self, message: str) -> None:
        self.failed.emit(message)
        if self.settings.grouping != Grouping():  # its table has changed or gone
            self.change_settings(grouping=Grouping())

    def _trace_outlines(self, table: ObjectTable) -> None:
        def on_end() -> None:
            self._measuring.cancel()
            self._table = None
            self.refresh()

        self._traced_summary = table.summary
        # An image that cannot be read again shows in the note on objects without an outline.
        if has_foundation() and not table.objects.columns["is_traced"].all():
            self._tracing.submit(
                lambda job: trace_missing_outlines(
                    table.summary, lambda problem: None, job.progress
                ),
                lambda _: None,
                title=tr("Tracing outlines"),
                on_end=on_end,
                priority=Priority.LONG,
            )
