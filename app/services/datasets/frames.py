"""Frames of a video or a camera, saved into a project as images."""

import hashlib
import io
import math
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import numpy as np
from PIL import Image

from app.domain.datasets import ImageRecord
from app.domain.file_names import sanitize_name
from app.domain.labels import ImageState
from app.domain.progress import SILENT, Progress
from app.services.datasets import duplicates
from app.services.datasets.image_files import compute_fingerprint, read_image_metadata
from app.services.labelling.class_edits import add_class
from app.services.labelling.suggestions import as_suggestions, match_class_ids, replace_pending
from app.services.media.video import Frame, VideoReader
from app.services.project.projects import Project
from app.services.system.paths import get_data_directory, to_absolute_path
from app.storage.bulk_insert import insert_records
from yolocore.boxes import Detections, Floats
from yolocore.files import write_atomically
from yolocore.images import RgbImage
from yolocore.inference.predictor import PredictorInfo
from yolocore.language import tr_noop
from yolocore.threads import map_ahead

Span = tuple[float, float]  # in seconds, both ends included
FULL_SPAN: Span = (0, math.inf)


def select_frame_indices(
    times: Floats, interval_seconds: float, span: Span = FULL_SPAN
) -> list[int]:
    """Return the indices of the `times` in `span` that are `interval_seconds` apart.

    The interval is rounded to whole frames, so that a constant frame rate gives even steps.
    """
    indices = np.flatnonzero((times >= span[0] - 1e-6) & (times <= span[1] + 1e-6))
    if len(indices) < 2:
        return list(indices.tolist())
    first, last = times[indices[[0, -1]]]
    frame_seconds = (last - first) / (len(indices) - 1)
    if not frame_seconds or (step := round(interval_seconds / frame_seconds)) <= 1:
        return list(indices.tolist())
    target_times = first + np.arange(0, len(indices), step) * frame_seconds
    return list(
        np.unique(np.interp(target_times, times[indices], indices).round().astype(int)).tolist()
    )


def add_video(
    project: Project,
    video: Path,
    interval_seconds: float,
    skip_duplicates: bool,
    progress: Progress = SILENT,
    span: Span = FULL_SPAN,
) -> int:
    """Add frames of `video`, and return how many are new. A stop keeps those already saved."""
    store, records = project.store, []
    ids_by_path, present_ids = store.get_file_ids(), set(store.get_image_ids())
    with VideoReader(video) as reader:
        directory, indices = (
            _get_clip_directory(project, video),
            select_frame_indices(reader.times, interval_seconds, span),
        )
        frames = filter(
            None, map(reader.read_frame_at, progress.iterate(tr_noop("Taking frames"), indices))
        )
        try:
            for record in map_ahead(
                lambda frame: _save_video_frame(frame, directory),
                _skip_duplicate_frames(frames) if skip_duplicates else frames,
            ):
                if ids_by_path.get(record.file.path) not in present_ids:
                    records.append(record)
        finally:
            insert_records(store, records)
    return len(records)


def add_frame(project: Project, frame: Frame) -> int:
    """Add `frame`, and return its image id. A still that has a file is not copied."""
    source, directory = frame.source, project.directory / "frames"
    if not isinstance(source, Path):
        now = datetime.now()
        path = _write_unique_file(
            encode_jpeg(frame.image), directory / "camera" / f"{now:%Y-%m-%d %H.%M.%S.%f}.jpg"
        )
        since_midnight = now - datetime.combine(now, datetime.min.time())
        record = ImageRecord(
            read_image_metadata(path, f"live/{now:%Y-%m-%d}", since_midnight.total_seconds())
        )
    elif not frame.is_still:
        record = _save_video_frame(frame, _get_clip_directory(project, source))
    elif source.is_relative_to(get_paste_directory()):
        record = ImageRecord(
            read_image_metadata(
                _write_unique_file(source.read_bytes(), directory / "pasted" / source.name)
            )
        )
    else:
        record = ImageRecord(read_image_metadata(to_absolute_path(source)))
    return insert_records(project.store, [record])[0]


def add_frame_with_suggestions(
    project: Project, frame: Frame, detections: Detections, info: PredictorInfo
) -> None:
    """Add `frame`, with the `detections` of the project's classes as its suggestions."""
    store, image_id = project.store, add_frame(project, frame)
    if not store.get_classes():  # a project with no classes yet takes those that were seen
        for class_index in dict.fromkeys(
            detections.classes[detections.scores >= info.confidence].tolist()
        ):
            store.apply_edit(add_class(store, info.classes[class_index]))
    if store.get_image(image_id).state is not ImageState.LABELLED:
        suggestions = as_suggestions(
            image_id, detections, match_class_ids(store.get_classes(), info.classes)
        )
        store.apply_edit(replace_pending(store.get_suggestions(image_id), suggestions))


def get_paste_directory() -> Path:
    return get_data_directory() / "pasted"


def get_clip_name(video: Path) -> str:
    """Return the `clip` value of a video's frames, which also names their directory."""
    return f"{sanitize_name(video.stem)[:60]}-{compute_fingerprint(video)[:6]}"


def encode_jpeg(image: RgbImage) -> bytes:
    encoded = io.BytesIO()
    Image.fromarray(image).save(encoded, "JPEG", quality=95)
    return encoded.getvalue()


def _get_clip_directory(project: Project, video: Path) -> Path:
    return project.directory / "frames" / get_clip_name(video)


def _skip_duplicate_frames(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Yield the frames that differ from the previously yielded one."""
    previous_thumbnail = None
    for frame in frames:
        thumbnail = duplicates.make_thumbnail(frame.image)
        if previous_thumbnail is None or not duplicates.are_near_duplicates(
            thumbnail, previous_thumbnail
        ):
            previous_thumbnail = thumbnail
            yield frame


def _save_video_frame(frame: Frame, directory: Path) -> ImageRecord:
    path = _write_unique_file(
        encode_jpeg(frame.image), directory / f"{directory.name}_{frame.index:06}.jpg"
    )
    return ImageRecord(read_image_metadata(path, directory.name, frame.seconds))


def _write_unique_file(content: bytes, path: Path) -> Path:
    """Write `content` to `path`, or to a suffixed name if `path` differs. Return the path."""
    if path.exists() and path.read_bytes() != content:
        path = path.with_stem(f"{path.stem}_{hashlib.sha256(content).hexdigest()[:12]}")
    if not path.exists():
        write_atomically(path, content)
    return path
