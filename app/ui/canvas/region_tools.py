"""The tools that draw and move lines and zones. Points are in image pixels."""

import math
from collections.abc import Callable, Sequence
from enum import Enum, auto

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from app.services.reporting.overlay import REGION_COLOR
from app.ui.canvas.mark_view import MarkView
from app.ui.canvas.tools import Tool
from yolocore.tracking.counting import Point

GRAB_DISTANCE = 9  # screen pixels
ELLIPSE_VERTEX_COUNT = 72  # a region with this many is moved only as a whole
OnPoints = Callable[[Sequence[Point]], object]


class Shape(Enum):
    LINE = auto()
    ZONE = auto()
    ELLIPSE = auto()


class DrawRegion(Tool):
    """A drag draws a line, a rectangle or an ellipse. Clicks set one vertex each."""

    def __init__(self, canvas: MarkView, start: QPointF, shape: Shape, on_done: OnPoints) -> None:
        super().__init__(canvas, start)
        self.vertices = [clip_point(canvas, start)]
        self._shape, self._on_done, self._is_first_release = shape, on_done, True

    def release(self) -> bool:
        vertices, point = self.vertices, clip_point(self.canvas, self.point)
        is_drag, self._is_first_release = self._is_first_release, False
        if len(vertices) < 3 or not is_near(self.canvas, point, vertices[0]):
            if is_near(self.canvas, point, vertices[-1]):
                return False
            if self._shape is Shape.ELLIPSE:
                vertices = _create_ellipse(vertices[0], point)
            elif is_drag and self._shape is Shape.ZONE:
                (x1, y1), (x2, y2) = vertices[0], point
                vertices += [(x2, y1), point, (x1, y2)]
            else:
                vertices.append(point)
                if self._shape is Shape.ZONE:
                    return False
        self._on_done(vertices)
        return True

    def paint(self, painter: QPainter) -> None:
        points = [*self.vertices, clip_point(self.canvas, self.point)]
        if self._shape is Shape.ELLIPSE:
            points = _create_ellipse(*points)
        paint_outline(painter, self.canvas, points, is_selected=True)


class MoveRegion(Tool):
    """Drags the vertex at index `vertex`, or with None the whole region."""

    cursor = Qt.CursorShape.SizeAllCursor

    def __init__(
        self,
        canvas: MarkView,
        start: QPointF,
        points: Sequence[Point],
        vertex: int | None,
        on_moved: OnPoints,
        on_done: Callable[[], object],
    ) -> None:
        super().__init__(canvas, start)
        self._points, self._vertex = points, vertex
        self._on_moved, self._on_done = on_moved, on_done

    def move(self, point: QPointF) -> None:
        super().move(point)
        if not self.dragged:
            return
        points, target = np.array(self._points, float), clip_point(self.canvas, point)
        if self._vertex is None:
            max_offset = np.subtract(self.canvas.bounds.size().toTuple(), points.max(0))
            offset = np.subtract(target, clip_point(self.canvas, self.start))
            points += np.clip(offset, -points.min(0), max_offset)
        else:
            points[self._vertex] = target
        self._on_moved([(x, y) for x, y in points.tolist()])

    def release(self) -> bool:
        if self.dragged:
            self._on_done()
        return True


def _create_ellipse(first: Point, second: Point) -> list[Point]:
    """Return the ellipse in the rectangle with these opposite corners."""
    angles = np.linspace(0, 2 * np.pi, ELLIPSE_VERTEX_COUNT, endpoint=False)
    fractions = (1 + np.column_stack([np.cos(angles), np.sin(angles)])) / 2
    return [(x, y) for x, y in (first + fractions * np.subtract(second, first)).round(1).tolist()]


def clip_point(canvas: MarkView, point: QPointF) -> Point:
    x, y = np.clip(point.toTuple(), 0, canvas.bounds.size().toTuple()).round(1).tolist()
    return x, y


def is_near(canvas: MarkView, first: Point, second: Point) -> bool:
    return math.dist(first, second) * canvas.zoom < GRAB_DISTANCE


def to_screen_polygon(canvas: MarkView, points: Sequence[Point]) -> QPolygonF:
    return canvas.to_screen.map(QPolygonF([QPointF(*point) for point in points]))


def paint_outline(
    painter: QPainter, canvas: MarkView, points: Sequence[Point], is_selected: bool
) -> None:
    outline, fill = to_screen_polygon(canvas, points), QColor(REGION_COLOR)
    fill.setAlpha(22)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(fill)
    for color, width in ((QColor(0, 0, 0, 170), 4.5), (QColor(REGION_COLOR), 2.5)):
        painter.setPen(QPen(color, width, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
        painter.drawPolygon(outline)
    painter.setPen(QColor("black"))
    painter.setBrush(QColor("white" if is_selected else REGION_COLOR))
    radius = 5 if is_selected else 3.5
    for vertex in outline.toList()[
        :: len(points) // 4 if len(points) == ELLIPSE_VERTEX_COUNT else 1
    ]:
        painter.drawEllipse(vertex, radius, radius)
