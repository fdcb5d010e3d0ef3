"""Painting of boxes and their name tags, shared by all image views."""

import functools
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QImage, QPainter, QPen, QPixmap, QTransform

from app.domain.colors import get_text_color
from app.domain.labels import Corners
from app.domain.tags import lay_out_tags
from app.services.labelling.suggestions import to_xyxy
from yolocore.boxes import Detections

_MAX_THICK = 400  # with more boxes in view, lines are thin, which is several times faster
_MAX_TAGS = 120


class Mark(NamedTuple):
    """A box as it is shown. A dashed one is tentative."""

    xyxy: Corners
    color: str
    text: str = ""
    dashed: bool = False


def to_rect(xyxy: Corners) -> QRectF:
    return QRectF(xyxy[0], xyxy[1], xyxy[2] - xyxy[0], xyxy[3] - xyxy[1])


def to_marks(
    detections: Detections, names: Sequence[str] | None, colors: Sequence[str]
) -> list[Mark]:
    """Convert `detections` to marks. High scores come last, so they are on top and tagged first."""
    columns = detections.xyxy, detections.classes, detections.scores
    rows = zip(*(column.tolist() for column in columns), strict=True)
    marks = [
        Mark(tuple(xyxy), colors[n], f"{names[n]} {score:.2f}" if names else "")
        for xyxy, n, score in rows
    ]
    return marks[::-1]


def fit_transform(region: QRectF, target: QRectF) -> QTransform:
    """Return the transform that centers `region` in `target`, at the largest scale that fits."""
    scale = min(
        target.width() / max(region.width(), 1e-6), target.height() / max(region.height(), 1e-6)
    )
    shift = target.center() - region.center() * scale
    return QTransform(scale, 0, 0, scale, shift.x(), shift.y())


def paint_marked_image(
    painter: QPainter, image: QImage, region: QRectF, target: QRectF, marks: Iterable[Mark]
) -> None:
    """Paint a thumbnail and its marks. `image` shows `region` of the marks' image."""
    transform = fit_transform(region, target)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.drawImage(transform.mapRect(region), image)
    painter.setClipRect(transform.mapRect(region))
    MarkLayer(marks).paint(painter, transform, transform.mapRect(region), width=1.5)
    painter.restore()


class MarkLayer:
    """Marks with cached geometry, for repeated painting."""

    def __init__(self, marks: Iterable[Mark] = ()) -> None:
        self.marks = list(marks)
        self.corners = to_xyxy(self.marks)
        self.skipped: Collection[int] = ()  # indices of marks that their owner paints itself
        self._rects = [to_rect(mark.xyxy) for mark in self.marks]
        self._tag_offsets: dict[int, QPointF] = {}  # from the top left of the box, on screen
        self._layout_key: tuple[QTransform, QRectF] | None = None

    def paint(
        self,
        painter: QPainter,
        transform: QTransform,
        view: QRectF,
        width: float = 2,
        names: bool = True,
    ) -> None:
        viewport = transform.inverted()[0].mapRect(view)
        overlaps = (self.corners[:, 2:] >= (viewport.left(), viewport.top())) & (
            self.corners[:, :2] <= (viewport.right(), viewport.bottom())
        )
        visible = np.flatnonzero(overlaps.all(1)).tolist()
        painted = [index for index in visible if index not in self.skipped]
        by_pen: defaultdict[tuple[str, bool], list[QRectF]] = defaultdict(list)
        for index in painted:
            by_pen[self.marks[index].color, self.marks[index].dashed].append(self._rects[index])
        painter.save()
        painter.setTransform(transform, combine=True)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        thickness = 1 if len(visible) > _MAX_THICK else width * painter.device().devicePixelRatioF()
        for (color, dashed), rects in by_pen.items():
            pen = QPen(
                QColor(color), thickness, Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
            )
            pen.setCosmetic(True)
            pen.setJoinStyle(Qt.PenJoinStyle.MiterJoin)
            painter.setPen(pen)
            painter.drawRects(rects)
        painter.restore()
        if not names or len(visible) > _MAX_TAGS:
            self._tag_offsets, self._layout_key = {}, None
            return
        if self._layout_key != (transform, view):
            self._lay_out_tags(painter, visible[::-1], transform, view)
        for index in self._tag_offsets:
            if index not in self.skipped:
                self.paint_tag(painter, index, transform.mapRect(self._rects[index]), view)

    def paint_tag(self, painter: QPainter, index: int, on_screen: QRectF, view: QRectF) -> None:
        """Paint the tag of the mark `index` at its laid-out position, or else above its box."""
        if self.marks[index].text:
            tag = _get_tag(self.marks[index], painter)
            size = tag.deviceIndependentSize()
            point = on_screen.topLeft() + self._tag_offsets.get(index, QPointF(0, -size.height()))
            left = max(view.left(), min(point.x(), view.right() - size.width()))
            painter.drawPixmap(QPointF(left, max(view.top(), point.y())), tag)

    def _lay_out_tags(
        self, painter: QPainter, indices: list[int], transform: QTransform, view: QRectF
    ) -> None:
        self._tag_offsets, self._layout_key = {}, (QTransform(transform), QRectF(view))
        marks = [self.marks[index] for index in indices]
        if not any(mark.text for mark in marks):
            return
        sizes_wh = [
            _get_tag(mark, painter).deviceIndependentSize().toTuple() if mark.text else (0, 0)
            for mark in marks
        ]
        xyxy = self.corners[indices] * transform.m11() + (transform.dx(), transform.dy()) * 2
        area = view.left(), view.top(), view.right(), view.bottom()
        rects = lay_out_tags(xyxy, np.array(sizes_wh), area)
        self._tag_offsets = {
            index: QPointF(rect[0] - box[0], rect[1] - box[1])
            for index, box, rect in zip(indices, xyxy.tolist(), rects, strict=True)
            if rect
        }


def _get_tag(mark: Mark, painter: QPainter) -> QPixmap:
    return _render_tag(mark.text, mark.color, mark.dashed, painter.device().devicePixelRatioF())


@functools.lru_cache(1024)
def _render_tag(text: str, color: str, is_tentative: bool, pixel_ratio: float) -> QPixmap:
    font = QFont()
    font.setPixelSize(11)
    font.setWeight(QFont.Weight.DemiBold)
    metrics = QFontMetrics(font)
    text = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, 200)
    area = QRectF(0, 0, metrics.horizontalAdvance(text) + 8, 16)
    pixmap = QPixmap((area.size() * pixel_ratio).toSize())
    pixmap.setDevicePixelRatio(pixel_ratio)
    pixmap.fill(QColor(0, 0, 0, 170) if is_tentative else QColor(color))
    with QPainter(pixmap) as painter:
        painter.setFont(font)
        painter.setPen(QColor("white" if is_tentative else get_text_color(color)))
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)
    return pixmap
