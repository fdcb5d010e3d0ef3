"""An object's labels through a clip, and the gaps between them that tracking fills."""

import bisect
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from app.domain.labels import Box, Corners, Origin, ProjectImage, Suggestion

_PERIOD_SECONDS, _ASSISTED_FRACTION = 40, 0.75


@dataclass(frozen=True, slots=True)
class TrackedSuggestion(Suggestion):
    """A suggestion that was propagated from a track's labels. It is computed, never stored."""

    origin: Origin = Origin.FOLLOWED  # of the label that it becomes
    is_uncertain: bool = False  # it matched weakly, or could have jumped to another object


@dataclass(frozen=True)
class TrackGap:
    """The frames after `start` and before `stop`, on which a track continues without labels."""

    start: int
    label: Box  # on `start`
    stop: int
    target: Corners | None  # the label on `stop`, unless the track ends there


@dataclass(frozen=True)
class LabelTrack:
    """One object's labels. A frame is an index among the project's frames of the clip."""

    labels: Mapping[int, Box]  # by frame
    ends: Sequence[int]  # in order. From such a frame to its next label, the object is not there
    frame_count: int

    @cached_property
    def frames(self) -> list[int]:
        return sorted(self.labels)

    @cached_property
    def labelled_spans(self) -> list[range]:
        return group_consecutive(self.frames)

    @cached_property
    def keyframes(self) -> list[int]:
        """The frames on which the user drew or adjusted the box."""
        return [frame for frame in self.frames if self.labels[frame].origin is Origin.DRAWN]

    @cached_property
    def gaps(self) -> list[TrackGap]:
        gaps = []
        for span, next_span in itertools.zip_longest(self.labelled_spans, self.labelled_spans[1:]):
            start, stop = span[-1], next_span.start if next_span else self.frame_count
            later_ends = self.ends[bisect.bisect_right(self.ends, start) :]
            stop = min([stop, *later_ends[:1]])
            if stop > start + 1:
                target = self.labels[stop].xyxy if stop in self.labels else None
                gaps.append(TrackGap(start, self.labels[start], stop, target))
        return gaps


def is_frame_withheld(frames: Sequence[ProjectImage], frame: int) -> bool:
    """Return whether `frame` gets no model assistance, as the end of each period does not.

    A model cannot be scored on boxes that it positioned.
    """
    first, current, last = (frames[index].seconds or 0 for index in (0, frame, -1))
    period = min(_PERIOD_SECONDS, last - first) or 1
    return current > first and -(current - first) % period < (1 - _ASSISTED_FRACTION) * period


def group_consecutive(frames: Sequence[int]) -> list[range]:
    """Return the ascending `frames` as ranges of consecutive values."""
    ranges, start = [], 0
    while start < len(frames):
        # Within a span, a value minus its index is constant.
        stop = bisect.bisect(
            range(len(frames)), frames[start] - start, key=lambda index: frames[index] - index
        )
        ranges.append(range(frames[start], frames[stop - 1] + 1))
        start = stop
    return ranges
