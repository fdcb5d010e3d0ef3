"""Compact image descriptors for comparison: a file hash and two thumbnails."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from app.domain.labels import ProjectImage
from app.domain.progress import Progress
from app.services.project.projects import Project
from app.storage.appearances import AppearanceCache
from yolocore.errors import InputError
from yolocore.files import compute_sha256
from yolocore.images import IntensityRange, RgbImage, read_image
from yolocore.threads import MAX_THREADS, map_ahead

COLOR_SIDE, GRAY_SIDE = 16, 40
APPEARANCE_DTYPE = np.dtype(
    [
        ("readable", np.bool_),
        ("hash", "S32"),  # of the whole file
        ("color", np.uint8, (COLOR_SIDE * COLOR_SIDE * 3,)),
        ("gray", np.uint8, (GRAY_SIDE, GRAY_SIDE)),
    ]
)
Appearances = NDArray[np.void]  # one `APPEARANCE_DTYPE` record for each image
_CHUNK_SIZE = 500


def resize_to_square(image: RgbImage, side: int) -> Image.Image:
    return Image.fromarray(image).resize((side, side), Image.Resampling.BILINEAR, reducing_gap=4)


def read_appearances(
    project: Project, images: Sequence[ProjectImage], progress: Progress
) -> Appearances:
    """Return each image's descriptor, from the project's cache if its file is unchanged."""
    cache, intensity = AppearanceCache(project.directory), project.store.get_intensity()
    appearances = np.zeros(len(images), APPEARANCE_DTYPE)
    for start in range(0, len(images), _CHUNK_SIZE):
        progress.report("Comparing images", start, len(images))
        chunk = dict(enumerate(images[start : start + _CHUNK_SIZE], start))
        cache_keys = {image.id: _compute_cache_key(image, intensity) for image in chunk.values()}
        contents = cache.read_entries(cache_keys)
        uncached = [image for image in chunk.values() if image.id not in contents]
        decoded = map_ahead(
            lambda image: _compute_appearance(image, intensity), uncached, MAX_THREADS
        )
        for decoded_count, (image, content) in enumerate(zip(uncached, decoded, strict=True)):
            progress.report("Comparing images", start + decoded_count, len(images))
            if content:
                contents[image.id] = content
        if entries := [
            (image.id, cache_keys[image.id], contents[image.id])
            for image in uncached
            if image.id in contents
        ]:
            cache.write_entries(entries)
        for index, image in chunk.items():
            if image.id in contents:
                appearances[index] = np.frombuffer(contents[image.id], APPEARANCE_DTYPE)[0]
    return appearances


def _compute_cache_key(image: ProjectImage, intensity: IntensityRange | None) -> str:
    """Return a string that changes whenever the image's descriptor may have."""
    try:
        file_stat = image.path.stat()
    except OSError:
        return ""
    file_identity = image.fingerprint, file_stat.st_size, file_stat.st_mtime_ns
    return repr((APPEARANCE_DTYPE.itemsize, file_identity, intensity))


def _compute_appearance(image: ProjectImage, intensity: IntensityRange | None) -> bytes | None:
    try:
        array = read_image(image.path, intensity, min_long_side=4 * GRAY_SIDE)
        file_hash = compute_sha256(image.path)[:32]
    except (InputError, OSError):
        return None
    color = np.asarray(resize_to_square(array, COLOR_SIDE)).ravel()
    gray = np.asarray(resize_to_square(array, GRAY_SIDE).convert("L"))
    return np.array((True, file_hash, color, gray), APPEARANCE_DTYPE).tobytes()
