"""Boxes that SAM proposes where a view resembles the examples, and their scores."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from yolocore import boxes
from yolocore.boxes import Floats
from yolocore.few_shot.descriptors import Descriptors, describe_boxes
from yolocore.few_shot.pooling import pool_boxes
from yolocore.few_shot.views import View
from yolocore.foundation.sam import Sam
from yolocore.inference.thresholds import sigmoid

_BATCH_SIZE = 32
_PROMPT_SPACING = 0.4  # of the examples' short side
_WINDOW_SIDES, _WINDOW_RANGE = 2.5, (10, 24)  # in sides of an example; in tokens
_COUNTEREXAMPLE_WEIGHT = 10
# A logistic model of whether a proposal is a similar object. It was fitted on training images of
# BCCD, aquarium and trees.
WEIGHTS = {
    "bias": -2.91,
    "mask_score": 1.33,
    "is_truncated": -0.49,
    "hollowness": -1.33,
    "direction": 0.99,
    "dinov2_contrast": 7.97,
    "sam_contrast": -4.68,
    "peakedness": 1.70,
    "sam_similarity": 0.96,
    "color_distance": -0.51,
    "hue_distance": -0.04,
    "size_distance": -2.05,
    "support": 0.29,
    "contained_object": -1.74,
}


@dataclass(frozen=True)
class Proposals:
    xyxy: Floats
    mask_scores: Floats  # the IoU that SAM predicts
    stabilities: Floats  # how little the mask changes with its threshold
    fill_ratios: Floats
    truncations: Floats  # 1 where the mask reaches the edge of its window inside the view


def iter_proposals(
    sam: Sam, view: View, maps: Floats, examples: Descriptors, first_prompt_count: int
) -> Iterator[Proposals]:
    """Yield all proposals so far, after `first_prompt_count` prompts and after each doubling.

    A prompt gives up to three boxes. `maps` is from `compute_similarity_maps`.
    """
    example_wh = np.exp(examples.log_sizes.mean(0)) * max(view.size_wh)
    points = _choose_prompts(view, maps.mean(2), example_wh)
    token_count = _WINDOW_SIDES * (example_wh / view.embedding.token_wh).max()
    window = int(np.clip(np.ceil(token_count), *_WINDOW_RANGE))
    if token_count > 1.5 * _WINDOW_RANGE[1]:  # a large object needs the whole view
        window, points = int(view.embedding.grid_wh.max()), points[:_BATCH_SIZE]
    tables: list[Floats] = []
    start, end = 0, first_prompt_count
    while start < len(points):
        tables += _decode_points(sam, view, points[start:end], window)
        table = np.vstack(tables)
        yield Proposals(table[:, :4], *table[:, 4:].T)
        start, end = end, 2 * end


def _decode_points(sam: Sam, view: View, points: Floats, window: int) -> Iterator[Floats]:
    """Yield tables whose columns are the fields of `Proposals`."""
    for start in range(0, len(points), _BATCH_SIZE):
        masks = sam.decode_prompts(view.embedding, points[start : start + _BATCH_SIZE], window)
        xyxy, areas, limits = masks.compute_boxes(), masks.compute_areas(), masks.windows[:, None]
        is_inner_edge = np.abs(limits - [0, 0, *view.size_wh]) > 1
        is_truncated = ((np.abs(xyxy - limits) < masks.cell_wh.max()) & is_inner_edge).any(-1)
        stabilities = masks.compute_areas(1) / masks.compute_areas(-1).clip(min=1)
        size_wh = xyxy[..., 2:] - xyxy[..., :2]
        fill_ratios = areas / size_wh.prod(-1).clip(min=1)
        table = np.dstack([xyxy, masks.scores, stabilities, fill_ratios, is_truncated])
        yield table[(areas > 0) & (size_wh > 2).all(-1)].astype(float)


def score_proposals(
    view: View,
    maps: Floats,
    proposals: Proposals,
    examples: Descriptors,
    counterexamples: Descriptors,
) -> Floats:
    own = describe_boxes(view, proposals.xyxy)
    terms = compute_terms(view, maps, proposals, own, examples)
    logits = sum(weight * terms[name] for name, weight in WEIGHTS.items())
    negative, positive = (
        (own.dinov2_features @ others.dinov2_features.T).max(1, initial=-1)
        for others in (counterexamples, examples)
    )
    return sigmoid(logits - _COUNTEREXAMPLE_WEIGHT * (negative - positive).clip(min=0))


def compute_terms(
    view: View, maps: Floats, proposals: Proposals, own: Descriptors, examples: Descriptors
) -> dict[str, Floats]:
    """Return the inputs of the logistic model. `own` describes the proposals."""
    xyxy, scaled_maps = proposals.xyxy, maps / maps.max((0, 1)).clip(min=0.1)
    center, whole, outer = (pool_boxes(scaled_maps, xyxy, view.size_wh, s) for s in (0.6, 1, 1.5))
    overlaps = boxes.compute_iou(xyxy, xyxy)
    size_agreement = np.exp(-np.abs(own.log_sizes.mean(1) - examples.log_sizes.mean()))
    quality = proposals.mask_scores * proposals.stabilities
    plausibility = quality * center.mean(1).clip(0, 1) * size_agreement
    contains = (boxes.compute_ioa(xyxy, xyxy).T > 0.85) & (overlaps < 0.6)
    color_offsets = own.colors[:, None] - examples.colors
    hue_distances = np.linalg.norm(color_offsets[..., 1:], axis=2).min(1)
    return {
        "bias": np.ones(len(xyxy)),
        "mask_score": proposals.mask_scores,
        "is_truncated": proposals.truncations,
        "hollowness": (0.6 - proposals.fill_ratios).clip(min=0),
        "direction": own.dinov2_directions @ examples.mean_directions[0],
        "dinov2_contrast": (whole - outer)[:, 0],
        "sam_contrast": (whole - outer)[:, 1],
        "peakedness": (center - whole)[:, 0],
        "sam_similarity": (own.sam_features @ examples.sam_features.T).max(1),
        "color_distance": np.log1p(np.linalg.norm(color_offsets, axis=2).min(1) / 10),
        "hue_distance": (hue_distances - 15).clip(0, 60),  # beyond what lighting explains
        "size_distance": np.abs(own.log_sizes[:, None] - examples.log_sizes).mean(2).min(1),
        "support": np.log((overlaps > 0.7).sum(1)),
        "contained_object": (contains * plausibility).max(1, initial=0),
    }


def _choose_prompts(view: View, similarity: Floats, example_wh: Floats) -> Floats:
    """Return points [n, 2]: local maxima first, then other similar patches, spaced apart."""
    patch_wh = np.divide(view.size_wh, similarity.shape[::-1])
    sigma = max(0.15 * np.sqrt(example_wh.prod() / patch_wh.prod()), 0.3)
    smooth = cv2.GaussianBlur(similarity, (0, 0), sigma, borderType=cv2.BORDER_REPLICATE)
    priority = smooth + 0.2 * (smooth == cv2.dilate(smooth, np.ones((3, 3))))
    rows, columns = np.nonzero(smooth > 0)
    points = (np.column_stack([columns, rows]) + 0.5) * patch_wh
    points, selected = points[np.argsort(-priority[rows, columns])], list[Floats]()
    while len(points):
        selected.append(points[0])
        distances = np.linalg.norm(points - points[0], axis=1)
        points = points[distances > _PROMPT_SPACING * example_wh.min()]
    return np.reshape(selected, (-1, 2))
