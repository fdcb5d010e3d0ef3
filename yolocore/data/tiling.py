"""Conversion of samples to tiles, for objects that would vanish in a downscaled image."""

from collections.abc import Sequence

import numpy as np

from yolocore import boxes
from yolocore.data.sample import Sample
from yolocore.tiles import compute_tile_regions

_MIN_VISIBLE_FRACTION = 0.3
_EMPTY_PER_OCCUPIED = 0.3
_POOL_TILE_COUNT = 1000


def tile_samples(
    samples: Sequence[Sample], tile_size: int, seed: int, min_empty_count: int = 2
) -> list[Sample]:
    """Return every tile of `samples` that contains an object, and some empty ones as background."""
    rng = np.random.default_rng(seed)
    tiles = []
    for sample in samples:
        regions = compute_tile_regions(sample.size_wh, tile_size)
        is_inside = (
            boxes.compute_ioa(sample.xyxy, np.array(regions, float)).T >= _MIN_VISIBLE_FRACTION
        )
        occupied, empty = np.flatnonzero(is_inside.any(1)), np.flatnonzero(~is_inside.any(1))
        empty_count = max(min_empty_count, round(len(occupied) * _EMPTY_PER_OCCUPIED))
        background = rng.permutation(empty)[:empty_count]
        for index in (*occupied, *background):
            left, top, right, bottom = region = regions[index]
            is_kept = is_inside[index]
            xyxy = boxes.clip_boxes(sample.xyxy[is_kept], region) - np.array(
                [left, top, left, top], float
            )
            size_wh = (right - left, bottom - top)
            labels = xyxy, sample.classes[is_kept], sample.crowd[is_kept]
            tiles.append(
                Sample(sample.path, size_wh, *labels, region, sample.size_wh, sample.is_new)
            )
    return tiles


def tile_pool(unlabelled: Sequence[Sample], tile_size: int | None, seed: int) -> list[Sample]:
    """Return the `unlabelled` samples, or random tiles of them if there is a `tile_size`."""
    if not (tile_size and unlabelled):
        return list(unlabelled)
    return tile_samples(unlabelled, tile_size, seed, -(-_POOL_TILE_COUNT // len(unlabelled)))
