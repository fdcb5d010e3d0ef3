"""Augmentation in two stages: sampling a random layout, and rendering it.

A layout specifies the position of each source image on the canvas. Scale, shift, flip and mosaic
are thus one resampling of each source, directly into the batch. A GPU consumes thousands of layouts
per second, so they are sampled with Python scalars, which avoids numpy's overhead per call.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from yolocore import boxes
from yolocore.boxes import Floats, Region
from yolocore.data.sample import Sample
from yolocore.data.settings import Augmentation
from yolocore.images import RgbImage
from yolocore.letterbox import scale_to_long_side
from yolocore.model.spec import PAD_GRAY

_AXES = (0, 1)
_CROP_RATIO = 1.25  # an image this much larger than the canvas may show none of its objects


@dataclass(frozen=True)
class Placement:
    """The position and scale of one source image on the canvas."""

    sample: Sample
    window: Region  # the part of the canvas that it may cover
    scale_xy: tuple[float, float]  # canvas = cached pixels × scale + offset; x < 0 mirrors
    offset_xy: tuple[float, float]


@dataclass(frozen=True, eq=False)
class CanvasLayout:
    """The parameters of one augmented training image."""

    placements: tuple[Placement, ...]
    hsv_gains: tuple[float, float, float]


def sample_layout(
    samples: Sequence[Sample],
    canvas_wh: tuple[int, int],
    image_size: int,
    augmentation: Augmentation,
    rng: np.random.Generator,
) -> CanvasLayout:
    """Sample a layout for `samples`: one image, or four as a mosaic."""

    def sample_symmetric(limit: float) -> float:
        return (2 * rng.random() - 1) * limit

    is_mosaic, width = len(samples) == 4, canvas_wh[0]
    scale = 1 + sample_symmetric(augmentation.scale)
    center = [side * (0.5 + sample_symmetric(augmentation.shift)) for side in canvas_wh]
    columns, rows = ([(0, side)] for side in canvas_wh)
    if is_mosaic:
        limit = 0.25 if augmentation.fill else 0.5 * scale
        center = [round(center[axis] + sample_symmetric(limit) * canvas_wh[axis]) for axis in _AXES]
        x, y = (int(_clamp(center[axis], 0, canvas_wh[axis])) for axis in _AXES)
        columns, rows = [(0, x), (x, width)], [(0, y), (y, canvas_wh[1])]
    windows = [(column, row) for row in rows for column in columns]
    is_flipped = rng.random() < augmentation.flip

    placements = []
    for index, (sample, window) in enumerate(zip(samples, windows, strict=True)):
        (left, right), (top, bottom) = window
        if left == right or top == bottom:
            continue
        extent = [side * scale for side in scale_to_long_side(sample.size_wh, image_size)]
        if augmentation.fill:
            shift = [0 if is_mosaic else center[axis] - canvas_wh[axis] / 2 for axis in _AXES]
            is_cropped = is_mosaic or any(
                extent[axis] > _CROP_RATIO * canvas_wh[axis] for axis in _AXES
            )
            focus = augmentation.focus if is_cropped else 0
            corner = _sample_fill_corner(sample, extent, window, shift, focus, rng)
        else:
            origin_fraction = (index % 2 == 0, index < 2) if is_mosaic else (0.5, 0.5)
            corner = [center[axis] - extent[axis] * origin_fraction[axis] for axis in _AXES]
        if is_flipped:
            left, right, corner[0] = width - right, width - left, width - corner[0]
        scale_xy = (-scale if is_flipped else scale, scale)
        placements.append(
            Placement(sample, (left, top, right, bottom), scale_xy, (corner[0], corner[1]))
        )
    jitter = (augmentation.hue, augmentation.saturation, augmentation.value)
    hue, saturation, value = (1 + sample_symmetric(amplitude) for amplitude in jitter)
    return CanvasLayout(tuple(placements), (hue, saturation, value))


def _sample_fill_corner(
    sample: Sample,
    extent: Sequence[float],
    window: Sequence[tuple[int, int]],
    shift: Sequence[float],
    focus: float,
    rng: np.random.Generator,
) -> list[float]:
    """Sample a top-left corner from which an image of size `extent` fills `window`.

    With probability `focus`, an object of `sample` is inside the window.
    """
    focus_box = None
    if focus and rng.random() < focus and len(xyxy := sample.objects[0]):
        focus_box = xyxy[rng.integers(len(xyxy))].tolist()
    corner = []
    for axis, (start, end) in enumerate(window):
        first, last = start + shift[axis], end - extent[axis] + shift[axis]
        if focus_box:
            limits = sorted((first, last))
            low, high = (edge * extent[axis] / sample.size_wh[axis] for edge in focus_box[axis::2])
            first, last = _clamp(start - low, *limits), _clamp(end - high, *limits)
        corner.append(first + (last - first) * rng.random())
    return corner


def _clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


def transform_labels(
    layouts: Sequence[CanvasLayout], image_size: int, min_visible_fraction: float
) -> Floats:
    """Return the visible objects of `layouts`: [n, 7] of image, class, canvas xyxy and weight."""
    placements = [
        (image_index, placement)
        for image_index, layout in enumerate(layouts)
        for placement in layout.placements
    ]
    samples = [placement.sample for _, placement in placements]
    sizes = [
        (*sample.size_wh, *scale_to_long_side(sample.size_wh, image_size)) for sample in samples
    ]
    parameters = [
        (image_index, *placement.window, *placement.scale_xy, *placement.offset_xy, *size)
        for (image_index, placement), size in zip(placements, sizes, strict=True)
    ]
    by_box = np.repeat(parameters, [len(sample.xyxy) for sample in samples], axis=0)[:, None]
    image_indices, low, high, scale, offset, source, cached = np.split(
        by_box, range(1, 13, 2), axis=2
    )
    corners = np.concatenate([sample.xyxy for sample in samples]).reshape(-1, 2, 2)
    unclipped = np.sort(corners * (cached / source) * scale + offset, axis=1)
    visible = unclipped.clip(low, high).reshape(-1, 4)
    is_kept = boxes.get_areas(visible) > min_visible_fraction * boxes.get_areas(
        unclipped.reshape(-1, 4)
    )
    is_kept &= ~np.concatenate([sample.crowd for sample in samples])
    classes = np.concatenate([sample.classes for sample in samples])
    weights = np.concatenate([sample.weights for sample in samples])
    return np.asarray(np.column_stack([image_indices.ravel(), classes, visible, weights])[is_kept])


def render_layout(
    layout: CanvasLayout, images: Mapping[Sample, RgbImage], canvas: RgbImage
) -> None:
    """Render `layout` into `canvas` [height, width, 3], overwriting all of it."""
    for placement in layout.placements:
        left, top, right, bottom = placement.window
        (scale_x, scale_y), (offset_x, offset_y) = placement.scale_xy, placement.offset_xy
        # Integer coordinates are pixel centers in OpenCV, and pixel corners in boxes.
        matrix = [
            [scale_x, 0, offset_x - left + (scale_x - 1) / 2],
            [0, scale_y, offset_y - top + (scale_y - 1) / 2],
        ]
        canvas[top:bottom, left:right] = cv2.warpAffine(
            images[placement.sample],
            np.array(matrix),
            (right - left, bottom - top),
            borderValue=(PAD_GRAY,) * 3,
        )
    hue, saturation, value = np.outer(layout.hsv_gains, np.arange(256))
    table = np.dstack([hue % 180, saturation.clip(max=255), value.clip(max=255)]).astype(np.uint8)
    hsv = cv2.LUT(cv2.cvtColor(canvas, cv2.COLOR_RGB2HSV), table)
    cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB, dst=canvas)
