"""An image view with selectable marks: the part of the canvas that its tools work on."""

from collections.abc import Iterable, Mapping

import numpy as np
from PySide6.QtCore import QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPen

from app.domain.labels import Corners
from app.ui.common.image_view import ImageView
from app.ui.common.marks import Mark, MarkLayer, to_rect
from yolocore.boxes import get_areas


class MarkView(ImageView):
    """Shows marks under caller-defined keys. It emits edits and applies none."""

    drawn = Signal(object)  # corners
    reshaped = Signal(object, str)  # new corners by key, and a title for undo
    clicked = Signal(QPointF)  # only while `reports_clicks`
    selection_changed = Signal()
    menu_requested = Signal(QPoint)

    def __init__(self) -> None:
        super().__init__()
        self.marks: Mapping[int, Mark] = {}
        self.selected: set[int] = set()
        self.draw_color = "#ffffff"  # the color of the next box
        self.is_armed = False  # the next press draws, whatever is under it
        self.is_selection_locked = False  # it was just drawn, so that a drag on it draws the next
        self.reports_clicks = False  # a click is reported, and selects nothing
        self._keys: list[int] = []
        self._index_of: dict[int, int] = {}

    def set_marks(self, marks: Mapping[int, Mark]) -> None:
        self.marks, self._keys = marks, list(marks)
        self._index_of = {key: index for index, key in enumerate(marks)}
        self.set_layer(MarkLayer(marks.values()))
        self._set_selected(self.selected & marks.keys())

    def select(self, keys: Iterable[int]) -> None:
        was_locked, self.is_selection_locked = self.is_selection_locked, False
        if (selected := set(keys) & self.marks.keys()) != self.selected or was_locked:
            self._set_selected(selected)

    def lock_selection(self) -> None:
        """Leave the selection to the keys, until the next one is made."""
        self.is_selection_locked = True
        self._set_selected(self.selected)

    def reveal_mark(self, key: int) -> None:
        """Select a mark, and pan to it if it is out of view."""
        self.select([key])
        if key in self.marks:
            center = self.to_screen.map(to_rect(self.marks[key].xyxy).center())
            if not self.rect().contains(center.toPoint()):
                self.pan_by(self.rect().center().toPointF() - center)

    def focus_box(self, xyxy: Corners) -> None:
        """Zoom in on `xyxy`, and select the mark that has these corners."""
        self.zoom_to(to_rect(xyxy))
        self.select(key for key, mark in self.marks.items() if mark.xyxy == xyxy)

    def find_keys(self, point: QPointF) -> list[int]:
        """Return the keys of the marks at `point`, smallest first, so nested ones can be picked."""
        margin, xy, corners = 3 / self.zoom, (point.x(), point.y()), self.layer.corners
        hits = np.flatnonzero(
            ((corners[:, :2] - margin <= xy) & (corners[:, 2:] + margin >= xy)).all(1)
        )
        return [
            self._keys[index] for index in hits[np.argsort(get_areas(corners[hits]), kind="stable")]
        ]

    def handle_click(self, point: QPointF) -> None:
        """Select the box at `point`. Repeated clicks cycle through the boxes there."""
        hits = self.find_keys(point)
        if self.reports_clicks and self.bounds.contains(point):
            self.clicked.emit(point)
        elif (
            not self.is_selection_locked
            and len(self.selected) == 1
            and (current := min(self.selected)) in hits[:-1]
        ):
            self.select([hits[hits.index(current) + 1]])
        else:
            self.select(hits[:1])

    def shift_selected(self, dx: float, dy: float) -> dict[int, Corners]:
        """Return the selected boxes translated by `dx` and `dy`, limited by the image bounds."""
        boxes = {key: self.marks[key].xyxy for key in self.selected}
        if not boxes:
            return {}
        x1s, y1s, x2s, y2s = zip(*boxes.values(), strict=True)
        dx = min(max(dx, -min(x1s)), self.bounds.width() - max(x2s))
        dy = min(max(dy, -min(y1s)), self.bounds.height() - max(y2s))
        return {
            key: (x1 + dx, y1 + dy, x2 + dx, y2 + dy) for key, (x1, y1, x2, y2) in boxes.items()
        }

    def paint_highlight(
        self, painter: QPainter, xyxy: Corners, color: str, alpha: int = 40, dashed: bool = False
    ) -> None:
        fill = QColor(color)
        fill.setAlpha(alpha)
        pen = QPen(QColor(color), 2, Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine)
        pen.setJoinStyle(Qt.PenJoinStyle.MiterJoin)
        painter.setPen(pen)
        painter.setBrush(fill)
        painter.drawRect(self.to_screen.mapRect(to_rect(xyxy)))

    def paint_with_tag(self, painter: QPainter, key: int, xyxy: Corners, alpha: int) -> None:
        """Highlight the mark `key` at `xyxy` with its tag, even if that is otherwise hidden."""
        mark, on_screen = self.marks[key], self.to_screen.mapRect(to_rect(xyxy))
        self.paint_highlight(painter, xyxy, mark.color, alpha, mark.dashed)
        self.layer.paint_tag(painter, self._index_of[key], on_screen, QRectF(self.rect()))

    def _set_selected(self, keys: set[int]) -> None:
        self.selected = keys
        self.layer.skipped = {self._index_of[key] for key in keys}
        self.update()
        self.selection_changed.emit()
