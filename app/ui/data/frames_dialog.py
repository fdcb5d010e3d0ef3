"""The dialog that extracts video frames: time range, interval and estimated frame count."""

import math
import shutil
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QDoubleSpinBox, QLayout, QWidget

from app.services.datasets import frames
from app.services.media.video import VideoReader, describe_open_failure
from app.state.qt_images import to_qimage
from app.state.session import Session
from app.storage.tracks import read_frame_ids
from app.ui.common import dialogs
from app.ui.common import widgets as w
from app.ui.shell import Page, Shell
from app.workers.jobs import Job, JobRunner
from app.workers.loader import BackgroundCache
from yolocore.boxes import Floats
from yolocore.errors import InputError
from yolocore.language import tr, tr_n

_TRACKING_INTERVAL_SECONDS, _STILL_INTERVAL_SECONDS = 0.1, 1.0  # between frames
_MAX_TRACKING_SECONDS = 300  # longer videos default to separate images
_PREVIEW_WH = (240, 150)


@dataclass(frozen=True, eq=False)
class _VideoInfo:
    path: Path
    times: Floats
    frame_bytes: int  # encoded size of the first frame


class FramesDialog(dialogs.FormDialog):
    """When accepted, extracts the frames and opens the first one in the Label page."""

    def __init__(self, shell: Shell, session: Session, videos: list[Path], parent: QWidget) -> None:
        self.tracking_mode = w.SegmentedControl(
            {True: tr("Follow objects through the clip"), False: tr("Take separate pictures")},
            True,
            self._apply_mode,
        )
        self._mode_hint, self.count_label = (
            w.make_label(role="muted", wrap=True),
            w.make_label(role="heading"),
        )
        self.problem_label = w.make_label(role="warning", wrap=True)
        self.actual_interval_label = w.make_label(role="muted", wrap=True)
        self.interval_box = w.set_accessible_name(
            QDoubleSpinBox(decimals=2, minimum=0.01, maximum=3600, singleStep=0.1, suffix=" s"),
            tr("One frame every"),
        )
        self.skip_static_box = w.make_check_box(
            tr("Skip frames in which nothing has changed"), checked=True
        )
        self.start, self.end = (
            _TimePicker(tr("From"), shell.jobs),
            _TimePicker(tr("To"), shell.jobs),
        )
        content = w.make_column(
            w.make_row(self.tracking_mode, w.STRETCH),
            self._mode_hint,
            w.make_row(self.start, self.end, gap=16),
            w.make_row(
                w.make_label(tr("One frame every")),
                self.interval_box,
                8,
                self.skip_static_box,
                w.STRETCH,
            ),
            self.actual_interval_label,
            self.problem_label,
            self.count_label,
            gap=10,
        )
        super().__init__(parent, tr("Frames of a video"), content, tr("Add"))
        if layout := self.layout():
            layout.setSizeConstraint(QLayout.SizeConstraint.SetMinimumSize)
        self._shell, self._session = shell, session
        self._videos: list[_VideoInfo] | None = None
        self.problem_label.hide()
        for spin_box in (self.interval_box, self.start.seconds, self.end.seconds):
            spin_box.valueChanged.connect(self._show_count)
        self.skip_static_box.toggled.connect(self._show_count)
        self._apply_mode()
        shell.jobs.start(
            self, lambda job: _probe_videos(videos, job), lambda result: self._show_videos(*result)
        )

    def done(self, result: int) -> None:
        for owner in (self, self.start.previews, self.end.previews):
            self._shell.jobs.abandon(owner)
        if result and self._videos:
            paths = [video.path for video in self._videos]
            _start_frame_extraction(
                self._shell,
                self._session,
                paths,
                self.interval_box.value(),
                self._skips_static_frames,
                self._span,
            )
        super().done(result)

    @property
    def _span(self) -> frames.Span:
        end = self.end.seconds
        return self.start.seconds.value(), math.inf if end.value() == end.maximum() else end.value()

    @property
    def _skips_static_frames(self) -> bool:
        return self.skip_static_box.isChecked() and not self.tracking_mode.value

    def _show_videos(self, videos: list[_VideoInfo], problems: list[str]) -> None:
        self._videos = videos
        w.show_text(self.problem_label, "\n".join(problems[:3]))
        self.problem_label.setToolTip(w.format_tooltip(" ".join(problems)))
        if videos:
            longest_video = max(videos, key=lambda video: video.times[-1])
            self.start.show_video(longest_video, 0)
            self.end.show_video(longest_video, math.inf)
            is_short = sum(video.times[-1] for video in videos) <= _MAX_TRACKING_SECONDS
            self.tracking_mode.buttons[bool(is_short)].setChecked(True)
        self._apply_mode()

    def _apply_mode(self) -> None:
        is_tracking = self.tracking_mode.value
        self._mode_hint.setText(
            tr("Draw each object once, and its box follows it from frame to frame.")
            if is_tracking
            else tr("Frames that lie further apart, which you label one by one like photos.")
        )
        self.skip_static_box.setVisible(not is_tracking)
        self.interval_box.setValue(
            _TRACKING_INTERVAL_SECONDS if is_tracking else _STILL_INTERVAL_SECONDS
        )
        self._show_count()

    def _show_count(self) -> None:
        frame_count = byte_count = 0
        intervals: list[float] = []
        for video in self._videos or ():
            frame_times = video.times[
                frames.select_frame_indices(video.times, self.interval_box.value(), self._span)
            ]
            frame_count, byte_count = (
                frame_count + len(frame_times),
                byte_count + len(frame_times) * video.frame_bytes,
            )
            if len(frame_times) > 1:
                intervals.append((frame_times[-1] - frame_times[0]) / (len(frame_times) - 1))
        self._show_actual_interval(intervals)
        megabytes, disabled_reason = math.ceil(byte_count / 10**6), None
        if self._videos is None:
            disabled_reason = tr("Reading the video…")
        elif not frame_count:
            disabled_reason = tr("There is no frame to take.")
        elif byte_count > shutil.disk_usage(self._session.project.directory).free:
            disabled_reason = tr("The disk has no room for {size:,} MB of frames.", size=megabytes)
        text = tr_n(
            "{count:,} frame, about {size:,} MB",
            "{count:,} frames, about {size:,} MB",
            frame_count,
            size=megabytes,
        )
        self.count_label.setText(
            disabled_reason
            or (tr("At most {frames}", frames=text) if self._skips_static_frames else text)
        )
        w.set_enabled(self.confirm_button, disabled_reason=disabled_reason)

    def _show_actual_interval(self, intervals: list[float]) -> None:
        """Show the actual interval if rounding to whole frames changes the requested one."""
        interval_texts = dict.fromkeys(
            f"{interval:.2f}" for interval in sorted(intervals)[:1] + sorted(intervals)[-1:]
        )
        text = tr(
            "The nearest step in whole frames is {seconds} s, so that is used.",
            seconds="–".join(interval_texts),
        )
        w.show_text(
            self.actual_interval_label,
            text if interval_texts.keys() - {f"{self.interval_box.value():.2f}"} else "",
        )


