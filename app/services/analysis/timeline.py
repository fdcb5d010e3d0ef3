"""The clips of one camera on a shared timeline, and their counts in each of its intervals."""

import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np

from app.domain.measurement import TimeSettings
from app.services.analysis.regions import get_direction_names
from app.services.analysis.video_counts import VideoCounts, format_duration, merge_counts
from app.services.media.clip_time import get_camera_name
from yolocore.boxes import Floats, Ints
from yolocore.errors import InputError
from yolocore.language import tr
from yolocore.tracking.counting import EventKind

INTERVAL_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 10_800, 21_600, 86_400)
MAX_INTERVAL_COUNT = 100_000
_MAX_AUTOMATIC_COUNT = 40
_MAX_OVERLAP_SECONDS = 2  # of consecutive clips, whose names give only whole seconds
_MIN_OBSERVED_SECONDS = 0.005


class IntervalSeries(NamedTuple):
    region: str
    direction: str
    class_index: int
    counts: Ints  # [intervals]


@dataclass(frozen=True, eq=False)
class Timeline:
    title: str
    clips: Sequence[VideoCounts]
    offsets: Sequence[float]  # of each clip from the start of the first interval, in seconds
    origin: datetime | None  # that start by the clock
    interval_seconds: int
    classes: Sequence[int]

    @functools.cached_property
    def edges(self) -> Ints:
        """The start of each interval, and the end of the last."""
        end = self.offsets[-1] + self.clips[-1].duration_seconds - _MIN_OBSERVED_SECONDS
        return np.arange(max(1, math.ceil(end / self.interval_seconds)) + 1) * self.interval_seconds

    @functools.cached_property
    def observed_seconds(self) -> Floats:
        times, totals = [0.0], [0.0]  # the observed time so far is piecewise linear
        for clip, offset in zip(self.clips, self.offsets, strict=True):
            ends = [0, *itertools.chain(*clip.gaps), clip.duration_seconds]
            for start, end in zip(ends[::2], ends[1::2], strict=True):
                start = max(offset + start, times[-1])
                end = max(offset + min(end, clip.duration_seconds), start)
                times += [start, end]
                totals += [totals[-1], totals[-1] + end - start]
        return np.asarray(np.diff(np.interp(self.edges, times, totals)).round(2))

    def count_events(self, region_index: int | None) -> list[IntervalSeries]:
        """Return a line's crossings by direction and class, a zone's entries, or new objects."""
        region = None if region_index is None else self.clips[0].regions[region_index]
        directions = (
            {EventKind.ENTRY: tr("entered")} if region else {EventKind.APPEARANCE: tr("appeared")}
        )
        if region and region.is_line:
            kinds = EventKind.FORWARD, EventKind.BACKWARD
            directions = dict(zip(kinds, get_direction_names(region), strict=True))
        seconds = defaultdict[tuple[EventKind, int], list[float]](list)
        for clip, offset in zip(self.clips, self.offsets, strict=True):
            for event in clip.appearances if region_index is None else clip.events[region_index]:
                seconds[event.kind, event.class_index].append(offset + event.seconds)
        name, edges = region.name if region else tr("Whole picture"), [*self.edges[:-1], np.inf]
        return [
            IntervalSeries(name, direction, index, np.histogram(seconds[kind, index], edges)[0])
            for kind, direction in directions.items()
            for index in self.classes
        ]

    def format_label(self, seconds: float) -> str:
        if not self.origin:
            return format_duration(seconds)
        pattern = "%H:%M:%S" if self.interval_seconds % 60 else "%H:%M"
        prefix = "%m-%d " * int(self.edges[-1] > INTERVAL_SECONDS[-1])
        return f"{self.origin + timedelta(seconds=seconds):{prefix}{pattern}}"


