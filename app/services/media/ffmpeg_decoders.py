"""Decode video files and network streams with PyAV."""

import contextlib
import functools
import itertools
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from app.services.media import certificates
from app.services.media.container_damage import PacketLog
from app.services.media.decoder import (
    DEFAULT_FRAMES_PER_SECOND,
    DecodedFrame,
    Decoder,
    LiveDecoder,
    TimeSpan,
)
from app.services.media.frame_conversion import FrameConverter
from app.services.media.https_playlists import open_playlist
from yolocore.boxes import Floats, Ints
from yolocore.images import RgbImage

_TIMEOUT_SECONDS = 5.0
_MAX_DEMUX_ERRORS = 20_000  # in a row; MPEG-TS raises one for each 64 KB that it cannot parse


@dataclass(frozen=True, eq=False)
class VideoTimeline:
    """A file's frames in presentation order, read from its packets without decoding them."""

    times: Floats  # seconds from the first frame
    pts: Ints | None  # None where the timestamps do not identify frames, which are then counted
    keyframes: Ints  # indices of the frames at which decoding can start; the first is 0
    frames_per_second: float
    damaged_spans: tuple[TimeSpan, ...]


class FileDecoder(Decoder):
    def __init__(self, path: Path, timeline: VideoTimeline) -> None:
        self.times, self.frames_per_second = timeline.times, timeline.frames_per_second
        self.damaged_spans = timeline.damaged_spans
        self._path, self._timeline = path, timeline
        self._container = _open_container(path)
        self._frames = self._enumerate_frames(_iter_packets(self._container))
        self._converter = _create_converter(self._container, read_frame_size(path))
        self._has_decode_error = False  # since the last frame that was read
        self._decoded_index = -1  # of the last frame that the codec returned
        self._target_index = 0

    def read_frame(self) -> DecodedFrame | None:
        if (frame := self._decode_target_frame()) is None:
            return None
        is_corrupt = bool(self._has_decode_error or frame.is_corrupt or frame.decode_error_flags)
        self._has_decode_error, index = False, self._decoded_index
        image = self._converter.convert_frame(frame)
        return DecodedFrame(image, index, float(self.times[index]), is_corrupt)

    def skip_frame(self) -> bool:
        return self._decode_target_frame() is not None

    def seek(self, index: int) -> None:
        self._target_index = index

    def close(self) -> None:
        self._container.close()

    def _decode_target_frame(self) -> av.VideoFrame | None:
        if self._target_index >= len(self.times):
            return None
        keyframes = self._timeline.keyframes
        keyframe_position = int(np.searchsorted(keyframes, self._target_index, side="right")) - 1
        if not keyframes[keyframe_position] - 1 <= self._decoded_index < self._target_index:
            self._restart_decoding(keyframe_position)
        for self._decoded_index, frame in self._frames:  # noqa: B020 - the target is an attribute
            if self._decoded_index >= self._target_index:
                self._target_index = self._decoded_index + 1
                return frame
        self._decoded_index = self._target_index = len(self.times)
        return None

    def _restart_decoding(self, keyframe_position: int) -> None:
        """Restart decoding at `keyframes[keyframe_position]`, or at an earlier keyframe.

        Some containers seek past the requested time, so the result of each seek is checked.
        """
        pts, keyframes, step = self._timeline.pts, self._timeline.keyframes, 1
        while keyframe_position > 0 and pts is not None:
            with contextlib.suppress(av.FFmpegError):
                stream = self._container.streams.video[0]
                self._container.seek(int(pts[keyframes[keyframe_position]]), stream=stream)
                packets = _iter_packets(self._container)
                first_packet = next((packet for packet in packets if packet.is_keyframe), None)
                if (
                    first_packet
                    and first_packet.pts is not None
                    and first_packet.pts <= pts[self._target_index]
                ):
                    self._frames = self._enumerate_frames(itertools.chain([first_packet], packets))
                    return
            keyframe_position, step = keyframe_position - step, step * 2
        self._container.close()
        self._container = _open_container(self._path)
        self._frames = self._enumerate_frames(_iter_packets(self._container))

    def _enumerate_frames(self, packets: Iterable[Any]) -> Iterator[tuple[int, av.VideoFrame]]:
        pts, last_index = self._timeline.pts, -1

        def record_error() -> None:
            self._has_decode_error = True

        for count, frame in enumerate(_decode_packets(self._container, packets, record_error)):
            index = count if pts is None else int(np.searchsorted(pts, frame.pts or 0))
            if last_index < index < len(self.times):
                last_index = index
                yield index, frame