class _TimePicker(QWidget):
    """Selects a time in a video with a spin box or slider, and previews that frame."""

    def __init__(self, name: str, jobs: JobRunner) -> None:
        super().__init__()
        self._video: _VideoInfo | None = None
        self.seconds = w.set_accessible_name(
            QDoubleSpinBox(decimals=1, maximum=0, suffix=" s"), name
        )
        self._slider, self._preview_label = (
            w.make_slider(name, 0, 0, 0),
            w.make_label(centered=True),
        )
        self._preview_label.setMinimumSize(*_PREVIEW_WH)
        self.previews = BackgroundCache(
            jobs, _load_preview, lambda _: self._show_preview(), capacity=8
        )
        self._preview_key: tuple[Path, float] | None = None
        self.setLayout(
            w.make_column(
                self._preview_label, self._slider, w.make_row(w.make_label(name), (self.seconds, 1))
            )
        )
        self._slider.valueChanged.connect(lambda tenths: self.seconds.setValue(tenths / 10))
        self.seconds.valueChanged.connect(self._on_time_changed)

    def show_video(self, video: _VideoInfo, seconds: float) -> None:
        self._video, tenths = video, math.ceil(video.times[-1] * 10)
        self._slider.setMaximum(tenths)
        self.seconds.setMaximum(tenths / 10)
        self.seconds.setValue(min(seconds, tenths / 10))
        self._on_time_changed()

    def _on_time_changed(self) -> None:
        self._slider.setValue(round(self.seconds.value() * 10))
        if self._video:
            self._preview_key = self._video.path, self.seconds.value()
            self.previews.request_keys([self._preview_key])
            self._show_preview()

    def _show_preview(self) -> None:
        if self._preview_key and isinstance(image := self.previews.get(self._preview_key), QImage):
            self._preview_label.setPixmap(QPixmap.fromImage(image))


def _load_preview(preview_key: tuple[Path, float]) -> QImage:
    with VideoReader(preview_key[0]) as reader:
        frame = reader.read_frame_at(reader.find_frame_index(preview_key[1]))
    return (to_qimage(frame.image) if frame else QImage()).scaled(
        *_PREVIEW_WH, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
    )


def _probe_videos(paths: list[Path], job: Job) -> tuple[list[_VideoInfo], list[str]]:
    """Return the readable videos in `paths`, and an error message for each unreadable one."""
    videos, problems = [], []
    for path in job.progress.iterate("", paths):
        try:
            with VideoReader(path) as reader:
                if not (first_frame := reader.read()):
                    raise InputError(describe_open_failure(path))
                videos.append(
                    _VideoInfo(path, reader.times, len(frames.encode_jpeg(first_frame.image)))
                )
        except InputError as error:
            problems.append(str(error))
    return videos, problems


def _start_frame_extraction(
    shell: Shell,
    session: Session,
    videos: list[Path],
    interval_seconds: float,
    skip_static: bool,
    span: frames.Span,
) -> None:
    project = session.project

    def extract_frames(job: Job) -> tuple[int, int | None]:
        frame_count = sum(
            frames.add_video(project, video, interval_seconds, skip_static, job.progress, span)
            for video in videos
        )
        images = project.store.iter_images(
            read_frame_ids(project.store, frames.get_clip_name(videos[0]))
        )
        return frame_count, next(
            (image.id for image in images if (image.seconds or 0) >= span[0]), None
        )

    def on_done(result: tuple[int, int | None]) -> None:
        frame_count, first_image_id = result
        shell.notice.emit(tr_n("Added {count:,} frame.", "Added {count:,} frames.", frame_count))
        if first_image_id:
            session.show_image(first_image_id)

    shell.page_requested.emit(Page.LABEL)
    shell.jobs.start(session, extract_frames, on_done, title=tr("Taking frames"))
