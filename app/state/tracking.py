"""The tracks of the open clips, and their counts at the present lines and zones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Signal

from app.domain.datasets import Problem
from app.services.analysis.regions import RegionLayout
from app.services.analysis.tracks import ClipTracks
from app.services.analysis.video_counts import VideoCounts
from app.services.inference.clip_tracking import track_clips
from app.services.inference.predictors import ModelChoice
from app.services.inference.track_cache import load_tracks, store_tracks
from app.services.system.model_queue import Priority
from app.workers.jobs import Job, JobRunner, LatestJobRunner, ProgressReport
from yolocore.language import tr


@dataclass(frozen=True)
class TrackingSettings:
    """All that a clip's tracks depend on. With other settings it has to be tracked again."""

    model: ModelChoice
    class_names: tuple[str, ...]
    thresholds: tuple[float, ...]


@dataclass(frozen=True)
class CountedClip:
    """A clip's tracks and counts, for the wanted classes."""

    clip: ClipTracks
    counts: VideoCounts


class ClipCounter(QObject):
    changed = Signal()
    progressed = Signal(ProgressReport)

    def __init__(self, jobs: JobRunner, parent: QObject) -> None:
        super().__init__(parent)
        self.paths: Sequence[Path] = ()
        self.counted: dict[Path, CountedClip] = {}
        self.skipped: dict[Path, Problem] = {}
        self.is_tracking = False
        self._settings: TrackingSettings | None = None
        self._tracked: dict[Path, ClipTracks] = {}
        self._layout, self._classes = RegionLayout(), tuple[int, ...]()
        self._tracking, self._loading, self._counting = (
            LatestJobRunner(jobs),
            LatestJobRunner(jobs),
            LatestJobRunner(jobs),
        )
        self._is_stale = False
        self._on_complete: Callable[[], object] | None = None

    @property
    def is_complete(self) -> bool:
        return bool(self.counted) and len(self.counted) + len(self.skipped) == len(self.paths)

    def set_clips(self, paths: Sequence[Path], settings: TrackingSettings | None) -> None:
        """Take up clips, with any tracks that were made of them with these settings before."""
        if (paths, settings) == (self.paths, self._settings):
            return
        self._loading.cancel()
        self._counting.cancel()
        self.paths, self._settings = paths, settings
        self._tracked, self.counted, self.skipped = {}, {}, {}
        self.stop()
        if settings and paths:
            thresholds = np.array(settings.thresholds)

            def load_clips(job: Job) -> list[ClipTracks | None]:
                tracked_paths = job.progress.iterate("", paths)
                return [
                    load_tracks(path, settings.model, settings.class_names, thresholds)
                    for path in tracked_paths
                ]

            self._loading.submit(load_clips, lambda clips: self._add_clips(*filter(None, clips)))

    def set_layout(self, layout: RegionLayout, classes: tuple[int, ...]) -> None:
        if (layout, classes) != (self._layout, self._classes):
            self._layout, self._classes, self._is_stale = layout, classes, True
            self._recount_clips()

    def start_tracking(self, on_complete: Callable[[], object] | None = None) -> None:
        """Track the remaining clips, and call `on_complete` once all are counted."""
        self._on_complete = on_complete or self._on_complete
        if self.is_tracking or not (settings := self._settings):
            return
        paths = [path for path in self.paths if path not in self._tracked]
        if self.is_complete or not paths:
            self._recount_clips()
            return
        thresholds = np.array(settings.thresholds)
        # One bad clip among tracked ones is a row that says so, and no failure of the whole.
        may_all_fail = bool(self._tracked)

        def run_job(job: Job) -> None:
            def skip_clip(problem: Problem) -> None:
                job.post_callback(self.skipped.__setitem__, problem.file, problem)

            detector = settings.model.open()
            for clip in track_clips(
                detector, paths, thresholds, skip_clip, job.progress, may_all_fail=may_all_fail
            ):
                store_tracks(clip, settings.model, thresholds)
                job.post_callback(self._add_clips, clip)

        self.is_tracking, self.skipped = True, {}
        job = self._tracking.submit(
            run_job,
            lambda _: None,
            title=tr("Counting"),
            on_end=self._on_tracking_ended,
            priority=Priority.LONG,
        )
        job.stop_warning = tr(
            "A video is still being counted. If you stop, its count will have to start again."
        )
        job.progress_changed.connect(self._report_progress)
        self.changed.emit()

    def stop(self) -> None:
        self._tracking.cancel()
        self.is_tracking, self._on_complete = False, None
        self.changed.emit()

    def _report_progress(self) -> None:
        if isinstance(job := self.sender(), Job) and not job.is_abandoned:
            self.progressed.emit(job.last_progress)

    def _on_tracking_ended(self) -> None:
        self.is_tracking = False
        self._recount_clips()
        self.changed.emit()

    def _add_clips(self, *clips: ClipTracks) -> None:
        self._tracked.update((clip.path, clip) for clip in clips)
        self._recount_clips()

    def _recount_clips(self) -> None:
        """Count on a thread. Changes that come meanwhile, as in a drag, are counted next."""
        if self._counting.is_busy:
            return
        pending = [
            clip
            for path, clip in self._tracked.items()
            if self._is_stale or path not in self.counted
        ]
        layout, classes, self._is_stale = self._layout, self._classes, False
        if not pending:
            if not self.is_tracking:
                on_complete, self._on_complete = self._on_complete, None
                if on_complete and self.is_complete:
                    on_complete()
            return

        def count(job: Job) -> dict[Path, CountedClip]:
            selected = (clip.select_classes(classes) for clip in job.progress.iterate("", pending))
            return {
                clip.path: CountedClip(clip, clip.count_regions(layout).select_classes(classes))
                for clip in selected
            }

        def on_counted(counted: dict[Path, CountedClip]) -> None:
            self.counted.update(counted)
            self.changed.emit()
            self._recount_clips()

        self._counting.submit(count, on_counted)
