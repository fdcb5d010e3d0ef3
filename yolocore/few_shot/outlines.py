"""The outline of the object in each box, by SAM, and its area and length."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import pdist, squareform

from yolocore import boxes
from yolocore.boxes import Floats
from yolocore.few_shot.views import SAM_SIDE, crop_tile, list_cores
from yolocore.foundation.sam import Sam
from yolocore.inference.predictor import DecodedImage
from yolocore.outline_records import OUTLINE_DTYPE, VERTEX_COUNT

MAX_ZOOM = 8
_MIN_OBJECT_SIDE = 30  # in SAM's input; a smaller object is traced in a tile
_RASTER_SIDE = 192
_BOX_MARGIN = 0.15  # of a box's size, by which a mask may exceed it


def trace_outlines(
    sam: Sam, image: DecodedImage, xyxy: Floats, on_tile: Callable[[], object] = lambda: None
) -> NDArray[np.void]:
    """Return a record for each box. Where SAM finds no object in it, the area is NaN."""
    records = np.full(len(xyxy), np.nan, OUTLINE_DTYPE)
    records["xyxy"] = xyxy
    sides = boxes.get_sizes(xyxy).max(1).clip(min=1) * SAM_SIDE / max(image.size_wh)
    zooms = (2 ** np.ceil(np.log2(_MIN_OBJECT_SIDE / sides))).clip(1, MAX_ZOOM)
    for zoom in np.unique(zooms):
        for core in list_cores(image.size_wh, int(zoom)):
            if not len(
                rows := np.flatnonzero((zooms == zoom) & boxes.contains_centers(core, xyxy))
            ):
                continue
            on_tile()
            tile, origin_xy = crop_tile(image, core)
            embedding = sam.embed_image(*tile, SAM_SIDE)
            for indices, masks in sam.iter_box_masks(embedding, xyxy[rows] - np.tile(origin_xy, 2)):
                corners = masks.origins_xy + origin_xy
                for row, logits, corner in zip(rows[indices], masks.logits, corners, strict=True):
                    _measure_mask(records[row], logits[0], corner, masks.cell_wh)
    return records


def _measure_mask(record: np.void, logits: Floats, origin_xy: Floats, cell_wh: Floats) -> None:
    """Fill in `record` from the largest part of the mask around its box."""
    low, high = record["xyxy"].reshape(2, 2).astype(float)
    low, size_wh = low - _BOX_MARGIN * (high - low), (1 + 2 * _BOX_MARGIN) * (high - low)
    step_wh = size_wh / _RASTER_SIDE
    to_cells = np.column_stack([np.diag(step_wh), low + step_wh / 2 - origin_xy]) / cell_wh[:, None]
    to_cells[:, 2] -= 0.5
    raster = cv2.warpAffine(
        logits,
        to_cells,
        (_RASTER_SIDE, _RASTER_SIDE),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    contours, _ = cv2.findContours(
        (raster > 0).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
    )
    if contours:
        contour = max(contours, key=cv2.contourArea)
        filled = cv2.fillPoly(np.zeros(raster.shape, np.uint8), [contour], 1)
        hull = cv2.convexHull(contour)[:, 0] * step_wh
        first, second = np.unravel_index(squareform(pdist(hull)).argmax(), (len(hull),) * 2)
        vertices = contour[np.linspace(0, len(contour), VERTEX_COUNT, endpoint=False, dtype=int), 0]
        record["area"] = np.count_nonzero(filled) * step_wh.prod()
        record["axis"] = hull[first] - hull[second]
        record["vertices"] = low + (vertices + 0.5) * step_wh
