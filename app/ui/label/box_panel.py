"""The current image's boxes as a list, with its selection synchronized with the canvas."""

import itertools

from PySide6.QtCore import QAbstractListModel, QItemSelection, QItemSelectionModel, QSize, Qt
from PySide6.QtWidgets import QListView, QWidget

from app.state.image_list import Index
from app.ui.canvas.canvas import Canvas
from app.ui.common.marks import Mark
from app.ui.common.theme import make_swatch
from app.ui.common.widgets import ElidedLabel, make_column, set_accessible_name
from yolocore.language import tr


class BoxPanel(QWidget):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self._canvas, self._model = canvas, _MarkModel(self)
        self._is_syncing = False
        self.heading = ElidedLabel(role="heading")
        self.list = set_accessible_name(QListView(uniformItemSizes=True), tr("Boxes"))
        self.list.setIconSize(QSize(16, 16))
        self.list.setModel(self._model)
        self.list.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setLayout(make_column(self.heading, (self.list, 1), margin=10, gap=6))
        canvas.selection_changed.connect(self._sync_from_canvas)
        self.list.selectionModel().selectionChanged.connect(self._sync_to_canvas)
        self._sync_from_canvas()

    def _sync_from_canvas(self) -> None:
        if self._is_syncing:
            return
        self._is_syncing = True
        self._model.set_rows(list(self._canvas.marks.items()))
        suggested = sum(mark.dashed for mark in self._canvas.marks.values())
        self.heading.setText(_format_heading(len(self._canvas.marks) - suggested, suggested))
        keys, selection = self._canvas.selected, QItemSelection()
        rows = [row for row, (key, _) in enumerate(self._model.rows) if key in keys]
        for _, run in itertools.groupby(enumerate(rows), lambda pair: pair[1] - pair[0]):
            span = [row for _, row in run]
            selection.select(self._model.index(span[0]), self._model.index(span[-1]))
        self.list.selectionModel().select(
            selection, QItemSelectionModel.SelectionFlag.ClearAndSelect
        )
        if rows:
            self.list.scrollTo(self._model.index(rows[0]))
        self._is_syncing = False

    def _sync_to_canvas(self) -> None:
        if not self._is_syncing:
            self._is_syncing = True
            self._canvas.select(
                self._model.rows[index.row()][0] for index in self.list.selectedIndexes()
            )
            self._is_syncing = False


def _format_heading(boxes: int, suggested: int) -> str:
    if not suggested:
        return tr("Boxes ({count:,})", count=boxes)
    if not boxes:
        return tr("Suggested ({count:,})", count=suggested)
    return tr("Boxes ({boxes:,}), suggested ({suggested:,})", boxes=boxes, suggested=suggested)


class _MarkModel(QAbstractListModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.rows: list[tuple[int, Mark]] = []

    def set_rows(self, rows: list[tuple[int, Mark]]) -> None:
        if rows != self.rows:
            self.beginResetModel()
            self.rows = rows
            self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        mark = self.rows[index.row()][1]
        if role == Qt.ItemDataRole.DisplayRole:
            x1, y1, x2, y2 = mark.xyxy
            return f"{mark.text}   {x2 - x1:.0f}×{y2 - y1:.0f}"
        return make_swatch(mark.color) if role == Qt.ItemDataRole.DecorationRole else None
