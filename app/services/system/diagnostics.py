"""Diagnostics of the installed libraries and the devices."""

import importlib
import platform
import shutil
import subprocess
import sys
from dataclasses import dataclass
from importlib import metadata
from typing import TYPE_CHECKING

from app.services.system.gpu_support import has_unused_gpu
from yolocore.language import tr

if TYPE_CHECKING:
    from yolocore.devices import Device

_PACKAGES = (
    "boxwright",
    "torch",
    "torchvision",
    "PySide6_Essentials",
    "openvino",
    "numpy",
    "pillow",
    "SQLAlchemy",
)
_QT_PROBE = "from PySide6.QtWidgets import QApplication; QApplication([])"
QT_LIBRARIES = (
    "libegl1 libgl1 libfontconfig1 libglib2.0-0 libdbus-1-3 libxkbcommon-x11-0 libxcb-cursor0 "
    "libxcb-icccm4 libxcb-keysyms1 libxcb-shape0"
)


@dataclass(frozen=True)
class DiagnosticReport:
    properties: dict[str, str]
    problems: list[str]

    def __str__(self) -> str:
        lines = [f"{name}: {value}" for name, value in self.properties.items()]
        return "\n".join([*lines, "", *(self.problems or [tr("Nothing is wrong.")])])


def explain_unused_gpu() -> str | None:
    """Return the reason that a GPU is unused and its remedy, or None. Call it when on the CPU."""
    from yolocore.devices import find_device

    if reason := find_device().fallback_reason:
        return reason
    if has_unused_gpu():
        return tr(
            "This computer has an NVIDIA card that is not used. Click “Use your NVIDIA card…” at "
            "the bottom of the window."
        )
    if not shutil.which("nvidia-smi"):
        return None
    return tr(
        "This computer has an NVIDIA card that torch cannot use. Install torch's CUDA build, as "
        "docs/gpu.md describes, and update the card's driver."
    )


def run_diagnostics(probe_qt: bool) -> DiagnosticReport:
    properties = {tr("System"): platform.platform(), "Python": platform.python_version()}
    properties |= {name: _get_version(name) for name in _PACKAGES}
    problems = []
    try:
        properties["OpenCV"] = importlib.import_module("cv2").__version__
        from yolocore.devices import find_device

        device = find_device()
        properties[tr("Trains on")] = f"{device.name} ({device.precision})"
        if device.kind == "cpu" and (advice := explain_unused_gpu()):
            problems.append(advice)
        if device.kind == "cuda":
            problems += _check_torchvision(device)
    except (ImportError, OSError) as error:
        problems.append(
            tr("A library does not load: {error}. Install Boxwright again.", error=error)
        )
    if probe_qt and (problem := _check_qt()):
        problems.append(problem)
    return DiagnosticReport(properties, problems)


def _check_torchvision(device: "Device") -> list[str]:
    from yolocore.inference.cuda_runtime import has_nms

    problem = tr(
        "torchvision cannot use the card, which slows detection. Install its CUDA build together "
        "with torch's, as docs/gpu.md describes."
    )
    return [] if has_nms(device) else [problem]


def _get_version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return tr("not installed")


def _check_qt() -> str | None:
    # In a subprocess, because Qt aborts the process in which it cannot start.
    probe = subprocess.run(
        [sys.executable, "-c", _QT_PROBE], capture_output=True, text=True, errors="replace"
    )
    if probe.returncode == 0:
        return None
    error_lines = [
        line for line in probe.stderr.splitlines() if "qt.qpa" in line or "Error" in line
    ]
    advice = f"\nIt needs a display and, on Debian or Ubuntu: apt install {QT_LIBRARIES}"
    return "The window cannot open. " + " ".join(error_lines) + advice * (sys.platform == "linux")


def load_training_device_name() -> str:
    """Import torch and the training modules, and return the name of the training device."""
    importlib.import_module("yolocore.training.trainer")
    from yolocore.devices import find_device
    from yolocore.training.optimizer import import_optimizer_modules

    import_optimizer_modules()
    return find_device().name
