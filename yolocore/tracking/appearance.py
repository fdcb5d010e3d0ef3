"""The appearance of a box, as color histograms of its top, middle and bottom."""

import numpy as np

from yolocore.boxes import Floats, get_sizes
from yolocore.images import RgbImage

_BAND_COUNT, _LEVEL_COUNT = 3, 4
# A fixed grid of samples costs the same for any box. It avoids the edges, which are background.
_ROWS, _COLUMNS = np.linspace(0.1, 0.9, 8 * _BAND_COUNT), np.linspace(0.25, 0.75, 8)
_BIN_COUNT = _LEVEL_COUNT**3
HISTOGRAM_LENGTH = _BAND_COUNT * _BIN_COUNT


def compute_histograms(image: RgbImage, xyxy: Floats) -> Floats:
    """Return a histogram for each box: [n, HISTOGRAM_LENGTH]. Each sums to 1."""
    size_wh, (height, width) = get_sizes(xyxy), image.shape[:2]
    x = (xyxy[:, :1] + size_wh[:, :1] * _COLUMNS).astype(np.intp).clip(0, width - 1)
    y = (xyxy[:, 1:2] + size_wh[:, 1:] * _ROWS).astype(np.intp).clip(0, height - 1)
    sample_count = len(_ROWS) * len(_COLUMNS) // _BAND_COUNT
    rgb = image[y[:, :, None], x[:, None, :]].reshape(-1, sample_count, 3).astype(np.float32)
    red, green, blue = rgb[..., 0], rgb[..., 1], rgb[..., 2]
    total = red + green + blue
    damped = total + 60  # the hue of a dark pixel is noise
    axes = np.stack(
        [
            np.sqrt(total / 765),
            0.5 + 4 * (red - green) / damped,
            0.5 + 2 * (total - 3 * blue) / damped,
        ]
    )
    # Each sample is shared between its two nearest levels, so that slight changes stay slight.
    positions = axes.clip(0, 1)[..., None] * (_LEVEL_COUNT - 1)  # [axis, band, sample, 1]
    light, first, second = (1 - np.abs(positions - np.arange(_LEVEL_COUNT, dtype=np.float32))).clip(
        min=0
    )
    hues = (first[..., None] * second[..., None, :]).reshape(-1, sample_count, _LEVEL_COUNT**2)
    counts: Floats = light.transpose(0, 2, 1) @ hues
    return counts.reshape(-1, HISTOGRAM_LENGTH) / (sample_count * _BAND_COUNT)


def embed_histograms(histograms: Floats) -> Floats:
    """Return unit vectors whose dot product is the Bhattacharyya coefficient, from 0 to 1."""
    return np.asarray(np.sqrt(histograms / histograms.sum(-1, keepdims=True).clip(min=1e-12)))
