"""A clip's final tracks, as per-frame results and as counts at regions."""

import functools
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from app.domain.results import ImageResult
from app.services.analysis.regions import RegionLayout
from app.services.analysis.video_counts import VideoCounts, describe_recording
from app.services.media.clip_time import read_start_time
from app.services.media.damage import describe_damage, describe_outage
from app.services.media.decoder import TimeSpan
from yolocore.boxes import Detections, Floats, Ints
from yolocore.tracking.counting import (
    CountEvent,
    EventKind,
    compute_foot_points,
    count_events,
)
from yolocore.tracking.tracks import CameraMotion, Track

_MIN_PAUSE_SECONDS, _MIN_PAUSE_FRAMES = 2, 10


@dataclass(frozen=True, eq=False)
class ClipTracks:
    """A clip's final tracks, from which any line or zone is counted without the model."""

    path: Path
    class_names: tuple[str, ...]
    size_wh: tuple[int, int]
    times: Floats  # of each frame
    tracks: Sequence[Track]
    damaged_spans: tuple[TimeSpan, ...] = ()
    camera_motion: CameraMotion = CameraMotion.STATIC

    def select_classes(self, class_indices: Collection[int]) -> Self:
        """Return the tracks of some classes, numbered from 1 again."""
        selected = (track for track in self.tracks if track.class_index in class_indices)
        return replace(
            self, tracks=[replace(track, id=track_id) for track_id, track in enumerate(selected, 1)]
        )

    def get_tracks(self, frame: int) -> list[Track]:
        starts, stops = self._spans
        present = np.flatnonzero((starts <= frame) & (frame < stops)).tolist()
        return [self.tracks[index] for index in present]

    def get_detections(self, frame: int) -> Detections:
        tracks = self.get_tracks(frame)
        return Detections(
            np.array([t.xyxy[frame - t.first_frame] for t in tracks], float).reshape(-1, 4),
            np.array([t.scores[frame - t.first_frame] for t in tracks], float),
            np.array([t.class_index for t in tracks], np.int64),
            np.array([t.id for t in tracks], np.int64),
        )

    def get_trails(self, frame: int, seconds: float) -> list[tuple[Floats, int]]:
        """Return where each object in a frame stood over the last `seconds`, and its class."""
        since = int(np.searchsorted(self.times, self.times[frame] - seconds))
        return [
            (
                compute_foot_points(
                    t.xyxy[max(0, since - t.first_frame) : frame + 1 - t.first_frame]
                ),
                t.class_index,
            )
            for t in self.get_tracks(frame)
        ]

    def count_regions(self, layout: RegionLayout) -> VideoCounts:
        appearances = [
            replace(
                CountEvent.from_track(EventKind.APPEARANCE, track, 0),
                stay_seconds=float(np.ptp(track.seconds)),
            )
            for track in self.tracks
        ]
        regions, name = layout.scale_to(self.size_wh), self.path.name
        frame_interval = float(np.median(np.diff(self.times))) if len(self.times) > 1 else 0.0
        pauses = self._find_pauses(frame_interval)
        notes = (
            *describe_damage(self.path, self.damaged_spans),
            *describe_outage(name, pauses),
            *describe_recording(name, frame_interval, appearances, self.camera_motion),
            *layout.describe_scaling(name, self.size_wh),
        )
        return VideoCounts(
            self.path,
            self.class_names,
            regions,
            appearances,
            tuple(count_events(self.tracks, region) for region in regions),
            float(self.times[-1]) + frame_interval,
            read_start_time(self.path),
            notes,
            gaps=tuple(sorted([*self.damaged_spans, *pauses])),
        )

    def _find_pauses(self, frame_interval: float) -> list[TimeSpan]:
        """Return the long spans without a frame that are not reported as damage."""
        min_seconds = max(_MIN_PAUSE_SECONDS, _MIN_PAUSE_FRAMES * frame_interval)
        indices = np.flatnonzero(np.diff(self.times) > min_seconds)
        spans = [(float(self.times[i]) + frame_interval, float(self.times[i + 1])) for i in indices]
        return [
            (start, end)
            for start, end in spans
            if not any(low < end and start < high for low, high in self.damaged_spans)
        ]

    def get_result(self, frame: int) -> ImageResult:
        detections, seconds = self.get_detections(frame), float(self.times[frame])
        return ImageResult(self.path, self.size_wh, detections, frame, seconds)

    @functools.cached_property
    def _spans(self) -> Ints:
        spans = [(track.frames.start, track.frames.stop) for track in self.tracks]
        return np.array(spans, np.int64).reshape(-1, 2).T
