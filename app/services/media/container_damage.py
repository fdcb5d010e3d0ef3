"""Find the damage that a demuxer skips without an error, from the packets that it does return."""

import math
from typing import Any

import numpy as np
from av.container import InputContainer

from app.services.media.decoder import TimeSpan

# The header of these formats states the duration. For others, FFmpeg estimates it from the data.
_FORMATS_WITH_DURATION = {"matroska", "flv", "asf", "avi", "mp4"}
_DURATION_TOLERANCE_SECONDS = 0.5
_MIN_SKIPPED_BYTES = 256
_REORDER_DEPTH = 6  # packets, between a frame's positions in file order and presentation order
_GAP_RATIO = 1.5  # of the median frame interval
# H.264 and HEVC escape every run of zeros, so a long one in a raw stream is overwritten data.
_RAW_FORMATS, _ZERO_RUN = {"h264", "hevc"}, bytes(2048)


class PacketLog:
    """Call `add_packet` with each packet of every stream, in file order."""

    def __init__(self, container: InputContainer, frames_per_second: float) -> None:
        self._container, self._stream = container, container.streams.video[0]
        self._formats = set(container.format.name.split(","))
        self._frame_seconds = 1 / frames_per_second
        # For each video packet: its seconds, and the unread bytes since the previous one.
        self._seconds: list[float] = []
        self._skipped_bytes: list[int] = []
        self._corrupt_indices: list[int] = []
        self._next_position: int | None = None
        self._pending_bytes = 0
        self._end_seconds = 0.0  # of any stream

    def add_packet(self, packet: Any) -> None:
        timestamp = packet.dts if packet.pts is None else packet.pts
        seconds = math.nan if timestamp is None else float(timestamp * packet.time_base)
        if timestamp is not None:
            end_seconds = seconds + float((packet.duration or 0) * packet.time_base)
            self._end_seconds = max(self._end_seconds, end_seconds)
        if packet.pos is not None:
            if self._next_position is not None:
                self._pending_bytes += packet.pos - self._next_position
            self._next_position = packet.pos
        if self._next_position is not None:
            self._next_position += packet.size
        if packet.stream.index != self._stream.index or packet.is_discard:
            return
        if packet.is_corrupt or (self._formats & _RAW_FORMATS and _ZERO_RUN in bytes(packet)):
            self._corrupt_indices.append(len(self._seconds))
        self._seconds.append(seconds)
        self._skipped_bytes.append(self._pending_bytes)
        self._pending_bytes = 0

    def find_damage(self, times: np.ndarray, missing_count: int) -> list[TimeSpan]:
        """Return the damaged spans. `times` has each frame's seconds, in presentation order.

        `missing_count` is the number of frames that the file's index lists but its data lacks.
        """
        step = float(np.median(np.diff(times))) if len(times) > 1 else self._frame_seconds
        ends = np.append(times[1:], times[-1] + step)
        spans = [(times[index], ends[index]) for index in self._corrupt_indices]
        spans += self._find_holes()
        lost_seconds = max(missing_count * step, self._get_lost_seconds(ends[-1] - times[-1]))
        if lost_seconds:
            # AVI has no timestamps, so the frames after a hole move up and the end falls short.
            index = int(np.argmax(self._skipped_bytes))
            is_hole = "avi" in self._formats and self._skipped_bytes[index] > _MIN_SKIPPED_BYTES
            start = times[index] if is_hole else ends[-1]
            spans.append((start, start + lost_seconds))
        return [(float(start), float(end)) for start, end in spans]

    def _find_holes(self) -> list[TimeSpan]:
        """Return the gaps in time that coincide with bytes that belong to no packet.

        A gap alone is a variable frame rate, and unread bytes alone are the container's overhead.
        """
        indices = np.flatnonzero(np.isfinite(self._seconds))
        seconds = np.sort(np.array(self._seconds)[indices])
        intervals, skipped = np.diff(seconds), np.array([0, *self._skipped_bytes[1:]])
        if "mp4" in self._formats or not intervals.any():  # MP4 is read by its index, not in order
            return []
        gaps = np.flatnonzero(intervals > _GAP_RATIO * np.median(intervals[intervals > 0]))
        windows = [
            slice(max(0, indices[gap] - _REORDER_DEPTH), indices[gap + 1] + _REORDER_DEPTH)
            for gap in gaps
        ]
        usual = np.minimum(skipped, 2 * np.quantile(skipped, 0.9))
        is_elsewhere = np.ones(len(skipped), bool)
        for window in windows:
            is_elsewhere[window] = False
        overhead = max(_MIN_SKIPPED_BYTES, 2 * np.where(is_elsewhere, skipped, usual).max())
        return [
            (seconds[gap] - seconds[0], seconds[gap + 1] - seconds[0])
            for gap, window in zip(gaps, windows, strict=True)
            if skipped[window].max() > overhead
        ]

    def _get_lost_seconds(self, step: float) -> float:
        """Return how much earlier the packets end than the header says, or 0."""
        container, stream = self._container, self._stream
        if not self._formats & _FORMATS_WITH_DURATION or not container.duration:
            return 0.0
        duration = container.duration / 1e6
        if "avi" in self._formats and stream.frames and stream.time_base:
            duration = float(stream.frames * stream.time_base)
        lost_seconds = duration - self._end_seconds
        return lost_seconds if lost_seconds > _DURATION_TOLERANCE_SECONDS + 2 * step else 0.0
