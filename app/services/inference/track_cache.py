"""Clips' final tracks on disk, so that opening a clip again does not take the model again."""

import contextlib
import hashlib
import zipfile
from pathlib import Path

import numpy as np

from app.services.analysis.tracks import ClipTracks
from app.services.inference.predictors import ModelChoice
from app.services.system.paths import get_data_directory, to_absolute_path
from yolocore.boxes import Floats
from yolocore.files import replace_atomically
from yolocore.tracking.tracks import CameraMotion, Point, Track

_VERSION = 2  # raise it when the same settings would give other tracks
_MAX_BYTES = 2**30
_NO_POINT = (np.nan, np.nan)


def load_tracks(
    path: Path, model: ModelChoice, class_names: tuple[str, ...], thresholds: Floats
) -> ClipTracks | None:
    """Return the cached tracks of this file under these settings, or None."""
    try:
        with np.load(_get_cache_path(path, model, thresholds)) as saved:
            times, boxes, scene_boxes, spans, borders, damage, facts = (
                saved[name]
                for name in ("times", "boxes", "scene_boxes", "spans", "borders", "damage", "facts")
            )
    except (OSError, EOFError, ValueError, zipfile.BadZipFile):
        return None
    tracks, start = [], 0
    for index, (class_index, first, length) in enumerate(spans.tolist()):
        rows, seconds = slice(start, start + length), times[first : first + length]
        scene_xyxy = scene_boxes[rows] if len(scene_boxes) else None
        values = seconds, boxes[rows, :4], boxes[rows, 4], scene_xyxy
        entry_point, exit_point = map(_decode_point, borders[index])
        tracks.append(Track(index + 1, class_index, first, *values, entry_point, exit_point))
        start += length
    width, height, motion = facts.tolist()
    damaged_spans = tuple(map(tuple, damage.tolist()))
    return ClipTracks(
        path, class_names, (width, height), times, tracks, damaged_spans, CameraMotion(motion)
    )


def store_tracks(clip: ClipTracks, model: ModelChoice, thresholds: Floats) -> None:
    """Keep the tracks if there is room. The oldest files make way."""
    boxes = [np.column_stack([track.xyxy, track.scores]) for track in clip.tracks]
    scene_boxes = [track.scene_xyxy for track in clip.tracks if track.scene_xyxy is not None]
    with contextlib.suppress(OSError):
        file = _get_cache_path(clip.path, model, thresholds)
        with replace_atomically(file) as temporary_path:
            np.savez(
                temporary_path,
                times=clip.times,
                boxes=np.concatenate([np.zeros((0, 5), np.float32), *boxes]),
                spans=[(t.class_index, t.first_frame, len(t.frames)) for t in clip.tracks],
                scene_boxes=np.concatenate([np.zeros((0, 4), np.float32), *scene_boxes]),
                borders=[
                    (t.entry_point or _NO_POINT, t.exit_point or _NO_POINT) for t in clip.tracks
                ],
                damage=clip.damaged_spans,
                facts=[*clip.size_wh, clip.camera_motion],
            )
        size = 0
        for entry in sorted(file.parent.iterdir(), key=lambda entry: -entry.stat().st_mtime):
            if (size := size + entry.stat().st_size) > _MAX_BYTES:
                entry.unlink()


def _decode_point(xy: Floats) -> Point | None:
    return None if np.isnan(xy[0]) else (float(xy[0]), float(xy[1]))


def _get_cache_path(path: Path, model: ModelChoice, thresholds: Floats) -> Path:
    stamps = [(s.st_size, s.st_mtime_ns) for s in (path.stat(), model.path.stat())]
    key = ascii((_VERSION, to_absolute_path(path), model, stamps, thresholds.tolist()))
    return get_data_directory() / "tracks" / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.npz"
