"""The banner that reports a missing or replaced image file, and offers to fix it."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFrame

from app.services.datasets import image_files
from app.state.session import Session
from app.ui.canvas.canvas import Canvas
from app.ui.common import dialogs
from app.ui.common import widgets as w
from app.ui.shell import Shell
from yolocore.language import tr


class FileBanner(QFrame):
    def __init__(self, shell: Shell, session: Session, canvas: Canvas) -> None:
        super().__init__()
        self._shell, self._session, self._canvas = shell, session, canvas
        self._text = w.make_label(wrap=True)
        self.find_button = w.make_button(tr("Find it…"), self._prompt_location)
        self.accept_button = w.make_button(tr("Use the new file"), self._accept_file)
        self.setProperty("role", "banner")
        self.setLayout(w.make_row((self._text, 1), self.find_button, self.accept_button, margin=8))
        self.hide()

    def check_file(self) -> None:
        image, pyramid = self._session.image, self._canvas.image
        missing = bool(image and self._canvas.message and not image.path.exists())
        replaced = bool(pyramid and pyramid.is_replaced)
        self._text.setText(
            tr("If the folder has moved, point to this one file and the rest are found.")
            if missing
            else tr("This file has changed since it was added, so its boxes may no longer fit.")
        )
        self.find_button.setVisible(missing)
        self.accept_button.setVisible(replaced)
        self.setVisible(missing or replaced)

    def relocate_image(self, path: Path) -> None:
        session, image = self._session, self._session.image
        if image:
            relocate = partial(image_files.relocate_directories, session.project, image, path)
            self._shell.jobs.start(self, lambda job: relocate(), lambda _: self._reload_files())

    def _prompt_location(self) -> None:
        if image := self._session.image:
            dialogs.prompt_file(
                self, tr("Where is {name}?", name=image.path.name), "", self.relocate_image
            )

    def _accept_file(self) -> None:
        if (image := self._session.image) and self._session.apply_edit(
            lambda: image_files.accept_replacement(image)
        ):
            self._reload_files()

    def _reload_files(self) -> None:
        self._session.files_changed.emit()
