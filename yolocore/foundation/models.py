"""The two foundation models on one device, with one cache."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from yolocore.devices import find_device
from yolocore.foundation.cache import EmbeddingCache
from yolocore.foundation.dinov2 import Dinov2
from yolocore.foundation.sam import Sam
from yolocore.foundation.weights import DINOV2, SAM


@dataclass(frozen=True)
class FoundationModels:
    dinov2: Dinov2
    sam: Sam

    @classmethod
    def load(cls, directory: Path, device: str = "auto", cache: Path | None = None) -> Self:
        """Use the weights in `directory`. Embeddings are kept in `cache`, or in a subdirectory."""
        shared = find_device(device), EmbeddingCache(cache or directory / "embeddings")
        return cls(
            Dinov2(DINOV2.get_path(directory), *shared), Sam(SAM.get_path(directory), *shared)
        )
