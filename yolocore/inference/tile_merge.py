"""Merging of the detections of overlapping tiles, so that each object is counted once."""

from collections.abc import Sequence

import numpy as np

from yolocore import boxes
from yolocore.boxes import Detections, Floats, Region
from yolocore.inference.postprocess import apply_class_nms

_EDGE_MARGIN = 0.01  # of the tile's side


def merge_tiles(
    tile_detections: Sequence[Detections],
    regions: Sequence[Region],
    size_wh: tuple[int, int],
    iou: float,
) -> Detections:
    """Merge `tile_detections`, each in the pixels of one of `regions`, into image coordinates."""
    complete_by_tile, fragments_by_tile = [], []
    for detections, region in zip(tile_detections, regions, strict=True):
        shifted = Detections(
            detections.xyxy + np.array(region[:2] * 2, float), detections.scores, detections.classes
        )
        is_inner_edge = np.not_equal(region, (0, 0, *size_wh))
        margin = 1 + _EDGE_MARGIN * (region[2] - region[0])
        is_truncated = ((np.abs(shifted.xyxy - np.array(region)) < margin) & is_inner_edge).any(1)
        complete_by_tile.append(shifted[~is_truncated])
        fragments_by_tile.append(shifted[is_truncated])
    complete = apply_class_nms(Detections.concatenate(complete_by_tile), iou)
    fragments = Detections.concatenate(fragments_by_tile)
    is_covered = [
        _is_covered(fragments[np.array([index])], complete) for index in range(len(fragments))
    ]
    stitched = _stitch_fragments(fragments[~np.array(is_covered, bool)])
    return apply_class_nms(Detections.concatenate([complete, stitched]), iou)


def _is_covered(fragment: Detections, complete: Detections) -> bool:
    is_inside = boxes.compute_ioa(fragment.xyxy, complete.xyxy)[0] > 0.6
    return bool((is_inside & (complete.scores > fragment.scores[0] / 3)).any())


def _stitch_fragments(fragments: Detections) -> Detections:
    """Extend the top-scoring `fragments` by same-class ones that continue across a tile edge."""
    fragments = fragments[np.argsort(-fragments.scores, kind="stable")]
    xyxy = fragments.xyxy.copy()
    is_free = np.ones(len(fragments), bool)
    is_kept = np.zeros(len(fragments), bool)
    for index in range(len(fragments)):
        is_kept[index], is_free[index] = is_free[index], False
        is_compatible = (fragments.classes == fragments.classes[index]) & (
            fragments.scores > fragments.scores[index] / 3
        )
        while (
            is_kept[index]
            and (is_joined := is_free & is_compatible & _is_continuation(xyxy[index], xyxy)).any()
        ):
            group = np.vstack([xyxy[index], xyxy[is_joined]])
            xyxy[index] = np.hstack([group[:, :2].min(0), group[:, 2:].max(0)])
            is_free &= ~is_joined
    return Detections(xyxy, fragments.scores, fragments.classes)[is_kept]


def _is_continuation(box: Floats, others: Floats) -> boxes.Flags:
    overlap_wh = np.minimum(box[2:], others[:, 2:]) - np.maximum(box[:2], others[:, :2])
    overlap_fraction = overlap_wh / np.minimum(box[2:] - box[:2], boxes.get_sizes(others)).clip(
        min=1e-9
    )
    return np.asarray((overlap_wh > 0).all(1) & (overlap_fraction > 0.7).any(1))
