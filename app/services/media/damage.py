"""The spans of a clip that are missing or corrupt."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from app.services.media.decoder import TimeSpan
from app.services.media.video import Frame, VideoReader
from yolocore.language import tr

_MAX_LISTED_SPANS = 5
_MERGE_SECONDS = 0.5  # spans that are nearer than this are reported as one


class DamageLog:
    """Call `add_frame` with every frame that is decoded from `path`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with VideoReader(path) as reader:
            self.times, self._container_spans = reader.times, reader.damaged_spans
            self._end_seconds = float(reader.times[-1]) + 1 / reader.frames_per_second
        self._is_intact = np.zeros(len(self.times), bool)

    def add_frame(self, frame: Frame) -> None:
        self._is_intact[frame.index] = not frame.is_corrupt

    def get_spans(self) -> tuple[TimeSpan, ...]:
        starts, ends = self.times, np.append(self.times[1:], self._end_seconds)
        lost = zip(starts[~self._is_intact].tolist(), ends[~self._is_intact].tolist(), strict=True)
        return _merge_spans([*self._container_spans, *lost])

    def describe(self) -> tuple[str, ...]:
        return describe_damage(self._path, self.get_spans())


def describe_damage(path: Path, spans: Sequence[TimeSpan]) -> tuple[str, ...]:
    """Return a note that lists the damaged `spans` of `path`, unless there are none."""
    note = tr(
        "{name} is damaged at {spans}. Objects in that time may be missed or counted twice.",
        name=path.name,
        spans=format_spans(spans),
    )
    return (note,) if spans else ()


def describe_outage(name: str, spans: Sequence[TimeSpan]) -> tuple[str, ...]:
    """Return a note that lists the `spans` in which the source `name` has no frames, if any."""
    note = tr(
        "No frames came from {name} at {spans}, so nothing was counted in that time.",
        name=name,
        spans=format_spans(spans),
    )
    return (note,) if spans else ()


def format_spans(spans: Sequence[TimeSpan]) -> str:
    texts = [" – ".join(map(_format_time, span)) for span in spans[:_MAX_LISTED_SPANS]]
    if omitted_count := len(spans) - len(texts):
        texts.append(tr("and {count:,} more", count=omitted_count))
    return ", ".join(texts)


def _format_time(seconds: float) -> str:
    minutes, remainder = divmod(round(seconds, 1), 60)
    return f"{minutes:.0f}:{remainder:04.1f}"


def _merge_spans(spans: Iterable[TimeSpan]) -> tuple[TimeSpan, ...]:
    merged: list[TimeSpan] = []
    for start, end in sorted(spans):
        if merged and start - merged[-1][1] < _MERGE_SECONDS:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return tuple(merged)
