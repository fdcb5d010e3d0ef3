"""The canvas. It works in image pixels, stores nothing, and reports through signals."""

from collections.abc import Mapping

from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPen

from app.domain.labels import Corners
from app.ui.canvas import tools
from app.ui.canvas.mark_view import MarkView
from app.ui.common.marks import Mark, MarkLayer, to_rect
from yolocore.language import tr

GRAB_DISTANCE = 7  # screen pixels
HANDLES = [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy]
_CORNER_HANDLES = [handle for handle in HANDLES if all(handle)]
_MAX_HIGHLIGHTED = 150
_Cursor = Qt.CursorShape


class Canvas(MarkView):
    """Dispatches mouse events to tools, and paints their previews. It has no project state."""

    armed_changed = Signal(bool)
    pressed = Signal()
    space_tapped = Signal()  # pressed and released, with no drag meanwhile

    def __init__(self) -> None:
        super().__init__()
        self._tool: tools.Tool | None = None
        self._pointer: QPointF | None = None  # on screen
        self._space_is_down = self._is_tapping = False
        self.setAccessibleName(tr("Canvas"))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.selection_changed.connect(self._update_cursor)

    def set_marks(self, marks: Mapping[int, Mark]) -> None:
        if isinstance(self._tool, tools.Resize) and not self.selected <= marks.keys():
            self._tool = None
        super().set_marks(marks)

    def set_armed(self, armed: bool) -> None:
        self.is_armed = armed
        self.armed_changed.emit(armed)
        self._update_cursor()
        self.update()

    def cancel(self) -> None:
        if not self._tool and not self.is_armed:
            self.select(())
        self.drop_tool()

    def drop_tool(self) -> None:
        self._tool = None
        self.set_armed(False)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, button = self.to_image(event.position()), event.button()
        self._pointer, self._is_tapping = event.position(), False
        self.pressed.emit()
        if self._tool and button == Qt.MouseButton.RightButton:
            self.drop_tool()
        elif self._tool:
            self._tool.move(point)
        elif self.image:
            self._tool = self._create_tool(point, button, event.modifiers())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position()
        if self._tool:
            self._tool.move(self.to_image(event.position()))
        else:
            self._update_cursor()
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if tool := self._tool:
            tool.move(self.to_image(event.position()))
            self._tool = None
            if not tool.release():
                self._tool = tool
            elif isinstance(tool, tools.Draw):
                self.set_armed(False)
            self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._track_space(event, is_down=True)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        self._track_space(event, is_down=False)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._space_is_down = False

    def paint_overlay(self, painter: QPainter) -> None:
        super().paint_overlay(painter)
        dragged = self._tool.get_preview() if self._tool else {}
        selected = {key: dragged.get(key, self.marks[key].xyxy) for key in self.selected}
        if len(selected) > _MAX_HIGHLIGHTED:
            MarkLayer(Mark(xyxy, "#ffffff") for xyxy in selected.values()).paint(
                painter, self.to_screen, QRectF(self.rect())
            )
            selected = {}
        if self._pointer is not None and not self._tool and not self.is_armed:
            for key in set(self.find_keys(self.to_image(self._pointer))[:1]) - self.selected:
                self.paint_with_tag(painter, key, self.marks[key].xyxy, alpha=28)
        for key, xyxy in selected.items():
            self.paint_with_tag(painter, key, xyxy, alpha=50)
            if not self.is_selection_locked:
                self._paint_handles(
                    painter, xyxy, HANDLES if len(selected) == 1 else _CORNER_HANDLES
                )
        if self._pointer is not None and self.cursor().shape() == _Cursor.CrossCursor:
            self._paint_crosshair(painter, self._pointer)
        if self._tool:
            self._tool.paint(painter)

    def _create_tool(
        self, point: QPointF, button: Qt.MouseButton, modifiers: Qt.KeyboardModifier
    ) -> tools.Tool:
        if button != Qt.MouseButton.LeftButton or self._space_is_down:
            return tools.Pan(self, point, opens_menu=button == Qt.MouseButton.RightButton)
        if self.is_armed:
            return tools.Draw(self, point)
        if modifiers & (Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier):
            return tools.Marquee(self, point)
        if self.is_selection_locked:
            return tools.Draw(self, point)
        if handle := self._find_handle(point):
            return tools.Resize(self, point, min(self.selected), handle)
        return (
            tools.Move(self, point)
            if self.selected & set(self.find_keys(point))
            else tools.Draw(self, point)
        )

    def _find_handle(self, point: QPointF) -> tools.Handle | None:
        if len(self.selected) != 1:
            return None
        x1, y1, x2, y2 = self.marks[min(self.selected)].xyxy
        tolerance, signs = GRAB_DISTANCE / self.zoom, []
        for value, low, high in ((point.x(), x1, x2), (point.y(), y1, y2)):
            if not low - tolerance <= value <= high + tolerance:
                return None
            inward = min(tolerance, (high - low) / 4)  # the middle of a tiny box still moves it
            signs.append((value >= high - inward) - (value <= low + inward))
        return (signs[0], signs[1]) if any(signs) else None

    def _update_cursor(self) -> None:
        """Set the cursor that shows what a drag would do."""
        if self._pointer is None or not self.image:
            self.unsetCursor()
            return
        point = self.to_image(self._pointer)
        tool = self._create_tool(point, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
        self.setCursor(tool.cursor)

    def _track_space(self, event: QKeyEvent, is_down: bool) -> None:
        if event.key() != Qt.Key.Key_Space:
            event.ignore()
        elif not event.isAutoRepeat():
            if self._is_tapping and not is_down:
                self.space_tapped.emit()
            self._space_is_down = self._is_tapping = is_down
            self._update_cursor()

    def _paint_handles(self, painter: QPainter, xyxy: Corners, handles: list[tools.Handle]) -> None:
        rect = self.to_screen.mapRect(to_rect(xyxy))
        painter.setPen(QPen(QColor("#20242c"), 1))
        painter.setBrush(QColor("white"))
        for dx, dy in handles:
            center = rect.center() + QPointF(dx * rect.width(), dy * rect.height()) / 2
            painter.drawRect(round(center.x()) - 4, round(center.y()) - 4, 7, 7)

    def _paint_crosshair(self, painter: QPainter, point: QPointF) -> None:
        area = self.to_screen.mapRect(self.bounds).intersected(QRectF(self.rect()))
        lines = [
            QLineF(area.left(), point.y(), area.right(), point.y()),
            QLineF(point.x(), area.top(), point.x(), area.bottom()),
        ]
        # Light dashes over a dark line are visible on any image.
        for pen in (
            QPen(QColor(0, 0, 0, 110), 1),
            QPen(QColor(255, 255, 255, 220), 1, Qt.PenStyle.DashLine),
        ):
            painter.setPen(pen)
            painter.drawLines(lines)
