"""Per-class scores, curves and the confusion matrix, for one run or a comparison of two."""

from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTabWidget, QTreeWidgetItem

from app.services.review.summary import Review
from app.services.review.verdict import format_margin
from app.state.session import Session
from app.ui.common import widgets as w
from app.ui.common.colors import get_class_colors
from app.ui.common.plots import Plot
from app.ui.common.theme import make_swatch
from app.ui.review.confusion_matrix import ConfusionMatrixView
from yolocore.evaluation.scores import RECALLS
from yolocore.language import tr
from yolocore.training.events import Validation

_WRONG_COLUMN, _COUNT_COLUMN = 3, 4
_PEN_STYLES = (Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine)


class ReviewFigures(QTabWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        columns = {
            tr("Class"): "",
            tr("Boxes"): tr("The labelled objects that the model is scored on."),
            tr("Found"): tr("The share of the objects that the model finds (recall)."),
            tr("Wrong"): tr("The share of its finds that are wrong (one minus precision)."),
            tr("Count"): tr("How far a total over many such photos may be off, 95 times in 100."),
            "mAP50": tr("Average precision, where a box must overlap its label by half."),
            "mAP50-95": tr("Average precision over stricter overlaps too."),
        }
        self.classes = w.make_table(tr("Scores by class"), list(columns))
        for column, help_text in enumerate(columns.values()):
            self.classes.headerItem().setToolTip(column, w.format_tooltip(help_text))
        self.precision = Plot(
            tr("Precision and recall"),
            tr("recall: share of the objects that are found"),
            tr("precision"),
        )
        self.history = Plot(tr("Learning"), tr("seconds of training"), "mAP50-95")
        self.matrix = ConfusionMatrixView()
        self._legends = [w.make_label(role="muted", wrap=True) for _ in range(2)]
        caption = w.make_label(
            tr("Rows are your labels, columns the model's answers. Click a cell for its mistakes."),
            "muted",
            wrap=True,
        )
        self.setAccessibleName(tr("Figures"))
        self.tabBar().setAccessibleName(tr("Figures"))
        self.addTab(self.classes, tr("Classes"))
        self.addTab(
            w.make_frame(w.make_column((self.precision, 1), self._legends[0], margin=4)),
            tr("Curves"),
        )
        self.addTab(
            w.make_frame(w.make_column((self.matrix, 1), caption, margin=4)), tr("Confusion")
        )
        self.addTab(
            w.make_frame(w.make_column((self.history, 1), self._legends[1], margin=4)),
            tr("Learning"),
        )

    def show_reviews(
        self, reviews: Sequence[Review], histories: Sequence[Sequence[Validation]]
    ) -> None:
        """Show one review, or two to compare."""
        self._show_table(reviews)
        self.precision.clear()
        self.history.clear()
        for review, history, style in zip(reviews, histories, _PEN_STYLES, strict=False):
            colors = get_class_colors(review.evaluation.info.classes, self._session)
            for class_score in review.evaluation.scores.classes:
                self.precision.plot(
                    RECALLS,
                    class_score.precision_curve,
                    pen=pg.mkPen(colors[class_score.index], width=2, style=style),
                    antialias=True,
                )
            points = [point.seconds for point in history], [point.map50_95 for point in history]
            self.history.plot(
                *points,
                pen=pg.mkPen("#4c78f0", width=2, style=style),
                antialias=True,
                symbol="o",
                symbolSize=4,
            )
        self.precision.setRange(xRange=(0, 1), yRange=(0, 1.02), padding=0.01)
        self.history.setYRange(0, 1)
        names = [review.run.name for review in reviews]
        for legend in self._legends:
            legend.setText(
                tr("Solid: {first}. Dashed: {second}.", first=names[0], second=names[1])
                if names[1:]
                else ""
            )
        if reviews:
            self.matrix.show_counts(
                reviews[0].confusion,
                {
                    label_class.id: label_class.name
                    for label_class in self._session.classes.values()
                },
            )

    def _show_table(self, reviews: Sequence[Review]) -> None:
        self.classes.clear()
        if not reviews:
            return
        evaluation = reviews[0].evaluation
        colors = get_class_colors(evaluation.info.classes, self._session)
        rows = [_format_cells_by_class(review) for review in reviews]
        for column in (_WRONG_COLUMN, _COUNT_COLUMN):  # too wide when two runs are compared
            self.classes.setColumnHidden(column, len(reviews) > 1)
        for class_score in evaluation.scores.classes:
            cells_by_run = [
                row.get(evaluation.class_ids[class_score.index], ["–"] * 5) for row in rows
            ]
            cells = map(" / ".join, zip(*cells_by_run, strict=True))
            name = evaluation.info.classes[class_score.index]
            item = QTreeWidgetItem(self.classes, [name, f"{class_score.label_count:,}", *cells])
            item.setIcon(0, make_swatch(colors[class_score.index]))
            item.setToolTip(0, w.format_tooltip(name))


def _format_cells_by_class(review: Review) -> dict[int, list[str]]:
    """Return the score cells of each table row, keyed by class id."""
    rows = {}
    for class_score in review.evaluation.scores.classes:
        performance = review.performances[class_score.index]
        false_discovery_rate, margin = performance.false_discovery_rate, performance.count_margin
        rows[review.evaluation.class_ids[class_score.index]] = [
            f"{performance.recall:.0%}",
            "–" if false_discovery_rate is None else f"{false_discovery_rate:.0%}",
            format_margin(margin),
            f"{class_score.map50:.2f}",
            f"{class_score.map50_95:.2f}",
        ]
    return rows
