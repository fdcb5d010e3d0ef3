"""The canvas with lines, zones and tracks on it."""

import functools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen

from app.domain.results import ImageResult
from app.services.analysis.regions import append_region
from app.services.analysis.tracks import ClipTracks
from app.services.reporting.overlay import REGION_COLOR, format_track_tags
from app.ui.canvas import region_tools, tools
from app.ui.canvas.canvas import Canvas
from app.ui.canvas.region_tools import DrawRegion, MoveRegion, Shape
from app.ui.common.marks import to_marks
from yolocore.boxes import Floats
from yolocore.tracking.counting import Point, Region

_TRAIL_SECONDS = 2


class RegionCanvas(Canvas):
    """Its tools edit the regions, and its boxes are only shown."""

    moving = Signal()  # the regions have changed, in the middle of a drag
    edited = Signal()
    drawing_changed = Signal()
    region_selected = Signal()
    rename_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.regions: tuple[Region, ...] = ()
        self.captions: dict[str, str] = {}  # by each region's name
        self.selected_region: int | None = None
        self.drawing: Shape | None = None
        self._trails: Sequence[tuple[Floats, str]] = ()  # points [n, 2], and a color
        self._outlines: Sequence[tuple[Floats, str]] = ()

    def show_result(
        self,
        result: ImageResult | None,
        clip: ClipTracks | None,
        class_names: Sequence[str],
        colors: Sequence[str],
    ) -> None:
        """Show a frame's boxes, each with a trail if its `clip` has been tracked."""
        marks, trails = [], []
        if result:
            marks = to_marks(result.detections, class_names, colors)
            if tags := format_track_tags(result.detections, class_names):
                marks = [m._replace(text=tag) for m, tag in zip(marks, tags[::-1], strict=True)]
            trails = clip.get_trails(result.frame_index, _TRAIL_SECONDS) if clip else []
        self._trails = [(points, colors[class_index]) for points, class_index in trails]
        self.set_marks(dict(enumerate(marks)))

    def show_outlines(self, outlines: Sequence[tuple[Floats, str]]) -> None:
        """Show polygons [n, 2], each with its color."""
        self._outlines = outlines
        self.update()

    def start_drawing(self, shape: Shape | None) -> None:
        """Make the next clicks draw `shape`, or with None stop drawing."""
        self.drawing = shape
        self.drop_tool()
        self.setFocus()
        self.drawing_changed.emit()

    def close_zone(self) -> None:
        if isinstance(self._tool, DrawRegion) and len(self._tool.vertices) >= 3:
            self._add_region(self._tool.vertices)

    def select_region(self, index: int | None) -> None:
        if index != self.selected_region:
            self.selected_region = index
            self.update()
            self.region_selected.emit()

    def set_regions(self, regions: Sequence[Region]) -> None:
        self.regions = tuple(regions)
        self.drop_tool()
        if self.selected_region is not None and self.selected_region >= len(regions):
            self.select_region(None)

    def rename_region(self, index: int, name: str) -> None:
        self._replace_region(index, replace(self.regions[index], name=name))
        self.edited.emit()

    def remove_selected(self) -> None:
        if (index := self.selected_region) is not None:
            self.selected_region = None
            self.set_regions(self.regions[:index] + self.regions[index + 1 :])
            self.edited.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and not self.drawing:
            self.select_region(self._hit_test(self.to_image(event.position()))[0])
        super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.drawing:
            self.close_zone()
        elif self._hit_test(self.to_image(event.position()))[0] is not None:
            self.rename_requested.emit()

    def paint_overlay(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for points, color in self._trails:
            trail = region_tools.to_screen_polygon(self, points.tolist())
            painter.setPen(QPen(QColor(color), 1.5))
            painter.setBrush(QColor(color))
            painter.drawPolyline(trail)
            painter.drawEllipse(trail.last(), 2.5, 2.5)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for points, color in self._outlines:
            painter.setPen(QPen(QColor(color), 2))
            painter.drawPolygon(region_tools.to_screen_polygon(self, points.tolist()))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        super().paint_overlay(painter)
        for index, region in enumerate(self.regions):
            region_tools.paint_outline(painter, self, region.points, index == self.selected_region)
        for region in self.regions:
            self._paint_name(painter, region)

    def _create_tool(
        self, point: QPointF, button: Qt.MouseButton, modifiers: Qt.KeyboardModifier
    ) -> tools.Tool:
        if button == Qt.MouseButton.LeftButton:
            if self.drawing:
                return DrawRegion(self, point, self.drawing, self._add_region)
            index, vertex = self._hit_test(point)
            if index is not None:
                points = self.regions[index].points
                move = functools.partial(self._move_region, index)
                return MoveRegion(self, point, points, vertex, move, self.edited.emit)
        return tools.Pan(self, point, opens_menu=False)

    def _add_region(self, points: Sequence[Point]) -> None:
        self.set_regions(append_region(self.regions, points))
        self.start_drawing(None)
        self.selected_region = len(self.regions) - 1
        self.edited.emit()

    def _move_region(self, index: int, points: Sequence[Point]) -> None:
        self._replace_region(index, replace(self.regions[index], points=tuple(points)))
        self.moving.emit()

    def _replace_region(self, index: int, region: Region) -> None:
        self.regions = (*self.regions[:index], region, *self.regions[index + 1 :])
        self.update()

    def _hit_test(self, position: QPointF) -> tuple[int | None, int | None]:
        """Return the indices of the region and vertex at `position`.

        A vertex has precedence over an edge, and an edge over the inside of a zone.
        """
        point, regions = (
            region_tools.clip_point(self, position),
            list(enumerate(self.regions))[::-1],
        )
        for index, region in regions:
            for vertex, vertex_point in enumerate(region.points):
                if region_tools.is_near(self, point, vertex_point):
                    is_ellipse = len(region.points) == region_tools.ELLIPSE_VERTEX_COUNT
                    return index, None if is_ellipse else vertex
        points, max_distance = np.array([point]), region_tools.GRAB_DISTANCE / self.zoom
        on_edge = [
            index for index, region in regions if region.compute_distances(points)[0] < max_distance
        ]
        inside = [index for index, region in regions if region.contains(points)[0]]
        return next(iter(on_edge + inside), None), None

    def _paint_name(self, painter: QPainter, region: Region) -> None:
        metrics = painter.fontMetrics()
        name = metrics.elidedText(region.name, Qt.TextElideMode.ElideRight, 160)
        text = f"{name}   {self.captions.get(region.name, '')}".strip()
        top = self.to_screen.map(QPointF(*min(region.points, key=lambda point: point[1])))
        width, height = metrics.horizontalAdvance(text) + 14, metrics.height() + 4
        left = max(0, min(top.x() - width / 2, self.width() - width))
        area = QRectF(left, max(0, top.y() - height - 8), width, height)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(REGION_COLOR))
        painter.drawRoundedRect(area, 4, 4)
        painter.setPen(QColor("black"))
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)
