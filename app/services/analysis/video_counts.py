"""What was counted in one source: its objects, and what they did at each line and zone."""

import itertools
import math
import operator
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Self

import numpy as np

from app.services.analysis.regions import get_arrows
from app.services.media.decoder import TimeSpan
from app.services.media.video import VideoSource
from yolocore.language import tr
from yolocore.tracking.counting import CountEvent, EventKind, Region
from yolocore.tracking.tracks import CameraMotion

_MIN_STAY_INTERVALS = 2.5  # frame intervals for which the median object is in view
_MAX_FRAME_INTERVAL = 0.35  # seconds; just under 3 frames a second


@dataclass
class RegionTotals:
    """The sums of some events at one line or zone."""

    forward: int = 0
    backward: int = 0
    entries: int = 0
    seconds_inside: float = 0.0

    @classmethod
    def from_events(cls, events: Iterable[CountEvent]) -> Self:
        totals = cls()
        for event in events:
            totals.add(event)
        return totals

    def add(self, event: CountEvent) -> None:
        self.forward += event.kind is EventKind.FORWARD
        self.backward += event.kind is EventKind.BACKWARD
        self.entries += event.kind is EventKind.ENTRY
        self.seconds_inside += event.stay_seconds

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(operator.add, astuple(self), astuple(other)))

    def format_caption(self, region: Region) -> str:
        """Return the figures that are written beside a region on the picture."""
        if not region.is_line:
            return tr("{count:,} entered", count=self.entries)
        forward, backward = get_arrows(region)
        return f"{forward} {self.forward:,}   {backward} {self.backward:,}"


@dataclass(frozen=True, eq=False)
class VideoCounts:
    source: VideoSource
    class_names: tuple[str, ...]
    regions: tuple[Region, ...]
    appearances: Sequence[CountEvent]  # one for each object
    events: tuple[Sequence[CountEvent], ...]  # for each region
    duration_seconds: float
    start_time: datetime | None = None  # by the clock, if that is known
    notes: tuple[str, ...] = ()  # on what limits the counts, such as damage
    requested_classes: tuple[int, ...] = ()  # classes that are listed even where none was seen
    gaps: tuple[TimeSpan, ...] = ()  # the spans that were not observed

    @property
    def title(self) -> str:
        return self.source.name if isinstance(self.source, Path) else str(self.source)

    def copy(self) -> Self:
        """Return a copy with its own lists, which a live source no longer appends to."""
        events = tuple(list(region_events) for region_events in self.events)
        return replace(self, appearances=list(self.appearances), events=events)

    def select_classes(self, class_indices: Collection[int]) -> Self:
        if len(class_indices) == len(self.class_names):
            return self
        return replace(
            self,
            appearances=[event for event in self.appearances if event.class_index in class_indices],
            events=tuple(
                [e for e in region_events if e.class_index in class_indices]
                for region_events in self.events
            ),
            requested_classes=tuple(class_indices),
        )

    def count_objects(self) -> dict[int, int]:
        """Return the object count of each listed class, in descending order."""
        seen = Counter(event.class_index for event in self.appearances)
        others = (event.class_index for events in self.events for event in events)
        seen.update(dict.fromkeys([*self.requested_classes, *others], 0))
        return dict(seen.most_common())

    def count_relevant_objects(self) -> dict[int, int]:
        """Return `count_objects` without the classes that nobody chose and that met no region."""
        relevant = {
            *self.requested_classes,
            *(e.class_index for e in itertools.chain(*self.events)),
        }
        counts = self.count_objects()
        return {index: count for index, count in counts.items() if index in relevant} or counts

    def compute_totals(self) -> list[dict[int, RegionTotals]]:
        """For each region, the totals of each listed class."""
        classes = self.count_objects()
        totals = [{class_index: RegionTotals() for class_index in classes} for _ in self.regions]
        for by_class, events in zip(totals, self.events, strict=True):
            for event in events:
                by_class[event.class_index].add(event)
        return totals

    def to_json(self) -> dict[str, object]:
        """Return the form that `summary.json` holds."""
        names, parts = self.class_names, defaultdict[bool, list[object]](list)
        for region, by_class in zip(self.regions, self.compute_totals(), strict=True):
            parts[region.is_line].append(
                {
                    names[class_index]: [totals.forward, totals.backward]
                    if region.is_line
                    else {"entries": totals.entries, "seconds": round(totals.seconds_inside, 2)}
                    for class_index, totals in by_class.items()
                }
            )
        objects = {names[class_index]: count for class_index, count in self.count_objects().items()}
        notes = {"notes": self.notes} if self.notes else {}
        return {"objects": objects, "lines": parts[True], "zones": parts[False], **notes}


def merge_counts(batch: Sequence[VideoCounts]) -> VideoCounts:
    """Return the counts of clips that share their lines and zones, for the totals of them all."""
    return replace(
        batch[0],
        appearances=[event for counts in batch for event in counts.appearances],
        events=tuple(
            [event for events in region_events for event in events]
            for region_events in zip(*(counts.events for counts in batch), strict=True)
        ),
        duration_seconds=sum(counts.duration_seconds for counts in batch),
        notes=tuple(note for counts in batch for note in counts.notes),
    )


def describe_recording(
    name: str, frame_interval: float, appearances: Sequence[CountEvent], camera_motion: CameraMotion
) -> Iterator[str]:
    """Yield notes on a low frame rate and on camera motion. `frame_interval` is in seconds."""
    stays = [event.stay_seconds for event in appearances] or [math.inf]
    if frame_interval > min(_MAX_FRAME_INTERVAL, float(np.median(stays)) / _MIN_STAY_INTERVALS):
        yield tr(
            "{name} was counted at a low frame rate ({rate:.3g} a second). Counts can be wrong "
            "where objects move more than half their spacing between frames, or show in only "
            "two or three frames.",
            name=name,
            rate=1 / frame_interval,
        )
    if camera_motion is CameraMotion.COMPENSATED:
        yield tr(
            "The camera moves in {name}. Lines and zones were kept on the ground that they cover "
            "in the first frame.",
            name=name,
        )
    elif camera_motion is CameraMotion.TRAVELLING:
        yield tr(
            "The whole view moves on in {name}, as on a belt or a vehicle. Lines and zones were "
            "kept in place in the picture, so whatever passes them is counted.",
            name=name,
        )


def format_duration(seconds: float) -> str:
    """Return a length of time as 1:05, or as 2:01:05."""
    minutes, remainder = divmod(int(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{remainder:02}" if hours else f"{minutes}:{remainder:02}"


def format_moment(origin: datetime | None, seconds: float) -> datetime | str:
    """Return the time by the clock, or else a text that has hours, as Excel needs."""
    if origin:
        return origin + timedelta(seconds=seconds)
    return format_duration(seconds) if seconds >= 3600 else f"0:{format_duration(seconds):0>5}"
