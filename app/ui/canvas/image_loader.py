"""Background decoding of the canvas's image, and prefetching of the next ones."""

from collections.abc import Callable, Hashable, Iterable

from PySide6.QtCore import QObject, Signal

from app.state.qt_images import ImagePyramid
from app.ui.canvas.canvas import Canvas
from app.workers.jobs import JobRunner
from app.workers.loader import BackgroundCache


class ImageLoader[Key: Hashable](QObject):
    """`load` decodes the image of a key, at full resolution if its second argument is true."""

    displayed = Signal()

    def __init__(
        self, canvas: Canvas, jobs: JobRunner, load: Callable[[Key, bool], ImagePyramid]
    ) -> None:
        super().__init__(canvas)
        self._canvas = canvas
        self._key: Key | None = None
        self._size_wh = (1, 1)
        self._reduced = BackgroundCache[Key, ImagePyramid](
            jobs, lambda key: load(key, False), self._on_loaded, 5
        )
        self._full = BackgroundCache[Key, ImagePyramid](
            jobs, lambda key: load(key, True), self._on_loaded, 1
        )
        canvas.view_changed.connect(self._load_full_if_needed)

    def show_image(
        self, key: Key | None, size_wh: tuple[int, int], keep_view: bool = False
    ) -> None:
        self._key, self._size_wh = key, size_wh
        self._update_canvas(keep_view)
        self.prefetch(())

    def prefetch(self, keys: Iterable[Key]) -> None:
        if self._key is not None:
            self._reduced.request_keys([self._key, *keys])

    def cancel(self) -> None:
        """Drop the decoding in progress, before the canvas is deleted."""
        self._key = None

    def clear_cache(self) -> None:
        self._reduced.clear()
        self._full.clear()

    def _load_full_if_needed(self) -> None:
        """Decode every pixel only when the user zooms in far enough to see them."""
        canvas = self._canvas
        if self._key is not None and canvas.image:
            visible_width = self._size_wh[0] * min(1, canvas.zoom * canvas.devicePixelRatioF())
            if canvas.image.levels[0].width() < visible_width:
                self._full.request_keys([self._key])

    def _on_loaded(self, key: Key) -> None:
        if key == self._key:
            self._update_canvas(keep_view=True)

    def _update_canvas(self, keep_view: bool) -> None:
        image = None
        if self._key is not None:
            full = self._full.get(self._key)
            image = full if isinstance(full, ImagePyramid) else self._reduced.get(self._key)
        self._canvas.set_image(image, self._size_wh, keep_view)
        self.displayed.emit()