class StreamDecoder(LiveDecoder):
    def __init__(self, container: InputContainer) -> None:
        super().__init__()
        self._container = container
        self._frames = _decode_packets(container, _iter_packets(container))
        self._converter = _create_converter(container)
        self.frames_per_second = _get_nominal_rate(container)
        # A recording, or a segmented stream, arrives faster than real time.
        self._needs_pacing = container.format.name == "hls" or bool(container.duration)
        self._clock_offset: float | None = None

    def _read_image(self) -> RgbImage | None:
        if (frame := next(self._frames, None)) is None:
            return None
        if self._needs_pacing and frame.time is not None:
            now = time.monotonic()
            if self._clock_offset is None or abs(frame.time + self._clock_offset - now) > 1:
                self._clock_offset = now - frame.time
            time.sleep(max(0.0, frame.time + self._clock_offset - now))
        return self._converter.convert_frame(frame)

    def close(self) -> None:
        self._container.close()


def open_file(path: Path) -> FileDecoder | None:
    try:
        timeline = read_timeline(path)
        return FileDecoder(path, timeline) if timeline else None
    except (av.FFmpegError, FileNotFoundError):
        return None


def open_stream(url: str, origin: str) -> StreamDecoder | None:
    """Open `url`, or return None. FFmpeg's error is discarded, because it contains the full URL."""
    options = certificates.get_tls_options(url)
    options["rtsp_flags"] = "prefer_tcp"  # UDP loses packets, which corrupts frames
    # Which options apply depends on the protocol, and on redirects.
    warnings.filterwarnings("ignore", category=av.error.UnusedOptionWarning)
    container = None
    try:
        container = av.open(url, timeout=_TIMEOUT_SECONDS, container_options=options)
    except av.error.InvalidDataError:  # as for a playlist whose first segment failed to verify
        container = open_playlist(url, _TIMEOUT_SECONDS) if url.startswith("https:") else None
    except av.FFmpegError:
        pass
    if container is None:
        certificates.check_certificate(url, origin)
        return None
    if not _has_video(container):
        container.close()
        return None
    return StreamDecoder(container)


def read_frame_size(path: Path) -> tuple[int, int] | None:
    """Return the displayed size of the first frame of `path`, or None if it has no frame."""
    with contextlib.suppress(av.FFmpegError, OSError), _open_container(path) as container:
        if _has_video(container):
            container.streams.video[0].codec_context.thread_type = "SLICE"  # no frame delay
            for frame in _decode_packets(container, _iter_packets(container)):
                height, width = _create_converter(container).convert_frame(frame).shape[:2]
                return width, height
    return None


def read_metadata(path: Path) -> dict[str, str]:
    """Return the tags of the container at `path`, with lower-case keys."""
    with contextlib.suppress(av.FFmpegError, OSError), _open_container(path) as container:
        return {key.lower(): value for key, value in container.metadata.items()}
    return {}


def read_timeline(path: Path) -> VideoTimeline | None:
    """Return the timeline of `path`, or None without video. It is cached until the file changes."""
    file_stat = path.stat()
    return _scan_timeline(path.absolute(), file_stat.st_size, file_stat.st_mtime_ns)


