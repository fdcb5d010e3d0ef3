"""The local copies of the foundation models. torch loads only when they are opened."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING

from app.domain.progress import SILENT, Progress
from app.services.system.paths import get_data_directory
from app.services.system.weights import get_weights_directory
from yolocore.foundation import weights
from yolocore.language import tr, tr_noop

if TYPE_CHECKING:
    from yolocore.foundation.models import FoundationModels


def has_foundation() -> bool:
    return not weights.list_missing(get_weights_directory())


def describe_download() -> str:
    byte_count = sum(file.byte_count for file in weights.list_missing(get_weights_directory()))
    return tr(
        "This takes two models by Meta, DINOv2 and SAM 2.1 (Apache-2.0). They are {size:,} MB, "
        "and come once from huggingface.co. Your images stay on this computer.",
        size=round(byte_count / 10**6),
    )


def download_foundation(progress: Progress = SILENT) -> None:
    weights.download_missing(
        get_weights_directory(), functools.partial(progress.report, tr_noop("Downloading"))
    )


def copy_foundation(source_directory: Path) -> None:
    weights.copy_missing(source_directory, get_weights_directory())


def open_foundation(device: str = "auto") -> "FoundationModels":
    """Return the models, whose networks all callers share. `has_foundation` must hold."""
    return _load_models(get_weights_directory(), device, get_data_directory() / "embeddings")


def find_foundation(device: str = "auto") -> "FoundationModels | None":
    return open_foundation(device) if has_foundation() else None


@functools.lru_cache(1)
def _load_models(directory: Path, device: str, cache: Path) -> "FoundationModels":
    from yolocore.foundation.models import FoundationModels

    return FoundationModels.load(directory, device, cache)
