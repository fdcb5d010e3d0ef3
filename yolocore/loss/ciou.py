"""Complete IoU (Zheng et al., 2020).

torchvision's `complete_box_iou_loss` gives the same numbers, but it indexes by a mask, which makes
the host wait for the GPU and cannot be part of a CUDA graph.
"""

import math

import torch
from torch import Tensor

EPSILON = 1e-7


def compute_ciou(center_a: Tensor, size_a: Tensor, center_b: Tensor, size_b: Tensor) -> Tensor:
    """Return IoU minus penalties for center distance and for aspect ratio difference.

    Each argument is [..., 2], as x, y or width, height, and they broadcast.
    """
    low_a, high_a = center_a - size_a / 2, center_a + size_a / 2
    low_b, high_b = center_b - size_b / 2, center_b + size_b / 2
    intersection = _compute_area(
        (torch.minimum(high_a, high_b) - torch.maximum(low_a, low_b)).clamp(min=0)
    )
    iou = intersection / (_compute_area(size_a) + _compute_area(size_b) - intersection + EPSILON)

    enclosing = torch.maximum(high_a, high_b) - torch.minimum(low_a, low_b)
    distance = (center_a - center_b).square().sum(-1) / (enclosing.square().sum(-1) + EPSILON)

    aspect_penalty = 4 / math.pi**2 * (_compute_angle(size_b) - _compute_angle(size_a)).square()
    alpha = (aspect_penalty / (1 - iou + aspect_penalty + EPSILON)).detach()
    return iou - distance - alpha * aspect_penalty


def _compute_area(size_wh: Tensor) -> Tensor:
    return size_wh[..., 0] * size_wh[..., 1]


def _compute_angle(size_wh: Tensor) -> Tensor:
    return torch.atan(size_wh[..., 0] / (size_wh[..., 1] + EPSILON))
