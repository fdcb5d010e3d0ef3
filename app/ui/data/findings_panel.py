"""The list of dataset findings, with links to the affected images."""

import functools

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QScrollArea, QWidget

from app.services.datasets.findings import Finding, collect_findings
from app.state.session import Session
from app.ui.common import widgets as w
from app.workers.jobs import JobRunner, LatestJobRunner
from yolocore.language import tr, tr_n


class FindingsPanel(QWidget):
    """Shows one panel for each finding."""

    finding_selected = Signal(Finding)
    resplit_requested = Signal()

    def __init__(self, session: Session, jobs: JobRunner) -> None:
        super().__init__()
        self._session, self._check_runner = session, LatestJobRunner(jobs)
        self._status = w.make_label(role="muted")
        self._scroll_area: QScrollArea = w.make_scroll_area(w.make_column())
        self._has_run = False
        self.setLayout(
            w.make_column(
                w.make_row((self._status, 1), w.make_button(tr("Check again"), self.run_checks)),
                (self._scroll_area, 1),
            )
        )

    def refresh(self) -> None:
        """Run the checks once. They read every image, so reruns are on request."""
        if not self._has_run:
            self.run_checks()

    def run_checks(self) -> None:
        self._has_run = True
        self._status.setText(tr("Checking every image…"))
        project = self._session.project
        self._check_runner.submit(
            lambda job: collect_findings(project, job.progress),
            self._show_findings,
            title=tr("Checking"),
            on_end=self._status.clear,
        )

    def _show_findings(self, findings: list[Finding]) -> None:
        self._status.setText("" if findings else tr("Nothing was found that would spoil training."))
        panels = []
        for finding in findings:
            text = w.make_column(
                w.make_label(finding.title, "heading", wrap=True),
                w.make_label(finding.advice, "muted", wrap=True),
                gap=2,
            )
            show_button = w.make_button(
                tr_n("Show {count:,} image", "Show {count:,} images", len(finding.image_ids)),
                functools.partial(self.finding_selected.emit, finding),
            )
            buttons = [show_button]
            if finding.needs_reassignment:
                buttons.insert(0, w.make_button(tr("Split anew"), self.resplit_requested.emit))
            panels.append(w.make_frame(w.make_row((text, 1), *buttons, margin=12), "card"))
        self._scroll_area.setWidget(w.make_frame(w.make_column(*panels, w.STRETCH)))
