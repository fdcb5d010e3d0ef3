"""A batch's summary: each class's total and range, a chart, and the subdirectories."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QLineF, QModelIndex, QPersistentModelIndex, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPainter, QPen
from PySide6.QtWidgets import (
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from app.services.analysis.counts import CountSummary
from app.services.analysis.groups import (
    ImageCategory,
    ImageFilter,
    count_by_directory,
    get_listed_classes,
)
from app.services.reporting import messages
from app.ui.common import widgets as w
from app.ui.common.theme import get_theme, make_swatch
from yolocore.language import tr

if TYPE_CHECKING:
    from app.ui.detect.images.chart import BatchChart

_DATA = Qt.ItemDataRole.UserRole
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_BAR_COLUMN, _COUNTED_COLUMN = 3, 4
_VISIBLE_DIRECTORIES = 12
_MAX_DIRECTORIES = 500  # the spreadsheet has them all


class SummaryView(QWidget):
    images_requested = Signal(ImageFilter)

    def __init__(self) -> None:
        super().__init__()
        headers = [tr("Class"), tr("Total"), tr("95% range"), "", tr("Counted"), tr("Photos")]
        self.totals = self._make_table(tr("Totals"), headers)
        header = self.totals.header()
        header.setSectionResizeMode(0, header.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(_BAR_COLUMN, header.ResizeMode.Stretch)
        self.totals.setItemDelegateForColumn(_BAR_COLUMN, _BarDelegate(self))
        self.totals.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.basis = w.make_label(role="muted", wrap=True)
        self.directories = self._make_table(tr("Folders"), [])
        self.chart: BatchChart | None = None
        self._directories_card = w.make_frame(w.make_column(self.directories, margin=12), "card")
        totals_card = w.make_frame(w.make_column(self.basis, self.totals, margin=12), "card")
        self._cards = w.make_column(totals_card, self._directories_card, gap=10)
        self.setLayout(w.make_column(w.make_scroll_area(self._cards)))

    def show_summary(self, summary: CountSummary, colors: Sequence[str]) -> None:
        classes = get_listed_classes(summary)
        self._show_totals(summary, classes, colors)
        self._show_directories(summary, classes)
        method = " ".join(messages.describe_method(summary))
        w.show_text(self.basis, method if summary.image_count else "")
        if self.chart is None:
            from app.ui.detect.images.chart import BatchChart  # pyqtgraph is slow to load

            self.chart = BatchChart()
            self._cards.insertWidget(1, self.chart, 1)
        self.chart.show_summary(summary, colors)

    def _make_table(self, name: str, headers: list[str]) -> QTreeWidget:
        """Return a table whose rows open the matching images."""
        table = w.make_table(name, headers)
        _align_headers(table)
        table.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        table.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        for signal in (table.itemClicked, table.itemActivated):
            signal.connect(self._open_row)
        return table

    def _open_row(self, item: QTreeWidgetItem) -> None:
        self.images_requested.emit(item.data(0, _DATA))

    def _show_totals(
        self, summary: CountSummary, classes: list[int], colors: Sequence[str]
    ) -> None:
        self.totals.clear()
        self.totals.headerItem().setText(1, messages.get_total_heading(summary))
        self.totals.setColumnHidden(_COUNTED_COLUMN, not summary.is_estimated)
        bold = QFont(self.font())
        bold.setWeight(QFont.Weight.DemiBold)
        bold.setPixelSize(16)
        max_count = max([1, *(total.high or total.count for total in summary.totals.values())])
        for index in classes:
            total, image_count = summary.totals[index], int((summary.counts[:, index] > 0).sum())
            texts = [f"{total.count:,}", messages.format_range(total) or "–", ""]
            texts += [f"{summary.class_counts[index]:,}", f"{image_count:,}"]
            name = summary.class_names[index][:40]
            item = _add_row(self.totals, name, texts, ImageFilter(class_index=index))
            item.setIcon(0, make_swatch(colors[index]))
            item.setFont(1, bold)
            ends = [
                end / max_count for end in (total.count, total.low, total.high) if end is not None
            ]
            item.setData(_BAR_COLUMN, _DATA, (colors[index], ends))
        empty = summary.empty_count
        texts = ["", "", "", "", f"{empty:,}"]
        item = _add_row(self.totals, tr("Nothing found"), texts, ImageFilter(ImageCategory.EMPTY))
        item.setIcon(0, make_swatch(get_theme().strong_line))
        item.setFont(1, bold)
        _fit_height(self.totals, self.totals.topLevelItemCount())

    def _show_directories(self, summary: CountSummary, classes: list[int]) -> None:
        groups, bar = count_by_directory(summary), self.directories.verticalScrollBar()
        self._directories_card.setVisible(len(groups) > 1)
        position, names = bar.value(), [summary.class_names[index] for index in classes]
        self.directories.clear()
        self.directories.setColumnCount(2 + len(names))
        self.directories.setHeaderLabels([tr("Folder"), tr("Photos"), *names])
        _align_headers(self.directories)
        header = self.directories.header()
        header.setSectionResizeMode(header.ResizeMode.ResizeToContents)
        header.setMinimumSectionSize(80)
        for group in groups[:_MAX_DIRECTORIES]:
            texts = [f"{count:,}" for count in (group.image_count, *group.counts[classes])]
            name = group.name or summary.table.title
            _add_row(self.directories, name, texts, ImageFilter(directory=group.name))
        if (omitted := len(groups) - _MAX_DIRECTORIES) > 0:
            _add_row(
                self.directories, tr("… and {count:,} more.", count=omitted), [], ImageFilter()
            )
        _fit_height(self.directories, min(len(groups), _VISIBLE_DIRECTORIES), padding=12)
        self.directories.doItemsLayout()
        bar.setValue(position)


def _add_row(
    table: QTreeWidget, name: str, texts: list[str], target: ImageFilter
) -> QTreeWidgetItem:
    item = QTreeWidgetItem(table, [name, *(f"   {text}" for text in texts)])
    item.setData(0, _DATA, target)
    for column in range(1, len(texts) + 1):
        item.setTextAlignment(column, _RIGHT)
    return item


def _fit_height(table: QTreeWidget, rows: int, padding: int = 2) -> None:
    header = table.header().sizeHint().height()
    table.setFixedHeight(header + max(table.sizeHintForRow(0), 0) * rows + padding)


def _align_headers(table: QTreeWidget) -> None:
    for column in range(1, table.columnCount()):
        table.headerItem().setTextAlignment(column, _RIGHT)


class _BarDelegate(QStyledItemDelegate):
    """Paints a total as a bar, and its range as a whisker."""

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        super().paint(painter, option, index)
        if not (data := index.data(_DATA)):
            return
        color, ends = data
        area = QRectF(option.rect).adjusted(20, 0, -12, 0)
        end, *interval = (area.left() + fraction * area.width() for fraction in ends)
        middle = area.center().y()
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(color))
        painter.drawRoundedRect(QRectF(area.left(), middle - 7, end - area.left(), 14), 3, 3)
        if interval and interval[0] < interval[1]:
            painter.setPen(QPen(QColor(get_theme().text), 1.5))
            painter.drawLine(QLineF(interval[0], middle, interval[1], middle))
            painter.drawLines([QLineF(x, middle - 4, x, middle + 4) for x in interval])
        painter.restore()
