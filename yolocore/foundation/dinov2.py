"""DINOv2-small (Oquab et al., 2023), which describes each 14 px patch of an image."""

import functools
from typing import Any

import numpy as np
from torch import Tensor

from yolocore.boxes import Floats
from yolocore.foundation.encoder import Encoder
from yolocore.images import RgbImage

PATCH_SIDE = 14
_CHANNEL_COUNT = 384
_MIDDLE_LAYER = 9
SUMMARY_SIDE = 112
_POSITION_COMPONENT_COUNT = 24


class Dinov2(Encoder):
    size_multiple = PATCH_SIDE

    def embed_patches(self, pixels: RgbImage, long_side: int) -> Floats:
        """Return [rows, columns, 768]: the middle and the last layer, for a trained classifier."""
        embedding = self._embed(pixels, long_side)
        return np.dstack([embedding["middle"], embedding["last"]]).astype(np.float32)

    def embed_for_matching(self, pixels: RgbImage, long_side: int) -> Floats:
        """Return [rows, columns, 384]: the last layer without its position components.

        With them, the similarity of two patches largely measures their distance.
        """
        patches, basis = self._embed(pixels, long_side)["last"], self._position_basis
        return np.asarray(patches - patches @ basis.T @ basis)

    def summarize_image(self, pixels: RgbImage, long_side: int = SUMMARY_SIDE) -> Floats:
        """Return a unit vector for the whole image, at a small fraction of the cost of patches."""
        embedding = self._embed(pixels, long_side)
        parts = embedding["token"].astype(np.float32), embedding["last"].mean((0, 1), np.float32)
        return np.concatenate([part / np.linalg.norm(part) / np.sqrt(2) for part in parts])

    @functools.cached_property
    def _position_basis(self) -> Floats:
        """The principal components of the patches of a noise image, which vary by position only."""
        noise = np.random.default_rng(0).normal(128, 50, (448, 448, 3)).clip(0, 255)
        patches = self._embed(noise.astype(np.uint8), 448)["last"].astype(np.float32)
        centered = patches.reshape(-1, _CHANNEL_COUNT) - patches.mean((0, 1))
        return np.linalg.svd(centered, full_matrices=False)[2][:_POSITION_COMPONENT_COUNT]

    def _build_network(self, **arguments: Any) -> Any:
        from transformers import Dinov2Config, Dinov2Model

        config = Dinov2Config(hidden_size=_CHANNEL_COUNT, num_attention_heads=6, image_size=518)
        return Dinov2Model.from_pretrained(None, config=config, **arguments)

    def _run_encoder(self, batch: Tensor) -> dict[str, Tensor]:
        output = self._network(batch, output_hidden_states=True)
        middle = self._network.layernorm(output.hidden_states[_MIDDLE_LAYER])
        grid_shape = [side // PATCH_SIDE for side in batch.shape[2:]]
        return {
            "token": output.last_hidden_state[0, 0],
            "middle": middle[0, 1:].unflatten(0, grid_shape),
            "last": output.last_hidden_state[0, 1:].unflatten(0, grid_shape),
        }
