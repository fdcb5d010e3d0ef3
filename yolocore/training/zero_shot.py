"""The zero-shot accuracy of the initial weights, and the learning rate that preserves it.

Weights that detect the objects, as the published ones do in everyday images, lose that ability at a
high learning rate and do not recover it from a few hundred images. Weights that detect nothing, as
in a blood smear, need a high one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from yolocore import boxes
from yolocore.boxes import Detections
from yolocore.class_names import match_names
from yolocore.data.cache import ImageCache
from yolocore.data.sample import Sample, subsample_evenly
from yolocore.evaluation.matching import match_detections
from yolocore.evaluation.scores import compute_scores
from yolocore.inference.detector import Detector
from yolocore.training.settings import Recipe

_PROBE_IMAGE_COUNT = 32
_UNFAMILIAR_MAP50, FAMILIAR_MAP50 = 0.08, 0.2
_MIN_LR_FACTOR = 0.12


@dataclass(frozen=True)
class ZeroShotResult:
    """The result of the initial weights on a subset of the training images."""

    class_rows: dict[int, int]  # dataset class index to the model's class index that initializes it
    zero_shot_map50: float  # under that mapping


def probe_pretrained(
    detector: Detector, samples: Sequence[Sample], cache: ImageCache, classes: Sequence[str]
) -> ZeroShotResult:
    """Run `detector` on a subset of `samples`, and match its classes to `classes`.

    A class matches the one with its name, or else the one that is detected in its boxes.
    """
    detector = replace(detector, image_size=cache.image_size, tile_size=None, confidence=0.02)
    readable = cache.iter_readable(subsample_evenly(samples, _PROBE_IMAGE_COUNT))
    detections_by_sample = {sample: detector(image, sample.size_wh) for sample, image in readable}
    probed_samples, all_detections = list(detections_by_sample), list(detections_by_sample.values())
    votes = np.zeros((len(classes), len(detector.card.classes)))
    for sample, detections in zip(probed_samples, all_detections, strict=True):
        label_indices, detection_indices = np.nonzero(
            boxes.compute_iou(sample.xyxy, detections.xyxy) > 0.5
        )
        np.add.at(
            votes,
            (sample.classes[label_indices], detections.classes[detection_indices]),
            detections.scores[detection_indices],
        )
    class_rows = match_names(classes, detector.card.classes)
    for class_index, model_index in enumerate(votes.argmax(1).tolist()):
        # A model class that is detected in the boxes of two classes cannot distinguish them.
        is_mutual = votes[class_index, model_index] > max(
            0.5 * votes[class_index].sum(), 0.9 * votes[:, model_index].sum(), 1
        )
        if is_mutual and class_index not in class_rows and model_index not in class_rows.values():
            class_rows[class_index] = model_index
    to_dataset_index = np.full(len(detector.card.classes), len(classes))
    to_dataset_index[list(class_rows.values())] = list(class_rows)
    remapped = (
        Detections(detections.xyxy, detections.scores, to_dataset_index[detections.classes])
        for detections in all_detections
    )
    scores = compute_scores(list(map(match_detections, remapped, probed_samples)))
    # Weighted by label count, since so few images contain only one or two of a rare class.
    zero_shot_map50 = (
        np.average(
            [class_score.map50 for class_score in scores.classes],
            weights=[class_score.label_count for class_score in scores.classes],
        )
        if scores
        else 0
    )
    return ZeroShotResult(class_rows, round(float(zero_shot_map50), 3))


def protect_pretrained(recipe: Recipe, zero_shot_map50: float) -> Recipe:
    """Return `recipe` with a lower learning rate if `zero_shot_map50` is high.

    The head's rate is reduced less, since it has new classes to learn in any case.
    """
    lr_factor = _MIN_LR_FACTOR ** float(
        np.interp(zero_shot_map50, (_UNFAMILIAR_MAP50, FAMILIAR_MAP50), (0, 1))
    )
    frozen_layers = 5 if zero_shot_map50 >= FAMILIAR_MAP50 else recipe.frozen_layers
    return msgspec.structs.replace(
        recipe,
        frozen_layers=frozen_layers,
        lr=recipe.lr * lr_factor,
        head_lr_factor=recipe.head_lr_factor / lr_factor**0.3,
    )
