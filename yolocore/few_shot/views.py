"""An image, or a tile of it, with the features by which similar objects are found."""

import itertools
from dataclasses import dataclass

import cv2
import numpy as np

from yolocore import boxes
from yolocore.boxes import Floats
from yolocore.foundation.dinov2 import PATCH_SIDE
from yolocore.foundation.models import FoundationModels
from yolocore.foundation.sam import SamEmbedding
from yolocore.images import RgbImage
from yolocore.inference.predictor import DecodedImage
from yolocore.letterbox import resize_image

DINOV2_SIDE, SAM_SIDE = 616, 640
_COLOR_SIDE = 160
_MIN_PATCHES_PER_SIDE = 1.5  # of the median example
_MAX_ZOOM = 4
_TILE_MARGIN = 0.1  # of a tile's side, so that an object on a seam is whole in one tile


@dataclass(frozen=True)
class View:
    """Boxes in a view are in source pixels, relative to `origin_xy`."""

    origin_xy: Floats
    size_wh: tuple[int, int]
    core: Floats  # in the image: the corners of the part that belongs to no other view
    grids: tuple[Floats, Floats]  # DINOv2's and SAM's features, both [rows, columns, channels]
    embedding: SamEmbedding
    colors: Floats  # Lab

    @property
    def offset(self) -> Floats:
        return np.tile(self.origin_xy, 2)


def choose_zoom(relative_xyxy: Floats) -> int:
    """Return the number of tiles along the long side, of which the boxes are fractions."""
    if not len(relative_xyxy):
        return 1
    patch_count = np.median(boxes.get_areas(relative_xyxy)) ** 0.5 * DINOV2_SIDE / PATCH_SIDE
    return int(min(np.ceil(_MIN_PATCHES_PER_SIDE / patch_count), _MAX_ZOOM))


def list_cores(size_wh: tuple[int, int], zoom: int) -> list[Floats]:
    """Return the corners of the tiles that partition an image."""
    counts = np.ceil(np.divide(size_wh, max(size_wh)) * zoom).astype(int)
    xs, ys = (np.linspace(0, side, n + 1) for side, n in zip(size_wh, counts, strict=True))
    return [
        np.array([left, top, right, bottom])
        for top, bottom in itertools.pairwise(ys)
        for left, right in itertools.pairwise(xs)
    ]


def crop_tile(image: DecodedImage, core: Floats) -> tuple[DecodedImage, Floats]:
    """Return `core` with a margin, and the top-left corner of that in `image`."""
    margin = _TILE_MARGIN * (core[2:] - core[:2]).max() * np.array([-1, -1, 1, 1])
    corners = boxes.clip_boxes((core + margin)[None], (0, 0, *image.size_wh))[0].round()
    scale = np.tile(np.divide(image.rgb.shape[1::-1], image.size_wh), 2)
    left, top, right, bottom = (corners * scale).round().astype(int)
    pixels = image.rgb[top : max(bottom, top + 1), left : max(right, left + 1)]
    size_wh = max(1, int(corners[2] - corners[0])), max(1, int(corners[3] - corners[1]))
    return DecodedImage(pixels, size_wh), corners[:2]


def prepare_view(models: FoundationModels, image: DecodedImage, core: Floats) -> View:
    (pixels, size_wh), origin_xy = crop_tile(image, core)
    patches = models.dinov2.embed_for_matching(pixels, DINOV2_SIDE)
    embedding = models.sam.embed_image(pixels, size_wh, SAM_SIDE)
    tokens = embedding.levels["coarse"].astype(np.float32).transpose(1, 2, 0)
    grids = patches, _resize_grid(tokens, patches.shape[:2])
    return View(origin_xy, size_wh, core, grids, embedding, _to_lab(pixels))


def _resize_grid(grid: Floats, shape: tuple[int, ...]) -> Floats:
    chunks = np.array_split(grid, 2, axis=2)  # OpenCV takes at most 128 channels
    return np.dstack([cv2.resize(chunk, shape[::-1]) for chunk in chunks])


def _to_lab(pixels: RgbImage) -> Floats:
    width, height = (
        max(1, round(side * _COLOR_SIDE / max(pixels.shape[:2]))) for side in pixels.shape[1::-1]
    )
    return cv2.cvtColor(resize_image(pixels, (width, height)), cv2.COLOR_RGB2Lab).astype(np.float32)
