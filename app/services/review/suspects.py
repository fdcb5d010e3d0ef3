"""Ranking labels by the odds that they are wrong, from out-of-fold detections.

The model's scores are calibrated on the labels themselves, since most of them are right.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from app.domain.mistakes import ClassBox, Mistake, MistakeKind
from app.services.datasets.samples import LabelledSamples
from app.services.labelling.suggestions import MATCH_IOU, apply_agnostic_nms
from app.services.review.mistakes import compare_detections
from yolocore import boxes
from yolocore.boxes import Detections, Floats, Ints
from yolocore.data.sample import Sample
from yolocore.inference.thresholds import logit

_MIN_CONFIDENCE = 0.05
_MIN_EVIDENCE_IOU = 0.4  # between a label and a detection that is evidence on it
_MIN_EVIDENCE_SCORE = 0.01
_MAX_FIT_COUNT = 4000  # examples, for a handful of weights
_MIN_ODDS = 0.25
_HALF_SCORE_ODDS = 5  # which give a score of one half
# A loose box, or a label with no detection, is more often the model's error.
_LOOSE_WEIGHT, _SPURIOUS_WEIGHT = 0.3, 0.1


@dataclass(frozen=True, eq=False)
class _AuditImage:
    id: int
    sample: Sample
    detections: Detections  # down to the lowest score
    top_detections: Detections  # after class-agnostic NMS

    def compute_class_scores(self, class_count: int) -> Floats:
        """Return the model's best score for each class at each label: [label, class]."""
        xyxy, _ = self.sample.objects
        scores = np.zeros((len(xyxy), class_count))
        rows, columns = np.nonzero(
            boxes.compute_iou(xyxy, self.detections.xyxy) > _MIN_EVIDENCE_IOU
        )
        evidence = self.detections[columns]
        np.maximum.at(scores, (rows, evidence.classes), evidence.scores)
        return scores

    def compute_class_features(self, class_count: int) -> Floats:
        """Return each class's features at each label, from the model and the other labels."""
        _, class_indices = self.sample.objects
        one_hot = class_indices[:, None] == np.arange(class_count)
        other_counts = one_hot.sum(0) - one_hot
        fraction = (other_counts + 0.1) / (len(class_indices) - 1 + 0.1 * class_count)
        scores = self.compute_class_scores(class_count) + _MIN_EVIDENCE_SCORE
        return np.stack([np.log(scores), np.log(fraction), other_counts > 0], -1)


