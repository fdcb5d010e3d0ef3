"""Per-class confidence thresholds."""

import numpy as np
from numpy.typing import ArrayLike

from yolocore.boxes import Detections, Floats
from yolocore.weights.calibration import MIN_CONFIDENCE


def shift_thresholds(thresholds: Floats, origin: float, target: float) -> Floats:
    """Shift `thresholds` by the log-odds between `origin` and `target`, which keeps their order."""
    if target == origin:
        return thresholds
    shifted = sigmoid(logit(thresholds) + logit(target) - logit(origin))
    return shifted.round(6).clip(min=min(target, MIN_CONFIDENCE))


def filter_by_score(detections: Detections, thresholds: Floats) -> Detections:
    """Return the detections whose score reaches their class's threshold."""
    return detections[detections.scores >= thresholds[detections.classes]]


def logit(probability: ArrayLike) -> Floats:
    inside = np.clip(np.asarray(probability, float), 1e-9, 1 - 1e-9)
    return np.asarray(np.log(inside / (1 - inside)))


def sigmoid(logits: ArrayLike) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(np.asarray(logits, float) / 2))
