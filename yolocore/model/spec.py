"""The constants that define YOLOv5."""

import math
from dataclasses import dataclass
from typing import Any, Literal

NetworkName = Literal["v7", "classic"]
SizeName = Literal["n", "s", "m", "l", "x"]
Anchors = tuple[tuple[tuple[float, float], ...], ...]  # [level][anchor] = width, height in pixels

STRIDES = (8, 16, 32)
ANCHORS_PER_LEVEL = 3
MAX_IMAGE_SIZE = 4096
PAD_GRAY = 114
OBJECTNESS = 4  # a prediction is x, y, w, h, objectness, then a score for each class
FIRST_CLASS = 5
DEFAULT_ANCHORS: Anchors = (
    ((10, 13), (16, 30), (33, 23)),
    ((30, 61), (62, 45), (59, 119)),
    ((116, 90), (156, 198), (373, 326)),
)


@dataclass(frozen=True)
class ModelScale:
    depth: float
    width: float

    def scale_depth(self, base: int) -> int:
        return math.floor(base * self.depth + 0.5)

    def scale_width(self, base: int) -> int:
        return math.floor(base * self.width + 0.5)


SCALES: dict[SizeName, ModelScale] = {
    "n": ModelScale(0.33, 0.25),
    "s": ModelScale(0.33, 0.50),
    "m": ModelScale(0.67, 0.75),
    "l": ModelScale(1.00, 1.00),
    "x": ModelScale(1.33, 1.25),
}


def round_up_to_stride(length: float) -> int:
    return math.ceil(length / STRIDES[-1]) * STRIDES[-1]


def decode_box[Array: Any](sigmoid_xywh: Array, anchor_wh: Array) -> tuple[Array, Array]:
    """Return a box's center, in cells from its cell's corner, and its size, in the anchor's unit.

    The arguments may be numpy arrays or torch tensors.
    """
    doubled = sigmoid_xywh * 2
    return doubled[..., :2] - 0.5, doubled[..., 2:4] ** 2 * anchor_wh


def to_anchors(levels: Any) -> Anchors:
    """Convert `levels`, an array of shape [3, 3, 2], to nested tuples of floats."""
    return tuple(tuple((float(w), float(h)) for w, h in level) for level in levels)
