"""The velocities that are common in each part of the image, as a prior for new objects.

Samples are displacements between mutual nearest neighbors in consecutive frames. They are correct
wherever objects move less than half their spacing, and they do not depend on the tracks, so a
track that has locked onto the wrong neighbor in a regular row cannot confirm its own error.
"""

import numpy as np

from yolocore.boxes import Floats, Ints
from yolocore.tracking.motion import MotionState

MIN_STEP = 0.25  # sizes per frame; a slower object overlaps its last box and needs no prior
_MAX_SAMPLE_COUNT, _NEIGHBOR_COUNT = 400, 9
_ALONG_WEIGHT = 0.2  # a sample further along the same lane is nearer than one in the next lane
_STEP_TOLERANCE, _SPEED_TOLERANCE = 0.2, 0.15  # sizes per frame, and a fraction of the speed


class FlowField:
    def __init__(self) -> None:
        # Newest first: x, y, and the velocity in pixels a second.
        self._samples, self._count = np.zeros((_MAX_SAMPLE_COUNT, 4)), 0

    def add_samples(self, centers: Floats, velocities: Floats) -> None:
        samples = np.vstack([np.hstack([centers, velocities]), self._samples])
        self._samples = samples[:_MAX_SAMPLE_COUNT]
        self._count = min(self._count + len(centers), _MAX_SAMPLE_COUNT)

    def predict_velocities(self, states: MotionState, step: float) -> tuple[Floats, Ints]:
        """Return the modal velocity near each of `states`, and how many samples agree with it."""
        if not self._count or not len(states.center):
            return np.zeros_like(states.center), np.zeros(len(states.center), np.int64)
        centers, velocities = np.hsplit(self._samples[: self._count], 2)
        offsets = states.center[:, None] - centers
        directions = velocities / np.linalg.norm(velocities, axis=1, keepdims=True)
        along = (offsets * directions).sum(2)
        distances = (offsets**2).sum(2) - (1 - _ALONG_WEIGHT**2) * along**2
        nearest = velocities[np.argsort(distances, axis=1)[:, :_NEIGHBOR_COUNT]]
        tolerances = _STEP_TOLERANCE * states.size[:, None] / step
        tolerances = tolerances + _SPEED_TOLERANCE * np.linalg.norm(nearest, axis=2)
        differences = np.linalg.norm(nearest[:, :, None] - nearest[:, None], axis=3)
        agreement = differences < tolerances[..., None]  # [state, candidate, sample]
        is_inlier = agreement[np.arange(len(nearest)), agreement.sum(2).argmax(1)]
        counts = is_inlier.sum(1)
        return (nearest * is_inlier[..., None]).sum(1) / counts[:, None], counts


def match_nearest_neighbors(previous: MotionState, current: MotionState) -> tuple[Ints, Ints]:
    """Return the indices into `previous` and `current` of the boxes that are mutually nearest."""
    if not len(previous.center) or not len(current.center):
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    # A truncated box is completed to the size of its partner, or its center would lie too far in.
    growth = (np.exp(current.log_wh) - np.exp(previous.log_wh)[:, None]) / 2
    starts = previous.center[:, None] + previous.truncation[:, None] * growth.clip(min=0)
    ends = current.center - current.truncation * growth.clip(max=0)
    distances = ((ends - starts) ** 2).sum(2)
    columns = distances.argmin(1)
    rows = np.flatnonzero(distances.argmin(0)[columns] == np.arange(len(columns)))
    return rows, columns[rows]
