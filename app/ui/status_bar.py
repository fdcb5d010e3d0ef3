"""The status bar: notices, running and waiting jobs, and the device name."""

import gc

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar, QWidget

from app.services.system.diagnostics import load_training_device_name
from app.services.system.model_queue import Priority
from app.ui import extras
from app.ui.common import widgets as w
from app.ui.shell import Shell
from app.workers.jobs import Job, JobRunner
from yolocore.language import tr


class StatusBar(QStatusBar):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        # A separate runner, so that closing a project does not wait for torch to load.
        self.jobs = JobRunner(self, shell.jobs.queue)
        self._shell_jobs = shell.jobs
        self.text, self._device_label = w.make_label(role="muted"), w.make_label(role="muted")
        self._progress_bar = w.set_accessible_name(QProgressBar(textVisible=False), tr("Progress"))
        self._progress_bar.setFixedWidth(130)
        self._stop_button = w.make_button(tr("Stop"), self._stop_last_job, role="link")
        self._job_panel = w.make_frame(
            w.make_row(self.text, self._progress_bar, self._stop_button, 8)
        )
        spacer = QWidget()  # fills the free width, even while a notice hides it
        policy = spacer.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        spacer.setSizePolicy(policy)
        self.addWidget(spacer, 1)
        self.addPermanentWidget(self._job_panel)
        self.addPermanentWidget(
            w.make_frame(w.make_row(extras.make_gpu_button(self), self._device_label, 6))
        )
        self.setSizeGripEnabled(False)
        self.setMinimumHeight(30)
        self._job_panel.hide()
        self._refresh_timer = QTimer(self, interval=500)  # a waiting job emits no signal
        self._refresh_timer.timeout.connect(self._show_jobs)
        shell.jobs.changed.connect(self._show_jobs)
        shell.notice.connect(self._show_notice)

    def detect_device(self) -> None:
        """Show the device name. This imports torch in the background, after the window opens."""

        def show_device(name: str) -> None:
            gc.freeze()  # scanning torch's million objects would stall every later collection
            self._device_label.setText(name)

        self.jobs.start(
            self, lambda job: load_training_device_name(), show_device, priority=Priority.REQUESTED
        )

    def _show_notice(self, text: str) -> None:
        self.showMessage(text, 8000)

    def _partition_jobs(self) -> tuple[list[Job], list[Job]]:
        """Return the running jobs, and the jobs that have waited over 0.4 s for the device."""
        jobs = self._shell_jobs.visible
        waiting = [
            job for job in jobs if job.device_lease and job.device_lease.seconds_waiting > 0.4
        ]
        return [job for job in jobs if job not in waiting], waiting

    def _stop_last_job(self) -> None:
        running, waiting = self._partition_jobs()
        for job in (running or waiting)[-1:]:
            job.stop()

    def _show_jobs(self) -> None:
        running, waiting = self._partition_jobs()
        self._job_panel.setVisible(bool(running or waiting))
        if not (running or waiting):
            self._refresh_timer.stop()
            return
        self._refresh_timer.start()
        report = (running or waiting)[-1].last_progress
        texts = [tr("{job} (waiting)", job=job.title) for job in waiting]
        texts += [job.title for job in running[:-1]]
        texts += [tr(report.stage) or job.title for job in running[-1:]]
        self.text.setText("  ·  ".join(texts))
        self._progress_bar.setRange(0, 1000 if report.total else 0)
        self._progress_bar.setValue(min(1000, 1000 * report.done // max(report.total, 1)))
