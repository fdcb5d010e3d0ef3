"""The Review page."""

from PySide6.QtWidgets import QStackedWidget, QWidget

from app.ui.common import widgets as w
from app.ui.review.audit_view import AuditView
from app.ui.review.scores_view import ScoresView
from app.ui.shell import OpenProject, Shell
from yolocore.language import tr


class ReviewPage(QWidget):
    def __init__(self, shell: Shell, project: OpenProject) -> None:
        super().__init__()
        self.scores, self.audit = ScoresView(shell, project), AuditView(shell, project)
        self.views = w.SegmentedControl(
            {self.scores: tr("The model"), self.audit: tr("The labels")},
            self.scores,
            self._show_view,
        )
        self._stack = QStackedWidget()
        self._stack.addWidget(self.scores)
        self._stack.addWidget(self.audit)
        header = w.make_row(
            w.make_label(tr("Review"), "title"),
            12,
            self.views,
            w.STRETCH,
            self.scores.controls,
            self.audit.controls,
        )
        self.setLayout(w.make_column(header, (self._stack, 1), margin=14, gap=12))
        self._show_view()

    def _show_view(self) -> None:
        self._stack.setCurrentWidget(self.views.value)
        for view in (self.scores, self.audit):
            view.controls.setVisible(view is self.views.value)