@functools.lru_cache(16)
def _scan_timeline(path: Path, size: int, modified_ns: int) -> VideoTimeline | None:
    with _open_container(path) as container:
        if not _has_video(container):
            return None
        stream, rate = container.streams.video[0], _get_nominal_rate(container)
        # These store no presentation timestamps, so those of reordered frames are estimated.
        has_estimated_pts = (
            container.format.name in ("avi", "asf") and stream.codec_context.has_b_frames
        )
        # MPEG program streams timestamp only some frames, and the rest differ after a seek.
        # A seek in Dahua's DHAV can take seconds, and then lose frames.
        can_seek = container.format.name not in ("mpeg", "dhav")
        time_base = float(stream.time_base or 0)
        packet_log = PacketLog(container, rate)

        def iter_rows() -> Iterator[tuple[float, bool, bool]]:
            for packet in _iter_packets(container, all_streams=True):
                packet_log.add_packet(packet)
                if packet.stream.index == stream.index:
                    pts = np.nan if packet.pts is None else packet.pts
                    yield pts, packet.is_keyframe, packet.is_discard

        rows = np.fromiter(iter_rows(), np.dtype((np.float64, 3)))
        missing_count = (
            max(0, len(stream.index_entries) - len(rows)) if "mp4" in container.format.name else 0
        )
        rows = rows[rows[:, 2] == 0]  # an edit list trims off the others
        if not len(rows):
            return None
        timestamps, keyframe_timestamps = rows[:, 0], rows[rows[:, 1] > 0, 0]
        pts = np.unique(timestamps)
        has_valid_pts = not (
            has_estimated_pts
            or np.isnan(timestamps).any()
            or len(pts) < len(rows)
            or (np.diff(keyframe_timestamps) < 0).any()
        )
        times = (pts - pts[0]) * time_base if has_valid_pts else np.arange(len(rows)) / rate
        spans = tuple(packet_log.find_damage(times, missing_count))
    if has_valid_pts and times[-1]:
        rate = float(round((len(times) - 1) / times[-1], 6))
    if not has_valid_pts:
        return VideoTimeline(times, None, np.zeros(1, np.int64), rate, spans)
    keyframes = np.union1d([0], np.searchsorted(pts, keyframe_timestamps if can_seek else []))
    return VideoTimeline(times, pts.astype(np.int64), keyframes, rate, spans)


def _open_container(path: Path) -> InputContainer:
    # A playlist with a video's suffix must not open network connections.
    container = av.open(str(path.absolute()), options={"protocol_whitelist": "file"})
    if _has_video(container):
        container.streams.video[0].codec_context.thread_type = "AUTO"
    return container


def _has_video(container: InputContainer) -> bool:
    return bool(container.streams.video) and container.streams.video[0].codec_context is not None


def _get_nominal_rate(container: InputContainer) -> float:
    rate = float(container.streams.video[0].guessed_rate or 0)
    return rate if 0 < rate <= 1000 else DEFAULT_FRAMES_PER_SECOND


def _create_converter(
    container: InputContainer, size_wh: tuple[int, int] | None = None
) -> FrameConverter:
    return FrameConverter(container.streams.video[0].sample_aspect_ratio, size_wh)


def _iter_packets(container: InputContainer, all_streams: bool = False) -> Iterator[Any]:
    """Yield the video packets, or those of `all_streams`. Demuxing resumes after invalid data."""
    error_count = 0  # since the last packet
    while error_count < _MAX_DEMUX_ERRORS:
        try:
            for packet in container.demux() if all_streams else container.demux(video=0):
                if packet.size:
                    error_count = 0
                    yield packet
            return
        except (av.error.BlockingIOError, av.error.InvalidDataError):
            error_count += 1
        except av.FFmpegError:
            return


def _decode_packets(
    container: InputContainer, packets: Iterable[Any], on_error: Callable[[], object] = lambda: None
) -> Iterator[av.VideoFrame]:
    """Yield the frames in `packets`. A corrupt packet is skipped, and decoding continues."""
    codec = container.streams.video[0].codec_context
    for packet in itertools.chain(packets, [None]):  # None drains the codec
        try:
            yield from codec.decode(packet)
        except av.FFmpegError:
            on_error()
