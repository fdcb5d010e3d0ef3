"""The label audit view, which lists the labels that are most likely wrong."""

from pathlib import Path

from PySide6.QtWidgets import QStackedWidget, QWidget

from app.domain.datasets import Problem
from app.domain.mistakes import Mistake, MistakeKind
from app.services.review.audit import audit_project
from app.services.system.model_queue import Priority
from app.ui.common import widgets as w
from app.ui.review.mistake_grid import MistakeGrid
from app.ui.review.notices import SkippedNotice
from app.ui.shell import OpenProject, Shell
from app.ui.train.initial_weights import InitialWeights
from app.workers.jobs import LatestJobRunner
from yolocore.language import tr
from yolocore.training.settings import TrainOptions


class AuditView(QWidget):
    def __init__(self, shell: Shell, project: OpenProject) -> None:
        super().__init__()
        self._project, self._audit_runner = project.session.project, LatestJobRunner(shell.jobs)
        self._initial_weights = InitialWeights(shell, project.session, self)
        kind_names = {
            MistakeKind.FALSE_POSITIVE: tr("Missing"),
            MistakeKind.WRONG_CLASS: tr("Wrong class"),
            MistakeKind.LOOSE: tr("Loose"),
            MistakeKind.FALSE_NEGATIVE: tr("Spurious"),
        }
        self.suspects = MistakeGrid(shell, project.session, kind_names)
        self.button = w.make_button(
            tr("Audit the labels"), self._request_audit, "review", "primary"
        )
        self.rerun_button = w.make_button(tr("Audit again"), self._request_audit)
        self.controls = w.make_frame(w.make_row(self.rerun_button))
        self.rerun_button.hide()
        self.skipped = SkippedNotice()
        text = tr(
            "Three small models are trained, so that each image is judged by one that has not "
            "seen it.\n"
            "It takes a little longer than a Balanced run, and you can go on working."
        )
        self._stack = QStackedWidget()
        self._stack.addWidget(
            w.make_empty_state(
                "review",
                tr("Find the labels most likely wrong"),
                w.make_label(text, "muted", wrap=True),
                self.button,
            )
        )
        self._stack.addWidget(w.make_frame(w.make_column(self.skipped, (self.suspects, 1))))
        self.setLayout(w.make_column(self._stack))
        self._set_busy(False)

    def _request_audit(self) -> None:
        self._initial_weights.resolve_path("n", self._start_audit)

    def _start_audit(self, weights: Path | None) -> None:
        project, skipped = self._project, list[Problem]()
        self._set_busy(True)
        self._audit_runner.submit(
            lambda job: audit_project(project, TrainOptions(weights), job.progress, skipped.append),
            lambda suspects: self._show_suspects(suspects, skipped),
            title=tr("Auditing"),
            on_end=lambda: self._set_busy(False),
            priority=Priority.LONG,
        )

    def _set_busy(self, is_busy: bool) -> None:
        for button in (self.button, self.rerun_button):
            w.set_enabled(
                button, disabled_reason=tr("The audit is under way.") if is_busy else None
            )

    def _show_suspects(self, suspects: list[Mistake], skipped: list[Problem]) -> None:
        self.suspects.show_mistakes(suspects, tr("No label looks wrong."))
        self.skipped.show_problems(skipped)
        self._stack.setCurrentIndex(1)
        self.rerun_button.show()