def apply_start_time(
    batch: Sequence[VideoCounts], start_time: datetime | None
) -> list[VideoCounts]:
    """Shift the timed clips so that the first starts at `start_time`. If none is, all follow it."""
    first_time = min((clip.start_time for clip in batch if clip.start_time), default=None)
    if start_time is None:
        return list(batch)
    if first_time:
        shift = start_time - first_time
        return [replace(c, start_time=c.start_time + shift) if c.start_time else c for c in batch]
    offsets = itertools.accumulate((clip.duration_seconds for clip in batch[:-1]), initial=0.0)
    return [
        replace(clip, start_time=start_time + timedelta(seconds=offset))
        for clip, offset in zip(batch, offsets, strict=True)
    ]


def describe_overlaps(batch: Sequence[VideoCounts]) -> list[str]:
    """Return a note on the first two clips of each camera that overlap in time."""
    pairs = (_find_overlap(clips) for clips in _group_by_camera(batch).values())
    return [
        tr(
            "{first} and {second} overlap in time, so the clips do not share a timeline. If one "
            "is a copy, the totals count its objects twice.",
            first=first.title,
            second=second.title,
        )
        for first, second in filter(None, pairs)
    ]


def build_timelines(batch: Sequence[VideoCounts], settings: TimeSettings) -> list[Timeline]:
    """Return a timeline for each camera, and for each clip that has no time or overlaps another."""
    parts: list[tuple[str, list[VideoCounts]]] = []
    for camera, clips in _group_by_camera(apply_start_time(batch, settings.start_time)).items():
        if len(clips) == 1 or _find_overlap(clips):
            parts += [(str(clip.source), [clip]) for clip in clips]
        else:
            parts.append((str(camera), clips))
    duration = max(
        _get_offset(clips[-1], clips[0].start_time) + clips[-1].duration_seconds
        for _, clips in parts
    )
    interval = settings.interval_seconds or _choose_interval(duration)
    if duration / interval > MAX_INTERVAL_COUNT:
        raise InputError(
            tr(
                "The clips span {duration}, or over {limit:,} intervals. Choose a longer one.",
                duration=format_duration(duration),
                limit=MAX_INTERVAL_COUNT,
            )
        )
    classes = list(merge_counts(batch).count_relevant_objects())
    return [_create_timeline(title, clips, interval, classes) for title, clips in parts]


def _create_timeline(
    title: str, clips: Sequence[VideoCounts], interval_seconds: int, classes: Sequence[int]
) -> Timeline:
    if origin := clips[0].start_time:
        origin -= (origin - datetime.combine(origin, time())) % timedelta(seconds=interval_seconds)
    offsets = [_get_offset(clip, origin) for clip in clips]
    return Timeline(title, clips, offsets, origin, interval_seconds, classes)


def _choose_interval(duration_seconds: float) -> int:
    min_seconds, day = duration_seconds / (_MAX_AUTOMATIC_COUNT - 1), INTERVAL_SECONDS[-1]
    days = math.ceil(min_seconds / day) * day
    return next((seconds for seconds in INTERVAL_SECONDS if seconds >= min_seconds), days)


def _get_offset(clip: VideoCounts, origin: datetime | None) -> float:
    return (clip.start_time - origin).total_seconds() if clip.start_time and origin else 0.0


def _group_by_camera(batch: Sequence[VideoCounts]) -> dict[object, list[VideoCounts]]:
    """Return each camera's clips in order of time. A clip without a time is alone."""
    by_camera = defaultdict[object, list[VideoCounts]](list)
    for clip in sorted(batch, key=lambda clip: clip.start_time or datetime.max):
        if isinstance(camera := clip.source, Path) and clip.start_time:
            camera = camera.parent / get_camera_name(camera)
        by_camera[camera].append(clip)
    return by_camera


def _find_overlap(clips: Sequence[VideoCounts]) -> tuple[VideoCounts, VideoCounts] | None:
    for first, second in itertools.pairwise(clips):
        overlap = first.duration_seconds - _get_offset(second, first.start_time)
        if overlap > min(_MAX_OVERLAP_SECONDS, first.duration_seconds / 2):
            return first, second
    return None
