"""Advice on the next steps, from a model's scores and mistakes."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from app.domain.mistakes import Mistake, MistakeKind
from app.services.labelling.suggestions import MATCH_IOU
from app.services.review.evaluation import Evaluation
from yolocore.boxes import compute_iou, get_areas
from yolocore.data.sample import Sample
from yolocore.language import tr, tr_n

_MIN_OBJECT_SIZE = 12  # pixels at the network's input
_MIN_RELIABLE_IMAGE_COUNT = 20


def build_advice(
    result: Evaluation, mistakes: Sequence[Mistake], interval: tuple[float, float] | None
) -> list[str]:
    """Return the next steps, most useful first. `interval` is that of mAP50."""
    scores, samples = result.scores, result.labelled.samples
    names = {
        class_id: result.info.classes[class_index]
        for class_index, class_id in result.class_ids.items()
    }
    advice = []
    weakest = min(scores.classes, key=lambda class_scores: class_scores.map50)
    if len(scores.classes) > 1 and weakest.map50 < min(0.9, scores.map50 - 0.03):
        text = tr(
            "“{name}” is the weakest class. Label more images that show it.",
            name=result.info.classes[weakest.index],
        )
        advice.append(text)
    confusions = Counter(
        frozenset(mistake.cell) for mistake in mistakes if mistake.kind is MistakeKind.WRONG_CLASS
    )
    for pair, count in confusions.most_common(1):
        first, second = sorted(names[class_id] for class_id in pair if class_id)
        if count >= 3:
            advice.append(
                tr_n(
                    "“{first}” and “{second}” were confused {count:,} time. Check their labels, "
                    "and add examples of both.",
                    "“{first}” and “{second}” were confused {count:,} times. Check their labels, "
                    "and add examples of both.",
                    count,
                    first=first,
                    second=second,
                )
            )
    if small_object_advice := _get_small_object_advice(result, samples, mistakes):
        advice.append(small_object_advice)
    labels = {sample.path: sample.xyxy for sample in samples}
    confident_count = sum(
        # A second box on a labelled object is the model's fault.
        not (compute_iou(np.array([mistake.xyxy]), labels[mistake.path]) > MATCH_IOU).any()
        for mistake in mistakes
        if mistake.kind is MistakeKind.FALSE_POSITIVE
        and mistake.score > max(0.6, result.info.confidence)
    )
    if confident_count >= 3:
        advice.append(
            tr_n(
                "The model is sure of {count:,} object that has no label. The labels "
                "may be at fault: see “Found, but no label”.",
                "The model is sure of {count:,} objects that have no label. The labels "
                "may be at fault: see “Found, but no label”.",
                confident_count,
            )
        )
    if len(samples) < _MIN_RELIABLE_IMAGE_COUNT:
        advice.insert(
            0,
            tr_n(
                "Only {count:,} image checks the model, so its score is rough. Boxwright keeps "
                "back one in five of the images that you label.",
                "Only {count:,} images check the model, so its score is rough. Boxwright keeps "
                "back one in five of the images that you label.",
                len(samples),
            ),
        )
    elif interval is None or interval[1] - interval[0] > 0.1:
        advice.append(tr("The score is still uncertain. Label more images to firm it up."))
    if not advice:
        success_message = tr(
            "It does well on every class. Try it on new pictures in Detect, and send back those "
            "that it gets wrong."
        )
        advice.append(
            success_message
            if scores.map50 >= 0.85
            else tr("No class stands out. Label more images, or train for longer with Best.")
        )
    return advice


def _get_small_object_advice(
    result: Evaluation, samples: Sequence[Sample], mistakes: Sequence[Mistake]
) -> str | None:
    card = result.card

    def count_small_boxes(xyxy: np.ndarray, size_wh: tuple[int, int]) -> int:
        scale = card.image_size / (card.tile_size or max(size_wh))
        return int((np.sqrt(get_areas(xyxy)) * scale < _MIN_OBJECT_SIZE).sum())

    missed = [mistake for mistake in mistakes if mistake.kind is MistakeKind.FALSE_NEGATIVE]
    small_count = sum(count_small_boxes(sample.objects[0], sample.size_wh) for sample in samples)
    small_missed_count = sum(
        count_small_boxes(np.array([mistake.xyxy]), mistake.size_wh) for mistake in missed
    )
    large_count = sum(len(sample.objects[1]) for sample in samples) - small_count
    if small_missed_count < 3 or small_missed_count / small_count < max(
        0.25, 1.5 * (len(missed) - small_missed_count) / max(large_count, 1)
    ):
        return None
    return tr(
        "{share:.0%} of the objects under {side} px at image size {size} are missed. Train at a "
        "larger size, or on tiles.",
        share=small_missed_count / small_count,
        side=_MIN_OBJECT_SIZE,
        size=card.image_size,
    )
