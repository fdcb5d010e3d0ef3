"""Division of a large image into overlapping square tiles."""

import math

import numpy as np

from yolocore.boxes import Region

OVERLAP = 0.2


def compute_tile_regions(size_wh: tuple[int, int], tile_size: int) -> list[Region]:
    """Return equal tiles that cover `size_wh`, and overlap each other by at least `OVERLAP`."""
    width, height = (min(side, tile_size) for side in size_wh)
    return [
        (left, top, left + width, top + height)
        for top in _compute_offsets(size_wh[1], height)
        for left in _compute_offsets(size_wh[0], width)
    ]


def _compute_offsets(length: int, side: int) -> list[int]:
    tile_count = 1 + math.ceil((length - side) / (side * (1 - OVERLAP)))
    return [int(start) for start in np.linspace(0, length - side, tile_count).round()]
