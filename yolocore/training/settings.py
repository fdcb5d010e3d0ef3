"""The user's training options, the hyperparameter recipe, and the resolved plan."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import msgspec

from yolocore.data.settings import Augmentation
from yolocore.images import IntensityRange
from yolocore.loss.settings import LossSettings
from yolocore.model.spec import NetworkName, SizeName
from yolocore.weights.model_file import ModelCard

Effort = Literal["quick", "balanced", "best"]
Preset = Literal["default", "stock"]


@dataclass(frozen=True)
class TrainOptions:
    """The user's options for a run. None values are derived from the data and the device."""

    weights: Path | None = None  # None starts from random weights; a file decides network and size
    network: NetworkName = "v7"
    size: SizeName = "n"
    image_size: int | None = None
    tiles: bool | None = None
    effort: Effort = "balanced"
    epochs: int | None = None
    minutes: float | None = None
    batch: int | None = None
    preset: Preset = "default"
    loss: dict[str, object] = field(default_factory=dict)  # changes to the recipe's `LossSettings`
    device: str = "auto"
    float32: bool = False
    seed: int = 0
    intensity: IntensityRange | None = None
    cache_megabytes: int = 2048
    semi_supervised: bool = True  # applies if there are unlabelled images and foundation models


class Recipe(
    msgspec.Struct,
    frozen=True,
    rename={  # the keys in a run's plan.json
        "lr": "rate",
        "final_lr_fraction": "final_rate_share",
        "head_lr_factor": "head_rate_factor",
        "warmup_fraction": "warmup_share",
    },
):
    """A run's hyperparameters. The defaults are stock YOLOv5's."""

    optimizer: Literal["sgd", "adamw"] = "sgd"
    muon: bool = False  # Muon updates the kernels outside the head, and `optimizer` the rest
    lr: float = 0.01
    final_lr_fraction: float = 0.01
    head_lr_factor: float = 1.0
    momentum: float = 0.937
    weight_decay: float = 5e-4
    warmup_images: int | None = None  # None: `warmup_fraction` of the run
    warmup_fraction: float = 0.05
    images_per_update: int = 64  # gradients are accumulated over this many images
    ema_decay: float = 0.9999
    ema_ramp_updates: float = 2000
    norm_momentum: float | None = None  # None keeps the network's default
    freeze_norm_from: float = 1.0  # fraction of the run after which batch norm is frozen
    frozen_layers: int = 0
    repeat_rare: bool = False
    mosaic_until: float = 1.0  # fraction of the run
    augmentation: Augmentation = Augmentation()
    loss: LossSettings = LossSettings()


@dataclass(frozen=True)
class Plan:
    """The resolved settings of a run. They are saved with it, and used when it resumes."""

    card: ModelCard
    recipe: Recipe
    canvas_wh: tuple[int, int]
    batch: int
    epoch_images: int
    total_images: int | None  # the run ends after this many images,
    total_seconds: float | None  # or else after this long
    device: str
    float32: bool
    seed: int
    cache_megabytes: int
    started_from: str | None  # the name of the weights file
    crops_per_image: float = 1  # in an epoch
    starts_able: bool = False  # the initial weights already detect many of the objects
    catches_up: bool = False  # an incremental run: fine-tunes the initial weights on new images
    unmatched_classes: tuple[str, ...] = ()  # absent from the initial weights
    round_ends: tuple[float, ...] = (1.0,)  # as progress; rounds after the first use pseudo-labels
    pool_size: int = 0  # the number of unlabelled images that those rounds use

    def get_round_progress(self, round_index: int, progress: float) -> float:
        """Return the fraction of round `round_index` that is complete at the run's `progress`."""
        start, end = (0, *self.round_ends)[round_index : round_index + 2]
        return min(1.0, (progress - start) / (end - start))
