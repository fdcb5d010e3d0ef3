"""One tool class for each drag gesture on the canvas. Points are in image pixels."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from app.domain.labels import Corners, clip_corners
from app.ui.canvas.mark_view import MarkView
from app.ui.common.marks import to_rect
from yolocore.language import tr_noop

Handle = tuple[int, int]  # the side that moves in x and in y: -1, 0 or 1
DRAG_THRESHOLD = 4  # screen pixels that the pointer may move within a click


class Tool:
    cursor = Qt.CursorShape.CrossCursor  # shown where a drag would start this tool

    def __init__(self, canvas: MarkView, start: QPointF) -> None:
        self.canvas = canvas
        self.start = self.point = start
        self.dragged = False

    def move(self, point: QPointF) -> None:
        self.point = point
        self.dragged |= (point - self.start).manhattanLength() * self.canvas.zoom > DRAG_THRESHOLD

    def release(self) -> bool:
        """End the drag, and return whether the tool is done."""
        return True

    def get_preview(self) -> dict[int, Corners]:
        """Return the current corners of the dragged boxes, by key."""
        return {}

    def paint(self, painter: QPainter) -> None:
        pass

    def _clip_box(self, xyxy: Corners) -> Corners:
        return clip_corners(xyxy, self.canvas.bounds.width(), self.canvas.bounds.height())

    def _get_drag_box(self) -> Corners:
        return self._clip_box((self.start.x(), self.start.y(), self.point.x(), self.point.y()))


class Draw(Tool):
    """A drag draws. A click selects, or after W sets the first of two corners."""

    def __init__(self, canvas: MarkView, start: QPointF) -> None:
        super().__init__(canvas, start)
        self._awaits_second_click = False

    def release(self) -> bool:
        if self.dragged:
            on_screen = self.canvas.to_screen.mapRect(to_rect(self._get_drag_box()))
            if min(on_screen.width(), on_screen.height()) >= 1:
                self.canvas.drawn.emit(self._get_drag_box())
        elif not self.canvas.is_armed:
            self.canvas.handle_click(self.start)
        elif not self._awaits_second_click:
            self._awaits_second_click = True
            return False
        return True

    def paint(self, painter: QPainter) -> None:
        if self.dragged:
            self.canvas.paint_highlight(painter, self._get_drag_box(), self.canvas.draw_color)


class Move(Tool):
    cursor = Qt.CursorShape.SizeAllCursor

    def get_preview(self) -> dict[int, Corners]:
        if not self.dragged:
            return {}
        delta = self.point - self.start
        return self.canvas.shift_selected(delta.x(), delta.y())

    def release(self) -> bool:
        if self.dragged:
            self.canvas.reshaped.emit(self.get_preview(), tr_noop("move boxes"))
        else:
            self.canvas.handle_click(self.start)
        return True


class Resize(Tool):
    def __init__(self, canvas: MarkView, start: QPointF, key: int, handle: Handle) -> None:
        super().__init__(canvas, start)
        self._key, self._handle = key, handle
        shapes = Qt.CursorShape
        straight = shapes.SizeHorCursor if handle[0] else shapes.SizeVerCursor
        diagonals = {1: shapes.SizeFDiagCursor, -1: shapes.SizeBDiagCursor}
        self.cursor = diagonals.get(handle[0] * handle[1], straight)

    def get_preview(self) -> dict[int, Corners]:
        x1, y1, x2, y2 = self.canvas.marks[self._key].xyxy
        (dx, dy), delta = self._handle, self.point - self.start
        x1, x2 = x1 + delta.x() * (dx < 0), x2 + delta.x() * (dx > 0)
        y1, y2 = y1 + delta.y() * (dy < 0), y2 + delta.y() * (dy > 0)
        return {self._key: self._clip_box((x1, y1, x2, y2))}

    def release(self) -> bool:
        if self.point != self.start:
            self.canvas.reshaped.emit(self.get_preview(), tr_noop("resize a box"))
        return True


class Marquee(Tool):
    """Adds the boxes that it encloses to the selection. A click adds or removes one."""

    def release(self) -> bool:
        canvas, area = self.canvas, to_rect(self._get_drag_box())
        if self.dragged:
            inside = {
                key for key, mark in canvas.marks.items() if area.contains(to_rect(mark.xyxy))
            }
            canvas.select(canvas.selected | inside)
        else:
            canvas.select(canvas.selected ^ set(canvas.find_keys(self.start)[:1]))
        return True

    def paint(self, painter: QPainter) -> None:
        painter.setPen(QPen(QColor("white"), 1, Qt.PenStyle.DashLine))
        painter.setBrush(QColor(80, 130, 255, 50))
        painter.drawRect(self.canvas.to_screen.mapRect(QRectF(self.start, self.point).normalized()))


class Pan(Tool):
    """Drags the image. A right click that does not move opens the menu instead."""

    cursor = Qt.CursorShape.OpenHandCursor

    def __init__(self, canvas: MarkView, start: QPointF, opens_menu: bool) -> None:
        super().__init__(canvas, start)
        self._opens_menu = opens_menu

    def move(self, point: QPointF) -> None:
        super().move(point)
        if self.dragged:
            self.canvas.pan_by((point - self.start) * self.canvas.zoom)

    def release(self) -> bool:
        if self._opens_menu and not self.dragged:
            hits = self.canvas.find_keys(self.start)
            if not self.canvas.selected & set(hits):
                self.canvas.select(set(hits[:1]))
            self.canvas.menu_requested.emit(
                self.canvas.mapToGlobal(self.canvas.to_screen.map(self.start)).toPoint()
            )
        return True
