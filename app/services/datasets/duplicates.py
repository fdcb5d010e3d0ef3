"""Detection of copies of an image: re-encoded, resized or byte-identical."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from app.domain.labels import Box, ProjectImage
from app.domain.progress import Progress
from app.services.datasets.appearance import COLOR_SIDE, resize_to_square
from app.services.labelling.suggestions import to_xyxy
from yolocore.boxes import Flags, Floats, Ints, compute_iou
from yolocore.errors import InputError
from yolocore.images import IntensityRange, RgbImage, read_image

COPY_IOU = 0.7  # by which the boxes on two copies overlap, when each was labelled on its own
_MAX_THUMBNAIL_DIFFERENCE = 7  # levels per cell, after re-encoding or resizing
_DETAIL_SIDE, _MAX_DETAIL_DIFFERENCE = 192, 20  # the same at a higher resolution
_TABLE_COUNT, _NEIGHBOR_COUNT = 8, 3  # SimHash tables, and comparisons per image in each


@dataclass(frozen=True, eq=False, slots=True)
class RelativeLabels:
    """An image's boxes in relative coordinates, comparable across image sizes."""

    class_ids: Ints
    relative_xyxy: Floats

    @classmethod
    def from_boxes(cls, image: ProjectImage, boxes: Sequence[Box]) -> Self:
        objects = [box for box in boxes if not box.crowd]
        return cls(
            np.array([box.class_id for box in objects], np.int64),
            to_xyxy(objects) / ((image.width, image.height) * 2),
        )

    def is_equivalent(self, other: Self, min_iou: float) -> bool:
        """Return whether every box has one of its class in `other` at `min_iou`, and vice versa."""
        if len(self.class_ids) != len(other.class_ids):
            return False
        matched = compute_iou(self.relative_xyxy, other.relative_xyxy) >= min_iou
        matched &= np.equal.outer(self.class_ids, other.class_ids)
        return bool(matched.any(0).all() and matched.any(1).all())

    def get_sort_key(self) -> tuple[float, int, int]:
        """Return a key for `np.lexsort` under which equal labels are adjacent."""
        return float(self.relative_xyxy.sum()), int(self.class_ids.sum()), len(self.class_ids)


def make_thumbnail(image: RgbImage) -> Floats:
    """Return the image's colors on a coarse grid, flattened."""
    return np.asarray(resize_to_square(image, COLOR_SIDE), np.float32).ravel()


def are_near_duplicates(first: NDArray[Any], second: NDArray[Any]) -> Flags:
    """Return whether each pair of thumbnails differs by no more than re-encoding causes."""
    difference = np.maximum(first, second) - np.minimum(first, second)
    return np.asarray(difference.max(-1) <= _MAX_THUMBNAIL_DIFFERENCE)


def find_near_duplicates(
    thumbnails: RgbImage, labels: Sequence[RelativeLabels], progress: Progress
) -> Ints:
    """Return the index pairs whose `thumbnails` are equal: [pair, 2], the lower index first.

    Each table of the index sorts the images by a 64-bit SimHash (Charikar, 2002), which is nearly
    equal for copies, and only neighbours in a table are compared. So the cost is close to linear
    in the number of images, however similar they are.
    """
    count = len(thumbnails)
    if count < 2:
        return np.empty((0, 2), np.int64)
    # The mean is subtracted, or a background that all images share would decide every bit.
    mean = thumbnails.mean(0, np.float32)
    planes = np.random.default_rng(0).standard_normal((len(mean), 64 * _TABLE_COUNT), np.float32)
    hashes = np.concatenate(
        [np.packbits((chunk - mean) @ planes > 0, axis=1) for chunk in _iter_chunks(thumbnails)]
    ).view(">u8")
    orders = [np.argsort(table, kind="stable") for table in hashes.T]
    # Objects too small to show in a thumbnail are distinguished by their boxes.
    orders.append(np.lexsort(np.array([image_labels.get_sort_key() for image_labels in labels]).T))
    matches = []
    for order in progress.iterate("Comparing images", orders):
        for step in range(1, _NEIGHBOR_COUNT + 1):
            pairs = np.sort(np.stack([order[:-step], order[step:]], 1), 1)
            matches += [
                chunk[are_near_duplicates(*thumbnails[chunk.T])] for chunk in _iter_chunks(pairs)
            ]
    return np.unique(np.concatenate(matches), axis=0)


def find_originals(image_count: int, pairs: Ints, is_copy: Callable[[int, int], bool]) -> Ints:
    """Return the index of the first image that each image is a copy of, or else its own.

    Each member is compared with that first image, so a chain of `pairs` makes many small sets.
    """
    originals = list(range(image_count))
    for first, second in pairs[np.lexsort(pairs.T)].tolist():
        if originals[second] == second and is_copy(originals[first], second):
            originals[second] = originals[first]
    return np.array(originals, np.int64)


def are_equal_in_detail(first: Path, second: Path, intensity: IntensityRange | None) -> bool:
    """Return whether two images also match at a resolution that shows small objects."""
    try:
        first_image, second_image = (
            read_image(path, intensity, 4 * _DETAIL_SIDE) for path in (first, second)
        )
    except InputError:
        return False
    side = max(
        1,
        min(
            _DETAIL_SIDE,
            *(length // 4 for length in first_image.shape[:2] + second_image.shape[:2]),
        ),
    )
    difference = np.asarray(resize_to_square(first_image, side), np.int16) - np.asarray(
        resize_to_square(second_image, side)
    )
    # JPEG keeps colour more coarsely than brightness.
    return bool(
        np.abs(difference.mean(-1)).max() <= _MAX_DETAIL_DIFFERENCE
        and np.abs(difference).max() <= 64
    )


def are_adjacent_frames(first: RgbImage, second: RgbImage) -> Flags:
    """Return whether each pair of thumbnails is mostly unchanged, and not merely blank."""
    difference = np.abs(first.astype(np.int16) - second)
    contrast = first.reshape(len(first), COLOR_SIDE**2, 3).std(1, np.float32).mean(1)
    return np.asarray(
        ((difference <= _MAX_THUMBNAIL_DIFFERENCE).mean(1) >= 0.8)
        & (difference.mean(1) < contrast / 4)
    )


def _iter_chunks(rows: NDArray[Any]) -> Iterator[NDArray[Any]]:
    return (rows[start : start + 4096] for start in range(0, len(rows), 4096))
