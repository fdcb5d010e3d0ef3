"""Click to box: the current image is encoded ahead of the click, off the GUI thread."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QPointF, Signal

from app.domain.labels import Corners, ProjectImage
from app.services.labelling import click_to_box
from app.services.system.foundation import open_foundation
from app.services.system.model_queue import Priority
from app.state.session import Session
from app.ui.canvas.canvas import Canvas
from app.ui.commands.foundation import ensure_foundation
from app.ui.shell import Shell
from app.workers.loader import BackgroundCache
from yolocore.language import tr

if TYPE_CHECKING:
    from yolocore.foundation.sam import SamEmbedding

_ImageKey = tuple[Path, tuple[int, int]]


class SamTool(QObject):
    changed = Signal(bool)

    def __init__(self, shell: Shell, session: Session, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._shell, self._session, self._canvas = shell, session, canvas
        self._embeddings = BackgroundCache(
            shell.jobs,
            self._encode_image,
            lambda _: self._process_clicks(),
            capacity=3,
            priority=Priority.INTERACTIVE,
        )
        self._clicks: list[QPointF] = []
        session.image_changed.connect(self._prefetch_embeddings)
        canvas.clicked.connect(self._on_clicked)

    def toggle(self) -> None:
        self.changed.emit(self._canvas.reports_clicks)
        reason = tr("Click an object, and Boxwright draws its box.")
        ensure_foundation(
            self._shell,
            self._canvas,
            reason,
            lambda: self._set_enabled(not self._canvas.reports_clicks),
        )

    def _set_enabled(self, enabled: bool) -> None:
        self._canvas.reports_clicks = enabled
        self._canvas.select(())
        self.changed.emit(enabled)
        self._prefetch_embeddings()

    def _prefetch_embeddings(self) -> None:
        session = self._session
        self._clicks.clear()
        images = (
            [session.image, *session.store.iter_images(session.get_neighbor_ids()[:1])]
            if session.image
            else []
        )
        self._embeddings.request_keys(map(_make_key, images if self._canvas.reports_clicks else []))

    def _encode_image(self, key: _ImageKey) -> "SamEmbedding":
        return click_to_box.embed_file(open_foundation().sam, *key, self._session.intensity)

    def _on_clicked(self, point: QPointF) -> None:
        self._clicks.append(QPointF(point))
        self._process_clicks()
        if self._clicks:
            self._shell.notice.emit(tr("Still looking at this image. The box comes in a moment."))

    def _process_clicks(self) -> None:
        image = self._session.image
        embedding = self._embeddings.get(_make_key(image)) if image else None
        if not (image and embedding and self._clicks):
            return
        points, self._clicks = [click.toTuple() for click in self._clicks], []
        if isinstance(embedding, str):
            self._shell.notice.emit(embedding)
            return

        def draw_boxes(boxes: list[Corners | None]) -> None:
            if self._session.image and self._session.image.id == image.id:
                for xyxy in filter(None, boxes):
                    self._canvas.drawn.emit(xyxy)

        self._shell.jobs.start(
            self,
            lambda job: [
                click_to_box.predict_box(open_foundation().sam, embedding, *point)
                for point in points
            ],
            draw_boxes,
            priority=Priority.INTERACTIVE,
        )


def _make_key(image: ProjectImage) -> _ImageKey:
    return image.path, (image.width, image.height)
