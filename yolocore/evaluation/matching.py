"""Matching of one image's detections to its labels, as in the COCO benchmark."""

from dataclasses import dataclass

import numpy as np

from yolocore import boxes
from yolocore.boxes import Detections, Flags, Floats, Ints
from yolocore.data.sample import Sample

IOU_THRESHOLDS = np.linspace(0.5, 0.95, 10)


@dataclass(frozen=True, eq=False)
class Matches:
    """Detections in descending order of score, and their outcome at each IoU threshold."""

    scores: Floats
    classes: Ints
    hit: Flags  # [detection, threshold]
    ignored: Flags  # [detection, threshold]: on a crowd, so neither a true nor a false positive
    label_classes: Ints  # of the ground-truth objects


def match_detections(detections: Detections, sample: Sample) -> Matches:
    ranked = detections[np.argsort(-detections.scores, kind="stable")]
    xyxy, classes = sample.objects
    overlap = boxes.compute_iou(ranked.xyxy, xyxy) * (ranked.classes[:, None] == classes)
    hit = match_greedily(overlap, IOU_THRESHOLDS) >= 0
    on_crowd = boxes.compute_ioa(ranked.xyxy, sample.xyxy[sample.crowd])
    on_crowd = on_crowd * (ranked.classes[:, None] == sample.classes[sample.crowd])
    ignored = ~hit & (on_crowd.max(1, initial=0)[:, None] >= IOU_THRESHOLDS)
    return Matches(ranked.scores, ranked.classes, hit, ignored, classes)


def match_greedily(overlap: Floats, thresholds: Floats) -> Ints:
    """Assign to each row of `overlap`, in order, the unassigned column with the largest value.

    Return the column index, or -1 where none reaches the threshold: [row, threshold].
    """
    assigned_columns = np.full((len(overlap), len(thresholds)), -1)
    is_free = np.ones((len(thresholds), overlap.shape[1]), bool)
    for row in np.flatnonzero(overlap.max(1, initial=0) >= thresholds.min()):
        candidates = np.flatnonzero(overlap[row] >= thresholds.min())[
            ::-1
        ]  # the later label wins ties
        available_overlap = overlap[row, candidates] * is_free[:, candidates]
        is_matched = available_overlap.max(1) >= thresholds
        best_columns = candidates[available_overlap.argmax(1)][is_matched]
        assigned_columns[row, is_matched] = best_columns
        is_free[is_matched, best_columns] = False
    return assigned_columns
