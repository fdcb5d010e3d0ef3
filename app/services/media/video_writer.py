"""Write frames as H.264 in MP4, which browsers, phones and chat programs play."""

from collections.abc import Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter

from app.services.media.decoder import DEFAULT_FRAMES_PER_SECOND
from app.services.media.ffmpeg_decoders import read_timeline
from yolocore.errors import InputError
from yolocore.files import replace_atomically
from yolocore.images import RgbImage
from yolocore.language import tr
from yolocore.letterbox import resize_image

_TICKS_PER_SECOND = 60_000  # exact for 29.97 and 59.94 frames a second, and within MPEG-4's limit
_BITS_PER_PIXEL, _MIN_BIT_RATE = 0.15, 500_000
# The first that opens is used. OpenH264 is BSD-licensed and x264 is GPL, so a build may have either
# or neither. Then comes Windows' own H.264, and last a format for players but not browsers.
_ENCODERS: dict[str, dict[str, str]] = {
    "libopenh264": {},
    "libx264": {"preset": "veryfast", "crf": "21"},
    "h264_mf": {},
    "mpeg4": {},
}


class VideoWriter:
    """Encode frames at their timestamps, at the first frame's size. See `open_video_writer`."""

    def __init__(
        self, container: OutputContainer, frames_per_second: float, executor: Executor
    ) -> None:
        self.frame_count = 0
        self._executor = executor  # a thread, on which a frame is encoded while the next is drawn
        self._pending_encode: Future[None] | None = None
        self._container, self._frame_rate = container, frames_per_second
        self._stream: av.VideoStream | None = None
        self._converter = VideoReformatter()
        self._size_wh = (0, 0)
        self._first_seconds = 0.0
        self._pts = -1

    def write_frame(self, image: RgbImage, seconds: float) -> None:
        if self._stream is None:
            self._size_wh, self._first_seconds = (image.shape[1], image.shape[0]), seconds
            self._stream = self._add_stream()
        image = resize_image(image, self._size_wh)
        width, height = self._size_wh
        if width % 2 or height % 2:  # yuv420p requires even dimensions
            image = np.pad(image, ((0, height % 2), (0, width % 2), (0, 0)), mode="edge")
        frame = self._converter.reformat(
            av.VideoFrame.from_ndarray(image, "rgb24"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
        )
        self._wait_for_encoder()
        self._pts = max(self._pts + 1, round((seconds - self._first_seconds) * _TICKS_PER_SECOND))
        frame.pts, frame.time_base = self._pts, Fraction(1, _TICKS_PER_SECOND)
        self.frame_count += 1
        self._pending_encode = self._executor.submit(self._encode_frame, frame)

    def finish(self) -> None:
        self._wait_for_encoder()
        self._encode_frame(None)
        self._container.close()

    def _wait_for_encoder(self) -> None:
        if self._pending_encode:
            self._pending_encode.result()

    def _encode_frame(self, frame: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(frame) if self._stream else ():
            # MP4 keeps only the last frame's duration, which is set to the average.
            interval_count = self.frame_count - 1
            packet.duration = round(
                self._pts / interval_count
                if interval_count
                else _TICKS_PER_SECOND / self._frame_rate
            )
            self._container.mux(packet)

    def _add_stream(self) -> av.VideoStream:
        name = next(filter(self._can_open, _ENCODERS), "mpeg4")
        stream = self._container.add_stream(name, options=dict(_ENCODERS[name]))
        assert isinstance(stream, av.VideoStream)
        self._configure_codec(stream.codec_context)
        stream.time_base = stream.codec_context.time_base
        return stream

    def _can_open(self, encoder: str) -> bool:
        try:
            codec = av.CodecContext.create(encoder, "w")
            assert isinstance(codec, av.VideoCodecContext)
            self._configure_codec(codec)
            codec.open()
        except (av.FFmpegError, ValueError):
            return False
        return True

    def _configure_codec(self, codec: av.VideoCodecContext) -> None:
        codec.width, codec.height = (side + side % 2 for side in self._size_wh)
        codec.pix_fmt = "yuv420p"
        codec.framerate = Fraction(self._frame_rate).limit_denominator(1001)
        codec.time_base = Fraction(1, _TICKS_PER_SECOND)
        pixels_per_second = codec.width * codec.height * self._frame_rate
        codec.bit_rate = max(_MIN_BIT_RATE, round(pixels_per_second * _BITS_PER_PIXEL))
        codec.gop_size = max(1, round(2 * self._frame_rate))
        codec.max_b_frames = 0  # reordering would shift a variable-rate clip's length
        codec.colorspace, codec.color_range = Colorspace.ITU709, ColorRange.MPEG
        codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709


@contextmanager
def open_video_writer(
    path: Path, frames_per_second: float = DEFAULT_FRAMES_PER_SECOND
) -> Iterator[VideoWriter]:
    """Yield a writer. The file is moved to `path` only after its frame count is verified.

    Frames carry their own timestamps, so `frames_per_second` only guides the encoder.
    """
    with replace_atomically(path) as temporary_path:
        container = av.open(
            str(temporary_path.absolute()), "w", "mp4", options={"movflags": "+faststart"}
        )
        try:
            with ThreadPoolExecutor(1, "encoder") as executor:
                writer = VideoWriter(container, frames_per_second, executor)
                yield writer
                writer.finish()
            timeline = read_timeline(temporary_path) if writer.frame_count else None
        except av.FFmpegError as error:
            raise InputError(
                tr(
                    "The video {path} cannot be written: {reason}.",
                    path=path,
                    reason=error.strerror,
                )
            ) from error
        finally:
            with suppress(av.FFmpegError):
                container.close()
        if timeline is None or len(timeline.times) != writer.frame_count:
            raise InputError(tr("The video {path} could not be written whole.", path=path))
