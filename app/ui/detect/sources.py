"""The buttons that choose what to detect in."""

import functools
import uuid
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QApplication, QLineEdit, QMenu, QWidget

from app.domain.labels import ImageState, Split
from app.domain.selection import Selection
from app.services.datasets.frames import get_paste_directory
from app.services.inference.sources import ImageFiles, VideoFiles, create_no_media_error, find_media
from app.services.media.cameras import list_cameras
from app.services.media.video import VIDEO_SUFFIXES, Camera, Stream, parse_stream
from app.state.session import Session
from app.ui.common import dialogs
from app.ui.common import widgets as w
from app.ui.shell import Shell
from app.workers.jobs import Job, LatestJobRunner
from yolocore.errors import InputError
from yolocore.images import IMAGE_SUFFIXES
from yolocore.language import tr, tr_n

Source = ImageFiles | VideoFiles | Camera | Stream


class Sources(QWidget):
    selected = Signal(object)  # a `Source`

    def __init__(self, shell: Shell, session: Session | None) -> None:
        super().__init__()
        self._shell, self._session, self._finding = shell, session, LatestJobRunner(shell.jobs)
        self.camera_button = w.make_button(tr("Camera"), self._find_cameras, "camera")
        images, videos = (
            dialogs.make_name_filter(*file_type)
            for file_type in ((tr("Images"), IMAGE_SUFFIXES), (tr("Videos"), VIDEO_SUFFIXES))
        )
        buttons = [
            w.make_button(
                tr("Images"),
                lambda: dialogs.prompt_files(self, tr("Images"), images, self.open_paths),
                "image",
            ),
            w.make_button(
                tr("Folder"),
                self.prompt_directory,
                "folder",
            ),
            w.make_button(
                tr("Video"),
                lambda: dialogs.prompt_files(self, tr("Video"), videos, self.open_paths),
                "video",
            ),
            self.camera_button,
            w.make_button(tr("Stream"), self._prompt_address, "stream"),
        ]
        if session:
            parts = {
                tr("Test images"): Selection(split=Split.TEST),
                tr("Unlabelled images"): Selection(state=ImageState.UNLABELLED),
                tr("Validation images"): Selection(split=Split.VAL),
                tr("All images"): Selection(),
            }
            self._parts = parts
            menu = w.make_menu(
                (text, functools.partial(self.open_project_images, text))
                for text in reversed(parts)
            )
            buttons.insert(0, w.make_menu_button(tr("Project"), menu, "data"))
        self.setLayout(w.make_row(*buttons, gap=6))

    def prompt_directory(self) -> None:
        dialogs.prompt_directory(self, tr("Folder"), lambda path: self.open_paths([path]))

    def open_paths(self, paths: list[Path]) -> None:
        self._finding.submit(
            lambda job: find_media(paths),
            lambda media: self._select_media_type(*media),
            title=tr("Looking for files"),
        )

    def open_project_images(self, title: str | None = None) -> None:
        """Open the part of the project that is called `title`, by default all images."""
        assert self._session
        store, name = self._session.store, self._session.project.name
        selection = self._parts[title] if title else Selection()

        def find(job: Job) -> ImageFiles:
            if not (ids := store.get_image_ids(selection)):
                raise InputError(tr("The project has no such images."))
            return ImageFiles(
                [image.path for image in store.iter_images(ids)],
                f"{name}, {title}" if selection != Selection() else name,
            )

        self._finding.submit(find, self.selected.emit)

    def _select_media_type(self, images: ImageFiles, clips: VideoFiles) -> None:
        if images.paths and clips.paths:
            choices = {
                tr_n("{count:,} photo", "{count:,} photos", len(images.paths)): lambda: (
                    self.selected.emit(images)
                ),
                tr_n("{count:,} video", "{count:,} videos", len(clips.paths)): lambda: (
                    self.selected.emit(clips)
                ),
            }
            question = tr("There are both photos and videos. Which do you want to look at?")
            dialogs.show_message(self, question, choices=choices)
        elif images.paths or clips.paths:
            self.selected.emit(images if images.paths else clips)
        else:
            watch = {tr("Open it to watch for new photos"): lambda: self.selected.emit(images)}
            dialogs.show_message(self, str(create_no_media_error(images)), choices=watch)

    def paste(self) -> None:
        content = QApplication.clipboard().mimeData()
        if files := [Path(url.toLocalFile()) for url in content.urls() if url.isLocalFile()]:
            self.open_paths(files)
        elif content.hasImage():
            image, path = (
                QApplication.clipboard().image(),
                get_paste_directory() / f"pasted-{uuid.uuid4().hex[:8]}.png",
            )

            def save(job: Job) -> ImageFiles:
                path.parent.mkdir(parents=True, exist_ok=True)
                for previous in path.parent.glob("pasted-*.png"):
                    previous.unlink()
                if not image.save(str(path), quality=90):
                    raise InputError(tr("{path} cannot be written.", path=path))
                return ImageFiles([path], tr("Pasted image"))

            self._finding.submit(save, self.selected.emit)

    def _find_cameras(self) -> None:
        self._finding.submit(lambda job: list_cameras(), self._offer_cameras)

    def _offer_cameras(self, cameras: list[Camera]) -> None:
        if not cameras:
            dialogs.show_message(self, tr("No camera was found. Plug one in, and try again."))
        elif len(cameras) == 1:
            self.selected.emit(cameras[0])
        else:
            menu: QMenu = w.make_menu(
                ((str(item), functools.partial(self.selected.emit, item)) for item in cameras), self
            )
            menu.popup(self.camera_button.mapToGlobal(self.camera_button.rect().bottomLeft()))

    def _prompt_address(self) -> None:
        address = w.set_accessible_name(
            QLineEdit(placeholderText="rtsp://camera.local/stream"), tr("Address")
        )
        user, password = (
            w.set_accessible_name(QLineEdit(), tr("User")),
            w.set_accessible_name(QLineEdit(echoMode=QLineEdit.EchoMode.Password), tr("Password")),
        )
        fields = (
            w.make_column(w.make_label(item.accessibleName(), "muted"), item, gap=2)
            for item in (address, user, password)
        )
        form = dialogs.FormDialog(
            self, tr("An RTSP or HTTP stream"), w.make_column(*fields), tr("Detect")
        )

        def open_stream() -> None:
            try:
                self.selected.emit(parse_stream(address.text(), user.text(), password.text()))
            except InputError as error:
                dialogs.show_message(self, str(error))

        form.accepted.connect(open_stream)
        dialogs.open_dialog(form)
