"""Capture on a dedicated thread, and keep only the newest frame so that latency stays bounded."""

import threading
import time
from dataclasses import replace
from pathlib import Path
from typing import Self

from app.services.media.certificates import UntrustedCertificateError
from app.services.media.damage import describe_damage
from app.services.media.video import Frame, Stream, VideoReader, VideoSource, describe_open_failure
from yolocore.errors import InputError
from yolocore.language import tr
from yolocore.letterbox import resize_image

_RECONNECT_SECONDS = 1.0


class LiveCapture:
    """Provide a source's newest frame. A file plays in real time, and supports pause and seek."""

    def __init__(self, source: VideoSource, size_wh: tuple[int, int] | None = None) -> None:
        """A live source's frames are scaled to `size_wh`, which defaults to the first one's."""
        self.source = source
        self.frame_count = 0
        self.duration_seconds = 0.0
        self.paused = False
        self.status = ""  # a message while a stream is disconnected, or on a file's damage
        self._condition = threading.Condition()
        self._frame: Frame | None = None
        self.error: Exception | None = None
        self._seek_index: int | None = None
        self._closed = False
        self._live_frame_count = 0
        self._live_start_time = 0.0
        self._live_size_wh = size_wh
        self._thread = threading.Thread(target=self._run_capture, name="capture", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._condition:
            self._closed = True
            self._condition.notify_all()
        self._thread.join(0.5)  # a thread that is blocked opening a stream exits at its timeout

    def take_frame(self, timeout: float = 0.1) -> Frame | None:
        """Return the newest unread frame, or None if none arrives within `timeout` seconds."""
        with self._condition:
            self._condition.wait_for(lambda: self._frame or self.error, timeout)
            frame, self._frame = self._frame, None
            if frame is None and self.error:
                raise self.error
            return frame

    def set_paused(self, paused: bool) -> None:
        with self._condition:
            self.paused = paused
            self._condition.notify_all()

    def seek(self, index: int) -> None:
        with self._condition:
            self._seek_index = index
            self._condition.notify_all()

    def _run_capture(self) -> None:
        try:
            with VideoReader(self.source) as reader:
                self.frame_count = reader.frame_count
                self.duration_seconds = reader.duration_seconds
                if isinstance(self.source, Path):
                    self.status = "".join(describe_damage(self.source, reader.damaged_spans))
                has_read_frame = (
                    self._play_file(reader)
                    if isinstance(self.source, Path)
                    else self._read_live_frames(reader)
                )
            if not self._closed and not (has_read_frame and isinstance(self.source, Stream)):
                raise InputError(describe_open_failure(self.source))
            self._reconnect_until_closed()
        except Exception as error:
            with self._condition:
                self.error = error
                self._condition.notify_all()

    def _read_live_frames(self, reader: VideoReader) -> bool:
        has_read_frame = False
        while not self._closed and (frame := reader.read()):
            has_read_frame, self.status = True, ""
            # Indices, timestamps and the frame size continue across a reconnection.
            self._live_start_time = self._live_start_time or frame.capture_time
            self._live_size_wh = self._live_size_wh or frame.size_wh
            self._publish_frame(
                replace(
                    frame,
                    image=resize_image(frame.image, self._live_size_wh),
                    size_wh=self._live_size_wh,
                    index=self._live_frame_count,
                    seconds=frame.capture_time - self._live_start_time,
                )
            )
            self._live_frame_count += 1
        return has_read_frame

    def _reconnect_until_closed(self) -> None:
        lost_status = tr("The stream {address} was lost. Reconnecting…", address=self.source)
        self.status = lost_status
        while not self._closed:
            with self._condition:
                if self._condition.wait_for(lambda: self._closed, _RECONNECT_SECONDS):
                    return
            try:
                with VideoReader(self.source) as reader:
                    self._read_live_frames(reader)
                self.status = lost_status
            except UntrustedCertificateError:
                raise
            except InputError:
                continue

    def _play_file(self, reader: VideoReader) -> bool:
        deadline, has_read_frame = time.monotonic(), False
        while True:
            with self._condition:
                self._condition.wait_for(self._is_interrupted, max(0, deadline - time.monotonic()))
                self._condition.wait_for(lambda: self._is_interrupted() or not self.paused)
                seek_index, self._seek_index = self._seek_index, None
            if self._closed:
                return has_read_frame
            if seek_index is not None:
                reader.seek(seek_index)
            if frame := reader.read():
                has_read_frame = True
                self._publish_frame(frame)
                next_index = min(frame.index + 1, reader.frame_count - 1)
                frame_duration = float(reader.times[next_index]) - frame.seconds
                now = time.monotonic()
                start_time = max(deadline, now - 0.05) if seek_index is None else now
                deadline = start_time + frame_duration
            elif has_read_frame:  # end of file: pause, and rewind for the next playback
                self.set_paused(True)
                reader.seek(0)
            else:
                return False

    def _is_interrupted(self) -> bool:
        return self._closed or self._seek_index is not None

    def _publish_frame(self, frame: Frame) -> None:
        with self._condition:
            self._frame = frame
            self._condition.notify_all()
