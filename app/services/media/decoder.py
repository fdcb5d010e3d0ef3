"""The decoder interface that files, streams and cameras implement for `VideoReader`."""

import time
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from yolocore.boxes import Floats
from yolocore.images import RgbImage

DEFAULT_FRAMES_PER_SECOND = 30.0

TimeSpan = tuple[float, float]  # start and end, in seconds from the first frame


@dataclass(frozen=True, eq=False)
class DecodedFrame:
    image: RgbImage
    index: int
    seconds: float
    is_corrupt: bool = False


class Decoder(ABC):
    frames_per_second: float = DEFAULT_FRAMES_PER_SECOND
    times: Floats = np.zeros(0)
    damaged_spans: tuple[TimeSpan, ...] = ()

    @abstractmethod
    def read_frame(self) -> DecodedFrame | None: ...

    @abstractmethod
    def close(self) -> None: ...

    def skip_frame(self) -> bool:
        return self.read_frame() is not None

    def seek(self, index: int) -> None:
        raise TypeError(f"Cannot seek to index {index}: {type(self).__name__} is not seekable")


class LiveDecoder(Decoder):
    """A decoder that assigns each frame its index and timestamp on arrival."""

    def __init__(self) -> None:
        self._frame_count = 0
        self._start_time = 0.0

    @abstractmethod
    def _read_image(self) -> RgbImage | None: ...

    def read_frame(self) -> DecodedFrame | None:
        if (image := self._read_image()) is None:
            return None
        now = time.monotonic()
        self._start_time = self._start_time or now
        self._frame_count += 1
        return DecodedFrame(image, self._frame_count - 1, now - self._start_time)
