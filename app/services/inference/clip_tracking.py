"""Tracking whole clips."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from app.domain.datasets import Problem
from app.domain.progress import SILENT, Progress
from app.services.analysis.tracks import ClipTracks
from app.services.inference.stream import OnSkipped, predict_frames
from app.services.media.damage import DamageLog
from yolocore.boxes import Floats
from yolocore.errors import InputError
from yolocore.inference.predictor import Predictor
from yolocore.language import tr
from yolocore.tracking.tracks import WEAK_SCORE_FRACTION


def configure_for_tracking(predictor: Predictor, thresholds: Floats) -> Predictor:
    """Return `predictor`, set to also report the low-score boxes that can continue a track."""
    return predictor.with_confidence(WEAK_SCORE_FRACTION * float(thresholds.min()))


def track_clip(
    predictor: Predictor, path: Path, thresholds: Floats, progress: Progress = SILENT
) -> ClipTracks:
    """Tracks of every class, since an object's class is known only once it has been followed."""
    from yolocore.tracking.refinement import refine
    from yolocore.tracking.tracker import Tracker

    damage, tracker = DamageLog(path), Tracker(thresholds, record=True)
    predictor = configure_for_tracking(predictor, thresholds)
    for result, frame in predict_frames(predictor, path, progress=progress):
        tracker.update(result.detections, frame.image, frame.seconds, frame.index)
        damage.add_frame(frame)
    times, size_wh, classes = damage.times, tracker.size_wh, predictor.info.classes
    tracks = refine(tracker.finish(), times, size_wh)
    return ClipTracks(
        path, classes, size_wh, times, tracks, damage.get_spans(), tracker.camera.motion
    )


def track_clips(
    predictor: Predictor,
    paths: Sequence[Path],
    thresholds: Floats,
    on_skipped: OnSkipped,
    progress: Progress = SILENT,
    may_all_fail: bool = False,
) -> Iterator[ClipTracks]:
    """Yield the tracks of each readable clip. Raise if none is, unless `may_all_fail`."""
    failures = 0
    for number, path in enumerate(paths, 1):
        stage = (
            tr("Counting")
            if len(paths) == 1
            else tr("Counting clip {number:,} of {count:,}", number=number, count=len(paths))
        )
        try:
            clip = track_clip(predictor, path, thresholds, _replace_stage(progress, stage))
        except InputError as error:
            if (failures := failures + 1) == len(paths) and not may_all_fail:
                raise
            on_skipped(Problem(path, str(error)))
        else:
            yield clip


def _replace_stage(progress: Progress, stage: str) -> Progress:
    return replace(
        progress, on_report=lambda _, done, total: progress.on_report(stage, done, total)
    )
