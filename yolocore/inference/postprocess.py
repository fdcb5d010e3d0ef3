"""Conversion of logits to final boxes in numpy, for every runtime and for validation."""

from collections.abc import Sequence

import cv2
import numpy as np

from yolocore import boxes
from yolocore.boxes import Detections, Floats, Ints
from yolocore.inference.thresholds import logit, sigmoid
from yolocore.letterbox import Letterbox
from yolocore.model.spec import FIRST_CLASS, OBJECTNESS, STRIDES, Anchors, decode_box

SAME_BOX_IOU = 0.8
_VOTER_CONFIDENCE = 0.02  # fixed, so that a box is the same at any threshold
_VOTER_IOU = 0.6


def postprocess_batch(
    levels: Sequence[Floats], anchors: Anchors, confidence: float, iou: float, vote: bool = False
) -> list[Detections]:
    """Return each image's detections after NMS, in input pixels, from the logits `levels`."""
    detections = []
    for image_levels in zip(*levels, strict=True):
        candidates = decode_logits(image_levels, anchors, get_min_candidate_score(confidence, vote))
        survivors = apply_class_nms(candidates[candidates.scores > confidence], iou)
        detections.append(apply_box_voting(survivors, candidates) if vote else survivors)
    return detections


def get_min_candidate_score(confidence: float, vote: bool) -> float:
    """Return the minimum score of the predictions that must be decoded."""
    return min(confidence, _VOTER_CONFIDENCE) if vote else confidence


def apply_box_voting(survivors: Detections, candidates: Detections) -> Detections:
    """Move `survivors` to the score-weighted mean of the overlapping `candidates` of their class.

    NMS alone discards their estimates of the edges (Gidaris and Komodakis, 2015).
    """
    xyxy, is_voted = survivors.xyxy.copy(), survivors.scores > _VOTER_CONFIDENCE
    for class_index in np.unique(survivors.classes[is_voted]):
        is_selected = is_voted & (survivors.classes == class_index)
        voters = candidates[
            (candidates.classes == class_index) & (candidates.scores > _VOTER_CONFIDENCE)
        ]
        overlaps = boxes.iter_iou_blocks(survivors.xyxy[is_selected], voters.xyxy)
        weights = ((overlap > _VOTER_IOU) * voters.scores for overlap in overlaps)
        xyxy[is_selected] = np.vstack([
            block @ voters.xyxy / block.sum(1, keepdims=True).clip(min=1e-12) for block in weights
        ])  # fmt: skip
    return Detections(xyxy, survivors.scores, survivors.classes)


def decode_logits(levels: Sequence[Floats], anchors: Anchors, confidence: float) -> Detections:
    """Return one image's predictions that score above `confidence`, in input pixels."""
    return Detections.concatenate([
        _decode_level(logits, np.array(level_anchors), stride, confidence)
        for logits, level_anchors, stride in zip(levels, anchors, STRIDES, strict=True)
    ])  # fmt: skip


def to_source(detections: Detections, letterbox: Letterbox, flip: bool = False) -> Detections:
    """Map `detections` to source pixels, and drop those that lie entirely in the padding."""
    mapped = Detections(
        letterbox.to_source(detections.xyxy, flip), detections.scores, detections.classes
    )
    return mapped[boxes.get_areas(mapped.xyxy) > 0]


def apply_class_nms(detections: Detections, iou: float) -> Detections:
    """Apply non-maximum suppression per class, with no cap, and sort by descending score."""
    is_kept = np.zeros(len(detections), bool)
    for class_index in np.unique(detections.classes):
        indices = np.flatnonzero(detections.classes == class_index)
        is_kept[indices[apply_nms(detections.xyxy[indices], detections.scores[indices], iou)]] = (
            True
        )
    order = np.argsort(-detections.scores, kind="stable")
    return detections[order[is_kept[order]]]


def suppress_cross_class_duplicates(detections: Detections, iou: float) -> Detections:
    """Drop the `detections` that nearly coincide with a higher-scoring one of another class.

    The score decides, not its margin over a threshold, so that this commutes with filtering.
    """
    return detections[
        np.sort(apply_nms(detections.xyxy, detections.scores, max(iou, SAME_BOX_IOU)))
    ]


def apply_nms(xyxy: Floats, scores: Floats, iou: float) -> Ints:
    """Return the indices of the boxes that no higher-scoring survivor overlaps above `iou`."""
    xywh = np.hstack([xyxy[:, :2], boxes.get_sizes(xyxy)])
    return np.asarray(cv2.dnn.NMSBoxes(xywh.tolist(), scores.tolist(), 0, iou), int)


def _decode_level(logits: Floats, anchor_wh: Floats, stride: int, confidence: float) -> Detections:
    # A score never exceeds its objectness, so most predictions are dropped before any arithmetic.
    row, column, anchor = np.nonzero(logits[..., OBJECTNESS] > float(logit(confidence)))
    selected = logits[row, column, anchor].astype(np.float32)
    class_logits = selected[:, FIRST_CLASS:]
    scores = sigmoid(selected[:, OBJECTNESS]) * sigmoid(class_logits.max(1))
    offset_xy, size_wh = decode_box(sigmoid(selected[:, :OBJECTNESS]), anchor_wh[anchor])
    center = (offset_xy + np.column_stack([column, row])) * stride
    xyxy = np.hstack([center - size_wh / 2, center + size_wh / 2])
    return Detections(xyxy, scores, class_logits.argmax(1))[scores > confidence]