@dataclass(frozen=True, eq=False)
class _Calibration:
    """The fitted relation between the model's scores and the labels."""

    object_weights: Floats
    class_weights: Floats
    miss_rates: Floats  # for each class, the fraction of its labels that have no detection

    @classmethod
    def from_images(cls, images: Sequence[_AuditImage], class_count: int) -> Self:
        object_count = sum(len(image.sample.classes) for image in images)
        images = images[:: 1 + object_count // _MAX_FIT_COUNT]
        scores = np.concatenate([image.top_detections.scores for image in images])
        overlaps = [
            boxes.compute_iou(image.top_detections.xyxy, image.sample.xyxy) for image in images
        ]
        is_labelled = np.concatenate(
            [overlap.max(1, initial=0) > MATCH_IOU for overlap in overlaps]
        )
        labels = np.concatenate([image.sample.objects[1] for image in images])
        is_missed = np.concatenate(
            [image.compute_class_scores(class_count).max(1) < _MIN_CONFIDENCE for image in images]
        )
        features = np.concatenate([image.compute_class_features(class_count) for image in images])
        return cls(
            _fit_softmax(_compute_object_features(scores), is_labelled.astype(int)),
            _fit_softmax(features, labels),
            (np.bincount(labels, is_missed, class_count) + 1)
            / (np.bincount(labels, None, class_count) + 2),
        )

    def compute_object_odds(self, score: float) -> float:
        """Return the odds that a detection with `score` is an object that needs a label."""
        return float(
            np.exp(_compute_object_features(np.array([score]))[0, 1] @ self.object_weights)
        )


def rank_suspects(
    labelled: LabelledSamples, detections: Sequence[Detections], class_ids: Mapping[int, int]
) -> list[Mistake]:
    """Return the suspects, most likely first. `class_ids` maps class indices to ids."""
    top_detections = (
        apply_agnostic_nms(unfiltered[unfiltered.scores >= _MIN_CONFIDENCE])
        for unfiltered in detections
    )
    evidence = (unfiltered[unfiltered.scores >= _MIN_EVIDENCE_SCORE] for unfiltered in detections)
    images = list(map(_AuditImage, labelled.image_ids, labelled.samples, evidence, top_detections))
    calibration, suspects = _Calibration.from_images(images, len(class_ids)), []
    for image in images:
        # Among many objects, some disagree by chance.
        count_penalty = np.sqrt(1 + len(image.sample.classes))
        for mistake, odds in _iter_suspects(image, calibration, class_ids):
            if (odds := float(odds / count_penalty)) > _MIN_ODDS:
                suspects.append(replace(mistake, score=odds / (odds + _HALF_SCORE_ODDS)))
    return sorted(suspects, key=lambda suspect: -suspect.score)


def _iter_suspects(
    image: _AuditImage, calibration: _Calibration, class_ids: Mapping[int, int]
) -> Iterator[tuple[Mistake, float]]:
    """Yield each suspect in `image` with its odds; for a label, only the most likely one."""
    sample = image.sample
    class_indices = {class_id: class_index for class_index, class_id in class_ids.items()}
    candidates = list(_iter_class_suspects(image, calibration, class_ids))
    thresholds = np.full(len(class_ids), _MIN_CONFIDENCE)
    for mistake in compare_detections(
        image.id, sample, image.top_detections, class_ids, thresholds
    ).mistakes:
        xyxy = np.array([mistake.xyxy])
        if mistake.label is None:
            separation = 1 - float(boxes.compute_iou(xyxy, sample.xyxy).max(initial=0)) / MATCH_IOU
            yield mistake, calibration.compute_object_odds(mistake.score) * separation
        elif mistake.kind is MistakeKind.LOOSE:
            candidates.append(
                (mistake, calibration.compute_object_odds(mistake.score) * _LOOSE_WEIGHT)
            )
        elif not (boxes.compute_iou(xyxy, image.top_detections.xyxy) > _MIN_EVIDENCE_IOU).any():
            miss_rate = calibration.miss_rates[class_indices[mistake.label.class_id]]
            candidates.append((mistake, _SPURIOUS_WEIGHT / miss_rate))
    candidates.sort(key=lambda candidate: candidate[1])
    yield from {mistake.label: (mistake, odds) for mistake, odds in candidates}.values()


def _iter_class_suspects(
    image: _AuditImage, calibration: _Calibration, class_ids: Mapping[int, int]
) -> Iterator[tuple[Mistake, float]]:
    """Yield the labels for which another class is more probable, with the odds."""
    sample, class_count = image.sample, len(class_ids)
    probabilities = _compute_softmax(
        image.compute_class_features(class_count) @ calibration.class_weights
    )
    for corners, class_index, probability, scores in zip(
        *sample.objects, probabilities, image.compute_class_scores(class_count), strict=True
    ):
        if (predicted_index := int(probability.argmax())) != class_index:
            label = ClassBox(class_ids[class_index], tuple(corners.tolist()))
            detection = (
                replace(label, class_id=class_ids[predicted_index]) if scores.any() else None
            )
            kind = MistakeKind.WRONG_CLASS if detection else MistakeKind.FALSE_NEGATIVE
            label_probability = probability[class_index]
            odds = (1 - label_probability) / max(label_probability, 1e-9) / (class_count - 1)
            yield Mistake(kind, image.id, sample.path, sample.size_wh, label, detection, 0), odds


def _compute_object_features(scores: Floats) -> Floats:
    """Return the features of "background" and "object": [detection, outcome, feature]."""
    features = np.column_stack([logit(scores), np.ones(len(scores))])
    return np.stack([np.zeros_like(features), features], 1)


def _fit_softmax(features: Floats, targets: Ints) -> Floats:
    """Fit a conditional logit to `features` [example, outcome, feature] by damped Newton steps.

    With few examples the weights stay near the prior, which uses the first feature alone.
    """
    identity = np.eye(features.shape[-1])
    weights = start = identity[0]
    for _ in range(12):
        probabilities = _compute_softmax(features @ weights)
        centered = features - (probabilities[..., None] * features).sum(1, keepdims=True)
        gradient = centered[np.arange(len(targets)), targets].sum(0) - (weights - start)
        hessian = np.einsum("nk,nki,nkj->ij", probabilities, centered, centered) + identity
        step = np.linalg.solve(hessian, gradient)
        weights = weights + step / max(1, 2 * np.abs(step).max())
    return np.asarray(weights)


def _compute_softmax(logits: Floats) -> Floats:
    exponentials = np.exp(logits - logits.max(1, keepdims=True))
    return np.asarray(exponentials / exponentials.sum(1, keepdims=True))
