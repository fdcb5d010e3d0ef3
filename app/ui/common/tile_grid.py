"""A virtualized thumbnail grid, whose cost is independent of the item count."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QPoint, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QImage,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from app.state.qt_images import ThumbnailKey, load_thumbnail
from app.ui.common.marks import Mark, paint_marked_image, to_rect
from app.ui.common.theme import get_theme
from app.ui.common.widgets import format_tooltip
from app.workers.jobs import JobRunner
from app.workers.loader import BackgroundCache
from yolocore.language import tr

_LINE_HEIGHT = 17
_GAP = 4


@dataclass(frozen=True)
class Tile:
    cutout: ThumbnailKey
    marks: Sequence[Mark]
    caption: str
    dot_color: str = ""  # the color of a dot before the caption
    badge: str = ""  # right-aligned text after the caption


class TileGrid(QAbstractScrollArea):
    activated = Signal(int)
    clicked = Signal(int)
    selection_changed = Signal()

    def __init__(
        self, name: str, jobs: JobRunner, tile_size: int = 180, caption_lines: int = 1
    ) -> None:
        super().__init__()
        self.count = 0
        self.selected: set[int] = set()
        self.empty_text = ""
        self._tile_size, self._caption_height = tile_size, 5 + _LINE_HEIGHT * caption_lines
        self._get_tile: Callable[[int], Tile | None] = lambda index: None
        self._tile_factory: Callable[[int], Tile | None] = self._get_tile
        self._cursor = self._anchor = 0
        self.thumbnails = BackgroundCache(
            jobs, load_thumbnail, lambda _: self.viewport().update(), capacity=400, thread_count=2
        )
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setAutoFillBackground(False)

    def set_tiles(
        self, count: int, make_tile: Callable[[int], Tile | None], keep_position: bool = False
    ) -> None:
        self.count, self._tile_factory = count, make_tile
        self._cursor = self._anchor = min(self._cursor, count - 1) if keep_position and count else 0
        self._set_selection(set())
        self.refresh()
        if not keep_position:
            self.verticalScrollBar().setValue(0)

    def select(self, index: int) -> None:
        """Select one tile, and scroll to it."""
        self._move_cursor(index, Qt.KeyboardModifier.NoModifier)

    def refresh(self) -> None:
        self._get_tile = functools.lru_cache(400)(self._tile_factory)
        self._update_scroll_bar()
        self.viewport().update()

    def get_tile_rect(self, index: int) -> QRect:
        column_count, width, height = self._compute_layout()
        return QRect(
            index % column_count * width,
            index // column_count * height - self.verticalScrollBar().value(),
            width,
            height,
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        column_count, _, height = self._compute_layout()
        first = self.verticalScrollBar().value() // height * column_count
        last = min(self.count, first + (self.viewport().height() // height + 2) * column_count)
        tiles = {index: tile for index in range(first, last) if (tile := self._get_tile(index))}
        self.thumbnails.request_keys(tile.cutout for tile in tiles.values())
        with QPainter(self.viewport()) as painter:
            for index, tile in tiles.items():
                self._paint_tile(painter, index, tile)
            if not self.count:
                painter.setPen(QColor(get_theme().muted))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect(), flags, self.empty_text)

    def viewportEvent(self, event: QEvent) -> bool:
        if not (isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip):
            return super().viewportEvent(event)
        index = self._get_index_at(event.pos())
        tile = None if index is None else self._get_tile(index)
        lines = tile.caption.splitlines() if tile else ()  # the caption without elision
        QToolTip.showText(event.globalPos(), "".join(map(format_tooltip, lines)), self)
        return True

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_scroll_bar()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self._get_index_at(event.position().toPoint())
        if index is None:
            self._set_selection(set())
        elif event.button() == Qt.MouseButton.LeftButton or index not in self.selected:
            self._move_cursor(index, event.modifiers())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        index = self._get_index_at(event.position().toPoint())
        if event.button() == Qt.MouseButton.LeftButton and self.selected == {index}:
            self.clicked.emit(index)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (index := self._get_index_at(event.position().toPoint())) is not None:
            self.activated.emit(index)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        column_count, key = self._compute_layout()[0], Qt.Key
        steps = {
            key.Key_Left: -1,
            key.Key_Right: 1,
            key.Key_Up: -column_count,
            key.Key_Down: column_count,
        }
        steps |= {key.Key_Home: -self.count, key.Key_End: self.count}
        if self.count and event.key() in steps:
            step = steps[key(event.key())] * bool(self.selected)
            self._move_cursor(min(max(self._cursor + step, 0), self.count - 1), event.modifiers())
        elif event.matches(QKeySequence.StandardKey.SelectAll):
            self._set_selection(set(range(self.count)))
        elif self.selected and event.key() in (key.Key_Return, key.Key_Enter):
            self.activated.emit(self._cursor)
        else:
            super().keyPressEvent(event)

    def _move_cursor(self, index: int, modifiers: Qt.KeyboardModifier) -> None:
        self._cursor = index
        if modifiers & Qt.KeyboardModifier.ShiftModifier:
            self._set_selection(set(range(min(index, self._anchor), max(index, self._anchor) + 1)))
        else:
            self._anchor = index
            self._set_selection(
                self.selected ^ {index}
                if modifiers & Qt.KeyboardModifier.ControlModifier
                else {index}
            )
        rect, scroll_bar = self.get_tile_rect(index), self.verticalScrollBar()
        scroll_bar.setValue(
            scroll_bar.value()
            + min(0, rect.top())
            + max(0, rect.bottom() - self.viewport().height())
        )

    def _set_selection(self, indices: set[int]) -> None:
        self.selected = indices
        self.viewport().update()
        self.selection_changed.emit()

    def _compute_layout(self) -> tuple[int, int, int]:
        column_count = max(1, self.viewport().width() // self._tile_size)
        return (
            column_count,
            max(1, self.viewport().width() // column_count),
            round(self._tile_size * 0.8) + self._caption_height,
        )

    def _get_index_at(self, point: QPoint) -> int | None:
        column_count, width, height = self._compute_layout()
        index = (
            point.y() + self.verticalScrollBar().value()
        ) // height * column_count + point.x() // width
        return index if 0 <= index < self.count and point.x() < column_count * width else None

    def _update_scroll_bar(self) -> None:
        column_count, _, height = self._compute_layout()
        scroll_bar = self.verticalScrollBar()
        scroll_bar.setRange(
            0, max(0, -(-self.count // column_count) * height - self.viewport().height())
        )
        scroll_bar.setPageStep(self.viewport().height())
        scroll_bar.setSingleStep(height // 4)

    def _paint_tile(self, painter: QPainter, index: int, tile: Tile) -> None:
        colors, is_selected = get_theme(), index in self.selected
        frame_rect = QRectF(self.get_tile_rect(index)).adjusted(_GAP, _GAP, -_GAP, -_GAP)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(
            QPen(QColor(colors.accent if is_selected else colors.line), 2 if is_selected else 1)
        )
        painter.setBrush(QColor(colors.accent_soft if is_selected else colors.panel))
        painter.drawRoundedRect(frame_rect, 7, 7)
        caption = QRectF(
            frame_rect.left() + 8,
            frame_rect.bottom() - self._caption_height,
            frame_rect.width() - 16,
            self._caption_height,
        )
        if tile.dot_color:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(tile.dot_color))
            painter.drawEllipse(QRectF(caption.left(), caption.center().y() - 4, 8, 8))
            caption.setLeft(caption.left() + 13)
        painter.setPen(QColor(colors.muted))
        painter.drawText(
            caption, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, tile.badge
        )
        caption.setWidth(caption.width() - self.fontMetrics().horizontalAdvance(f" {tile.badge}"))
        painter.setPen(QColor(colors.text))
        *lines, last = tile.caption.split("\n")  # the last line is a file name: keep its end
        elide_text, max_width = self.fontMetrics().elidedText, int(caption.width())
        lines = [elide_text(line, Qt.TextElideMode.ElideRight, max_width) for line in lines]
        text = "\n".join([*lines, elide_text(last, Qt.TextElideMode.ElideMiddle, max_width)])
        painter.drawText(caption, Qt.AlignmentFlag.AlignVCenter, text)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        area, thumbnail = (
            frame_rect.adjusted(5, 5, -5, -self._caption_height),
            self.thumbnails.get(tile.cutout),
        )
        if isinstance(thumbnail, QImage):
            paint_marked_image(painter, thumbnail, to_rect(tile.cutout.region), area, tile.marks)
        elif thumbnail:
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, tr("Cannot be read"))
