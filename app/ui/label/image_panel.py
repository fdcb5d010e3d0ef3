"""The list of images at the left of the Label page."""

from collections import Counter

from PySide6.QtCore import QModelIndex, QRectF, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import (
    QFrame,
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from app.domain.labels import ImageState, Split
from app.state.image_list import ImageListModel, Index
from app.state.session import Session
from app.ui.common.filters import FilterControls
from app.ui.common.states import get_state_color
from app.ui.common.theme import get_theme
from app.ui.common.widgets import make_column, make_label, set_accessible_name
from app.ui.label.next_step import NextStep
from app.workers.jobs import JobRunner, LatestJobRunner
from yolocore.language import tr


class ImagePanel(QFrame):
    def __init__(self, session: Session, jobs: JobRunner, next_step: NextStep) -> None:
        super().__init__()
        self._session, self._counter, self._next_step = session, LatestJobRunner(jobs), next_step
        self._model = ImageListModel(session)
        # A table of fixed rows opens at once at any length, where a QListView lays out every row.
        self.list = set_accessible_name(QTableView(), tr("Images"))
        self.list.setModel(self._model)
        self.list.setItemDelegate(_RowDelegate(self._model, self.list))
        self.list.setShowGrid(False)
        self.list.setTabKeyNavigation(False)
        self.list.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.list.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.list.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.list.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.list.verticalHeader().setDefaultSectionSize(26)
        self.list.horizontalHeader().hide()
        self.list.verticalHeader().hide()
        self._count_label = make_label(role="muted")
        self.filters = filters = FilterControls(session, self)
        self.setProperty("role", "panel")
        self.setLayout(
            make_column(
                filters.name,
                filters.state,
                filters.clear_button,
                (self.list, 1),
                self._count_label,
                next_step,
                margin=10,
                gap=6,
            )
        )
        filters.show_selection()
        self.list.selectionModel().currentChanged.connect(self._on_row_selected)
        session.image_changed.connect(self._sync_current_row)
        session.list_changed.connect(self._sync_current_row)
        session.list_changed.connect(self._count_images)
        session.edited.connect(self._count_if_changed)
        self._sync_current_row()
        self._count_images()

    def _on_row_selected(self, index: QModelIndex) -> None:
        if index.isValid() and index.row() != self._get_current_row():
            self._session.row = index.row()
            self._session.show_image(self._session.image_ids[index.row()])

    def _get_current_row(self) -> int:
        session = self._session
        is_listed = session.image and session.image_ids[session.row : session.row + 1] == [
            session.image.id
        ]
        return session.row if is_listed else -1

    def _sync_current_row(self) -> None:
        row = self._get_current_row()
        # Show what comes next, but never move a row from under a click.
        if not self.list.underMouse():
            self.list.scrollTo(self._model.index(min(row + 3, self._model.rowCount() - 1)))
        self.list.setCurrentIndex(self._model.index(row))

    def _count_if_changed(self, tables: frozenset[str]) -> None:
        if "images" in tables:
            self._count_images()

    def _count_images(self) -> None:
        def show_counts(counts: Counter[tuple[ImageState, Split | None]]) -> None:
            by_state: Counter[ImageState] = Counter()
            for (state, _), count in counts.items():
                by_state[state] += count
            self._next_step.set_counts(by_state)
            done = by_state[ImageState.LABELLED]
            self._count_label.setText(
                tr("{done:,} of {total:,} labelled", done=done, total=counts.total())
            )

        store = self._session.store
        self._counter.submit(lambda job: store.count_images(), show_counts)


class _RowDelegate(QStyledItemDelegate):
    def __init__(self, model: ImageListModel, view: QTableView) -> None:
        super().__init__(view)
        self._model = model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        entry, theme, area = self._model.get_row(index.row()), get_theme(), QRectF(option.rect)
        state = entry.image.state
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setBrush(QColor(theme.accent_soft))
            painter.drawRoundedRect(area, 5, 5)
        # The shapes differ as well as the colors: a ring, a half, a disc and a dash.
        dot, color = (
            QRectF(area.left() + 8, area.center().y() - 4, 8, 8),
            QColor(get_state_color(state)),
        )
        painter.setPen(QColor(theme.faint) if state is ImageState.UNLABELLED else color)
        painter.setBrush(color if state is ImageState.LABELLED else Qt.BrushStyle.NoBrush)
        if state is ImageState.EXCLUDED:
            painter.fillRect(dot.adjusted(0, 3, 0, -3), color)
        else:
            painter.drawEllipse(dot)
        if state is ImageState.UNFINISHED:
            painter.setBrush(color)
            painter.drawPie(dot, 90 * 16, 180 * 16)
        count = str(entry.box_count) if entry.box_count or state is ImageState.LABELLED else ""
        text_area, metrics = area.adjusted(24, 0, -6, 0), option.fontMetrics
        max_width = int(text_area.width()) - metrics.horizontalAdvance(count) - 8
        painter.setPen(QColor(theme.faint if state is ImageState.EXCLUDED else theme.text))
        name = metrics.elidedText(entry.image.path.name, Qt.TextElideMode.ElideMiddle, max_width)
        painter.drawText(text_area, Qt.AlignmentFlag.AlignVCenter, name)
        painter.setPen(QColor(theme.muted))
        painter.drawText(
            text_area, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, count
        )
        painter.restore()
