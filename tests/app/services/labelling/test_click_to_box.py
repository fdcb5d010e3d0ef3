from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from app.services.labelling import click_to_box
from yolocore.boxes import compute_iou


class RejectDeviceFloat64(TorchDispatchMode):
    """Rejects float64 as Apple's MPS does. Torch's meta device substitutes for MPS."""

    def __torch_dispatch__(self, function, types, arguments=(), options=None):
        result = function(*arguments, **options or {})
        assert not (getattr(result, "is_meta", False) and result.dtype == torch.float64)
        return result


def test_a_click_gives_the_box_of_the_object(foundation, shapes):
    sample = shapes[0][0]
    embedding = click_to_box.embed_file(foundation.sam, sample.path, sample.size_wh)
    centers = sample.xyxy.reshape(-1, 2, 2).mean(1)
    boxes = [click_to_box.predict_box(foundation.sam, embedding, *center) for center in centers]
    assert np.diagonal(compute_iou(np.array(boxes), sample.xyxy)).min() > 0.8


def test_a_click_puts_no_float64_on_the_device(foundation, shapes, monkeypatch):
    monkeypatch.setattr(torch.Tensor, "cpu", lambda tensor: torch.zeros_like(tensor, device="cpu"))
    sam, sample = foundation.sam, shapes[0][0]
    sam._device = SimpleNamespace(id="meta", precision="float32")
    assert next(sam._network.parameters()).is_meta
    with RejectDeviceFloat64():
        embedding = click_to_box.embed_file(sam, sample.path, sample.size_wh)
        assert click_to_box.predict_box(sam, embedding, 70, 30) is None  # from masks of zeros


def test_a_click_takes_the_whole_object_and_not_a_part_or_the_background():
    masks = np.full((3, 256, 256), -9, np.float32)
    masks[0, 120:136, 120:136] = masks[1, 64:192, 96:160] = masks[1, :8, :8] = masks[2] = 9
    box = click_to_box.select_box(masks, np.array([0.9, 0.85, 0.9]), np.array([0.5, 0.5]))
    assert box.tolist() == pytest.approx([0.375, 0.25, 0.625, 0.75], abs=0.003)
    masks[2] = masks[0]
    masks[2, 110:146, 110:146] = 9
    assert (
        click_to_box.select_box(masks, np.array([0.95, 0.02, 0.3]), np.array([0.5, 0.5])).tolist()
        == box.tolist()
    )
