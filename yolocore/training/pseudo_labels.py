"""The pseudo-labelled samples of a round, which are made once and kept in the run's directory."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from yolocore.boxes import Detections
from yolocore.data.cache import ImageCache
from yolocore.data.sample import Sample, subsample_evenly
from yolocore.errors import InputError
from yolocore.evaluation.tta_selection import select_default_passes
from yolocore.few_shot.diversity import select_representatives
from yolocore.few_shot.teacher import Teacher
from yolocore.foundation.dinov2 import SUMMARY_SIDE
from yolocore.foundation.models import FoundationModels
from yolocore.inference.detector import Detector
from yolocore.inference.predictor import DecodedImage
from yolocore.inference.runtime_selection import create_runtime
from yolocore.language import tr
from yolocore.training.context import RunContext
from yolocore.training.events import PseudoLabelling
from yolocore.weights.calibration import ONE_PASS
from yolocore.weights.model_file import Model, read_tensors, write_tensors

_MAX_EMPTY_FRACTION = 0.25  # of the others; an image may look empty because its objects were missed


def get_pseudo_labelled(
    context: RunContext, round_index: int, model: Model, on_image: Callable[[], None]
) -> list[Sample]:
    """Return the samples for round `round_index`, labelled by `model` unless they are saved.

    If they cannot be made, the round uses the labelled images alone.
    """
    path, pool = context.run_directory.get_pseudo_label_path(round_index), context.data.pool
    try:
        if not path.exists():
            if context.foundation is None:
                raise InputError(tr("The feature models are no longer on this computer."))
            labeller = _PoolLabeller(context, context.foundation, round_index, on_image)
            _save_labels(path, labeller.label_pool(model), pool)
    except InputError as error:
        context.emit_notice(tr("This round uses the labelled images only. {error}", error=error))
        return []
    samples = load_pseudo_labels(path, pool)
    occupied = [sample for sample in samples if len(sample.objects[1])]
    empty = [sample for sample in samples if not len(sample.objects[1])]
    return occupied + subsample_evenly(empty, round(_MAX_EMPTY_FRACTION * len(occupied)))


class _PoolLabeller:
    def __init__(
        self,
        context: RunContext,
        models: FoundationModels,
        round_index: int,
        on_image: Callable[[], None],
    ) -> None:
        self._context, self._models = context, models
        self._round_index, self._on_image = round_index, on_image

    def label_pool(self, model: Model) -> list[Sample]:
        context, plan = self._context, self._context.plan
        self._report_progress(0)
        pool = self._select_pool()
        passes = (*ONE_PASS, *select_default_passes(plan.recipe.augmentation.flip > 0))
        side = round(plan.card.image_size * max(transform.scale for transform in passes))
        cache = self._create_cache([*context.data.train, *pool], side)
        class_count = len(plan.card.classes)
        teacher = Teacher(self._models, context.data.train, class_count, cache.iter_readable)
        detector = Detector.from_card(model.card, create_runtime(model, context.device.id))
        detector, labelled = replace(detector, tile_size=None), []
        for sample, pixels in cache.iter_readable(pool):
            (results,) = detector.detect_passes([DecodedImage(pixels, sample.size_wh)], passes)
            labelled.append(teacher.label_sample(sample, pixels, results))
            self._report_progress(len(labelled))
        context.data.cache.unreadable.update(cache.unreadable)
        return labelled

    def _select_pool(self) -> list[Sample]:
        """Return the most representative candidates. Later rounds find their embeddings cached."""
        candidates, pool_size = self._context.data.pool, self._context.plan.pool_size
        if len(candidates) <= pool_size:
            return candidates
        summaries = {}
        for sample, pixels in self._create_cache(candidates, SUMMARY_SIDE).iter_readable(
            candidates
        ):
            summaries[sample] = self._models.dinov2.summarize_image(pixels)
            self._on_image()
        readable, vectors = list(summaries), np.array(list(summaries.values()))
        return [
            readable[i] for i in sorted(select_representatives(vectors, vectors[:0], pool_size))
        ]

    def _create_cache(self, samples: Sequence[Sample], side: int) -> ImageCache:
        """Return a cache that stores only tiles, which share the decoding of their file."""
        plan = self._context.plan
        limit_bytes = plan.cache_megabytes * 2**19 if plan.card.tile_size else 0
        return ImageCache(
            samples, side, limit_bytes, plan.card.intensity, self._context.should_stop
        )

    def _report_progress(self, done: int) -> None:
        self._on_image()
        self._context.on_event(
            PseudoLabelling(self._round_index, done, self._context.plan.pool_size)
        )


def _save_labels(path: Path, samples: Sequence[Sample], pool: Sequence[Sample]) -> None:
    pool_indices = {(sample.path, sample.region): index for index, sample in enumerate(pool)}
    labels = Detections.concatenate([Detections(s.xyxy, s.weights, s.classes) for s in samples])
    tensors = {
        "pool_indices": np.array([pool_indices[s.path, s.region] for s in samples], np.int64),
        "box_counts": np.array([len(sample.classes) for sample in samples], np.int64),
    }
    write_tensors(
        path, tensors | {"xyxy": labels.xyxy, "scores": labels.scores, "classes": labels.classes}
    )


def load_pseudo_labels(path: Path, pool: Sequence[Sample]) -> list[Sample]:
    tensors, _ = read_tensors(path)
    labels = Detections(tensors["xyxy"], tensors["scores"], tensors["classes"])
    counts = tensors["box_counts"]
    return [
        pool[index].with_pseudo_labels(labels[end - count : end])
        for index, count, end in zip(tensors["pool_indices"], counts, counts.cumsum(), strict=True)
    ]
