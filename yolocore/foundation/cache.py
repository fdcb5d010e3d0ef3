"""A size-limited disk cache of embeddings, keyed by the pixels that they were computed from."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from yolocore.files import write_atomically
from yolocore.images import RgbImage

Embedding = dict[str, NDArray[np.float16]]
_DEFAULT_LIMIT_BYTES = 3 * 2**30


class EmbeddingCache:
    """Evicts the least recently used files. A file that cannot be read or written is a miss."""

    def __init__(self, directory: Path, limit_bytes: int = _DEFAULT_LIMIT_BYTES) -> None:
        self._directory, self._limit_bytes = directory, limit_bytes
        self._free_bytes = 0  # until the next eviction

    def get_or_compute(
        self, name: str, pixels: RgbImage, compute: Callable[[RgbImage], Embedding]
    ) -> Embedding:
        digest = hashlib.sha256(repr(pixels.shape).encode() + pixels.tobytes()).hexdigest()
        path = self._directory / f"{name}-{digest[:32]}.safetensors"
        with suppress(OSError, safetensors.SafetensorError):
            os.utime(path)
            return safetensors.numpy.load(path.read_bytes())
        embedding = {key: np.ascontiguousarray(array) for key, array in compute(pixels).items()}
        with suppress(OSError):
            write_atomically(path, content := safetensors.numpy.save(embedding))
            self._free_bytes -= len(content)
            if self._free_bytes < 0:
                self._evict_oldest()
        return embedding

    def _evict_oldest(self) -> None:
        """Shrink the cache to 90% of its limit, so that it is not listed on every write."""
        entries = [(entry.stat(), entry.path) for entry in os.scandir(self._directory)]
        self._free_bytes = self._limit_bytes - sum(status.st_size for status, _ in entries)
        for status, path in sorted(entries, key=lambda entry: entry[0].st_mtime_ns):
            if self._free_bytes >= self._limit_bytes // 10:
                break
            Path(path).unlink(missing_ok=True)
            self._free_bytes += status.st_size
