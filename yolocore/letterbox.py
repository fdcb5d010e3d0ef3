"""Resizing and padding of an image to the network's input, and the matching box transforms."""

from dataclasses import dataclass
from typing import Self, cast

import cv2
import numpy as np

from yolocore.boxes import Floats, clip_boxes
from yolocore.images import RgbImage
from yolocore.model.spec import PAD_GRAY, round_up_to_stride


def scale_to_long_side(size_wh: tuple[int, int], long_side: int) -> tuple[int, int]:
    scale = long_side / max(size_wh)
    return max(1, round(size_wh[0] * scale)), max(1, round(size_wh[1] * scale))


def resize_image(image: RgbImage, size_wh: tuple[int, int]) -> RgbImage:
    """Resize `image` to `size_wh`: halve it repeatedly against aliasing, then interpolate."""
    while image.shape[1] >= 2 * size_wh[0] and image.shape[0] >= 2 * size_wh[1]:
        image = cast(RgbImage, cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2)))
    if (image.shape[1], image.shape[0]) == size_wh:
        return image
    return cast(RgbImage, cv2.resize(image, size_wh))


@dataclass(frozen=True)
class Letterbox:
    """A resize that preserves the aspect ratio, with gray padding to a multiple of 32."""

    source_wh: tuple[int, int]
    scaled_wh: tuple[int, int]

    @classmethod
    def from_size(cls, source_wh: tuple[int, int], long_side: int) -> Self:
        return cls(source_wh, scale_to_long_side(source_wh, long_side))

    @property
    def input_wh(self) -> tuple[int, int]:
        return round_up_to_stride(self.scaled_wh[0]), round_up_to_stride(self.scaled_wh[1])

    @property
    def offset_xy(self) -> tuple[int, int]:
        width, height = self.input_wh
        return (width - self.scaled_wh[0]) // 2, (height - self.scaled_wh[1]) // 2

    def transform_image(self, image: RgbImage, flip: bool = False) -> RgbImage:
        """Return the network's input for `image`, which may be a downscaled copy of the source."""
        left, top = self.offset_xy
        right, bottom = np.subtract(self.input_wh, self.scaled_wh) - (left, top)
        scaled = resize_image(image, self.scaled_wh)
        padded = cv2.copyMakeBorder(
            scaled, top, bottom, left, right, cv2.BORDER_CONSTANT, value=(PAD_GRAY,) * 3
        )
        return cast(RgbImage, cv2.flip(padded, 1) if flip else padded)

    def to_input(self, xyxy: Floats) -> Floats:
        return np.asarray(xyxy * self._scale_xyxy + self.offset_xy * 2)

    def to_source(self, xyxy: Floats, flip: bool = False) -> Floats:
        if flip:
            xyxy = xyxy[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + (self.input_wh[0], 0) * 2
        unpadded = xyxy - np.array(self.offset_xy * 2, float)
        return clip_boxes(unpadded / self._scale_xyxy, (0, 0, *self.source_wh))

    @property
    def _scale_xyxy(self) -> Floats:
        return np.asarray(np.divide(self.scaled_wh * 2, self.source_wh * 2))
