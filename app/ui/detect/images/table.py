"""A batch as a table, with a row for each image and a column for each class."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QTableView, QWidget

from app.services.analysis.counts import CountSummary
from app.services.analysis.groups import create_image_estimator, get_listed_classes
from app.services.reporting.messages import format_check_status
from app.ui.common import widgets as w
from app.ui.common.theme import get_theme
from yolocore.boxes import Ints
from yolocore.language import tr

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_Role = Qt.ItemDataRole


@dataclass(frozen=True, eq=False)
class _Column:
    title: str
    text: Callable[[int], str]  # of an image's index
    sort_keys: NDArray[Any]  # for all images
    is_numeric: bool = True


class _Model(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.indices: Ints = np.zeros(0, int)
        self.columns: list[_Column] = []
        self._unsorted = self.indices
        self._sorting = (-1, Qt.SortOrder.AscendingOrder)

    def set_rows(self, columns: list[_Column], indices: Ints) -> None:
        self.beginResetModel()
        self.columns, self._unsorted = columns, indices
        column, order = self._sorting
        if 0 <= column < len(columns):
            indices = indices[np.argsort(columns[column].sort_keys[indices], kind="stable")]
            indices = indices[::-1] if order == Qt.SortOrder.DescendingOrder else indices
        self.indices = indices
        self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._sorting = column, order
        self.set_rows(self.columns, self._unsorted)

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.indices)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.columns)

    def data(self, index: Index, role: int = _Role.DisplayRole) -> object:
        column = self.columns[index.column()]
        if role == _Role.DisplayRole:
            return column.text(int(self.indices[index.row()]))
        if role == _Role.ForegroundRole and column.text(int(self.indices[index.row()])) == "0":
            return QColor(get_theme().faint)
        return _get_alignment(column) if role == _Role.TextAlignmentRole else None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole
    ) -> object:
        if orientation == Qt.Orientation.Vertical or section >= len(self.columns):
            return None
        if role == _Role.DisplayRole:
            return self.columns[section].title
        return _get_alignment(self.columns[section]) if role == _Role.TextAlignmentRole else None


class ImageTable(QTableView):
    opened = Signal(int, object)  # an image's index, and None

    def __init__(self) -> None:
        super().__init__()
        self.rows = _Model(self)
        self.setModel(self.rows)
        w.set_accessible_name(self, tr("Table"))
        self.verticalHeader().hide()
        self.setShowGrid(False)
        self.setCornerWidget(QWidget())
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        header = self.horizontalHeader()
        header.setSectionsClickable(True)
        header.setHighlightSections(False)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(True)
        self.activated.connect(lambda i: self.opened.emit(int(self.rows.indices[i.row()]), None))

    def show_images(self, summary: CountSummary, indices: Ints) -> None:
        columns = _build_columns(summary)
        is_new = [other.title for other in columns] != [other.title for other in self.rows.columns]
        self.rows.set_rows(columns, indices)
        measure_text = self.fontMetrics().horizontalAdvance
        for i, column in enumerate(columns):
            largest = indices[[column.sort_keys[indices].argmax()]] if len(indices) else indices
            texts = map(column.text, [*indices[:20].tolist(), *largest.tolist()])
            width = min(max(map(measure_text, [column.title, *texts])) + 30, 260)
            self.setColumnWidth(i, width if is_new else max(width, self.columnWidth(i)))


def _build_columns(summary: CountSummary) -> list[_Column]:
    batch, estimate_count = summary.table, create_image_estimator(summary)
    times = summary.capture_times

    def format_name(index: int) -> str:
        return batch.get_relative_path(index).as_posix()

    def format_time(index: int) -> str:
        return "" if np.isnat(times[index]) else str(times[index]).replace("T", " ")

    def format_count(class_index: int, index: int) -> str:
        total = estimate_count(index, class_index)
        has_range = total.count and total.low != total.high
        return (
            f"{total.count:,} ({total.low:,}–{total.high:,})" if has_range else f"{total.count:,}"
        )

    columns = [_Column(tr("Photo"), format_name, np.arange(len(summary.counts)), is_numeric=False)]
    if not np.isnat(times).all():
        columns.append(_Column(tr("Time taken"), format_time, times, is_numeric=False))
    columns += [
        _Column(batch.info.classes[n], functools.partial(format_count, n), summary.counts[:, n])
        for n in sorted(get_listed_classes(summary))
    ]
    return [
        *columns,
        _Column(
            tr("Total"), lambda index: f"{summary.object_counts[index]:,}", summary.object_counts
        ),
        _Column(tr("Note"), functools.partial(format_check_status, summary), summary.is_checked),
    ]


def _get_alignment(column: _Column) -> Qt.AlignmentFlag:
    side = Qt.AlignmentFlag.AlignRight if column.is_numeric else Qt.AlignmentFlag.AlignLeft
    return side | Qt.AlignmentFlag.AlignVCenter
