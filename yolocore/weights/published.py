"""The URLs, checksums and download of the v7 network's published COCO weights."""

from collections.abc import Callable
from pathlib import Path

from yolocore.files import compute_sha256
from yolocore.language import tr_noop
from yolocore.model.spec import SizeName
from yolocore.weights.download import download_verified

RELEASE_URL = "https://github.com/ultralytics/yolov5/releases/download/v7.0"
LICENCE = tr_noop(
    "The published YOLOv5 weights are by Ultralytics, under the GPL family of licences (GPL-3.0 "
    "when released, AGPL-3.0 since). Those terms may apply to models that you train from them."
)
SHA256: dict[SizeName, str] = {
    "n": "4f180cf23ba0717ada0badd6c685026d73d48f184d00fc159c2641284b2ac0a3",
    "s": "8b3b748c1e592ddd8868022e8732fde20025197328490623cc16c6f24d0782ee",
    "m": "61d933360ba5a7733a36764996c800287d973889d875227f5beedd2473a97a56",
    "l": "2f603b7354c25454d1270663a14d8ddc1eea98e5eebc1d84ce0c6e3150fa155f",
    "x": "9f27a794fa0308e2606f90565164571d6f0a0ba18a3ce2e5e5d323b71c157859",
}


def get_file_name(size: SizeName) -> str:
    return f"yolov5{size}.pt"


def is_published(path: Path) -> bool:
    return compute_sha256(path) in SHA256.values()


def download_file(
    size: SizeName,
    directory: Path,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
    base_url: str = RELEASE_URL,
) -> Path:
    """Download the weights of `size` into `directory`. The file appears if its SHA-256 matches."""
    name = get_file_name(size)
    return download_verified(f"{base_url}/{name}", SHA256[size], directory / name, on_progress)
