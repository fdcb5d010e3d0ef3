"""A constant-velocity Kalman filter for many boxes at once, in seconds and box sizes.

A box's size is the square root of its area. Variances are in those units, so one set of constants
serves any resolution, distance and frame rate.
"""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from yolocore.boxes import Flags, Floats, Ints, get_sizes
from yolocore.tracking.poses import Poses, transform_points

POSITION_NOISE = 0.07  # sizes: a detector's error in a box's centre
SHAPE_NOISE = (0.2, 0.1)  # its error in the log of a box's width, and of its height
TRUNCATION_NOISE = 0.3  # additional, for a side that the image border truncates
SHAPE_DRIFT = 0.15  # how far those logs truly move in a second
INITIAL_SPEED_SIGMA = 2.5  # sizes a second, for an object that has been seen once
ACCELERATION_NOISE = 0.4  # sizes a second by which a static object's velocity changes in a second
TURNING_NOISE = 0.3  # additional change per second, as a fraction of the object's speed
MIN_SPEED = 0.2  # sizes a second; a slower object has no direction
SHAPE_MEMORY_SECONDS = 0.3
# Beyond this frame interval the process noise per frame stops growing in proportion. Otherwise
# every neighbor in a row would be a plausible match.
SLOW_STEP_SECONDS = 0.3
BORDER_TOLERANCE = 0.08  # sizes: a box this near the image border may be truncated by it
_DEGREES_OF_FREEDOM = 5  # errors follow Student's t: a half-occluded object's box is often far off


@dataclass(frozen=True, eq=False)
class MotionState:
    """The states of n boxes. Both axes share one covariance."""

    center: Floats  # [n, 2] pixels
    velocity: Floats  # [n, 2] pixels a second
    log_wh: Floats  # [n, 2]
    covariance: Floats  # [n, 3]: of position, of position with velocity, of velocity
    truncation: Floats  # [n, 2]: see `find_truncation`

    @classmethod
    def from_boxes(cls, xyxy: Floats, size_wh: tuple[int, int]) -> Self:
        return cls(
            compute_centers(xyxy),
            np.zeros((len(xyxy), 2)),
            compute_log_sizes(xyxy),
            np.tile([POSITION_NOISE**2, 0, INITIAL_SPEED_SIGMA**2], (len(xyxy), 1)),
            find_truncation(xyxy, size_wh),
        )

    @classmethod
    def concatenate_states(cls, parts: list[Self]) -> Self:
        return cls(
            *(
                np.concatenate([getattr(part, field.name) for part in parts])
                for field in fields(cls)
            )
        )

    def __getitem__(self, indices: Ints | Flags) -> Self:
        return type(self)(
            self.center[indices],
            self.velocity[indices],
            self.log_wh[indices],
            self.covariance[indices],
            self.truncation[indices],
        )

    @property
    def size(self) -> Floats:
        return np.asarray(np.exp(self.log_wh.sum(1) / 2))

    def with_velocity(self, velocity: Floats, sigma: Floats) -> Self:
        """Return the states with a new `velocity`, whose error is `sigma` sizes a second."""
        covariance = np.column_stack([self.covariance[:, 0], np.zeros(len(sigma)), sigma**2])
        return replace(self, velocity=velocity, covariance=covariance)

    def transform_state(self, pose: Poses) -> Self:
        return replace(
            self,
            center=transform_points(self.center, pose),
            velocity=transform_points(self.velocity, pose * [1, 0]),
            log_wh=self.log_wh + np.log(abs(pose[0])),
        )

    def complete_state(self, other: Self) -> Self:
        """Return the states with each truncated side extended to the size of `other`.

        The center of a truncated box moves at half its object's speed. That of a completed box
        follows the visible edge.
        """
        log_wh = np.where(self.truncation, np.maximum(self.log_wh, other.log_wh), self.log_wh)
        center = self.center + self.truncation * (np.exp(log_wh) - np.exp(self.log_wh)) / 2
        return replace(self, center=center, log_wh=log_wh)

    def is_outside(self, size_wh: tuple[int, int]) -> Flags:
        """Return whether each box lies wholly outside the image."""
        distances = np.maximum(-self.center, self.center - size_wh)
        return np.asarray((distances > np.exp(self.log_wh) / 2).any(1))

    def predict_state(self, seconds: Floats, step: float = 0.0) -> Self:
        """Return each state after its entry in `seconds`. `step` is the time between frames."""
        position, cross, velocity = self.covariance.T
        speed_squared = (self.velocity**2).sum(1) / self.size**2
        noise = (ACCELERATION_NOISE**2 + TURNING_NOISE**2 * speed_squared) * seconds
        noise *= SLOW_STEP_SECONDS / max(step, SLOW_STEP_SECONDS)
        covariance = np.column_stack(
            [
                position + seconds * (2 * cross + seconds * (velocity + noise / 3)),
                cross + seconds * (velocity + noise / 2),
                velocity + noise,
            ]
        )
        center = self.center + self.velocity * seconds[:, None]
        return replace(self, center=center, covariance=covariance)

    def correct_state(self, observed: Self, seconds: Floats) -> Self:
        """Return the predicted states corrected by `observed`, `seconds` after the last update."""
        position, cross, velocity = self.covariance.T
        shape_error = observed.log_wh - self.log_wh
        # A box that has changed shape shows a part of its object, or two, and its centre is off.
        variance = position + POSITION_NOISE**2 + (shape_error**2).sum(1) / 4
        gain, velocity_gain = position / variance, cross / variance
        error = observed.center - self.center
        return type(self)(
            self.center + gain[:, None] * error,
            self.velocity + velocity_gain[:, None] * error,
            self.log_wh - np.expm1(-seconds / SHAPE_MEMORY_SECONDS)[:, None] * shape_error,
            np.column_stack(
                [position * (1 - gain), cross * (1 - gain), velocity - velocity_gain * cross]
            ),
            observed.truncation,
        )


