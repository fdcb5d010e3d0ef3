"""The detection head, and two flattened views of its output."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from yolocore.model.spec import (
    ANCHORS_PER_LEVEL,
    FIRST_CLASS,
    OBJECTNESS,
    STRIDES,
    Anchors,
    decode_box,
)


class Head(nn.Module):
    """One 1×1 convolution on each level."""

    def __init__(self, channels: Sequence[int], class_count: int) -> None:
        super().__init__()
        self.columns = FIRST_CLASS + class_count
        convs = [
            nn.Conv2d(channel_count, ANCHORS_PER_LEVEL * self.columns, 1)
            for channel_count in channels
        ]
        for conv, stride in zip(convs, STRIDES, strict=True):
            assert conv.bias is not None
            bias = conv.bias.detach().view(ANCHORS_PER_LEVEL, self.columns)
            # Prior: about 8 objects in a 640 px image, with uniformly distributed classes.
            bias[:, OBJECTNESS] += math.log(8 / (640 / stride) ** 2)
            bias[:, FIRST_CLASS:] += math.log(0.6 / (class_count - 0.99999))
        self.convs = nn.ModuleList(convs)

    def forward(self, features: Sequence[Tensor]) -> list[Tensor]:
        """Return the logits for each level: [batch, anchor, row, column, 5 + classes]."""
        levels = []
        for conv, level in zip(self.convs, features, strict=True):
            logits = conv(level).permute(0, 2, 3, 1)  # [batch, row, column, anchor × columns]
            by_anchor = logits.reshape(*logits.shape[:3], ANCHORS_PER_LEVEL, self.columns)
            levels.append(by_anchor.permute(0, 3, 1, 2, 4))
        return levels


def to_probabilities(levels: Sequence[Tensor]) -> Tensor:
    """Return the sigmoid of every prediction: [batch, 25200, 85] at 640 px and 80 classes."""
    return torch.cat([level.flatten(1, 3) for level in levels], dim=1).sigmoid()


def decode_predictions(levels: Sequence[Tensor], anchors: Anchors | Tensor) -> Tensor:
    """Return `to_probabilities`, with the first four columns as center and size in pixels."""
    decoded = []
    for logits, level_anchors, stride in zip(levels, anchors, STRIDES, strict=True):
        rows, columns = (torch.arange(count, device=logits.device) for count in logits.shape[2:4])
        cell_xy = torch.stack(torch.meshgrid(rows, columns, indexing="ij")[::-1], dim=-1)
        sigmoid = logits.sigmoid()
        anchor_wh = torch.as_tensor(level_anchors, dtype=logits.dtype, device=logits.device)
        offset_xy, size_wh = decode_box(sigmoid, anchor_wh[:, None, None])
        parts = [(offset_xy + cell_xy) * stride, size_wh, sigmoid[..., OBJECTNESS:]]
        decoded.append(torch.cat(parts, dim=-1).flatten(1, 3))
    return torch.cat(decoded, dim=1)
