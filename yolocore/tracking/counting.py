"""Counting tracks as they cross lines and enter zones.

An object's position is the bottom center of its box, where it stands on the ground. Both counters
judge the straight path between frames, and have hysteresis in box sizes, so an object that lingers
on an edge counts once.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from typing import Self

import numpy as np

from yolocore.boxes import Flags, Floats, Ints, get_areas
from yolocore.tracking.tracks import Point as Point
from yolocore.tracking.tracks import Track

MARGIN = 0.25  # sizes: the distance past an edge that confirms a crossing
_FOOT_FRACTION = 0.95  # of a box's height, so that a truncated box still stands inside the image


@dataclass(frozen=True)
class Region:
    """A line, if it has two points, and otherwise the outline of a zone."""

    points: tuple[Point, ...]
    name: str = ""

    @property
    def is_line(self) -> bool:
        return len(self.points) == 2

    @property
    def forward(self) -> Point:
        """The unit vector of a forward crossing: rightwards, for a line drawn downwards."""
        (x1, y1), (x2, y2) = self.points[:2]
        length = float(np.hypot(x2 - x1, y2 - y1)) or 1.0
        return (y2 - y1) / length, (x1 - x2) / length

    def compute_distances(self, points: Floats) -> Floats:
        """Return the distance from each of `points` [n, 2] to the nearest edge."""
        starts = np.array(self.points, float)
        edges = np.roll(starts, -1, axis=0) - starts
        offsets = points[:, None] - starts
        along = ((offsets * edges).sum(2) / (edges**2).sum(1).clip(min=1e-9)).clip(0, 1)
        return np.asarray(np.linalg.norm(offsets - along[..., None] * edges, axis=2).min(1))

    def find_intersections(self, points: Floats) -> Floats:
        """Return where the path through `points` [n, 2] meets an edge, as fractional indices."""
        starts = np.array(self.points, float) @ [1, 1j]
        edges = np.roll(starts, -1) - starts
        path = points @ [1, 1j]
        steps, offsets = np.diff(path)[:, None], starts - path[:-1, None]
        with np.errstate(divide="ignore", invalid="ignore"):
            determinants = (steps.conj() * edges).imag
            along_step = (offsets.conj() * edges).imag / determinants
            along_edge = (offsets.conj() * steps).imag / determinants
        is_hit = (along_step >= 0) & (along_step <= 1) & (along_edge >= 0) & (along_edge <= 1)
        return np.asarray(np.unique(np.nonzero(is_hit)[0] + along_step[is_hit]))

    def contains(self, points: Floats) -> Flags:
        """Return whether each of `points` [n, 2] is inside, by the even-odd rule."""
        x1, y1 = np.array(self.points, float).T
        x2, y2 = np.roll(x1, -1), np.roll(y1, -1)
        x, y = points[:, :1], points[:, 1:]
        is_left = ((x - x1) * (y2 - y1) < (x2 - x1) * (y - y1)) == (y2 > y1)
        return np.asarray((((y1 > y) != (y2 > y)) & is_left).sum(1) % 2 == 1)


class EventKind(Enum):
    APPEARANCE = "appearance"
    FORWARD = "forward"
    BACKWARD = "backward"
    ENTRY = "entry"
    EXIT = "exit"


@dataclass(slots=True)
class CountEvent:
    kind: EventKind
    track_id: int
    class_index: int
    frame: int
    seconds: float
    stay_seconds: float = 0.0  # of an appearance or an entry; it grows while the object stays

    @classmethod
    def from_track(cls, kind: EventKind, track: Track, index: int) -> Self:
        seconds = float(track.seconds[index])
        return cls(kind, track.id, track.class_index, track.first_frame + index, seconds)


def compute_foot_points(xyxy: Floats) -> Floats:
    x1, y1, x2, y2 = xyxy.T
    return np.column_stack([(x1 + x2) / 2, y1 + _FOOT_FRACTION * (y2 - y1)]).astype(np.float64)


@dataclass(frozen=True, eq=False)
class _Path:
    """The polyline of a segment's foot points in scene coordinates, up to the image border."""

    points: Floats
    margins: Floats
    indices: Ints  # of the segment's box at or after each point

    @classmethod
    def from_segment(cls, segment: Track, previous_point: Floats | None) -> Self:
        """`previous_point` is the end of the track's previous segment, if there was one."""
        xyxy = segment.xyxy if segment.scene_xyxy is None else segment.scene_xyxy
        start = segment.entry_point if previous_point is None else previous_point
        head = [] if start is None else [start]
        tail = [] if segment.exit_point is None else [segment.exit_point]
        points = np.vstack([*head, compute_foot_points(xyxy), *tail])
        indices = (np.arange(len(points)) - len(head)).clip(0, len(xyxy) - 1)
        return cls(points, MARGIN * np.sqrt(get_areas(xyxy).clip(min=0))[indices], indices)

    def insert_points(self, positions: Floats) -> Self:
        """Return the path with further points at the fractional indices `positions`."""
        known = np.arange(len(self.points))
        positions = np.union1d(known, positions)
        points = np.column_stack([np.interp(positions, known, axis) for axis in self.points.T])
        following = np.ceil(positions).astype(np.intp)
        return type(self)(points, self.margins[following], self.indices[following])


