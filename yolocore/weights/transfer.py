"""Conversion between stored models and torch networks."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from yolocore.class_names import match_names
from yolocore.errors import InputError
from yolocore.language import tr
from yolocore.model.network import YOLOv5
from yolocore.model.spec import ANCHORS_PER_LEVEL, FIRST_CLASS
from yolocore.weights.model_file import Model, Tensors


def to_arrays(state: dict[str, Tensor]) -> Tensors:
    return {name: tensor.detach().cpu().numpy() for name, tensor in state.items()}


def to_tensors(arrays: Tensors) -> dict[str, Tensor]:
    return {name: torch.tensor(array) for name, array in arrays.items()}


def build_network(model: Model) -> YOLOv5:
    card = model.card
    network = YOLOv5(card.network, card.size, len(card.classes))
    try:
        network.load_state_dict(to_tensors(model.tensors))
    except RuntimeError as error:
        raise InputError(
            tr(
                "This model's layers are not those of YOLOv5 {network} {size} with {count} "
                "classes: it was changed, fused or damaged.",
                network=card.network,
                size=card.size,
                count=len(card.classes),
            )
        ) from error
    return network.eval()


@torch.no_grad()
def adapt_network(
    model: Model, classes: Sequence[str], class_rows: Mapping[int, int] | None = None
) -> YOLOv5:
    """Return a network for `classes` that is initialized from `model`.

    The head keeps its box and objectness rows. `class_rows` maps indices of `classes` to the
    model's class rows to copy. With None, as in stock YOLOv5, the head is reinitialized if the
    class count changes.
    """
    source = build_network(model)
    network = YOLOv5(model.card.network, model.card.size, len(classes))
    network.backbone, network.neck = source.backbone, source.neck
    if class_rows is None and len(classes) == len(model.card.classes):
        class_rows = match_names(classes, model.card.classes)
    if class_rows is not None:
        rows = {row: row for row in range(FIRST_CLASS)}
        # With one class, the loss never trains its row, which keeps its prior score of 1.
        if min(len(classes), len(model.card.classes)) > 1:
            rows |= {
                FIRST_CLASS + class_index: FIRST_CLASS + source_index
                for class_index, source_index in class_rows.items()
            }
        _copy_rows(source.head, network.head, rows)
    return network


def _copy_rows(source: nn.Module, target: nn.Module, rows: dict[int, int]) -> None:
    for old, new in zip(source.parameters(), target.parameters(), strict=True):
        by_anchor = (ANCHORS_PER_LEVEL, -1)
        values = old.unflatten(0, by_anchor)[:, list(rows.values())]
        new.unflatten(0, by_anchor)[:, list(rows)] = values
