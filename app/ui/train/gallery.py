"""A row of images from a run: an augmented batch, or predictions on validation images."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from app.state.qt_images import to_qimage
from app.ui.common.marks import Mark, paint_marked_image, to_marks
from app.ui.common.theme import get_theme
from yolocore.training.events import ImagePreview

_GAP = 6


class Gallery(QWidget):
    def __init__(self, placeholder: str, max_count: int) -> None:
        super().__init__()
        self.items: list[tuple[QImage, list[Mark]]] = []
        self._placeholder, self._max_count = placeholder, max_count
        self.setMinimumHeight(90)

    def show_images(self, images: ImagePreview | None, colors: Sequence[str] = ()) -> None:
        items = images.items[: self._max_count] if images else []
        self.items = [
            (to_qimage(image), to_marks(detections, None, colors)) for image, detections in items
        ]
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if not self.items:
                painter.setPen(QColor(get_theme().faint))
                painter.drawText(
                    self.rect(),
                    Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap,
                    self._placeholder,
                )
            width = (self.width() + _GAP) / self._max_count
            for index, (image, marks) in enumerate(self.items):
                target = QRectF(index * width, 0, width - _GAP, self.height())
                paint_marked_image(painter, image, QRectF(image.rect()), target, marks)
