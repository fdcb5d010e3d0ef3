"""Estimating how long a run takes on this computer."""

import contextlib
import json
import os
from pathlib import Path

from app.services.system.paths import get_data_directory
from yolocore.files import write_atomically
from yolocore.language import tr, tr_n
from yolocore.training.events import RunStarted
from yolocore.training.rounds import estimate_labelling_cost
from yolocore.training.settings import Plan

_COST_BY_SIZE = {"n": 1, "s": 2.8, "m": 7, "l": 14, "x": 24}
_DEFAULT_CORE_THROUGHPUT = 20  # cost units per second, until a run has measured it
_DEFAULT_GPU_THROUGHPUT = 1500
_LOAD_SECONDS, _BUSY_PERCENT = 0.15, 60


def estimate_seconds(plan: Plan, device_name: str, precision: str, on_gpu: bool) -> float:
    """Return the duration of `plan` at the device's last measured or default throughput."""
    if plan.total_seconds:
        return plan.total_seconds
    effective_cores = min(os.cpu_count() or 2, 8) ** 0.8 * (2 if precision == "bfloat16" else 1)
    default_throughput = (
        _DEFAULT_GPU_THROUGHPUT if on_gpu else _DEFAULT_CORE_THROUGHPUT * effective_cores
    )
    throughput = _load_throughputs().get(f"{device_name} {precision}", default_throughput)
    image_count = (plan.total_images or 0) + estimate_labelling_cost(plan)
    return 3 + image_count * _compute_image_cost(plan) / throughput


def is_computer_busy() -> bool:
    """Return whether most of the CPU is in use. This blocks while it measures."""
    import psutil

    return bool(psutil.cpu_percent(_LOAD_SECONDS) > _BUSY_PERCENT)


def save_throughput(run: RunStarted, images_per_second: float) -> None:
    measured = {
        f"{run.device_name} {run.precision}": images_per_second * _compute_image_cost(run.plan)
    }
    with contextlib.suppress(OSError):
        write_atomically(
            _get_throughput_path(), json.dumps(_load_throughputs() | measured).encode()
        )


def format_duration(seconds: float) -> str:
    if seconds < 90:
        return tr_n("{count} second", "{count} seconds", max(5, round(seconds / 5) * 5))
    if seconds < 100 * 60:
        return tr_n("{count} minute", "{count} minutes", round(seconds / 60))
    return tr("{count:.1f} hours", count=seconds / 3600)


def _compute_image_cost(plan: Plan) -> float:
    """Return the cost of training on one image, where size n at 320×320, unfrozen, is 1."""
    width, height = plan.canvas_wh
    return (
        _COST_BY_SIZE[plan.card.size]
        * width
        * height
        / 320**2
        * (1 - 0.08 * plan.recipe.frozen_layers)
    )


def _load_throughputs() -> dict[str, float]:
    try:
        return dict(json.loads(_get_throughput_path().read_bytes()))
    except (OSError, ValueError):
        return {}


def _get_throughput_path() -> Path:
    return get_data_directory() / "pace.json"
