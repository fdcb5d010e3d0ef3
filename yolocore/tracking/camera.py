"""Estimating a camera's own motion, by optical flow on the background of its frames."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from yolocore.boxes import Flags, Floats
from yolocore.images import RgbImage
from yolocore.tracking.poses import (
    IDENTITY,
    Poses,
    compose_poses,
    invert_poses,
    transform_points,
)
from yolocore.tracking.tracks import CameraMotion

_LONG_SIDE = 320  # frames are downscaled to this many pixels, the unit of the distances below
_GRID_SIDE = 9  # one feature for each cell, so that no textured object outvotes the background
_MAX_RESIDUAL = 0.7
_MIN_CORRELATION = 0.6  # between a feature's two patches; below it the match is noise
_PATCH_RADIUS = 5
# Fractions of the grid's cells. A caption or a logo is static in fewer cells than the background.
_MIN_MOVING_FRACTION, _MIN_STATIC_FRACTION = 0.3, 0.2
_KEYFRAME_FRACTION = 0.6  # of a keyframe's features; with fewer inliers it is replaced
_REFERENCE_INTERVAL = 10  # frames between registrations to the first frame, which undo drift
# A view that moves this fraction of its side in one direction, or a whole side by any path, is
# travelling: a belt fills the image, or the camera is on a vehicle.
_TRAVEL_FRACTION = 0.5
_MIN_REPORTED_FRACTION = 0.02  # a smaller displacement is compensated too

_Gray = NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class _Keyframe:
    image: _Gray
    points: Floats
    pose: Poses


class CameraMotionEstimator:
    """Call `update` with each frame in turn. A background without texture counts as static."""

    def __init__(self) -> None:
        self.pose = IDENTITY
        self.motion = CameraMotion.STATIC  # once it is travelling, `pose` stays the identity
        self._reference: _Keyframe | None = None
        self._keyframe: _Keyframe | None = None
        self._previous_image: _Gray = np.zeros((0, 0), np.uint8)
        self._pose = IDENTITY  # in downscaled pixels
        self._frame_count = 0
        self._path_length = np.zeros(2)  # the distance moved along each axis, in image sides

    @property
    def is_travelling(self) -> bool:
        return self.motion is CameraMotion.TRAVELLING

    def update(self, image: RgbImage, xyxy: Floats) -> Poses:
        """Return the transform from the previous frame to `image`, whose objects are `xyxy`."""
        if self.is_travelling:
            return IDENTITY
        gray = _downscale_image(image)
        scale = gray.shape[1] / image.shape[1]
        previous_pose, previous_offset = self.pose, self._compute_offset(gray)
        self._register_frame(gray, xyxy * scale)
        self.pose = self._pose / [1, scale]
        step = compose_poses(invert_poses(self.pose), previous_pose)
        offset = self._compute_offset(gray)
        self._path_length += np.abs(offset - previous_offset)
        distance = np.abs(offset)
        is_one_way = (distance > _TRAVEL_FRACTION) & (self._path_length < 2 * distance)
        if is_one_way.any() or distance.max() > 1:
            self.motion, self.pose = CameraMotion.TRAVELLING, IDENTITY
        elif distance.max() > _MIN_REPORTED_FRACTION:
            self.motion = CameraMotion.COMPENSATED
        return step

    def _compute_offset(self, gray: _Gray) -> Floats:
        """Return the displacement of the image center from the first frame, in image sides."""
        size_wh = np.array(gray.shape[::-1], float)
        return np.asarray(transform_points(size_wh / 2, self._pose) / size_wh - 0.5)

    def _register_frame(self, gray: _Gray, xyxy: Floats) -> None:
        self._frame_count += 1
        keyframe, reference, fit = self._keyframe, self._reference, None
        if reference and keyframe is not reference and not self._frame_count % _REFERENCE_INTERVAL:
            fit = _fit_pose(reference, gray, xyxy, self._pose) or _fit_pose(
                reference, gray, xyxy, _estimate_shift(gray, reference.image)
            )
        if fit:  # the keyframe's own pose has the drift
            self._keyframe = reference
        elif keyframe:
            fit = _fit_pose(keyframe, gray, xyxy, self._pose)
            if not fit:
                shift = _estimate_shift(gray, self._previous_image)
                fit = _fit_pose(keyframe, gray, xyxy, compose_poses(self._pose, shift))
        self._pose, inlier_fraction = fit or (self._pose, 0.0)
        self._previous_image = gray
        if inlier_fraction < _KEYFRAME_FRACTION:
            points = _find_features(gray, xyxy)
            is_textured = len(points) >= _MIN_MOVING_FRACTION * _GRID_SIDE**2
            self._keyframe = _Keyframe(gray, points, self._pose) if is_textured else None
            self._reference = reference or self._keyframe


def _downscale_image(image: RgbImage) -> _Gray:
    height, width = image.shape[:2]
    scale = min(1.0, _LONG_SIDE / max(height, width))
    size_wh = max(1, round(width * scale)), max(1, round(height * scale))
    gray = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    if scale < 0.5:  # area interpolation is only fast for a factor of 2
        gray = cv2.resize(gray, (2 * size_wh[0], 2 * size_wh[1]))
    interpolation = cv2.INTER_AREA if scale <= 0.5 else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(gray, size_wh, interpolation=interpolation), np.uint8)


def _find_features(gray: _Gray, xyxy: Floats) -> Floats:
    """Return the strongest corner of each grid cell, outside the boxes `xyxy`: [n, 2]."""
    cell_height, cell_width = np.array(gray.shape) // _GRID_SIDE
    if min(cell_height, cell_width) < 4:
        return np.zeros((0, 2))
    response = cv2.cornerMinEigenVal(gray, 5)
    margin = _PATCH_RADIUS + 1
    response[:margin] = response[-margin:] = response[:, :margin] = response[:, -margin:] = 0
    for x1, y1, x2, y2 in (xyxy + margin * np.array([-1, -1, 1, 1])).astype(int).clip(min=0):
        response[y1:y2, x1:x2] = 0
    cells = response[: cell_height * _GRID_SIDE, : cell_width * _GRID_SIDE]
    cells = cells.reshape(_GRID_SIDE, cell_height, _GRID_SIDE, cell_width).swapaxes(1, 2)
    cells = cells.reshape(_GRID_SIDE**2, -1)
    cell_y, cell_x = np.divmod(np.arange(_GRID_SIDE**2), _GRID_SIDE)
    y, x = np.divmod(cells.argmax(1), cell_width)
    points = np.column_stack([cell_x * cell_width + x, cell_y * cell_height + y])
    return points[cells.max(1) > 1e-5].astype(np.float64)


def _estimate_shift(source: _Gray, target: _Gray) -> Poses:
    """Return the translation from `source` to `target`, by phase correlation."""
    (x, y), _ = cv2.phaseCorrelate(source.astype(np.float32), target.astype(np.float32))
    return np.array([1, complex(x, y)]) if np.isfinite([x, y]).all() else IDENTITY


def _fit_pose(
    keyframe: _Keyframe, gray: _Gray, xyxy: Floats, initial_pose: Poses
) -> tuple[Poses, float] | None:
    """Return the pose of `gray` and the fraction of inliers, or None if too few features agree."""
    expected = transform_points(
        keyframe.points, compose_poses(invert_poses(initial_pose), keyframe.pose)
    )
    points, status, _ = cv2.calcOpticalFlowPyrLK(
        keyframe.image,
        gray,
        keyframe.points.astype(np.float32),
        expected.astype(np.float32),
        winSize=(2 * _PATCH_RADIUS + 1,) * 2,
        maxLevel=2,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    is_in_object = ((points[:, None] > xyxy[:, :2]) & (points[:, None] < xyxy[:, 2:])).all(2).any(1)
    is_valid = (status.ravel() > 0) & ~is_in_object
    sources, targets = keyframe.points[is_valid], points[is_valid].astype(np.float64)
    is_match = _is_similar(_sample_patches(keyframe.image, sources), _sample_patches(gray, targets))
    sources, targets = sources[is_match], targets[is_match]
    cell_count = _GRID_SIDE**2
    distances = np.linalg.norm(targets - sources, axis=1)
    static_count = int((distances < _MAX_RESIDUAL).sum())
    if static_count >= _MIN_STATIC_FRACTION * cell_count:
        return keyframe.pose, static_count / len(keyframe.points)
    if len(sources) < _MIN_MOVING_FRACTION * cell_count:
        return None
    matrix, inliers = cv2.estimateAffinePartial2D(
        targets, sources, ransacReprojThreshold=_MAX_RESIDUAL
    )
    if matrix is None or inliers.sum() < _MIN_MOVING_FRACTION * cell_count:
        return None
    to_keyframe = np.array([complex(*matrix[:, 0]), complex(*matrix[:, 2])])
    return compose_poses(keyframe.pose, to_keyframe), int(inliers.sum()) / len(keyframe.points)


def _sample_patches(gray: _Gray, points: Floats) -> Floats:
    """Return the zero-mean patch around each of `points`: [n, pixels]."""
    offsets = np.arange(-_PATCH_RADIUS, _PATCH_RADIUS + 1)
    x = (points[:, :1].round().astype(np.intp) + offsets).clip(0, gray.shape[1] - 1)
    y = (points[:, 1:].round().astype(np.intp) + offsets).clip(0, gray.shape[0] - 1)
    patches = gray[y[:, :, None], x[:, None, :]].reshape(-1, len(offsets) ** 2).astype(np.float32)
    return np.asarray(patches - patches.mean(1, keepdims=True))


def _is_similar(first: Floats, second: Floats) -> Flags:
    norms = np.sqrt((first**2).sum(1) * (second**2).sum(1))
    return np.asarray((first * second).sum(1) > _MIN_CORRELATION * norms)
