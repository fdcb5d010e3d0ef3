"""Muon (Jordan et al., 2024) for convolution kernels.

A small batch's gradient is dominated by a few directions. Muon equalizes the step size across
directions, and so learns more from each image than AdamW does.

torch's Muon takes only matrices, one at a time, and always computes in bfloat16, which most CPUs
emulate slowly.
"""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor, nn

# The cost grows with the rows that are orthogonalized together. Larger blocks gained nothing.
_MAX_BLOCK_ROWS = 64
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)  # the paper's polynomial
_ITERATIONS = 3
_ADAMW_STEP_SIZE = 0.2  # RMS, so that Muon can use AdamW's learning rate (Liu et al., 2025)


class Muon(nn.Module):
    """The Muon optimizer, as a module so that its momentum is saved with a learner's state."""

    def __init__(self, kernels: Iterable[Tensor], momentum: float, dtype: torch.dtype) -> None:
        super().__init__()
        self._momentum, self._dtype = momentum, dtype
        by_shape: defaultdict[torch.Size, list[tuple[Tensor, Tensor]]] = defaultdict(list)
        for kernel in kernels:
            assert kernel.grad is not None
            weights, gradients = (
                tensor.permute(0, 2, 3, 1) for tensor in (kernel.data, kernel.grad)
            )
            by_shape[_to_blocks(weights).shape[1:]].append((weights, gradients))
        self._groups = [tuple(zip(*pairs, strict=True)) for pairs in by_shape.values()]
        for index, (group_weights, _) in enumerate(self._groups):
            blocks = torch.cat([_to_blocks(tensor) for tensor in group_weights])
            self.register_buffer(f"momentum{index}", torch.zeros_like(blocks))

    def step(self, lr: Tensor | float, is_finite: Tensor | float = 1.0) -> None:
        """Update the kernels, unless `is_finite` is 0. The gradients' scale does not matter."""
        lr, average_weight = lr * is_finite, (1 - self._momentum) * is_finite
        for (weights, gradients), average in zip(self._groups, self.buffers(), strict=True):
            gradient_blocks = torch.cat([_to_blocks(tensor) for tensor in gradients])
            gradient_blocks.nan_to_num_(0, 0, 0)  # float16 overflows occasionally
            average.lerp_(gradient_blocks, average_weight)
            directions = orthogonalize(gradient_blocks.lerp_(average, self._momentum), self._dtype)
            steps = (
                (directions.float() * lr).flatten().split([tensor.numel() for tensor in weights])
            )
            torch._foreach_add_(
                weights,
                [step.view_as(tensor) for step, tensor in zip(steps, weights, strict=True)],
                alpha=-_ADAMW_STEP_SIZE * max(directions.shape[1:]) ** 0.5,
            )


def orthogonalize(matrices: Tensor, dtype: torch.dtype) -> Tensor:
    """Move the singular values of `matrices` [n, rows, columns] towards 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalize(matrices.mT, dtype).mT
    linear, cubic, quintic = _NEWTON_SCHULZ
    result: Tensor = (matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)).to(dtype)
    for _ in range(_ITERATIONS):
        gram = result @ result.mT
        factor = torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic)
        result = torch.baddbmm(result, factor, result, beta=linear)
    return result


def _to_blocks(kernel: Tensor) -> Tensor:
    """Reshape `kernel` [filter, ...] to [block, filter, weight]."""
    rows = max(count for count in range(1, _MAX_BLOCK_ROWS + 1) if len(kernel) % count == 0)
    return kernel.reshape(len(kernel) // rows, rows, -1)
