"""The loss's options. The defaults are stock YOLOv5's, before its rescaling of the gains."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

Weight = Annotated[float, Meta(ge=0, le=1000)]
UnitFraction = Annotated[float, Meta(ge=0, le=1)]


@dataclass(frozen=True)
class LossSettings:
    box_gain: Weight = 0.05
    obj_gain: Weight = 1.0
    cls_gain: Weight = 0.5
    balance: tuple[Weight, Weight, Weight] = (4.0, 1.0, 0.4)  # objectness weight of each level
    autobalance: bool = False
    gr: UnitFraction = 1.0  # how far the objectness target follows CIoU instead of being 1
    alpha_iou: UnitFraction = 0.0  # fraction of lbox that uses CIoU³, to emphasize close boxes
    sort_obj_iou: bool = False  # where targets have the same prediction, the best CIoU wins
    label_smoothing: UnitFraction = 0.0
    anchor_ratio_limit: Annotated[float, Meta(gt=1)] = 4.0
    match_every_box: bool = False  # a box beyond the limit still gets its nearest anchor
    pool_levels: bool = False  # in lbox and lcls every match has equal weight, on any level
