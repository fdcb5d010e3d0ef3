"""A growable point series that is downsampled for plotting."""

from collections.abc import Sequence

import numpy as np

from yolocore.boxes import Floats

_BUCKET_COUNT = 400


class PointSeries:
    def __init__(self) -> None:
        self._points = np.empty((2, 1024))
        self.count = 0

    @property
    def points(self) -> Floats:
        """The x and y values, with shape [2, count]."""
        return self._points[:, : self.count]

    def extend(self, xs: Sequence[float] | Floats, ys: Sequence[float] | Floats) -> None:
        end = self.count + len(xs)
        if end > self._points.shape[1]:
            self._points = np.hstack([self.points, np.empty((2, 2 * end - self.count))])
        self._points[:, self.count : end] = xs, ys
        self.count = end

    def find_nearest(self, x: float) -> tuple[float, float] | None:
        if not self.count:
            return None
        xs, insertion_index = self.points[0], int(np.searchsorted(self.points[0], x))
        nearest_index = min(
            {max(insertion_index - 1, 0), min(insertion_index, self.count - 1)},
            key=lambda index: abs(xs[index] - x),
        )
        return float(xs[nearest_index]), float(self.points[1, nearest_index])

    def downsample_for_plot(self) -> tuple[Floats, Floats]:
        """Return the raw and smoothed curves, each of shape [2, n] with n <= 2 * `_BUCKET_COUNT`.

        The raw curve has the minimum and maximum of each bucket, so that no spike is lost.
        """
        xs, ys = self.points
        starts = np.arange(0, self.count, -(-self.count // _BUCKET_COUNT))
        lengths = np.diff(starts, append=self.count)
        centers, means = xs[starts + lengths // 2], np.add.reduceat(ys, starts) / lengths
        extremes = np.column_stack(
            [np.minimum.reduceat(ys, starts), np.maximum.reduceat(ys, starts)]
        )
        window = np.hanning(2 * (len(means) // 20) + 3)[1:-1]
        smoothed = np.convolve(means, window, "same") / np.convolve(
            np.ones(len(means)), window, "same"
        )
        return np.array([centers.repeat(2), extremes.ravel()]), np.array([centers, smoothed])
