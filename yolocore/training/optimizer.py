"""The optimizer and its learning-rate schedule.

Learning rates are tensors on the device, so that a CUDA graph reads each step's own.
"""

import torch
from torch import Tensor, nn

from yolocore.model.network import YOLOv5
from yolocore.training.settings import Recipe

_STOCK_WARMUP_BIAS_LR = 0.1
_STOCK_WARMUP_MOMENTUM = 0.8


class _CpuAdamW(torch.optim.AdamW):
    """AdamW without torch's graph capture check, which fails on a full or broken GPU.

    That check queries the accelerator's stream even where all parameters are on the CPU.
    """

    def _accelerator_graph_capture_health_check(self) -> None:
        pass


def import_optimizer_modules() -> None:
    """Import the modules that torch otherwise imports lazily for its first optimizer."""
    torch.optim.SGD([torch.zeros(1)])


def is_for_muon(name: str, parameter: nn.Parameter, recipe: Recipe) -> bool:
    return recipe.muon and parameter.requires_grad and parameter.ndim > 1 and not _is_in_head(name)


def _is_in_head(name: str) -> bool:
    return name.startswith("head.")


def make_optimizer(network: YOLOv5, recipe: Recipe) -> torch.optim.Optimizer:
    """Return SGD or AdamW for the parameters of `network` that Muon does not update."""
    groups: dict[tuple[bool, bool, bool], list[nn.Parameter]] = {}
    for name, parameter in network.named_parameters():
        if parameter.requires_grad and not is_for_muon(name, parameter, recipe):
            group_key = (_is_in_head(name), name.endswith(".bias"), parameter.ndim > 1)
            groups.setdefault(group_key, []).append(parameter)
    device = next(network.parameters()).device
    parameter_groups = [
        {
            "params": parameters,
            "lr": 0.0 if device.type == "mps" else torch.zeros((), device=device),
            "lr_factor": recipe.head_lr_factor if in_head else 1.0,
            "is_bias": is_bias,
            "weight_decay": recipe.weight_decay if is_kernel else 0.0,
        }
        for (in_head, is_bias, is_kernel), parameters in groups.items()
    ]
    if recipe.optimizer == "adamw":
        betas = (recipe.momentum, 0.99)
        adamw = _CpuAdamW if device.type == "cpu" else torch.optim.AdamW
        return adamw(parameter_groups, betas=betas, fused=True, capturable=device.type == "cuda")
    sgd = torch.optim.SGD(parameter_groups, momentum=recipe.momentum, nesterov=True, fused=True)
    # Left to torch, these stay uninitialised if float16 overflows in the first step.
    for parameters in groups.values():
        for parameter in parameters:
            sgd.state[parameter]["momentum_buffer"] = torch.zeros_like(parameter)
    return sgd


def set_lr(
    optimizer: torch.optim.Optimizer, recipe: Recipe, progress: float, warmup_fraction: float
) -> float:
    """Apply a linear warm-up and a linear decay, and return the learning rate for Muon."""
    lr = recipe.lr * (1 - progress * (1 - recipe.final_lr_fraction))
    for group in optimizer.param_groups:
        initial_lr = 0.0
        if recipe.optimizer == "sgd":
            initial_lr = _STOCK_WARMUP_BIAS_LR * group["is_bias"]
            group["momentum"] = _lerp(_STOCK_WARMUP_MOMENTUM, recipe.momentum, warmup_fraction)
        group_lr = _lerp(initial_lr, lr * group["lr_factor"], warmup_fraction)
        group["lr"] = group["lr"].fill_(group_lr) if isinstance(group["lr"], Tensor) else group_lr
    return lr * warmup_fraction


def _lerp(start: float, end: float, fraction: float) -> float:
    return start + (end - start) * fraction
