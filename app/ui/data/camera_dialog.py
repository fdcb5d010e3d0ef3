"""The dialog that captures camera frames into a project, manually or on a timer."""

from dataclasses import replace

from PySide6.QtCore import QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDoubleSpinBox, QWidget

from app.services.datasets.frames import add_frame
from app.services.media.cameras import list_cameras
from app.services.media.video import Camera, Frame, VideoSource
from app.state.feed import DisplayedFrame, Feed
from app.state.session import Session
from app.ui.common import dialogs
from app.ui.common import widgets as w
from app.ui.common.image_view import ImageView
from app.ui.shell import Shell
from yolocore.language import tr

_RESOLUTIONS = ((640, 480), (1280, 720), (1920, 1080), (3840, 2160))


class CameraDialog(dialogs.FormDialog):
    def __init__(self, shell: Shell, session: Session, parent: QWidget) -> None:
        self.view = ImageView()
        self.cameras: w.ComboBox[VideoSource] = w.ComboBox(tr("Camera"), {}, self.open_camera)
        self._resolution = w.ComboBox(
            tr("Resolution"),
            {size: f"{size[0]}×{size[1]}" for size in _RESOLUTIONS},
            self.open_camera,
        )
        self._resolution.set_value(_RESOLUTIONS[1])
        self.capture_button = w.make_button(
            tr("Capture (Space)"), self._capture_frame, "camera", "primary"
        )
        self.capture_button.setShortcut(QKeySequence("Space"))
        self.timer_box = w.make_check_box(tr("Capture every"))
        self.interval_box = w.set_accessible_name(
            QDoubleSpinBox(decimals=1, minimum=0.2, maximum=3600, value=2, suffix=" s"),
            tr("Capture every"),
        )
        self._status_label = w.make_label(role="muted")
        controls = w.make_row(
            self.capture_button, 8, self.timer_box, self.interval_box, w.STRETCH, self._status_label
        )
        content = w.make_column(
            w.make_row((self.cameras, 1), self._resolution), (self.view, 1), controls
        )
        super().__init__(parent, tr("Pictures from a camera"), content, tr("Done"))
        self.cancel_button.hide()
        self.resize(820, 620)
        self._shell, self._session = shell, session
        self._frame: Frame | None = None
        self._capture_count = 0
        self._feed = Feed(shell.jobs, self)
        self._feed.frame_ready.connect(self._show_frame)
        self._feed.failed.connect(self._show_message)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._capture_frame)
        self.timer_box.toggled.connect(self._update_timer)
        self.interval_box.valueChanged.connect(self._update_timer)
        self._show_message(tr("Looking for cameras…"))
        shell.jobs.start(self, lambda job: list_cameras(), self._show_cameras)

    def open_camera(self) -> None:
        if self.cameras.count():
            source = self.cameras.value
            self._show_message(tr("Opening {name}…", name=source))
            self._feed.start(
                replace(source, size_wh=self._resolution.value)
                if isinstance(source, Camera)
                else source
            )

    def done(self, result: int) -> None:
        self._timer.stop()
        self._feed.stop()
        self._shell.jobs.abandon(self)
        super().done(result)

    def _show_cameras(self, cameras: list[Camera]) -> None:
        self.cameras.set_options({camera: str(camera) for camera in cameras})
        self._show_message(tr("No camera was found. Plug one in, and try again."))
        self.open_camera()

    def _show_message(self, message: str) -> None:
        self._frame = None
        self.view.set_image(message, (1, 1))
        w.set_enabled(self.capture_button, disabled_reason=message)

    def _show_frame(self, feed_frame: DisplayedFrame) -> None:
        self._frame = feed_frame.frame
        self.view.set_image(feed_frame.pyramid, feed_frame.frame.size_wh, keep_view=True)
        w.set_enabled(self.capture_button, disabled_reason=None)
        width, height = feed_frame.frame.size_wh
        self._status_label.setText(
            tr(
                "{width}×{height}  ·  {count:,} taken",
                width=width,
                height=height,
                count=self._capture_count,
            )
        )

    def _update_timer(self) -> None:
        self._timer.stop()
        if self.timer_box.isChecked():
            self._timer.start(round(self.interval_box.value() * 1000))

    def _capture_frame(self) -> None:
        if frame := self._frame:
            session = self._session
            self._capture_count += 1
            self._shell.jobs.start(session, lambda job: add_frame(session.project, frame))
