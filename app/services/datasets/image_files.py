"""Reading image metadata, and adding image files to a project."""

import hashlib
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO

from app.domain.datasets import ImageRecord, Problem
from app.domain.edits import Edit, Update
from app.domain.labels import ImageFile, ImageState, ProjectImage
from app.domain.progress import SILENT, Progress
from app.formats.directory_scan import list_images
from app.services.project.projects import Project
from app.services.system.paths import to_absolute_path
from app.storage.bulk_insert import insert_records, to_file_columns
from app.storage.orientations import check_orientations
from yolocore.errors import InputError
from yolocore.files import compute_sha256
from yolocore.images import open_image_file, read_header_from_file, read_intensity_range
from yolocore.language import tr

_SAMPLED_BLOCK_COUNT = 8
_BLOCK_BYTES = 16_384
_SAMPLE_DIGITS = 24
_UNCOMPRESSED_SIGNATURES = (b"BM", b"II", b"MM")


def compute_fingerprint(path: Path) -> str:
    """Return a fast hash that identifies a moved file and reveals a replaced one.

    It covers all of a small file, and a large file's length and eight evenly spaced blocks. That
    detects a change to a compressed image, but not always to a BMP or TIFF, so a full hash of such
    a file is appended. Use `is_same_image` to test for equality.
    """
    with path.open("rb") as file:
        return _compute_stream_fingerprint(file, path)


def _compute_stream_fingerprint(file: IO[bytes], path: Path) -> str:
    full_hash, size = "", file.seek(0, os.SEEK_END)
    file.seek(0)
    digest = hashlib.sha256(str(size).encode())
    if size <= _SAMPLED_BLOCK_COUNT * _BLOCK_BYTES:
        digest.update(file.read(size))
    else:
        if file.read(2) in _UNCOMPRESSED_SIGNATURES:
            full_hash = compute_sha256(path)[:_SAMPLE_DIGITS]
        for block_index in range(_SAMPLED_BLOCK_COUNT):
            file.seek((size - _BLOCK_BYTES) * block_index // (_SAMPLED_BLOCK_COUNT - 1))
            digest.update(file.read(_BLOCK_BYTES))
    return digest.hexdigest()[:_SAMPLE_DIGITS] + full_hash


def get_content_key(image: ImageFile | ProjectImage) -> str:
    """Return a key that equal files share, to look up candidates for `is_same_image`."""
    return image.fingerprint[:_SAMPLE_DIGITS]


def is_same_image(first: ImageFile | ProjectImage, second: ImageFile | ProjectImage) -> bool:
    """Return whether two images have the same bytes, by fingerprint if a file is missing."""
    if get_content_key(first) != get_content_key(second):
        return False
    try:
        return first.path == second.path or compute_sha256(first.path) == compute_sha256(
            second.path
        )
    except OSError:
        return first.fingerprint == second.fingerprint


def read_image_metadata(
    path: Path, clip: str | None = None, seconds: float | None = None
) -> ImageFile:
    """Return the metadata of an image file, which may be the frame at `seconds` in `clip`."""
    try:
        str(path).encode()
    except UnicodeEncodeError:
        raise InputError(
            tr("The name {name!a} is not valid text. Rename it.", name=str(path))
        ) from None
    with open_image_file(path) as file:  # once, since a virus scanner scans on every open
        header, file_fingerprint = (
            read_header_from_file(file, path),
            _compute_stream_fingerprint(file, path),
        )
    intensity = read_intensity_range(path) if header.has_high_bit_depth else None
    return ImageFile(
        *(path, header.width, header.height, header.orientation, file_fingerprint),
        *(intensity, clip, seconds, header.xmp_only),
    )


def iter_image_metadata(paths: Iterable[Path], problems: list[Problem]) -> Iterator[ImageFile]:
    for path in paths:
        try:
            yield read_image_metadata(path)
        except InputError as error:
            problems.append(Problem(path, str(error)))


def add_images(
    project: Project,
    paths: Sequence[Path],
    progress: Progress = SILENT,
    restore_removed: bool = True,
    on_clips: Callable[[list[Path]], None] = lambda clips: None,
) -> tuple[int, list[Problem]]:
    """Add the image files and directories in `paths`. Return the added count and the problems.

    Images are stored in batches, so that the first can be labelled at once. `on_clips` receives
    the videos in the directories.
    """
    store, problems = project.store, list[Problem]()
    ids_by_path = store.get_file_ids()
    present_ids = set(store.get_image_ids() if restore_removed else ids_by_path.values())
    for directory in filter(Path.is_dir, paths):
        store.directories.watch_path(to_absolute_path(directory))
    listing = list_images(map(to_absolute_path, paths))
    problems += listing.get_problems()
    if listing.clips:
        on_clips(listing.clips)
    tracked_paths = progress.iterate("Adding images", listing)
    new_paths = (path for path in tracked_paths if ids_by_path.get(path) not in present_ids)
    batch: list[ImageRecord] = []
    added_count, deadline = 0, time.monotonic() + 0.02
    for file in iter_image_metadata(new_paths, problems):
        batch.append(ImageRecord(file))
        if time.monotonic() > deadline or len(batch) >= 2000:
            added_count += len(insert_records(store, batch))
            batch, deadline = [], time.monotonic() + 1
    added_count += len(insert_records(store, batch))
    return added_count, problems


def rescan_directories(project: Project, progress: Progress = SILENT) -> tuple[int, list[Problem]]:
    """Add the new images in the watched directories."""
    directories = project.store.directories
    watched = list(filter(Path.is_dir, directories.list_watched()))
    outermost = [directory for directory in watched if not set(directory.parents) & set(watched)]
    return add_images(project, outermost, progress, restore_removed=False)


def relocate_directories(project: Project, image: ProjectImage, new_path: Path) -> int:
    """Update the directories that moved, given one image's `new_path`. Return their count."""
    new_path = to_absolute_path(new_path)
    if new_path.name != image.path.name or was_replaced(new_path, image.fingerprint):
        raise InputError(
            tr("{found} is not the same file as {name}.", found=new_path, name=image.path.name)
        )
    old_root, new_root = image.path.parent, new_path.parent
    while old_root.name == new_root.name and old_root.name:
        old_root, new_root = old_root.parent, new_root.parent
    moves = {}
    for directory, directory_id in project.store.directories.read_ids().items():
        if directory.is_relative_to(old_root) and (
            directory == image.path.parent or not directory.is_dir()
        ):
            moved = new_root / directory.relative_to(old_root)
            if moved.is_dir():
                moves[directory_id] = moved
    project.store.directories.update_paths(moves)
    check_orientations(project.store.database, project.store.directories)
    return len(moves)


def was_replaced(path: Path, recorded_fingerprint: str) -> bool:
    """Return whether the file differs from `recorded_fingerprint`, a prefix in format 1."""
    return not compute_fingerprint(path).startswith(recorded_fingerprint)


def accept_replacement(image: ProjectImage) -> Edit:
    """Return an edit that records the current file, and marks its boxes as unfinished."""
    values = to_file_columns(read_image_metadata(image.path))
    if image.state is ImageState.LABELLED:
        values |= {"state": ImageState.UNFINISHED.value, "pinned": True}
    return Edit("accept the new file", [Update("images", [image.id], values)], image.id)