def compute_centers(xyxy: Floats) -> Floats:
    return (xyxy[:, :2] + xyxy[:, 2:]) / 2


def compute_log_sizes(xyxy: Floats) -> Floats:
    return np.asarray(np.log(get_sizes(xyxy).clip(min=1)))


def compute_nll(squared_error: Floats, variance: Floats | float) -> Floats:
    """Return the negative log likelihood of an error in two dimensions, up to a constant."""
    freedom = _DEGREES_OF_FREEDOM
    return np.asarray(
        (freedom / 2 + 1) * np.log1p(squared_error / (freedom * variance)) + np.log(variance)
    )


def find_truncation(xyxy: Floats, size_wh: tuple[int, int]) -> Floats:
    """Return the border that each box touches on each axis: -1 low, 1 high, 0 neither or both."""
    tolerance = 1 + BORDER_TOLERANCE * get_sizes(xyxy).max(1, keepdims=True)
    return np.asarray(1.0 * (size_wh - xyxy[:, 2:] < tolerance) - (xyxy[:, :2] < tolerance))


def is_truncated(center: Floats, log_wh: Floats, size_wh: tuple[int, int]) -> Flags:
    """Return whether the image border may truncate each box's width and height: [n, 2]."""
    return np.asarray(np.minimum(center, size_wh - center) < 0.6 * np.exp(log_wh))


def compute_shape_nll(log_wh_error: Floats, seconds: Floats, truncation_mask: Flags) -> Floats:
    """Return the negative log likelihood of `log_wh_error` [..., 2] after `seconds`, from 0."""
    variance = np.square(SHAPE_NOISE) + SHAPE_DRIFT**2 * seconds[..., None]
    variance = variance + TRUNCATION_NOISE**2 * truncation_mask
    return compute_nll((log_wh_error**2 / variance).sum(-1), 1.0)
