"""Videos, cameras and streams, as sources of frames. FFmpeg and OpenCV load on first use."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from app.formats.directory_scan import VIDEO_SUFFIXES as VIDEO_SUFFIXES
from app.services.media.addresses import is_address, split_address
from app.services.media.decoder import Decoder
from yolocore.boxes import Floats
from yolocore.errors import InputError
from yolocore.images import RgbImage
from yolocore.language import tr


@dataclass(frozen=True)
class Camera:
    index: int
    name: str = ""
    size_wh: tuple[int, int] | None = None  # requested; the camera uses its nearest size

    def __str__(self) -> str:
        return self.name or f"camera {self.index}"


@dataclass(frozen=True)
class Stream:
    """A network stream. Any part of `url` may be secret, so only `origin` is shown or stored."""

    url: str = field(repr=False)
    origin: str  # scheme, host and port

    def __str__(self) -> str:
        return self.origin


VideoSource = Camera | Stream | Path


@dataclass(frozen=True, eq=False)
class Frame:
    image: RgbImage  # RGB and upright; downscaled if `size_wh` is larger
    size_wh: tuple[int, int]
    source: VideoSource
    index: int = 0
    capture_time: float = field(default_factory=time.monotonic)
    seconds: float = 0.0  # since the first frame: by a file's own timestamps, or else by the clock
    is_corrupt: bool = False  # the decoder concealed errors in it, or lost data just before it

    @property
    def is_still(self) -> bool:
        return isinstance(self.source, Path) and not is_video(self.source)


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def parse_stream(address: str, user: str = "", password: str = "") -> Stream:
    return Stream(*split_address(address, user, password))


def parse_source(text: str) -> VideoSource:
    """Parse the command-line argument `text` as a stream, a camera index or a path."""
    if is_address(text):
        return parse_stream(text)
    if text.isdecimal() and not Path(text).exists():
        return Camera(int(text))
    return Path(text)


class VideoReader:
    """Read frames in order, all at the first frame's size.

    A file's frame has the same index whether it is read or sought.
    """

    def __init__(self, source: VideoSource) -> None:
        self.source = source
        decoder = _open_decoder(source)
        if decoder is None:
            raise InputError(describe_open_failure(source))
        self._decoder = decoder
        self.frames_per_second = decoder.frames_per_second  # the average, where the rate varies
        self.times: Floats = decoder.times  # of each frame of a file, in seconds from the first
        self.frame_count = len(self.times)  # 0 for a live source
        self.damaged_spans = decoder.damaged_spans  # those found without decoding

    @property
    def duration_seconds(self) -> float:
        return self.frame_count / self.frames_per_second

    def find_frame_index(self, seconds: float) -> int:
        """Return the index of the frame that is displayed at `seconds`."""
        return max(0, int(np.searchsorted(self.times, seconds + 1e-6)) - 1)

    def read(self) -> Frame | None:
        if not (decoded := self._decoder.read_frame()):
            return None
        height, width = decoded.image.shape[:2]
        return Frame(
            decoded.image,
            (width, height),
            self.source,
            decoded.index,
            seconds=decoded.seconds,
            is_corrupt=decoded.is_corrupt,
        )

    def skip_frame(self) -> bool:
        """Skip one frame, and return whether there was one."""
        return self._decoder.skip_frame()

    def seek(self, index: int) -> None:
        """Make `index` the next frame to read. A short forward seek decodes no frame twice."""
        self._decoder.seek(max(0, index))

    def read_frame_at(self, index: int) -> Frame | None:
        self.seek(index)
        return self.read()

    def close(self) -> None:
        self._decoder.close()

    def __iter__(self) -> Iterator[Frame]:
        return iter(self.read, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def read_frame_size(path: Path) -> tuple[int, int] | None:
    """Return the size at which the frames of `path` are read, or None if it has no frame."""
    from app.services.media import ffmpeg_decoders

    return ffmpeg_decoders.read_frame_size(path)


def describe_open_failure(source: VideoSource) -> str:
    """Return the error message for a `source` that cannot be opened."""
    if isinstance(source, Camera):
        return tr(
            "There is no picture from {source}. Check that it is plugged in, that no other "
            "program is using it, and that the system's privacy settings let apps use the camera.",
            source=source,
        )
    if isinstance(source, Stream):
        return tr(
            "The stream {source} does not answer. Check its address and password.", source=source
        )
    return (
        tr("{source} is damaged, or is not a video that can be read.", source=source)
        if source.exists()
        else tr("{source} does not exist.", source=source)
    )


def _open_decoder(source: VideoSource) -> Decoder | None:
    if isinstance(source, Camera):
        from app.services.media.camera_decoder import open_camera

        return open_camera(source.index, source.size_wh)
    from app.services.media import ffmpeg_decoders

    if isinstance(source, Stream):
        return ffmpeg_decoders.open_stream(source.url, source.origin)
    return ffmpeg_decoders.open_file(source)
