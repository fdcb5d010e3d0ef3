import json
import math

import numpy as np
import pytest
import torch

from yolocore.model import classic, v7
from yolocore.model.blocks import fold_batch_norm
from yolocore.model.head import decode_predictions, to_probabilities
from yolocore.model.network import YOLOv5
from yolocore.weights.transfer import build_network

PARAMETERS = {
    "classic": (1_881_997, 7_275_549, 21_374_061, 47_054_653, 87_773_325),
    "v7": (1_872_157, 7_235_389, 21_190_557, 46_563_709, 86_749_405),
}


@pytest.mark.parametrize("name", PARAMETERS)
def test_parameter_counts(name):
    with torch.device("meta"):
        counts = [sum(p.numel() for p in YOLOv5(name, size, 80).parameters()) for size in "nsmlx"]
    assert tuple(counts) == PARAMETERS[name]


@pytest.mark.parametrize("name", PARAMETERS)
@torch.no_grad()
def test_640_px_gives_25200_probabilities(name):
    output = to_probabilities(YOLOv5(name, "n", 80).eval()(torch.rand(2, 3, 640, 640)))
    assert output.shape == (2, 25200, 85)
    assert 0 < output.min() < output.max() < 1


def test_focus_slices_are_in_column_major_order():
    focus = classic.Focus(8)
    focus.unit = torch.nn.Identity()
    image = torch.tensor([[1.0, 2.0], [3.0, 4.0]]).expand(1, 3, 2, 2)
    assert focus(image).flatten().tolist() == [1] * 3 + [3] * 3 + [2] * 3 + [4] * 3


@torch.no_grad()
def test_classic_has_one_skip_around_all_pairs_and_v7_one_around_each():
    features = torch.rand(1, 4, 5, 5)
    residual = classic.ResidualUnit(4, depth=3, skip=True).eval()
    assert len(residual.units) == 6
    assert torch.equal(residual(features), features + residual.units(features))
    assert torch.equal(
        (plain := classic.ResidualUnit(4, 3, skip=False).eval())(features), plain.units(features)
    )

    pairs, expected = v7.C3(8, 8, depth=3, skip=True).eval().pairs, features
    for pair in pairs:
        expected = expected + pair.leave(pair.enter(expected))
    assert torch.equal(pairs(features), expected)


@torch.no_grad()
def test_sppf_equals_spp():
    slow, fast = classic.SPP(8), v7.SPPF(8)
    slow.enter = slow.leave = fast.enter = fast.leave = torch.nn.Identity()
    features = torch.rand(1, 4, 20, 17)
    assert torch.equal(slow(features), fast(features))


def test_a_new_head_starts_from_its_priors():
    for conv, stride in zip(YOLOv5("v7", "n", 3).head.convs, (8, 16, 32), strict=True):
        bias = conv.bias.view(3, 8)
        assert bias[:, 4].tolist() == pytest.approx(
            [math.log(8 / (640 / stride) ** 2)] * 3, abs=0.13
        )
        assert bias[:, 5:].mean().item() == pytest.approx(math.log(0.6 / 2.00001), abs=0.1)


@pytest.mark.parametrize("name", PARAMETERS)
@torch.no_grad()
def test_folding_batch_norm_preserves_the_output(name):
    network, images = YOLOv5(name, "n", 2), torch.rand(2, 3, 64, 64)
    network(images)
    before = to_probabilities(network.eval()(images))
    fold_batch_norm(network)
    assert torch.allclose(to_probabilities(network(images)), before, atol=1e-5)


@torch.no_grad()
def test_published_weights_match_the_reference_output(published_model, shared):
    reference = json.loads((shared / "reference/yolov5n.json").read_text())["forward"]
    images = (
        torch.tensor(0.5 + 0.5 * np.sin(0.37 * np.arange(3 * 64 * 96))).float().view(1, 3, 64, 96)
    )
    output = decode_predictions(
        build_network(published_model)(images), published_model.card.anchors
    )
    assert list(output.shape) == reference["output_shape"]
    rows = {
        int(key.removeprefix("row ")): row
        for key, row in reference.items()
        if key.startswith("row")
    }
    assert len(rows) == 7
    for index, row in rows.items():
        assert output[0, index, :8].tolist() == pytest.approx(row, rel=1e-3)
