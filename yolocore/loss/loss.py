"""YOLOv5's loss: lbox, lobj and lcls."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from yolocore.loss.assignment import Assignment, assign_targets, match_anchors
from yolocore.loss.ciou import compute_ciou
from yolocore.loss.settings import LossSettings
from yolocore.model.spec import (
    ANCHORS_PER_LEVEL,
    FIRST_CLASS,
    OBJECTNESS,
    STRIDES,
    Anchors,
    decode_box,
)

_CANDIDATE_DIMS = (1, 2, 3)  # the dimensions of cell, anchor and target


@dataclass(frozen=True)
class LevelTerms:
    """Each level's loss terms before gains and balance, and the assignment that produced them."""

    box: Tensor
    objectness: Tensor
    classes: Tensor
    assignment: Assignment
    ciou: Tensor  # [level, cell, anchor, target]


class Loss(nn.Module):
    """The loss on a batch's logits. No tensor shape in it depends on the values of the data.

    The levels are processed together, since on a GPU each small operation costs a kernel launch.
    """

    anchors: Tensor
    balance: Tensor
    gains: Tensor
    strides: Tensor

    def __init__(self, settings: LossSettings, anchors: Anchors) -> None:
        super().__init__()
        self.settings = settings
        gains = (settings.box_gain, settings.obj_gain, settings.cls_gain)
        for name, values in (("anchors", anchors), ("balance", settings.balance), ("gains", gains)):
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32))
        self.register_buffer("strides", torch.tensor(STRIDES)[:, None, None], persistent=False)

    def forward(self, levels: Sequence[Tensor], targets: Tensor) -> tuple[Tensor, Tensor]:
        """Return the total to back-propagate, and the detached lbox, lobj and lcls.

        `targets` is [n, 6]: image, class, and cx, cy, w, h as fractions of the input.
        A row of zeros is padding. An optional seventh column is each box's confidence, which scales
        its share of lbox and lcls, and its objectness target.
        """
        terms = self.compute_level_terms(levels, targets)
        by_level = torch.stack([terms.box, terms.objectness, terms.classes], 1)
        return self.combine_terms(by_level, batch_size=len(levels[0]))

    def combine_terms(self, by_level: Tensor, batch_size: int) -> tuple[Tensor, Tensor]:
        """Weight the terms `by_level` [level, 3], and return the total and its three parts."""
        box, objectness, classes = by_level.unbind(1)
        balanced = objectness * self.balance.clone()  # the buffer may change before backward
        parts = torch.stack([box.sum(), balanced.sum(), classes.sum()]) * self.gains
        if self.settings.autobalance and self.training:
            updated_balance = 0.9999 * self.balance + 0.0001 / objectness.detach()
            self.balance.copy_(updated_balance / updated_balance[STRIDES.index(16)])
        return parts.sum() * batch_size, parts.detach()

    def compute_level_terms(self, levels: Sequence[Tensor], targets: Tensor) -> LevelTerms:
        rows, columns = levels[0].shape[2:4]
        finest_wh = torch.stack([targets.new_full((), side) for side in (columns, rows)])
        input_wh = finest_wh.float() * STRIDES[0]
        xywh, grid_wh = targets[:, 2:6].float() * input_wh.repeat(2), input_wh / self.strides
        ratio_limit = self.settings.anchor_ratio_limit
        match_every_box = self.settings.match_every_box
        anchor_matched = match_anchors(xywh[:, 2:], self.anchors, ratio_limit, match_every_box)
        assignment = assign_targets(xywh / self.strides, anchor_matched, grid_wh)
        confidences = targets[:, 6:].float().prod(1)
        weighted_matches = assignment.matched * confidences
        counts = weighted_matches.sum(_CANDIDATE_DIMS, keepdim=True)
        if self.settings.pool_levels:  # or a level's only match outweighs hundreds on another level
            counts = counts.mean()
        match_weights = weighted_matches / counts.clamp(min=1)

        # This is the memory order of a channels-last head's output, so it needs no copy.
        flat_levels = [logits.permute(0, 2, 3, 1, 4).flatten(0, 3) for logits in levels]
        index = _compute_flat_index(targets[:, 0], assignment, grid_wh)
        selected = torch.stack(
            [
                flat.index_select(0, level_index.flatten())
                for flat, level_index in zip(flat_levels, index, strict=True)
            ]
        )
        selected = selected.view(*index.shape, levels[0].shape[-1]).float()
        anchor_wh = (self.anchors / self.strides)[:, None, :, None]
        center_xy, size_wh = decode_box(selected[..., :OBJECTNESS].sigmoid(), anchor_wh)
        overlap = compute_ciou(center_xy, size_wh, assignment.center_xy, assignment.size_wh)
        quality = (1 - self.settings.gr) + self.settings.gr * overlap.detach().clamp(min=0)
        objectness_targets = quality * confidences
        by_level = zip(flat_levels, index, assignment.matched, objectness_targets, strict=True)
        return LevelTerms(
            box=(self._compute_box_loss(overlap) * match_weights).sum(_CANDIDATE_DIMS),
            objectness=torch.stack([self._compute_objectness_loss(*level) for level in by_level]),
            classes=self._compute_class_loss(
                selected[..., FIRST_CLASS:], targets[:, 1], match_weights
            ),
            assignment=assignment,
            ciou=overlap,
        )

    def _compute_box_loss(self, overlap: Tensor) -> Tensor:
        """Return 1 - CIoU, blended with α-IoU at α = 3 (He et al., 2021)."""
        if not self.settings.alpha_iou:
            return 1 - overlap
        positive_overlap = overlap.clamp(min=0)
        return 1 - overlap + self.settings.alpha_iou * (positive_overlap - positive_overlap**3)

    def _compute_objectness_loss(
        self, flat: Tensor, index: Tensor, matched: Tensor, values: Tensor
    ) -> Tensor:
        slots = torch.where(matched, index, len(flat)).flatten()  # the unmatched go to a spare slot
        targets = values.new_zeros(len(flat) + 1)
        if self.settings.sort_obj_iou:
            targets.scatter_reduce_(0, slots, values.flatten(), "amax")
        else:
            targets.scatter_(0, slots, values.flatten())
        return cross_entropy(flat[:, OBJECTNESS].float(), targets[:-1])

    def _compute_class_loss(self, logits: Tensor, classes: Tensor, match_weights: Tensor) -> Tensor:
        class_count = logits.shape[-1]
        if class_count == 1:
            return logits.new_zeros(len(logits))
        one_hot = classes[:, None] == torch.arange(class_count, device=logits.device)
        smoothing = self.settings.label_smoothing
        targets = (one_hot * (1 - smoothing) + smoothing / 2).expand_as(logits)
        return (cross_entropy(logits, targets, reduction="none").mean(-1) * match_weights).sum(
            _CANDIDATE_DIMS
        )


def _compute_flat_index(image_indices: Tensor, assignment: Assignment, grid_wh: Tensor) -> Tensor:
    """Return each candidate's flat index in its level, by image, row, column and anchor."""
    columns, rows = grid_wh.long()[:, None, None].unbind(-1)
    cell = (image_indices.long() * rows + assignment.row) * columns + assignment.column
    return cell * ANCHORS_PER_LEVEL + torch.arange(ANCHORS_PER_LEVEL, device=cell.device)[:, None]
