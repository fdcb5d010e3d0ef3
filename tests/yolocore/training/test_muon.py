import pytest
import torch
from torch import nn

from yolocore.training.muon import Muon, orthogonalize


def make_kernel(shape, scale=1.0):
    kernel = nn.Parameter(torch.zeros(shape).contiguous(memory_format=torch.channels_last))
    noise = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    kernel.grad = torch.empty_like(kernel).copy_(noise * scale)
    return kernel


@pytest.mark.parametrize("shape", [(8, 40), (40, 8)])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
def test_orthogonalization_equalizes_singular_values(shape, dtype):
    torch.manual_seed(0)
    left, _, right = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    ill_conditioned = left * torch.logspace(0, -1.3, 8) @ right
    singular_values = left.T @ orthogonalize(ill_conditioned[None], dtype)[0].float() @ right.T
    assert torch.allclose(singular_values, torch.eye(8), atol=0.35)


@pytest.mark.parametrize("shape", [(16, 3, 6, 6), (256, 128, 3, 3), (80, 160, 1, 1)])
def test_a_step_descends_by_the_learning_rate_at_any_gradient_scale(shape):
    plain, scaled = make_kernel(shape), make_kernel(shape, scale=2.0**16)
    Muon([plain, scaled], 0.9, torch.float32).step(lr=0.01)
    assert torch.allclose(plain, scaled, atol=1e-6)
    assert torch.cosine_similarity(plain.flatten(), plain.grad.flatten(), dim=0) < -0.8
    assert plain.square().mean().sqrt().item() == pytest.approx(0.002, rel=0.3)


def test_an_overflowed_gradient_leaves_the_kernel_unchanged():
    kernel = make_kernel((16, 8, 1, 1), scale=torch.inf)
    Muon([kernel], 0.9, torch.float32).step(lr=0.01)
    assert not kernel.any()
