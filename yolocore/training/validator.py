"""Validation during a run, on the cached images."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from yolocore.boxes import Detections
from yolocore.data.batches import to_targets
from yolocore.data.cache import ImageCache
from yolocore.data.sample import Sample
from yolocore.devices import Device
from yolocore.errors import Stopped
from yolocore.evaluation.matching import match_detections
from yolocore.evaluation.scores import (
    SCORING_CONFIDENCE,
    SCORING_IOU,
    DetectionScores,
    compute_scores,
)
from yolocore.images import RgbImage
from yolocore.inference.cuda_runtime import create_torch_runtime
from yolocore.inference.detector import DEFAULT_IOU
from yolocore.inference.postprocess import apply_class_nms, to_source
from yolocore.inference.torch_runtime import TorchRuntime
from yolocore.letterbox import Letterbox
from yolocore.loss.loss import Loss
from yolocore.model.network import YOLOv5
from yolocore.training.memory import is_out_of_memory
from yolocore.training.settings import Plan

_PREVIEW_COUNT = 4


@dataclass(frozen=True)
class ValidationResult:
    scores: DetectionScores
    losses: tuple[float, float, float]
    previews: list[tuple[RgbImage, Detections]]


class Validator:
    """Scores a network on `samples`, in batches of one shape. Unreadable images are skipped."""

    def __init__(
        self, samples: Sequence[Sample], cache: ImageCache, plan: Plan, device: Device
    ) -> None:
        self._samples, self._cache, self._card, self._device = samples, cache, plan.card, device
        self._batch_size = plan.batch
        self._loss = Loss(plan.recipe.loss, plan.card.anchors).to(device.id).eval()
        self._by_shape: defaultdict[tuple[int, int], list[Sample]] = defaultdict(list)
        for sample in samples:
            self._by_shape[self._make_letterbox(sample).input_wh].append(sample)

    def score_network(
        self, network: YOLOv5, should_stop: Callable[[], bool]
    ) -> ValidationResult | None:
        """Return the result for `network`, or None if the readable images contain no object."""
        runtime = create_torch_runtime(network, self._device)
        while True:
            try:
                return self._score_runtime(runtime, should_stop)
            except Exception as error:
                if self._batch_size == 1 or not is_out_of_memory(error):
                    raise
                self._batch_size //= 2

    def _score_runtime(
        self, runtime: TorchRuntime, should_stop: Callable[[], bool]
    ) -> ValidationResult | None:
        detections: dict[Sample, Detections] = {}
        losses = np.zeros(3)
        for group in self._by_shape.values():
            readable = self._cache.iter_readable(group)
            while batch := dict(itertools.islice(readable, self._batch_size)):
                if should_stop():
                    raise Stopped
                losses += self._run_batch(runtime, batch, detections)
        scored_samples = [sample for sample in self._samples if sample in detections]
        scores = compute_scores(
            [match_detections(detections[sample], sample) for sample in scored_samples]
        )
        if scores is None:
            return None
        preview_samples = self._cache.iter_readable(
            scored_samples[:: max(1, len(scored_samples) // _PREVIEW_COUNT)][:_PREVIEW_COUNT]
        )
        previews = [
            (image, self._filter_for_preview(detections[sample], sample, scores.best_confidence))
            for sample, image in preview_samples
        ]
        lbox, lobj, lcls = (losses / len(scored_samples)).tolist()
        return ValidationResult(scores, (lbox, lobj, lcls), previews)

    @torch.inference_mode()
    def _run_batch(
        self,
        runtime: TorchRuntime,
        batch: dict[Sample, RgbImage],
        detections_by_sample: dict[Sample, Detections],
    ) -> np.ndarray:
        """Add the detections of `batch` to `detections_by_sample`, and return its summed losses."""
        letterboxes = {sample: self._make_letterbox(sample) for sample in batch}
        levels = runtime.compute_logits(
            np.stack(
                [
                    letterbox.transform_image(batch[sample])
                    for sample, letterbox in letterboxes.items()
                ]
            )
        )
        detections = runtime.postprocess_logits(
            levels, self._card.anchors, SCORING_CONFIDENCE, SCORING_IOU, self._card.box_voting
        )
        labels: list[np.ndarray] = []
        for (sample, letterbox), sample_detections in zip(
            letterboxes.items(), detections, strict=True
        ):
            detections_by_sample[sample] = to_source(sample_detections, letterbox, False)
            xyxy, classes = sample.objects
            image_indices = np.full(len(classes), len(labels))
            labels.append(np.column_stack([image_indices, classes, letterbox.to_input(xyxy)]))
        targets = torch.from_numpy(to_targets(np.vstack(labels), letterbox.input_wh)).to(
            self._device.id
        )
        _, parts = self._loss([level.permute(0, 3, 1, 2, 4) for level in levels], targets)
        return np.asarray(parts.cpu().numpy() * len(batch))

    def _make_letterbox(self, sample: Sample) -> Letterbox:
        return Letterbox.from_size(sample.size_wh, self._card.image_size)

    def _filter_for_preview(
        self, detections: Detections, sample: Sample, confidence: float
    ) -> Detections:
        """Return the `detections` that reach `confidence`, in the pixels of the cached image."""
        confident = apply_class_nms(detections[detections.scores >= confidence], DEFAULT_IOU)
        scale = self._card.image_size / max(sample.size_wh)
        return Detections(confident.xyxy * scale, confident.scores, confident.classes)
