"""The exponential moving average (EMA) of a network's weights."""

import copy
import math

import torch
from torch import Tensor

from yolocore.model.network import YOLOv5
from yolocore.training.settings import Recipe


class ModelEMA:
    """The averaged copy of a network, which is the model that a run validates and saves.

    Frozen layers are copied as they are now, and never updated.
    """

    def __init__(self, network: YOLOv5, recipe: Recipe) -> None:
        self.network = copy.deepcopy(network).eval().requires_grad_(False)
        self._recipe = recipe
        frozen_prefixes = tuple(
            f"backbone.layers.{index}." for index in range(recipe.frozen_layers)
        )
        average_state, source_state = self.network.state_dict(), network.state_dict()
        names = [
            name
            for name in average_state
            if average_state[name].is_floating_point() and not name.startswith(frozen_prefixes)
        ]
        self.averages: list[Tensor] = [average_state[name] for name in names]
        self._sources: list[Tensor] = [source_state[name] for name in names]
        self._weight = self.averages[0].new_zeros(())  # a tensor, for a CUDA graph to read

    def set_decay(self, update_count: int) -> None:
        """Ramp the decay up from 0 with `update_count`, so the initial weights fade quickly."""
        ramp = 1 - math.exp(-update_count / self._recipe.ema_ramp_updates)
        self._weight.fill_(1 - self._recipe.ema_decay * ramp)

    def update_averages(self) -> None:
        changes = torch._foreach_sub(self._sources, self.averages)
        torch._foreach_mul_(changes, self._weight)
        torch._foreach_add_(self.averages, changes)
