"""A logistic regression that names boxes, or rejects them, by their DINOv2 features."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import optimize, special

from yolocore import boxes
from yolocore.boxes import Floats, Ints
from yolocore.data.sample import Sample
from yolocore.few_shot.pooling import jitter_boxes, pool_boxes

_L2_PENALTY = 0.1
_MAX_POSITIVE_COUNT, _BACKGROUND_COUNT = 60, 12  # for each image


class BoxClassifier:
    """Fitted on a person's boxes only, so that a model's errors cannot reinforce themselves."""

    def __init__(
        self, samples: Sequence[Sample], grids: Iterable[tuple[Sample, Floats]], class_count: int
    ) -> None:
        """`grids` yields the readable `samples` with their `Dinov2.embed_patches`."""
        rng = np.random.default_rng(0)
        relative_sizes = np.vstack(
            [boxes.get_sizes(s.objects[0]) / max(s.size_wh) for s in samples]
        )
        feature_blocks, label_blocks = [], []
        for sample, grid in grids:
            xyxy, labels = _sample_training_boxes(sample, relative_sizes, class_count, rng)
            feature_blocks.append(_compute_features(grid, xyxy, sample.size_wh))
            label_blocks.append(labels)
        features = np.vstack(feature_blocks)
        self._mean, self._deviation = features.mean(0), features.std(0) + 1e-6
        self._weights = _fit_weights(
            self._standardize(features), np.concatenate(label_blocks), class_count + 1
        )

    def predict_probabilities(self, grid: Floats, xyxy: Floats, size_wh: tuple[int, int]) -> Floats:
        """Return [box, class], with the background as the last class."""
        features = self._standardize(_compute_features(grid, xyxy, size_wh))
        return np.asarray(special.softmax(features @ self._weights, 1))

    def _standardize(self, features: Floats) -> Floats:
        """Return standardized `features` with a constant column, large enough to escape the L2."""
        constant = np.full((len(features), 1), 10, np.float32)
        return np.hstack([(features - self._mean) / self._deviation, constant])


def _compute_features(grid: Floats, xyxy: Floats, size_wh: tuple[int, int]) -> Floats:
    inner, outer = (pool_boxes(grid, xyxy, size_wh, scale) for scale in (0.6, 1.6))
    return np.hstack([inner, inner - outer])


def _sample_training_boxes(
    sample: Sample, relative_sizes: Floats, background_class: int, rng: np.random.Generator
) -> tuple[Floats, Ints]:
    """Return labelled boxes and jittered copies, and random and misplaced boxes as background."""
    selected = rng.permutation(len(sample.objects[1]))[:_MAX_POSITIVE_COUNT]
    xyxy, classes = sample.objects[0][selected], sample.objects[1][selected]
    sizes = rng.choice(relative_sizes, 4 * _BACKGROUND_COUNT) * max(sample.size_wh)
    corners = rng.random(sizes.shape) * (sample.size_wh - sizes).clip(min=0)
    random = np.hstack([corners, corners + sizes])
    random = random[boxes.compute_ioa(random, sample.xyxy).max(1, initial=0) < 0.3]
    random = random[boxes.compute_iou(random, sample.xyxy).max(1, initial=0) < 0.1][
        :_BACKGROUND_COUNT
    ]
    misplaced = jitter_boxes(np.tile(xyxy, (4, 1)), 0.5, sample.size_wh, rng)
    misplaced = misplaced[boxes.compute_iou(misplaced, sample.xyxy).max(1, initial=0) < 0.3]
    negatives = np.vstack([random, misplaced[: min(len(xyxy), _BACKGROUND_COUNT) // 2 + 1]])
    return (
        np.vstack([xyxy, jitter_boxes(xyxy, 0.1, sample.size_wh, rng), negatives]),
        np.concatenate([classes, classes, np.full(len(negatives), background_class)]),
    )


def _fit_weights(features: Floats, labels: Ints, class_count: int) -> Floats:
    one_hot = np.eye(class_count, dtype=np.float32)[labels]
    row_weights = (np.bincount(labels)[labels, None] ** -0.5).astype(np.float32)
    row_weights /= row_weights.sum()

    def compute_loss_and_gradient(flat_weights: Floats) -> tuple[float, Floats]:
        weights = flat_weights.reshape(-1, class_count).astype(np.float32)
        log_probabilities = special.log_softmax(features @ weights, 1)
        loss = -(row_weights * one_hot * log_probabilities).sum()
        gradient = features.T @ (row_weights * (np.exp(log_probabilities) - one_hot))
        penalty = _L2_PENALTY / 2 * np.square(weights).sum()
        return float(loss + penalty), (gradient + _L2_PENALTY * weights).ravel().astype(float)

    initial = np.zeros(features.shape[1] * class_count)
    result = optimize.minimize(
        compute_loss_and_gradient, initial, method="L-BFGS-B", jac=True, options={"maxiter": 50}
    )
    return np.asarray(result.x.reshape(-1, class_count), np.float32)