class RegionCounter(ABC):
    """Accepts each track complete, or in segments from a live source."""

    def __init__(self, region: Region) -> None:
        self.region = region
        self.events: list[CountEvent] = []

    @abstractmethod
    def add_segment(self, segment: Track) -> None: ...

    @abstractmethod
    def end_track(self, track_id: int) -> None:
        """Release the state of a track that will get no more boxes."""


@dataclass
class _LineState:
    side: int  # that the track was last clearly on, or else began on: 1 is past the line
    point: Floats
    has_been_clear: bool = False
    crossing: CountEvent | None = None  # pending until the object is past the margin


class LineCounter(RegionCounter):
    def __init__(self, region: Region) -> None:
        super().__init__(region)
        self._start, end = np.array(region.points, float)
        self._along = (end - self._start) / max(((end - self._start) ** 2).sum(), 1e-9)
        self._forward = np.array(region.forward)
        self._states: dict[int, _LineState] = {}

    def add_segment(self, segment: Track) -> None:
        state = self._states.get(segment.id)
        path = _Path.from_segment(segment, state.point if state else None)
        points = path.points - self._start
        distances = points @ self._forward
        signs = np.where(distances > 0, 1, -1)
        is_clear = np.abs(distances) > path.margins
        if state is None:
            state = self._states[segment.id] = _LineState(int(signs[0]), path.points[-1])
        else:
            is_clear[0] = False  # the previous segment has judged this point
        state.point = path.points[-1]
        for index in _find_changes(signs * (1 + is_clear)):
            side = int(signs[index])
            if index and side != signs[index - 1]:
                fraction = distances[index - 1] / (distances[index - 1] - distances[index])
                intersection = points[index - 1] + fraction * (points[index] - points[index - 1])
                is_crossing = side != state.side and 0 <= intersection @ self._along <= 1
                kind = EventKind.FORWARD if side > 0 else EventKind.BACKWARD
                event = CountEvent.from_track(kind, segment, int(path.indices[index]))
                state.crossing = event if is_crossing else None
            if is_clear[index]:
                if state.crossing:
                    self.events.append(state.crossing)
                state.side, state.has_been_clear, state.crossing = side, True, None

    def end_track(self, track_id: int) -> None:
        # One that vanishes just past the line, as through a door, has crossed it. One that never
        # stood clear of it is only parked there.
        state = self._states.pop(track_id, None)
        if state and state.crossing and state.has_been_clear:
            self.events.append(state.crossing)


@dataclass
class _Visit:
    entry: CountEvent
    exit: CountEvent | None = None  # pending until the object is past the margin


class ZoneCounter(RegionCounter):
    """An object that is first seen inside has entered too."""

    def __init__(self, region: Region) -> None:
        super().__init__(region)
        self._visits: dict[int, _Visit] = {}
        self._last_points: dict[int, Floats] = {}

    def add_segment(self, segment: Track) -> None:
        previous_point = self._last_points.get(segment.id)
        path = _Path.from_segment(segment, previous_point)
        self._last_points[segment.id] = path.points[-1]
        # Between two frames, a fast object can pass through the zone, or through a gap in it.
        hits = self.region.find_intersections(path.points)
        path = path.insert_points(((hits[:-1] + hits[1:]) / 2)[np.diff(np.floor(hits)) == 0])
        first = int(previous_point is not None)  # the previous segment has judged that point
        points, indices = path.points[first:], path.indices[first:].tolist()
        is_inside = self.region.contains(points)
        if segment.id not in self._visits and not is_inside.any():
            return
        is_clear = ~is_inside & (self.region.compute_distances(points) > 2 * path.margins[first:])
        for position in _find_changes(is_inside + 2 * is_clear):
            visit, index = self._visits.get(segment.id), indices[position]
            if is_inside[position]:
                if visit is None:
                    entry = CountEvent.from_track(EventKind.ENTRY, segment, index)
                    self.events.append(entry)
                    visit = self._visits[segment.id] = _Visit(entry)
                visit.exit = None
            elif visit:
                visit.exit = visit.exit or CountEvent.from_track(EventKind.EXIT, segment, index)
                visit.entry.stay_seconds = visit.exit.seconds - visit.entry.seconds
                if is_clear[position]:
                    self._end_visit(segment.id)
        if (visit := self._visits.get(segment.id)) and not visit.exit:
            visit.entry.stay_seconds = float(segment.seconds[-1]) - visit.entry.seconds

    def end_track(self, track_id: int) -> None:
        self._last_points.pop(track_id, None)
        self._end_visit(track_id)

    def _end_visit(self, track_id: int) -> None:
        if (visit := self._visits.pop(track_id, None)) and visit.exit:
            self.events.append(visit.exit)


def create_counter(region: Region) -> RegionCounter:
    return LineCounter(region) if region.is_line else ZoneCounter(region)


def count_events(tracks: Iterable[Track], region: Region) -> list[CountEvent]:
    """Return the events of the complete `tracks` at `region`, in order of time."""
    counter = create_counter(region)
    for track in tracks:
        counter.add_segment(track)
        counter.end_track(track.id)
    return sorted(counter.events, key=lambda event: event.frame)


def _find_changes(states: Ints) -> list[int]:
    """Return index 0, and each index whose state differs from the previous one."""
    return [0, *(np.flatnonzero(np.diff(states)) + 1).tolist()]
