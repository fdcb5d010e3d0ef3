"""Tracking and counting on a camera or a stream, as its frames arrive."""

import itertools
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

import numpy as np

from app.domain.results import ImageResult
from app.services.analysis.video_counts import VideoCounts, describe_recording
from app.services.media.damage import describe_outage
from app.services.media.decoder import TimeSpan
from app.services.media.video import Frame, VideoSource
from yolocore.boxes import Floats
from yolocore.inference.predictor import PredictorInfo
from yolocore.tracking.borders import find_border_point, has_direction
from yolocore.tracking.counting import CountEvent, EventKind, Region, RegionCounter, create_counter
from yolocore.tracking.tracks import Point, Track

_MAX_HISTORY_LENGTH = 64
_MAX_PENDING_SECONDS = 1.0
_MIN_RATE_SECONDS = 5.0  # the first frames are slow, so an earlier frame rate is not reported


@dataclass
class _LiveTrack:
    appearance: CountEvent
    # One-frame segments in scene coordinates, of which the last `pending_count` are not counted.
    history: deque[Track] = field(default_factory=lambda: deque(maxlen=_MAX_HISTORY_LENGTH))
    pending_count: int = 0
    has_started: bool = False

    @property
    def xyxy(self) -> Floats:
        return np.concatenate([segment.xyxy for segment in self.history])


class LiveCounter:
    """A running count. It keeps the events and only recent boxes, so it can run for days."""

    def __init__(self, source: VideoSource, info: PredictorInfo) -> None:
        from yolocore.tracking.tracker import Tracker

        self.source, self._class_names = source, info.classes
        self.tracker = Tracker(info.confidence)
        self._counters: list[RegionCounter] = []
        self._regions: tuple[Region, ...] = ()
        self._appearances: list[CountEvent] = []
        self._present: dict[int, _LiveTrack] = {}
        self._start_time: datetime | None = None
        self._first_capture_time = self._seconds = 0.0
        self._frame_count = 0
        self._gaps: list[TimeSpan] = []

    def set_regions(self, regions: Sequence[Region]) -> None:
        """A region that is new, or has moved, counts from now on. The others keep their counts."""
        previous = {counter.region.points: counter for counter in self._counters}
        self._regions = tuple(regions)
        self._counters = [
            previous.pop(region.points) if region.points in previous else create_counter(region)
            for region in regions
        ]

    def update(self, result: ImageResult, frame: Frame, thresholds: Floats) -> ImageResult:
        """Return the result with only its tracked boxes, and their ids."""
        if self._start_time is None:
            self._start_time, self._first_capture_time = datetime.now(), frame.capture_time
        # Unlike `frame.seconds`, this continues if the source is opened again.
        previous_seconds, self._seconds = (
            self._seconds,
            frame.capture_time - self._first_capture_time,
        )
        self._frame_count += 1
        self.tracker.confidence = thresholds
        tracked = self.tracker.update(result.detections, frame.image, self._seconds, frame.index)
        if self.tracker.follows_gap:
            self._gaps.append((previous_seconds, self._seconds))
        for track_id in self._present.keys() - self.tracker.active_ids:
            self._end_track(track_id, may_have_exited=not self.tracker.follows_gap)
        for segment in self.tracker.pop_segments():
            self._add_segment(segment)
        return replace(result, detections=tracked)

    def finish(self) -> None:
        for track_id in list(self._present):
            self._end_track(track_id, may_have_exited=False)

    def get_counts(self) -> VideoCounts:
        """Return the counts so far. Their lists go on growing, so give other threads a `copy`."""
        return VideoCounts(
            self.source,
            self._class_names,
            self._regions,
            self._appearances,
            tuple(counter.events for counter in self._counters),
            self._seconds,
            self._start_time,
            tuple(self._iter_notes()),
            gaps=tuple(self._gaps),
        )

    def _iter_notes(self) -> Iterator[str]:
        name = str(self.source)
        yield from describe_outage(name, self._gaps)
        seconds = self._seconds - sum(end - start for start, end in self._gaps)
        frame_interval = seconds / (self._frame_count - 1) if seconds > _MIN_RATE_SECONDS else 0.0
        yield from describe_recording(
            name, frame_interval, self._appearances, self.tracker.camera.motion
        )

    def _add_segment(self, segment: Track) -> None:
        if (track := self._present.get(segment.id)) is None:
            track = _LiveTrack(CountEvent.from_track(EventKind.APPEARANCE, segment, 0))
            self._present[segment.id] = track
            self._appearances.append(track.appearance)
        track.appearance.class_index = segment.class_index
        track.appearance.stay_seconds = float(segment.seconds[0]) - track.appearance.seconds
        track.history.append(segment)
        track.pending_count += 1
        # A path begins at the image border, and that point is unknown until the object has moved.
        if (
            track.has_started
            or track.appearance.stay_seconds > _MAX_PENDING_SECONDS
            or track.pending_count == _MAX_HISTORY_LENGTH
            or has_direction(track.xyxy)
        ):
            self._count_pending_segments(track)

    def _count_pending_segments(self, track: _LiveTrack) -> None:
        segments = [track.history[index] for index in range(-track.pending_count, 0)]
        if not track.has_started and track.appearance.seconds > 0:
            segments[0] = replace(segments[0], entry_point=self._find_border(track.xyxy[::-1]))
        track.has_started, track.pending_count = True, 0
        for segment, counter in itertools.product(segments, self._counters):
            counter.add_segment(segment)

    def _end_track(self, track_id: int, may_have_exited: bool) -> None:
        track = self._present.pop(track_id)
        self._count_pending_segments(track)
        exit_point = self._find_border(track.xyxy) if may_have_exited else None
        for counter in self._counters:
            if exit_point:
                counter.add_segment(replace(track.history[-1], exit_point=exit_point))
            counter.end_track(track_id)

    def _find_border(self, scene_xyxy: Floats) -> Point | None:
        return find_border_point(scene_xyxy, self.tracker.size_wh, self.tracker.camera.pose)
