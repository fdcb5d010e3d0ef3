"""The pinned weight files of the foundation models. Both are Meta's, under Apache-2.0."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from yolocore.errors import InputError
from yolocore.files import compute_sha256, replace_atomically
from yolocore.language import tr
from yolocore.weights.download import download_verified


@dataclass(frozen=True)
class WeightFile:
    repository: str
    revision: str
    sha256: str
    byte_count: int

    def get_path(self, directory: Path) -> Path:
        return directory / f"{self.repository.partition('/')[2]}.safetensors"


DINOV2 = WeightFile(
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    88_249_960,
)
SAM = WeightFile(
    "facebook/sam2.1-hiera-tiny",
    "de431c4043854a71d8101e17995dfe596bf101a5",
    "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
    155_908_064,
)


def list_missing(directory: Path) -> list[WeightFile]:
    return [file for file in (DINOV2, SAM) if not file.get_path(directory).is_file()]


def download_missing(
    directory: Path, on_progress: Callable[[int, int], None] = lambda done, total: None
) -> None:
    """Download the files that `directory` lacks from Hugging Face, or from `HF_ENDPOINT`."""
    from huggingface_hub import hf_hub_url

    missing, completed_bytes = list_missing(directory), 0

    def report_progress(done: int, _total: int) -> None:
        on_progress(completed_bytes + done, sum(file.byte_count for file in missing))

    for file in missing:
        url = hf_hub_url(file.repository, "model.safetensors", revision=file.revision)
        download_verified(url, file.sha256, file.get_path(directory), report_progress)
        completed_bytes += file.byte_count


def copy_missing(source_directory: Path, directory: Path) -> None:
    """Copy the files that `directory` lacks from anywhere under `source_directory`, by content."""
    missing = list_missing(directory)
    for path in source_directory.rglob("*.safetensors"):
        for file in missing:
            has_size = path.is_file() and path.stat().st_size == file.byte_count
            if has_size and compute_sha256(path) == file.sha256:
                with replace_atomically(file.get_path(directory)) as temporary_path:
                    shutil.copyfile(path, temporary_path)
    if missing := list_missing(directory):
        raise InputError(
            tr(
                "{folder} lacks the file model.safetensors of {models}.",
                folder=source_directory,
                models=", ".join(f"huggingface.co/{file.repository}" for file in missing),
            )
        )
