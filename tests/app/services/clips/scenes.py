"""Synthetic clips of chequered squares that move over a speckled background."""

import cv2
import numpy as np

from tests.support.videos import write_video

SIZE_WH, SIDE = (160, 120), 24
_COLORS = ((220, 40, 40), (40, 60, 220))


def make_square(left, top, side=SIDE):
    return left, top, left + side, top + side


def draw_scene(boxes):
    """Return one frame. A box of None is an occluded object."""
    background = np.random.default_rng(0).integers(90, 170, (30, 40, 3), np.uint8)
    image = np.pad(cv2.resize(background, SIZE_WH), ((0, 60), (0, 60), (0, 0)))
    for box, color in zip(boxes, _COLORS, strict=False):
        if box:
            x1, y1, x2, y2 = map(round, box)
            pattern = np.array([[color, (250, 240, 120)], [(20, 20, 20), color]], np.uint8)
            image[y1:y2, x1:x2] = cv2.resize(pattern, (x2 - x1, y2 - y1), interpolation=0)
    return image[: SIZE_WH[1], : SIZE_WH[0]].copy()


def write_scene(path, boxes_by_frame):
    return write_video(path, [draw_scene(boxes) for boxes in boxes_by_frame], rate=10)
