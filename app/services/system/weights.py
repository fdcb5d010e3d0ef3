"""The local copies of the published weights."""

import shutil
from pathlib import Path

from app.domain.progress import SILENT, Progress
from app.services.system.paths import get_data_directory
from yolocore.files import compute_sha256, replace_atomically
from yolocore.model.spec import SizeName
from yolocore.weights import published


def find_local_weights(size: SizeName) -> Path | None:
    path = get_weights_directory() / published.get_file_name(size)
    return path if path.is_file() else None


def download_weights(size: SizeName, progress: Progress = SILENT) -> Path:
    def report_progress(done: int, total: int) -> None:
        progress.report("Downloading", done, total)

    return published.download_file(
        size, get_weights_directory(), report_progress, published.RELEASE_URL
    )


def cache_if_published(path: Path) -> None:
    """Copy `path` to the weights directory if it is a published file, so it is requested once."""
    digest = compute_sha256(path)
    for size, expected in published.SHA256.items():
        if digest == expected and not find_local_weights(size):
            with replace_atomically(
                get_weights_directory() / published.get_file_name(size)
            ) as temporary_path:
                shutil.copyfile(path, temporary_path)


def get_weights_directory() -> Path:
    return get_data_directory() / "weights"
