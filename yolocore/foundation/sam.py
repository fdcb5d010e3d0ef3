"""SAM 2.1 tiny (Ravi et al., 2024), which segments the object at a point or in a box."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from yolocore.boxes import Floats, Ints, get_sizes
from yolocore.foundation.cache import Embedding
from yolocore.foundation.encoder import Encoder
from yolocore.foundation.masks import CELLS_PER_TOKEN, Masks
from yolocore.images import RgbImage

_TRAINED_SIDE, _TRAINED_TOKEN_COUNT = 1024, 64
_BOX_WINDOWS = np.array([12, 20, 32, _TRAINED_TOKEN_COUNT])  # in tokens
_BATCH_SIZE = 32
_CELLS_BY_LEVEL = {"coarse": 1, "fine": CELLS_PER_TOKEN, "middle": 2}


@dataclass(frozen=True)
class SamEmbedding:
    levels: Embedding  # [channels, rows, columns], by the names in `_CELLS_BY_LEVEL`
    size_wh: tuple[int, int]  # of the source, in whose pixels prompts and results are given

    @property
    def grid_wh(self) -> Floats:
        return np.array(self.levels["coarse"].shape[:0:-1])

    @property
    def token_wh(self) -> Floats:
        """The size of a token in source pixels."""
        return np.asarray(self.size_wh / self.grid_wh)


class Sam(Encoder):
    size_multiple = 32

    def embed_image(
        self, pixels: RgbImage, size_wh: tuple[int, int], long_side: int
    ) -> SamEmbedding:
        return SamEmbedding(self._embed(pixels, long_side), size_wh)

    @torch.inference_mode()
    def decode_prompts(
        self, embedding: SamEmbedding, prompts: Floats, window: int = _TRAINED_TOKEN_COUNT
    ) -> Masks:
        """Return three masks for each of the points [n, 2], or one for each of the boxes [n, 4].

        A prompt sees only `window` tokens a side around it, which is several times faster. Their
        positions are encoded as the center of an image of the trained size, or the masks are poor.
        """
        network, grid_wh = self._network, embedding.grid_wh.astype(int)
        points = prompts.reshape(len(prompts), -1, 2) / embedding.token_wh
        width, height = window_wh = np.minimum(window, grid_wh)
        origins = (points.mean(1) - window_wh / 2).round().astype(int).clip(0, grid_wh - window_wh)

        def crop_windows(name: str, cells: int) -> Tensor:
            level = self._to_tensor(embedding.levels[name])
            rows, columns = height * cells, width * cells
            return torch.stack(
                [level[:, y : y + rows, x : x + columns] for x, y in origins * cells]
            )

        coarse, *finer = (crop_windows(name, cells) for name, cells in _CELLS_BY_LEVEL.items())
        margin = (_TRAINED_TOKEN_COUNT - window_wh) / 2
        centers = np.dstack(np.meshgrid(np.arange(width), np.arange(height))) + 0.5 + margin
        positions = network.shared_image_embedding(self._to_tensor(centers / _TRAINED_TOKEN_COUNT))
        in_window = (points - origins[:, None] + margin) * _TRAINED_SIDE / _TRAINED_TOKEN_COUNT
        coordinates, is_point = self._to_tensor(in_window - 0.5)[:, None], prompts.shape[1] == 2
        if is_point:
            labels = torch.ones_like(coordinates[..., 0], dtype=torch.long)
            sparse, _ = network.prompt_encoder(coordinates, labels, None, None)
        else:
            sparse, _ = network.prompt_encoder(None, None, coordinates.flatten(2), None)
        positions = positions.permute(2, 0, 1).expand(len(prompts), -1, -1, -1)
        outputs = network.mask_decoder(coarse, positions, sparse, 0, is_point, finer)
        logits, scores = (output[:, 0].float().cpu().numpy() for output in outputs[:2])
        return Masks(logits, scores, origins * embedding.token_wh, embedding.token_wh)

    def iter_box_masks(self, embedding: SamEmbedding, xyxy: Floats) -> Iterator[tuple[Ints, Masks]]:
        """Yield batches of indices into `xyxy` with their masks, in windows that suit the boxes."""
        token_counts = 1.5 * (get_sizes(xyxy) / embedding.token_wh).max(1) + 2
        windows = _BOX_WINDOWS[np.searchsorted(_BOX_WINDOWS[:-1], token_counts)]
        for window in np.unique(windows):
            indices = np.flatnonzero(windows == window)
            for batch in np.array_split(indices, -(-len(indices) // _BATCH_SIZE)):
                yield batch, self.decode_prompts(embedding, xyxy[batch], int(window))

    def _build_network(self, **arguments: Any) -> Any:
        from transformers import Sam2Config, Sam2Model

        return Sam2Model.from_pretrained(None, config=Sam2Config(), **arguments)

    def _run_encoder(self, batch: Tensor) -> dict[str, Tensor]:
        network = self._network
        fine, middle, coarse = network.vision_encoder(batch).fpn_hidden_states
        bias = network.no_memory_embedding + network.prompt_encoder.no_mask_embed.weight
        return {
            "coarse": coarse[0] + bias.reshape(-1, 1, 1),
            "fine": network.mask_decoder.conv_s0(fine)[0],
            "middle": network.mask_decoder.conv_s1(middle)[0],
        }
