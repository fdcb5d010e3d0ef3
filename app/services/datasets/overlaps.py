"""Detection of tiles that were cut from one image, by the strip in which two overlap."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from app.domain.progress import Progress
from yolocore.boxes import Floats, Ints
from yolocore.images import RgbImage

_SEARCH_RADIUS = 128  # images to either side in name order
_CANDIDATE_COUNT = 3  # best matches of a tile's edge, which are compared over the full strip
_MIN_CORRELATION = 0.8
_MIN_SHIFT = 3  # thumbnail pixels; with less, it is the same view
_MAX_MEAN_DIFFERENCE = 4  # gray levels between the two strips
_SUBPIXEL_SHIFTS = np.array([-0.5, -0.25, 0, 0.25, 0.5], np.float32)[:, None, None]


def find_overlapping_tiles(
    thumbnails: RgbImage, sizes_wh: Sequence[tuple[int, int] | None], progress: Progress
) -> Ints:
    """Return the index pairs of equal size that overlap horizontally or vertically: [pair, 2].

    `thumbnails` are gray squares in name order. An image whose `sizes_wh` entry is None is skipped.
    """
    indices_by_size: dict[tuple[int, int], list[int]] = {}
    for index, size_wh in enumerate(sizes_wh):
        if size_wh:
            indices_by_size.setdefault(size_wh, []).append(index)
    blocks = [
        (indices, start)
        for indices in indices_by_size.values()
        for start in range(0, len(indices), _SEARCH_RADIUS)
        if len(indices) > 1
    ]
    pairs = []
    for indices, start in progress.iterate("Looking for tiles", blocks):
        first = max(0, start - _SEARCH_RADIUS)
        nearby = indices[first : start + 2 * _SEARCH_RADIUS]
        query_range = range(start - first, min(start - first + _SEARCH_RADIUS, len(nearby)))
        for oriented in (thumbnails[nearby], thumbnails[nearby].transpose(0, 2, 1)):
            pairs += [
                (nearby[a], nearby[b]) for a, b in _iter_horizontal_overlaps(oriented, query_range)
            ]
    return np.array(pairs, np.int64).reshape(-1, 2)


def _iter_horizontal_overlaps(
    thumbnails: RgbImage, query_range: range
) -> Iterator[tuple[int, int]]:
    """Yield (left, right) for each right tile in `query_range` whose left edge is in another."""
    # Smoothed along the rows, since a shift is a fractional number of thumbnail pixels.
    smooth = sliding_window_view(thumbnails, 3, axis=2) @ np.array([0.25, 0.5, 0.25], np.float32)
    columns = np.diff(smooth, axis=1).transpose(0, 2, 1)  # [image, x, y]
    columns = columns / (np.linalg.norm(columns, axis=2, keepdims=True) + 0.5)
    inner = columns[:, _MIN_SHIFT:-1]
    correlations = columns[query_range, 0] @ inner.reshape(-1, inner.shape[2]).T
    correlations = correlations.reshape(
        len(query_range), len(thumbnails), -1
    )  # [right, left, shift]
    best = correlations.max(2)
    best[range(len(query_range)), query_range] = 0
    for row, left_indices in enumerate(np.argsort(-best, axis=1)[:, :_CANDIDATE_COUNT]):
        for left in left_indices[best[row, left_indices] >= _MIN_CORRELATION]:
            shift = int(correlations[row, left].argmax()) + _MIN_SHIFT
            if _has_common_strip(smooth[left], smooth[query_range[row]], shift):
                yield int(left), query_range[row]
                break  # under a fixed camera, weaker matches are tiles of other images


def _has_common_strip(left: Floats, right: Floats, shift: int) -> bool:
    """Return whether `right` repeats `left` from column `shift` on, in more than chance detail."""
    strip = right[:, : left.shape[1] - shift - 1]
    left_strip = left[:, shift:-1]
    if np.abs(left_strip - strip).mean() > 3 * _MAX_MEAN_DIFFERENCE:
        return False
    shifted = left_strip + _SUBPIXEL_SHIFTS * (left[:, shift + 1 :] - left[:, shift - 1 : -2]) / 2
    errors = np.abs(shifted - strip).mean((1, 2))
    if errors.min() > _MAX_MEAN_DIFFERENCE:
        return False
    detail = np.diff(strip, 2, axis=0)
    error = np.abs(np.diff(shifted[errors.argmin()], 2, axis=0) - detail).mean()
    # A horizon or a fixed camera's background matches as well with no shift at all.
    unshifted = np.abs(np.diff(left[:, : strip.shape[1]], 2, axis=0) - detail).mean()
    detailed_rows = (np.abs(detail).mean(1) > max(2.5 * error, 1)).sum()
    return bool(unshifted > 3 * error and detailed_rows >= len(strip) / 4)
