"""Features of boxes, from the grid of features of their image."""

import numpy as np

from yolocore import boxes
from yolocore.boxes import Floats


def pool_boxes(grid: Floats, xyxy: Floats, size_wh: tuple[int, int], scale: float) -> Floats:
    """Return the mean of `grid` [rows, columns, n] under each box, scaled by `scale`."""
    rows, columns, channel_count = grid.shape
    in_cells = xyxy * np.tile(np.divide((columns, rows), size_wh), 2)
    center = (in_cells[:, :2] + in_cells[:, 2:]) / 2
    radius = np.maximum(boxes.get_sizes(in_cells) * scale / 2, 0.5)

    def compute_overlaps(axis: int, count: int) -> Floats:
        low, high = (center - radius)[:, [axis]], (center + radius)[:, [axis]]
        overlaps = np.minimum(high, np.arange(count) + 1) - np.maximum(low, np.arange(count))
        return np.asarray(overlaps.clip(min=0), np.float32)

    weights = compute_overlaps(1, rows)[:, :, None] * compute_overlaps(0, columns)[:, None]
    weights = weights.reshape(len(xyxy), rows * columns)
    sums = weights @ grid.reshape(rows * columns, channel_count)
    return np.asarray(sums / weights.sum(1, keepdims=True).clip(min=1e-9))


def normalize_vectors(vectors: Floats) -> Floats:
    """Scale `vectors` to unit length along their last axis."""
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-9))


def jitter_boxes(
    xyxy: Floats, deviation: float, size_wh: tuple[int, int], rng: np.random.Generator
) -> Floats:
    """Shift each edge by Gaussian noise of `deviation` times the size of its box."""
    noise = rng.normal(0, deviation, xyxy.shape) * np.tile(boxes.get_sizes(xyxy), 2)
    corners = np.sort((xyxy + noise).reshape(-1, 2, 2), axis=1).reshape(-1, 4)
    return boxes.clip_boxes(corners, (0, 0, *size_wh))
