"""Camera poses: similarity transforms from a frame's pixels to scene coordinates.

Scene coordinates are the pixels of the first frame. A pose is two complex numbers, and maps the
point (x, y) to `pose[0] * (x + iy) + pose[1]`. Every function broadcasts over leading axes.
"""

import numpy as np
from numpy.typing import NDArray

from yolocore.boxes import Floats

Poses = NDArray[np.complex128]  # [..., 2]

IDENTITY: Poses = np.array([1, 0], np.complex128)


def invert_poses(poses: Poses) -> Poses:
    return np.stack([1 / poses[..., 0], -poses[..., 1] / poses[..., 0]], -1)


def compose_poses(outer: Poses, inner: Poses) -> Poses:
    """Return the transform that applies `inner` and then `outer`."""
    scale = outer[..., 0]
    return np.stack([scale * inner[..., 0], scale * inner[..., 1] + outer[..., 1]], -1)


def transform_points(points: Floats, poses: Poses) -> Floats:
    moved = poses[..., 0] * (points[..., 0] + 1j * points[..., 1]) + poses[..., 1]
    return np.stack([moved.real, moved.imag], -1)


def transform_boxes(xyxy: Floats, poses: Poses) -> Floats:
    """Return upright boxes with transformed centers and scaled sizes."""
    centers = transform_points((xyxy[..., :2] + xyxy[..., 2:]) / 2, poses)
    half_wh = (xyxy[..., 2:] - xyxy[..., :2]) / 2 * np.abs(poses[..., :1])
    return np.concatenate([centers - half_wh, centers + half_wh], -1)
