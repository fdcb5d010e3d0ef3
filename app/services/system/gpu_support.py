"""Selection of the torch build for an NVIDIA GPU. PyPI's build for Windows has no CUDA."""

import importlib.util
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from app.services.system.extras import GPU_EXTRA_NAME, NO_CONSOLE, Extra
from yolocore.errors import InputError
from yolocore.language import tr

INDEX_URL = "https://download.pytorch.org/whl"
_SELF_TEST = """
import torch, torchvision
torch.nn.Conv2d(3, 8, 3).cuda()(torch.ones(1, 3, 8, 8).cuda()).sum().item()
"""


@dataclass(frozen=True)
class Gpu:
    name: str
    compute_capability: float
    driver: int  # the major version


@dataclass(frozen=True)
class _Build:
    tag: str
    requirements: tuple[str, ...]  # pinned, because CUDA and GPU support change with each release
    capabilities: tuple[float, float]  # minimum and maximum
    min_driver: int
    megabytes: int


_BUILDS = (
    _Build("cu132", ("torch==2.16.0", "torchvision==0.29.2"), (7.5, 12.9), 580, 2000),
    # Later releases have no build for CUDA 12.
    _Build("cu126", ("torch==2.14.1", "torchvision==0.29.1"), (5.0, 9.0), 528, 2600),
)


def has_unused_gpu() -> bool:
    """Return whether this is Windows with NVIDIA's driver and a CPU-only torch.

    This does not import torch.
    """
    if sys.platform != "win32" or not shutil.which("nvidia-smi"):
        return False
    torch = importlib.util.find_spec("torch")
    return not (torch and torch.origin and any(Path(torch.origin).parent.glob("lib/torch_cuda.*")))


def find_gpu() -> Gpu:
    """Return the first NVIDIA GPU that nvidia-smi reports."""
    query = ["nvidia-smi", "--query-gpu=name,compute_cap,driver_version", "--format=csv,noheader"]
    try:
        output = subprocess.check_output(
            query, stdin=subprocess.DEVNULL, timeout=30, creationflags=NO_CONSOLE
        )
        name, capability, driver = output.decode().splitlines()[0].rsplit(",", 2)
        return Gpu(name, float(capability), int(driver.partition(".")[0]))
    except (OSError, subprocess.SubprocessError, ValueError, IndexError) as error:
        raise InputError(
            tr("NVIDIA's driver reports no card. Update it from nvidia.com, and try again.")
        ) from error


def select_gpu_extra(gpu: Gpu) -> Extra:
    """Return the newest torch build that supports both `gpu` and its driver."""
    builds = [
        build
        for build in _BUILDS
        if build.capabilities[0] <= gpu.compute_capability <= build.capabilities[1]
    ]
    if not builds:
        raise InputError(tr("Boxwright cannot train on the {card}.", card=gpu.name))
    build = next((build for build in builds if gpu.driver >= build.min_driver), None)
    if build is None:
        raise InputError(
            tr(
                "The driver of the {card} is too old. Update it from nvidia.com, and try again.",
                card=gpu.name,
            )
        )
    requirements = tuple(f"{requirement}+{build.tag}" for requirement in build.requirements)
    index_url = f"{INDEX_URL}/{build.tag}"
    return Extra(GPU_EXTRA_NAME, requirements, build.megabytes, _SELF_TEST, index_url)
