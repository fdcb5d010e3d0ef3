"""An image with marks on it, that can be zoomed and panned."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from app.state.qt_images import ImagePyramid
from app.ui.common.marks import MarkLayer, fit_transform
from app.ui.common.theme import get_theme

_MARGIN = 18
_MAX_ZOOM = 64
_MIN_VISIBLE = 60


class ImageView(QWidget):
    view_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.image: ImagePyramid | None = None
        self.message = ""
        self.bounds = QRectF(0, 0, 1, 1)  # the image in its own pixels
        self.to_screen = QTransform()
        self.layer = MarkLayer()
        self.show_names = True
        self._is_fitted = True
        self._tone = (0, 0)
        self._backdrop: tuple[object, QImage] | None = None
        self._pan_start: QPointF | None = None
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(240, 180)

    @property
    def zoom(self) -> float:
        return self.to_screen.m11()

    def to_image(self, position: QPointF) -> QPointF:
        return self.to_screen.inverted()[0].map(position)

    def set_image(
        self, image: ImagePyramid | str | None, size_wh: tuple[int, int], keep_view: bool = False
    ) -> None:
        """Show `image`, or a message if it is a string."""
        self.image, self.message = (None, image) if isinstance(image, str) else (image, "")
        self._backdrop = None
        self.bounds = QRectF(0, 0, *size_wh)
        if keep_view and not self._is_fitted:
            self.pan_by(QPointF())
        else:
            self.fit_image()

    def set_layer(self, layer: MarkLayer) -> None:
        self.layer = layer
        self.update()

    def set_tone(self, brightness: int, contrast: int) -> None:
        """Set the display `brightness` and `contrast`, from -100 to 100. The file is unchanged."""
        self._tone = (brightness, contrast)
        self.update()

    def fit_image(self) -> None:
        self._set_view(self._fit_region(self.bounds), is_fitted=True)

    def zoom_to(self, region: QRectF) -> None:
        """Zoom in on `region` with a margin if it is small, and otherwise fit the image."""
        margin = 3 * max(region.width(), region.height())
        zoomed = self._fit_region(region.adjusted(-margin, -margin, margin, margin))
        if zoomed.m11() > 1.5 * self._fit_region(self.bounds).m11():
            self._set_view(zoomed)
        else:
            self.fit_image()

    def zoom_by(self, factor: float, anchor: QPointF | None = None) -> None:
        anchor = QRectF(self.rect()).center() if anchor is None else anchor
        fit_zoom = self._fit_region(self.bounds).m11()
        zoom = min(max(self.zoom * factor, min(1, fit_zoom / 2)), max(_MAX_ZOOM, fit_zoom))
        shift = anchor - self.to_image(anchor) * zoom
        self._set_view(QTransform(zoom, 0, 0, zoom, shift.x(), shift.y()))

    def pan_by(self, offset: QPointF) -> None:
        rect = self.to_screen.mapRect(self.bounds).translated(offset)
        x = min(max(rect.left(), _MIN_VISIBLE - rect.width()), self.width() - _MIN_VISIBLE)
        y = min(max(rect.top(), _MIN_VISIBLE - rect.height()), self.height() - _MIN_VISIBLE)
        self._set_view(QTransform(self.zoom, 0, 0, self.zoom, x, y))

    def paint_overlay(self, painter: QPainter) -> None:
        self.layer.paint(painter, self.to_screen, QRectF(self.rect()), names=self.show_names)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.image:
                painter.drawImage(0, 0, self._render_backdrop(self.image))
                self.paint_overlay(painter)
            else:
                painter.fillRect(self.rect(), QColor(get_theme().canvas))
                painter.setPen(QColor(get_theme().muted))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(40, 0, -40, 0), flags, self.message)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._is_fitted:
            self.fit_image()

    def wheelEvent(self, event: QWheelEvent) -> None:
        is_touchpad = event.phase() != Qt.ScrollPhase.NoScrollPhase
        if is_touchpad and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.pan_by(QPointF(event.pixelDelta()))
        else:
            self.zoom_by(1.2 ** (event.angleDelta().y() / 120), event.position())

    def event(self, event: QEvent) -> bool:
        if (
            isinstance(event, QNativeGestureEvent)
            and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture
        ):
            self.zoom_by(1 + event.value(), event.position())
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pan_start = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pan_start is not None and event.buttons():
            self.pan_by(event.position() - self._pan_start)
            self._pan_start = event.position()

    def _fit_region(self, region: QRectF) -> QTransform:
        return fit_transform(
            region, QRectF(self.rect()).adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
        )

    def _set_view(self, transform: QTransform, is_fitted: bool = False) -> None:
        self.to_screen, self._is_fitted = transform, is_fitted
        self.update()
        self.view_changed.emit()

    def _render_backdrop(self, image: ImagePyramid) -> QImage:
        """Return `image` rendered for the view. It is cached, so dragging a box only copies it."""
        pixel_ratio, background = self.devicePixelRatioF(), get_theme().canvas
        key = (QTransform(self.to_screen), self.size(), pixel_ratio, self._tone, background)
        if self._backdrop and self._backdrop[0] == key:
            return self._backdrop[1]
        backdrop = QImage(self.size() * pixel_ratio, QImage.Format.Format_RGB32)
        backdrop.setDevicePixelRatio(pixel_ratio)
        backdrop.fill(QColor(background))
        target = self.to_screen.mapRect(self.bounds)
        min_width = target.width() * pixel_ratio
        level = next(
            (level for level in image.levels[::-1] if level.width() >= min_width), image.levels[0]
        )
        with QPainter(backdrop) as painter:
            # At high zoom, unsmoothed pixels show an edge's exact position.
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self.zoom < 6)
            painter.drawImage(target, level)
        if self._tone != (0, 0):
            _adjust_tone(backdrop, target.intersected(QRectF(self.rect())), *self._tone)
        self._backdrop = key, backdrop
        return backdrop


def _adjust_tone(image: QImage, area: QRectF, brightness: int, contrast: int) -> None:
    import cv2

    levels = (np.arange(256) / 255) ** (2 ** (-brightness / 50))
    curve = (((levels - 0.5) * 2 ** (contrast / 50) + 0.5).clip(0, 1) * 255).round()
    table = np.dstack([curve, curve, curve, np.full(256, 255)]).astype(np.uint8)
    bgra = np.frombuffer(image.bits(), np.uint8).reshape(image.height(), image.width(), 4)
    edges = (area.left(), area.top(), area.right(), area.bottom())
    left, top, right, bottom = (round(edge * image.devicePixelRatio()) for edge in edges)
    if right > left and bottom > top:
        bgra[top:bottom, left:right] = cv2.LUT(bgra[top:bottom, left:right], table)
