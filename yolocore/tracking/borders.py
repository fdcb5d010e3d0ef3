"""Extrapolating a track to the image border.

A detector finds an object only once much of it is in view, so a track begins and ends short of the
border. A line or a zone in that margin is still on the object's path.
"""

import numpy as np

from yolocore.boxes import Flags, Floats, get_areas
from yolocore.tracking.counting import compute_foot_points
from yolocore.tracking.poses import IDENTITY, Poses, invert_poses, transform_boxes, transform_points
from yolocore.tracking.tracks import Point

MIN_DISTANCE = 0.5  # sizes that an object must move before its direction is known
MAX_MISSED_FRAMES = 2.5  # of travel between a track's last box and the border
MAX_BORDER_GAP = 0.25  # sizes, in addition to that
_MIN_OUTWARD_FRACTION = 0.3  # of its speed; an object that moves along the border is not leaving


def find_border_point(
    scene_xyxy: Floats, size_wh: tuple[int, int], pose: Poses = IDENTITY
) -> Point | None:
    """Return where the foot point leaves the image after the last box, or None if it stays.

    `pose` is that of the last box's frame. Reverse `scene_xyxy` to find where the object entered.
    """
    xyxy = transform_boxes(scene_xyxy, invert_poses(pose))
    if not has_direction(xyxy):
        return None
    index = int(np.flatnonzero(_is_far_from_last(xyxy))[-1])
    size = _get_last_size(xyxy)
    edge_shifts = (xyxy[-1] - xyxy).reshape(-1, 2, 2)
    shift = edge_shifts[index].mean(0)
    # One edge of a truncated box stays on the border, so the other gives the speed.
    step = np.abs(edge_shifts[index]).max(0) / (len(xyxy) - 1 - index)
    direction = shift / np.linalg.norm(shift)
    gaps = np.where(direction > 0, size_wh - xyxy[-1, 2:], xyxy[-1, :2])
    is_leaving = (np.abs(direction) > _MIN_OUTWARD_FRACTION) & (
        gaps < MAX_BORDER_GAP * size + MAX_MISSED_FRAMES * step
    )
    if not is_leaving.any():
        return None
    foot = compute_foot_points(xyxy[-1:])[0]
    distances = np.where(direction > 0, size_wh - foot, foot) + 1
    length = (distances[is_leaving] / np.abs(direction[is_leaving])).min()
    x, y = transform_points(foot + length * direction, pose).tolist()
    return x, y


def has_direction(xyxy: Floats) -> bool:
    """Return whether the boxes `xyxy` of one object span enough distance to extrapolate them."""
    return bool(_is_far_from_last(xyxy).any())


def _is_far_from_last(xyxy: Floats) -> Flags:
    shifts = (xyxy[-1] - xyxy).reshape(-1, 2, 2).mean(1)
    return np.asarray(np.linalg.norm(shifts, axis=1) >= MIN_DISTANCE * _get_last_size(xyxy))


def _get_last_size(xyxy: Floats) -> float:
    return float(np.sqrt(get_areas(xyxy[-1:]).clip(min=1))[0])
