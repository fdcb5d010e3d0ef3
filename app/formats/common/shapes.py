"""Bounding boxes of other shapes."""

import math
from collections.abc import Sequence

from app.domain.labels import Corners


def compute_bounds(flat_xy: Sequence[float]) -> Corners:
    """Return the bounding box of points given as x, y, x, y, …"""
    xs, ys = flat_xy[0::2], flat_xy[1::2]
    return min(xs), min(ys), max(xs), max(ys)


def from_xywh(left: float, top: float, width: float, height: float) -> Corners:
    return left, top, left + width, top + height


def from_cxcywh(x: float, y: float, width: float, height: float) -> Corners:
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def compute_rotated_bounds(xyxy: Corners, degrees: float, ellipse: bool = False) -> Corners:
    """Return the bounds of `xyxy`, or its inscribed `ellipse`, rotated about its center."""
    x1, y1, x2, y2 = xyxy
    cos, sin = abs(math.cos(math.radians(degrees))), abs(math.sin(math.radians(degrees)))
    extents = ((x2 - x1) * cos, (y2 - y1) * sin), ((x2 - x1) * sin, (y2 - y1) * cos)
    width, height = (math.hypot(*parts) if ellipse else sum(parts) for parts in extents)
    return from_cxcywh((x1 + x2) / 2, (y1 + y2) / 2, width, height)
