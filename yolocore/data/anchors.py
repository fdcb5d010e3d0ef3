"""Refitting of anchors to boxes that the current anchors cannot match."""

import numpy as np

from yolocore.boxes import Floats
from yolocore.model.spec import Anchors, to_anchors

MIN_MATCHED_FRACTION = 0.98


def compute_matched_fraction(size_wh: Floats, anchors: Anchors, ratio_limit: float) -> float:
    log_ratio = np.abs(np.log(size_wh[:, None] / np.reshape(anchors, (-1, 2)))).max(-1).min(-1)
    return float((log_ratio < np.log(ratio_limit)).mean())


def fit_anchors(size_wh: Floats, anchors: Anchors, ratio_limit: float) -> Anchors:
    """Return `anchors` if they match 98% of `size_wh` [n, 2], or else cluster it for new ones."""
    size_wh = size_wh[:: max(1, len(size_wh) // 20_000)].clip(min=1)
    initial_fraction = compute_matched_fraction(size_wh, anchors, ratio_limit)
    if initial_fraction >= MIN_MATCHED_FRACTION:
        return anchors
    # K-means on logarithms, because matching compares ratios.
    points = np.log(size_wh)
    centers = _sample_farthest_points(points, 9)
    for _ in range(30):
        nearest = np.square(points[:, None] - centers).sum(-1).argmin(1)
        for index in np.unique(nearest):
            centers[index] = points[nearest == index].mean(0)
    # The shorter side determines the level: a thin box needs the fine grid at any length.
    by_level = centers[np.argsort(centers.min(1))]
    fitted = to_anchors(np.exp(by_level).round(2).reshape(3, 3, 2))
    return (
        fitted
        if compute_matched_fraction(size_wh, fitted, ratio_limit) > initial_fraction
        else anchors
    )


def _sample_farthest_points(points: Floats, count: int) -> Floats:
    selected = [np.median(points, axis=0)]
    while len(selected) < count:
        distances = np.square(points[:, None] - np.array(selected)).sum(-1).min(1)
        selected.append(points[np.argsort(distances)[int(0.99 * (len(points) - 1))]])
    return np.array(selected)
