"""SAM's masks, and their measurements in source pixels."""

from dataclasses import dataclass

import numpy as np

from yolocore.boxes import Floats

CELLS_PER_TOKEN = 4


@dataclass(frozen=True)
class Masks:
    """The masks of several prompts, each within a window of the image."""

    logits: Floats  # [prompt, mask, rows, columns]; positive inside the object
    scores: Floats  # [prompt, mask]: the IoU that SAM predicts
    origins_xy: Floats  # [prompt, 2]: the top-left corner of each window
    token_wh: Floats

    @property
    def cell_wh(self) -> Floats:
        return self.token_wh / CELLS_PER_TOKEN

    @property
    def windows(self) -> Floats:
        """[prompt, 4]: the corners of each window."""
        window_wh = self.logits.shape[:1:-1] * self.cell_wh
        return np.hstack([self.origins_xy, self.origins_xy + window_wh])

    def compute_boxes(self) -> Floats:
        """Return [prompt, mask, 4], with the edges interpolated between cells."""
        profiles = self.logits.max(-2), self.logits.max(-1)
        starts = [_find_rising_edge(profile) for profile in profiles]
        ends = [profile.shape[-1] - _find_rising_edge(profile[..., ::-1]) for profile in profiles]
        cells = np.stack([*starts, *ends], -1)
        return np.asarray(cells * np.tile(self.cell_wh, 2) + np.tile(self.origins_xy, 2)[:, None])

    def compute_areas(self, threshold: float = 0) -> Floats:
        """Return [prompt, mask]: the area in which the logits exceed `threshold`."""
        return np.asarray((self.logits > threshold).sum((-2, -1)) * self.cell_wh.prod())


def _find_rising_edge(profile: Floats) -> Floats:
    """Return the position of the first zero crossing along the last axis of `profile`."""
    padded = np.concatenate([-np.abs(profile[..., :1]), profile], -1)
    index = (padded > 0).argmax(-1, keepdims=True).clip(min=1)
    inside, outside = (np.take_along_axis(padded, index - offset, -1) for offset in (0, 1))
    return np.asarray((index - 0.5 - (inside / (inside - outside + 1e-6)).clip(0, 1))[..., 0])
