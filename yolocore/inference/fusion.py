"""Weighted boxes fusion of several passes over one image (Solovyev et al., 2021)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from yolocore import boxes
from yolocore.boxes import Detections, Floats, Ints
from yolocore.inference.postprocess import apply_nms

# Each pass keeps boxes down to this score, so that a fused box is the same at any threshold.
PASS_CONFIDENCE = 0.005
FUSION_IOU = 0.6
_OPTIMAL_OBJECT_SIDE = 40  # input pixels
_ZOOM_EXPONENT = 1.5
_MAX_LOG_SIZE_RATIO = 1.5


@dataclass(frozen=True)
class PassResult:
    """The detections of one pass, in source pixels."""

    detections: Detections
    zoom: float  # input pixels per source pixel


def fuse_passes(passes: Sequence[PassResult]) -> Detections:
    """Return one box per cluster: the score-weighted mean box, and the passes' mean top score.

    Both means weight a pass by how well its zoom suits the object. `passes[0]` is the plain pass.
    """
    detections = Detections.concatenate([result.detections for result in passes])
    pass_indices = np.repeat(np.arange(len(passes)), [len(result.detections) for result in passes])
    leader = np.zeros(len(detections), np.int64)
    for class_index in np.unique(detections.classes):
        indices = np.flatnonzero(detections.classes == class_index)
        leader[indices] = indices[
            _find_cluster_leaders(detections.xyxy[indices], detections.scores[indices])
        ]
    leaders, cluster = np.unique(leader, return_inverse=True)
    pass_weights = _compute_pass_weights(
        detections.xyxy[leaders], np.array([result.zoom for result in passes])
    )
    max_scores = np.zeros_like(pass_weights)
    np.maximum.at(max_scores, (cluster, pass_indices), detections.scores)
    weights = detections.scores * pass_weights[cluster, pass_indices]
    xyxy = np.zeros((len(leaders), 4))
    np.add.at(xyxy, cluster, detections.xyxy * weights[:, None])
    xyxy /= np.bincount(cluster, weights)[:, None]
    fused = Detections(xyxy, (max_scores * pass_weights).sum(1), detections.classes[leaders])
    return fused[np.argsort(-fused.scores, kind="stable")]


def _compute_pass_weights(xyxy: Floats, zooms: Floats) -> Floats:
    """Return weights [box, pass] that sum to 1 per box, favoring large zooms for small objects."""
    sides = np.sqrt(boxes.get_areas(xyxy)) * zooms[0]
    log_size_ratio = np.log(_OPTIMAL_OBJECT_SIDE / sides).clip(
        -_MAX_LOG_SIZE_RATIO, _MAX_LOG_SIZE_RATIO
    )
    weights = zooms ** (_ZOOM_EXPONENT * log_size_ratio[:, None])
    return np.asarray(weights / weights.sum(1, keepdims=True))


def _find_cluster_leaders(xyxy: Floats, scores: Floats) -> Ints:
    """Return, for each box, the index of the NMS survivor that it overlaps most."""
    kept_indices = apply_nms(xyxy, scores, FUSION_IOU)
    nearest = [overlap.argmax(1) for overlap in boxes.iter_iou_blocks(xyxy, xyxy[kept_indices])]
    return np.asarray(kept_indices[np.concatenate(nearest)])
