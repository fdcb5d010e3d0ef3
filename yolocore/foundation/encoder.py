"""What the wrappers of the two networks share: loading, input scaling and caching."""

import functools
import threading
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from yolocore.devices import DTYPES, Device
from yolocore.errors import InputError
from yolocore.foundation.cache import Embedding, EmbeddingCache
from yolocore.images import RgbImage
from yolocore.language import tr
from yolocore.letterbox import resize_image

_IMAGENET_MEAN, _IMAGENET_STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
_LOAD_LOCK = threading.Lock()  # transformers' lazy imports and initialization are not thread-safe


class Encoder(ABC):
    """A network from `transformers`, which is loaded on the first cache miss."""

    size_multiple: ClassVar[int]

    def __init__(self, weights_path: Path, device: Device, cache: EmbeddingCache) -> None:
        self._weights_path, self._device, self._cache = weights_path, device, cache

    @abstractmethod
    def _build_network(self, **arguments: Any) -> Any:
        """Call the network's `from_pretrained` with `arguments`."""

    @abstractmethod
    def _run_encoder(self, batch: Tensor) -> dict[str, Tensor]: ...

    @functools.cached_property
    def _network(self) -> Any:
        try:
            state = safetensors.torch.load(self._weights_path.read_bytes())
        except (OSError, safetensors.SafetensorError) as error:
            message = tr(
                "{path} is damaged. Delete it, and download it again.", path=self._weights_path
            )
            raise InputError(message) from error
        with _LOAD_LOCK:
            from transformers import logging

            logging.disable_progress_bar()
            network = self._build_network(state_dict=state, dtype=DTYPES[self._device.precision])
        return network.to(self._device.id).eval()

    def _embed(self, pixels: RgbImage, long_side: int) -> Embedding:
        """Return the embedding of `pixels`, resized to `long_side` with their aspect ratio."""
        scale = long_side / max(pixels.shape[:2]) / self.size_multiple
        height, width = (max(1, round(s * scale)) * self.size_multiple for s in pixels.shape[:2])
        resized = resize_image(pixels, (width, height))
        return self._cache.get_or_compute(self._weights_path.stem, resized, self._compute_embedding)

    @torch.inference_mode()
    def _compute_embedding(self, pixels: RgbImage) -> Embedding:
        normalized = (pixels / 255 - _IMAGENET_MEAN) / _IMAGENET_STD
        outputs = self._run_encoder(self._to_tensor(normalized).permute(2, 0, 1)[None])
        return {name: tensor.half().cpu().numpy() for name, tensor in outputs.items()}

    def _to_tensor(self, array: np.ndarray) -> Tensor:
        """Convert `array` before it moves to the device, since MPS has no float64."""
        return torch.from_numpy(array).to(self._network.dtype).to(self._device.id)
