"""Assignment of targets to predictions.

Every target has nine candidates on a level: three cells for each of three anchors. All are kept,
with a mask of the matched ones, so that no shape depends on the data and a GPU never synchronizes.
"""

from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Assignment:
    """The candidates. The fields broadcast to [level, cell, anchor, target]."""

    matched: Tensor
    row: Tensor
    column: Tensor
    center_xy: Tensor  # [..., 2] in cells, from the corner of the candidate's cell
    size_wh: Tensor  # [..., 2] in cells


def match_anchors(
    size_wh: Tensor, anchors: Tensor, ratio_limit: float, match_every_box: bool
) -> Tensor:
    """Match `size_wh` [target, 2] to `anchors` [level, anchor, 2]: [level, anchor, target]."""
    ratio = size_wh / anchors[:, :, None]
    max_ratio = torch.maximum(ratio, 1 / ratio).amax(-1)
    matched = max_ratio < ratio_limit
    if match_every_box:
        matched |= (max_ratio == max_ratio.amin((0, 1))) & max_ratio.isfinite()
    return matched


def assign_targets(xywh: Tensor, anchor_matched: Tensor, grid_wh: Tensor) -> Assignment:
    """Assign each target to the cell of its center and the two nearer neighbors.

    `xywh` [level, target, 4] and `grid_wh` [level, 1, 2] are in cells.
    """
    xy = xywh[..., :2]
    center_cell = xy.floor().clamp(min=0).minimum(grid_wh - 1)
    center_column, center_row = center_cell.unbind(-1)
    neighbor_column, neighbor_row = (
        center_cell + torch.where(xy - center_cell < 0.5, -1, 1)
    ).unbind(-1)
    columns = torch.stack([center_column, neighbor_column, center_column], 1)
    rows = torch.stack([center_row, center_row, neighbor_row], 1)
    cell_xy = torch.stack([columns, rows], -1)[:, :, None]
    clamped_xy = cell_xy.clamp(min=0).minimum(grid_wh[:, None, None] - 1)
    column, row = clamped_xy.long().unbind(-1)
    return Assignment(
        matched=(clamped_xy == cell_xy).all(-1) & anchor_matched[:, None],
        row=row,
        column=column,
        center_xy=xy[:, None, None] - cell_xy,
        size_wh=xywh[:, None, None, :, 2:],
    )
