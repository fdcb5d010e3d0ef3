"""The building blocks that both networks use."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval


class ConvNormActivation(nn.Module):
    """Convolution, batch norm, activation."""

    def __init__(
        self,
        channels_in: int,
        kernel: int,
        stride: int,
        norm: nn.BatchNorm2d,
        activation: nn.Module,
    ) -> None:
        super().__init__()
        padding = (kernel - 1) // 2
        self.conv = nn.Conv2d(channels_in, norm.num_features, kernel, stride, padding, bias=False)
        self.norm: nn.BatchNorm2d | nn.Identity = norm
        self.activation = activation

    def forward(self, features: Tensor) -> Tensor:
        result: Tensor = self.activation(self.norm(self.conv(features)))
        return result


def concat_channels(*parts: Tensor) -> Tensor:
    """Concatenate `parts` along the channel dimension."""
    for part in parts:
        # Each part's gradient is a strided slice, for which the CPU kernels are not vectorized.
        if part.requires_grad and part.is_cpu:
            part.register_hook(lambda slice_: slice_.contiguous(memory_format=torch.channels_last))
    return torch.cat(parts, dim=1)


def fold_batch_norm(module: nn.Module) -> None:
    """Fold each batch norm of `module` into its convolution, and freeze `module`."""
    for unit in module.eval().modules():
        if isinstance(unit, ConvNormActivation) and isinstance(unit.norm, nn.BatchNorm2d):
            unit.conv, unit.norm = fuse_conv_bn_eval(unit.conv, unit.norm), nn.Identity()
    module.requires_grad_(False)


@dataclass(frozen=True)
class BlockFactories:
    """The factories of the blocks in which the two YOLOv5 networks differ."""

    unit: Callable[[int, int, int, int], nn.Module]  # channels in, out, kernel, stride
    stem: Callable[[int], nn.Module]  # channels out
    stage: Callable[[int, int, int, bool], nn.Module]  # channels in, out, depth, has skips
    top: Callable[[int, int], tuple[nn.Module, nn.Module]]  # channels, depth
    backbone_depths: tuple[int, int, int]
