"""Decoding of images and thumbnails to `QImage`s. These functions run on worker threads."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from PIL import Image
from PySide6.QtGui import QImage

from app.domain.labels import Corners, ProjectImage
from app.services.datasets.image_files import was_replaced
from yolocore.images import IntensityRange, RgbImage, read_image

SCREEN_SIDE = 1600
TILE_SIDE = 320
_MAX_PAINTABLE_SIDE = 16_384


@dataclass(frozen=True)
class ImagePyramid:
    """An image as a pyramid of sizes."""

    levels: tuple[QImage, ...]  # each half the size of the one before, for smooth drawing
    is_replaced: bool = False  # the file is not the one that was labelled


@dataclass(frozen=True)
class ImageRequest:
    """The arguments for decoding an image, which are also its cache key."""

    path: Path
    fingerprint: str
    intensity: IntensityRange | None


@dataclass(frozen=True)
class ThumbnailKey:
    """The source of a thumbnail: an image, or a region of it."""

    path: Path
    size_wh: tuple[int, int]
    region: Corners
    intensity: IntensityRange | None

    @classmethod
    def from_image(
        cls, image: ProjectImage, intensity: IntensityRange | None, around: Corners | None = None
    ) -> Self:
        size_wh = image.width, image.height
        return cls(
            image.path,
            size_wh,
            expand_box(around, size_wh) if around else (0, 0, *size_wh),
            intensity,
        )


def expand_box(xyxy: Corners, size_wh: tuple[int, int]) -> Corners:
    """Return `xyxy` with a margin, clipped to `size_wh`."""
    x1, y1, x2, y2 = xyxy
    margin = max(x2 - x1, y2 - y1) * 0.2 + 4
    return (
        max(0, x1 - margin),
        max(0, y1 - margin),
        min(size_wh[0], x2 + margin),
        min(size_wh[1], y2 + margin),
    )


def to_qimage(rgb: RgbImage) -> QImage:
    rgb = np.ascontiguousarray(rgb)
    view = QImage(rgb.data, rgb.shape[1], rgb.shape[0], rgb.strides[0], QImage.Format.Format_RGB888)
    return view.convertToFormat(QImage.Format.Format_RGB32)


def to_pyramid(rgb: RgbImage, is_replaced: bool = False) -> ImagePyramid:
    levels = [to_qimage(rgb)] if max(rgb.shape) <= _MAX_PAINTABLE_SIDE else []
    if max(rgb.shape) > SCREEN_SIDE:
        image = Image.fromarray(rgb)
        while max(image.size) > SCREEN_SIDE:
            image = image.reduce(2)
            if max(image.size) <= _MAX_PAINTABLE_SIDE:
                levels.append(to_qimage(np.asarray(image)))
    return ImagePyramid(tuple(levels), is_replaced)


def load_pyramid(request: ImageRequest, full_resolution: bool) -> ImagePyramid:
    rgb = read_image(request.path, request.intensity, None if full_resolution else SCREEN_SIDE)
    return to_pyramid(rgb, was_replaced(request.path, request.fingerprint))


def load_thumbnail(key: ThumbnailKey) -> QImage:
    x1, y1, x2, y2 = key.region
    zoom = TILE_SIDE / max(x2 - x1, y2 - y1, 1)
    rgb = read_image(key.path, key.intensity, round(zoom * max(key.size_wh)))
    image = Image.fromarray(rgb)
    sx, sy = image.width / key.size_wh[0], image.height / key.size_wh[1]
    region = (x1 * sx, y1 * sy, min(x2 * sx, image.width), min(y2 * sy, image.height))
    size = max(1, round((x2 - x1) * zoom)), max(1, round((y2 - y1) * zoom))
    return to_qimage(
        np.asarray(image.resize(size, Image.Resampling.BILINEAR, region, reducing_gap=2))
    )
