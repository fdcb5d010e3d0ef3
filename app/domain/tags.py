"""The layout of the boxes' name tags, for both the window and saved images."""

import numpy as np

from app.domain.labels import Corners
from yolocore.boxes import Floats, compute_intersections, get_areas

_MAX_HIDDEN_FRACTION = 0.2  # of any box, by all tags together


def lay_out_tags(xyxy: Floats, tag_sizes_wh: Floats, area: Corners) -> list[Corners | None]:
    """Return a rectangle inside `area` for each box's tag, or None where none fits.

    A tag touches its box, covers no other tag, and hides little of any box. Earlier boxes have
    priority. A tag of zero size gets None, but its box is still protected.
    """
    budgets = get_areas(xyxy) * _MAX_HIDDEN_FRACTION
    occupied = np.zeros((len(xyxy), 4))
    rects: list[Corners | None] = [None] * len(xyxy)
    for index in np.flatnonzero(tag_sizes_wh.all(1)).tolist():
        candidates = _list_candidates(xyxy[index], tag_sizes_wh[index], area)
        overlaps = compute_intersections(candidates, xyxy)
        collides = compute_intersections(candidates, occupied[:index]).any(1)
        is_free = (overlaps <= budgets).all(1) & ~collides
        if is_free.any():
            best = is_free.argmax()
            occupied[index], rects[index] = candidates[best], tuple(candidates[best].tolist())
            budgets -= overlaps[best]
    return rects


def _list_candidates(xyxy: Floats, size_wh: Floats, area: Corners) -> Floats:
    """Return the tag rectangles around `xyxy`, best first, each clamped to `area`: [n, 4]."""
    (x1, y1, x2, y2), (width, height) = xyxy, size_wh
    tops = (y1 - height, y1, y2, y2 - height)
    top_lefts = [(left, top) for top in tops for left in (x1, x2 - width)]
    top_lefts += [(x2, y1), (x1 - width, y1)]
    clamped = np.maximum(np.minimum(top_lefts, area[2:] - size_wh), area[:2])
    return np.hstack([clamped, clamped + size_wh])
