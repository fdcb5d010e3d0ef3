"""Warnings shown with a score, each with an action button. Empty warnings are hidden."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from app.domain.datasets import Problem
from app.services.datasets.leaks import SplitProblem
from app.services.review.evaluation import format_skipped_heading
from app.state.session import Session
from app.ui.commands.resplit import start_resplit
from app.ui.common import dialogs
from app.ui.common import widgets as w
from app.ui.shell import Shell
from yolocore.language import tr


class SplitNotice(QWidget):
    """Reports leaking or empty splits, and offers to reassign them."""

    def __init__(self, shell: Shell, session: Session) -> None:
        super().__init__()
        self.text = w.make_label(role="warning", wrap=True)
        self.button = w.make_button(tr("Split anew"), lambda: start_resplit(shell, session, self))
        self.setLayout(w.make_row((self.text, 1), self.button))
        self.hide()

    def show_problem(self, problem: SplitProblem | None) -> None:
        self.text.setText(problem.message if problem else "")
        self.setVisible(problem is not None)


class SkippedNotice(QWidget):
    """Shows the number of skipped images, and lists them on request."""

    def __init__(self) -> None:
        super().__init__()
        self._problems: Sequence[Problem] = ()
        self.text = w.make_label(role="warning")
        self.button = w.make_button(tr("Show which"), self._show_details, role="link")
        self.setLayout(w.make_row(self.text, self.button, w.STRETCH))
        self.hide()

    def show_problems(self, problems: Sequence[Problem]) -> None:
        self._problems = problems
        self.text.setText(format_skipped_heading(problems))
        self.setVisible(bool(problems))

    def _show_details(self) -> None:
        excerpt = "\n".join(map(str, self._problems[:5]))
        details = "\n".join(map(str, self._problems)) if self._problems[5:] else ""
        dialogs.show_message(self, f"{self.text.text()}\n\n{excerpt}", details)
