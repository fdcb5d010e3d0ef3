import json

import numpy as np
import pytest
import torch
from torchvision.ops import complete_box_iou_loss

from yolocore.loss.ciou import compute_ciou
from yolocore.loss.loss import Loss
from yolocore.loss.settings import LossSettings
from yolocore.model.spec import DEFAULT_ANCHORS, STRIDES

CASES = ("default", "one class", "label smoothing 0.1", "gr 0.5", "no targets")


@pytest.fixture(scope="module")
def reference(shared):
    return json.loads((shared / "reference/loss.json").read_text())


def make_sine_logits(class_count=3):
    levels = []
    for level, stride in enumerate(STRIDES):
        shape = (2, 3, 160 // stride, 256 // stride, 5 + class_count)
        levels.append(
            torch.tensor(2 * np.sin(0.37 * np.arange(np.prod(shape)) + level))
            .float()
            .view(shape)
            .requires_grad_()
        )
    return levels


def make_loss(**settings):
    return Loss(LossSettings(**settings), DEFAULT_ANCHORS)


TARGETS = torch.tensor([[0, 0, 0.31, 0.42, 0.2, 0.26], [1, 2, 0.53, 0.48, 0.8, 0.7]])


@pytest.mark.parametrize("name", CASES)
def test_reference_cases(reference, name):
    case = reference["cases"][name]
    levels, targets = make_sine_logits(case["classes"]), torch.tensor(case["targets"]).view(-1, 6)
    loss = make_loss(label_smoothing=case["label_smoothing"], gr=case["gr"])
    total, parts = loss(levels, targets)
    total.backward()
    matches = loss.compute_level_terms(levels, targets).assignment.matched.sum((1, 2, 3)).tolist()
    gradients = torch.cat([level.grad.flatten(0, 3) for level in levels]).abs().double()
    by_column = [
        gradients[:, part].sum().item()
        for part in (slice(2), slice(2, 4), slice(4, 5), slice(5, None))
    ]
    assert matches == case["matches_per_level"]
    assert parts.tolist() == pytest.approx([case["lbox"], case["lobj"], case["lcls"]], abs=1e-5)
    assert total.item() == pytest.approx(case["total"], abs=1e-5)
    assert by_column == pytest.approx(case["gradient"], abs=1e-4)


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32])
def test_published_trace_from_its_target_to_each_term(reference, dtype):
    trace = reference["trace"]
    levels = [torch.zeros(2, 3, 640 // stride, 640 // stride, 7, dtype=dtype) for stride in STRIDES]
    indices = list(zip(trace["anchor"], trace["row"], trace["column"], strict=True))
    for index, logits in zip(indices, trace["logits"], strict=True):
        levels[1][(0, *index)] = torch.tensor(logits)
    image, class_index, *cells = trace["target [image, class, cx, cy, w, h] in stride-16 cells"]
    terms = make_loss().compute_level_terms(
        levels, torch.tensor([[image, class_index, *np.divide(cells, 40)]])
    )

    assigned = terms.assignment
    matched_indices = [
        (anchor, int(assigned.row[1, cell, 0, 0]), int(assigned.column[1, cell, 0, 0]))
        for cell, anchor, _ in assigned.matched[1].nonzero().tolist()
    ]
    assert matched_indices == indices
    assert terms.ciou[1, assigned.matched[1]].tolist() == pytest.approx(trace["ciou"], abs=1e-3)
    assert terms.box[1].item() == pytest.approx(trace["box term"], abs=1e-3)
    assert terms.classes[1].item() == pytest.approx(trace["class term"], abs=1e-3)


def test_published_trace_totals(reference):
    totals = reference["trace totals"]
    at_16, at_32 = totals["objectness terms, stride 16 and 32"]
    at_8 = (totals["weighted objectness after stride 16"] - at_16) / 4
    by_level = torch.tensor(
        [
            [totals["box terms summed"], at_8, totals["class terms summed"]],
            [0, at_16, 0],
            [0, at_32, 0],
        ]
    )
    total, parts = make_loss(cls_gain=0.0125).combine_terms(by_level, batch_size=2)
    assert [*parts.tolist(), total.item()] == pytest.approx(
        [totals[name] for name in ("lbox", "lobj", "lcls", "total")], abs=1e-4
    )


def test_padding_rows_change_nothing():
    outcomes = []
    for targets in (TARGETS, torch.cat([TARGETS, torch.zeros(5, 6)])):
        levels = make_sine_logits()
        total, _ = make_loss(match_every_box=True)(levels, targets)
        total.backward()
        outcomes.append(torch.cat([total[None], *(level.grad.flatten() for level in levels)]))
    assert torch.allclose(*outcomes, atol=1e-6)


def test_gains_and_balance_scale_their_terms():
    levels = make_sine_logits()
    plain = make_loss()(levels, TARGETS)[1]
    assert make_loss(box_gain=0.1, obj_gain=3, cls_gain=2)(levels, TARGETS)[
        1
    ].tolist() == pytest.approx((plain * torch.tensor([2, 3, 4])).tolist())
    only_coarse = make_loss(balance=(0, 0, 1))
    assert (
        only_coarse(levels, TARGETS)[1][1]
        == only_coarse.compute_level_terms(levels, TARGETS).objectness[2]
    )


def test_autobalance_drifts_towards_the_inverse_of_each_level():
    loss, levels = make_loss(autobalance=True), make_sine_logits()
    terms = loss.compute_level_terms(levels, TARGETS).objectness.detach().numpy()
    total, parts = loss(levels, TARGETS)
    total.backward()
    drifted = 0.9999 * np.array([4, 1, 0.4]) + 0.0001 / terms
    assert parts[1].item() == pytest.approx(terms @ [4, 1, 0.4])
    assert loss.balance.tolist() == pytest.approx(drifted / drifted[1], rel=1e-6)


def test_sort_obj_iou_selects_the_best_iou_in_any_order():
    overlapping = torch.tensor([[0, 0, 0.31, 0.42, 0.2, 0.26], [0, 0, 0.31, 0.42, 0.21, 0.3]])

    def compute_gradients(**settings):
        results = []
        for targets in (overlapping, overlapping.flip(0)):
            levels = make_sine_logits()
            make_loss(**settings)(levels, targets)[0].backward()
            results.append(levels[1].grad[..., 4])
        return results

    unsorted, (best, best_again) = compute_gradients(), compute_gradients(sort_obj_iou=True)
    assert not torch.equal(*unsorted)
    assert torch.equal(best, best_again)
    assert torch.equal(best, torch.minimum(*unsorted))  # a higher target gives a lower gradient


def test_pooled_levels_weight_every_match_equally():
    levels = make_sine_logits()
    terms = make_loss().compute_level_terms(levels, TARGETS)
    box_losses = [
        1 - terms.ciou[level, is_matched]
        for level, is_matched in enumerate(terms.assignment.matched)
    ]
    assert len(set(map(len, box_losses))) > 1
    lbox = make_loss(pool_levels=True, box_gain=1)(levels, TARGETS)[1][0]
    assert lbox.item() == pytest.approx(3 * torch.cat(box_losses).mean().item())


def test_alpha_iou_blends_in_the_cube_of_overlapping_boxes():
    levels = make_sine_logits()
    terms = make_loss().compute_level_terms(levels, TARGETS)
    overlaps = terms.ciou[terms.assignment.matched.expand_as(terms.ciou)].tolist()
    assert min(overlaps) < 0 < max(overlaps)
    box_losses = [
        1 - (0.25 * overlap**3 + 0.75 * overlap if overlap > 0 else overlap) for overlap in overlaps
    ]
    lbox = make_loss(alpha_iou=0.25, pool_levels=True, box_gain=1)(levels, TARGETS)[1][0]
    assert lbox.item() == pytest.approx(3 * sum(box_losses) / len(box_losses))


def test_the_ratio_limit_and_match_every_box_control_matching():
    thin = torch.tensor([[0, 0, 0.5, 0.5, 0.95, 0.01]])

    def count_matches(**settings):
        return int(
            make_loss(**settings)
            .compute_level_terms(make_sine_logits(), thin)
            .assignment.matched.sum()
        )

    assert count_matches() == 0
    assert count_matches(match_every_box=True) == 3
    assert count_matches(anchor_ratio_limit=20) > 3


def test_ciou_matches_torchvision():
    corners, sizes = torch.rand(2, 2, 500, 2, generator=torch.Generator().manual_seed(0)) + 0.05
    first, second = torch.cat([corners, corners + sizes], -1)
    centers = corners + sizes / 2
    actual = compute_ciou(centers[0], sizes[0], centers[1], sizes[1])
    assert torch.allclose(1 - actual, complete_box_iou_loss(first, second), atol=1e-5)
