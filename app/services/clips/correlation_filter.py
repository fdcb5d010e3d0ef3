"""A multi-channel correlation filter on edges and color, which locates one object in a frame."""

import cv2
import numpy as np

from yolocore.boxes import Floats
from yolocore.images import RgbImage

_GRID_CELL_COUNT = 32 * 32  # in the search window, at any box size
_CELL_SIDE = 3  # pixels of the resampled window
_CONTEXT_SIZES = 1.3  # by which the window is wider and taller than the box
_ORIENTATION_COUNT = 6
_REGULARIZATION = 0.01
_LEARNING_RATE = 0.04


class CorrelationFilter:
    """`center` and `size` are (x, y) pairs in the pixels of `image`."""

    def __init__(self, image: RgbImage, center: Floats, size: Floats) -> None:
        window = size + _CONTEXT_SIZES * np.sqrt(size.prod())
        grid = window * np.sqrt(_GRID_CELL_COUNT / window.prod())
        self._grid = grid.round().clip(8, 128).astype(int)
        self._box_cells = self._grid / (window / size)
        cells = np.dstack(np.meshgrid(*map(np.arange, self._grid))) - self._grid // 2
        self.offsets: Floats = cells / self._box_cells  # [rows, columns, 2], in box sides
        self._taper = np.outer(np.hanning(self._grid[1]), np.hanning(self._grid[0])) ** 0.5
        self._box_mask = np.exp(-((self.offsets / 0.6) ** 4).sum(-1))
        sigma = max(0.7, np.sqrt(self._box_cells.prod()) / 10)
        self._target = np.fft.rfft2(np.exp(-(cells**2).sum(-1) / (2 * sigma**2)))
        self._numerator, self._denominator = self._fit_filter(image, center, size)

    def update_filter(self, image: RgbImage, center: Floats, size: Floats) -> None:
        numerator, denominator = self._fit_filter(image, center, size)
        self._numerator += _LEARNING_RATE * (numerator - self._numerator)
        self._denominator += _LEARNING_RATE * (denominator - self._denominator)

    def compute_response(self, image: RgbImage, center: Floats, size: Floats) -> Floats:
        """Return the match of a box at each of `offsets` from `center`, from 0 to about 1."""
        spectrum = np.fft.rfft2(self._extract_features(image, center, size) * self._taper)
        denominator = self._denominator + _REGULARIZATION * self._denominator.mean()
        return np.fft.irfft2((self._numerator * spectrum).sum(0) / denominator, self._taper.shape)

    def _fit_filter(
        self, image: RgbImage, center: Floats, size: Floats
    ) -> tuple[np.ndarray, Floats]:
        # The background is masked out, or under a fixed camera the filter would lock onto it.
        spectrum = np.fft.rfft2(self._extract_features(image, center, size) * self._box_mask)
        return self._target * spectrum.conj(), (np.abs(spectrum) ** 2).sum(0)

    def _extract_features(self, image: RgbImage, center: Floats, size: Floats) -> Floats:
        """Return edge strength by orientation, and color: [channels, rows, columns]."""
        cell_wh = size / self._box_cells
        # `center` must fall on the middle of the cell whose offset is zero.
        middle = center + (self._grid / 2 - self._grid // 2 - 0.5) * cell_wh
        window_wh = (cell_wh * self._grid).round().clip(1).astype(int)
        patch = cv2.getRectSubPix(image, window_wh.tolist(), (middle - 0.5).tolist())
        patch = cv2.resize(patch, (self._grid * _CELL_SIDE).tolist(), interpolation=cv2.INTER_AREA)
        gray = cv2.cvtColor(patch, cv2.COLOR_RGB2GRAY)
        magnitude, angle = cv2.cartToPolar(
            cv2.Sobel(gray, cv2.CV_32F, 1, 0), cv2.Sobel(gray, cv2.CV_32F, 0, 1)
        )
        bins = (angle * (_ORIENTATION_COUNT / np.pi) + 0.5).astype(np.uint8) % _ORIENTATION_COUNT
        contrast = magnitude / (cv2.blur(magnitude, (4 * _CELL_SIDE, 4 * _CELL_SIDE)) + 20)
        edges = [self._pool_cells(contrast * (bins == i)) for i in range(_ORIENTATION_COUNT)]
        colors = self._pool_cells(patch).transpose(2, 0, 1) / np.float32(255)
        features = np.concatenate([edges, colors])
        return np.asarray(features - features.mean((1, 2), keepdims=True))

    def _pool_cells(self, values: np.ndarray) -> np.ndarray:
        return cv2.resize(values, self._grid.tolist(), interpolation=cv2.INTER_AREA)
