"""Pseudo-labels: a detector proposes boxes, DINOv2 names and scores them, and SAM refines them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from yolocore import boxes
from yolocore.boxes import Detections
from yolocore.data.sample import Sample, subsample_evenly
from yolocore.evaluation.tta_selection import fuse_for_scoring
from yolocore.few_shot.box_classifier import BoxClassifier
from yolocore.few_shot.box_refiner import BoxRefiner
from yolocore.foundation.dinov2 import PATCH_SIDE
from yolocore.foundation.models import FoundationModels
from yolocore.images import RgbImage
from yolocore.inference.fusion import FUSION_IOU, PassResult, fuse_passes
from yolocore.inference.postprocess import apply_class_nms

ReadSamples = Callable[[Sequence[Sample]], Iterator[tuple[Sample, RgbImage]]]
_DINOV2_SIDE, _SAM_SIDE = 448, 512
_CLASSIFIER_IMAGE_COUNT, _REFINER_IMAGE_COUNT = 140, 12
_MIN_PATCHES_PER_SIDE = 1  # of the median object; the features of a smaller one are its background
_MIN_CANDIDATE_SCORE, _MIN_CANDIDATE_LIMIT = 0.02, 60
_PRIOR_OBJECT_PROBABILITY = 0.6  # in place of the classifier's
_SCORE_RANGE = (0.2, 0.6)  # over which a pseudo-label's confidence rises from 0 to 1


class Teacher:
    def __init__(
        self,
        models: FoundationModels,
        labelled: Sequence[Sample],
        class_count: int,
        read_samples: ReadSamples,
    ) -> None:
        """`read_samples` yields those of its samples that are readable, with their pixels."""
        self._models, self._class_count, self._classifier = models, class_count, None
        self._candidate_limit = max(_MIN_CANDIDATE_LIMIT, *(2 * len(s.classes) for s in labelled))
        sides = np.concatenate(
            [boxes.get_areas(s.objects[0]) ** 0.5 / max(s.size_wh) for s in labelled]
        )
        if np.median(sides) * _DINOV2_SIDE >= _MIN_PATCHES_PER_SIDE * PATCH_SIDE:
            samples = _sample_by_class(labelled, class_count, _CLASSIFIER_IMAGE_COUNT)
            grids = (
                (sample, models.dinov2.embed_patches(pixels, _DINOV2_SIDE))
                for sample, pixels in read_samples(samples)
            )
            self._classifier = BoxClassifier(samples, grids, class_count)
        occupied = [sample for sample in labelled if len(sample.objects[1])]
        embeddings = (
            (sample, models.sam.embed_image(pixels, sample.size_wh, _SAM_SIDE))
            for sample, pixels in read_samples(subsample_evenly(occupied, _REFINER_IMAGE_COUNT))
        )
        self._refiner = BoxRefiner(models.sam, embeddings)

    def label_sample(
        self, sample: Sample, pixels: RgbImage, passes: Sequence[PassResult]
    ) -> Sample:
        """Return `sample` with pseudo-labels, from a detector's `passes` over its `pixels`."""
        detections = self._propose_boxes(passes)
        if len(detections):
            detections = self._rescore_boxes(detections, sample, pixels, fuse_for_scoring(passes))
        detections = detections[detections.scores > _SCORE_RANGE[0]]
        if len(detections) and self._refiner.weight:
            embedding = self._models.sam.embed_image(pixels, sample.size_wh, _SAM_SIDE)
            refined = self._refiner.refine_boxes(embedding, detections.xyxy)
            detections = apply_class_nms(replace(detections, xyxy=refined), FUSION_IOU)
        confidences = np.interp(detections.scores, _SCORE_RANGE, (0, 1))
        return sample.with_pseudo_labels(replace(detections, scores=confidences))

    def _propose_boxes(self, passes: Sequence[PassResult]) -> Detections:
        """Fuse `passes` without regard to class, so that those which disagree on it add up."""
        merged = []
        for result in passes:
            unnamed = replace(result.detections, classes=np.zeros_like(result.detections.classes))
            merged.append(PassResult(apply_class_nms(unnamed, FUSION_IOU), result.zoom))
        fused = apply_class_nms(fuse_passes(merged), 0.5)
        return fused[fused.scores > _MIN_CANDIDATE_SCORE][: self._candidate_limit]

    def _rescore_boxes(
        self, candidates: Detections, sample: Sample, pixels: RgbImage, named: Detections
    ) -> Detections:
        """Score `candidates` as sqrt(score * P(object)) * P(class). `named` votes on the class."""
        overlaps = (boxes.compute_iou(candidates.xyxy, named.xyxy) > 0.55) * named.scores
        votes = overlaps @ np.eye(self._class_count)[named.classes]
        by_class = votes / votes.sum(1, keepdims=True).clip(min=1e-9) + 1e-9
        object_probability = np.full(len(candidates), _PRIOR_OBJECT_PROBABILITY)
        if self._classifier:
            grid = self._models.dinov2.embed_patches(pixels, _DINOV2_SIDE)
            predicted = self._classifier.predict_probabilities(
                grid, candidates.xyxy, sample.size_wh
            )
            by_class = predicted[:, :-1] * np.sqrt(by_class + 0.1) + 1e-12
            object_probability = (1 - predicted[:, -1]).clip(min=0)
        scores = np.sqrt(candidates.scores * object_probability) * by_class.max(1) / by_class.sum(1)
        return Detections(candidates.xyxy, scores, by_class.argmax(1))


def _sample_by_class(samples: Sequence[Sample], class_count: int, count: int) -> list[Sample]:
    """Return about `count` of `samples` at most, with a share for every class and for none."""
    if len(samples) <= count:
        return list(samples)
    groups = [[s for s in samples if index in s.classes] for index in range(class_count)]
    groups.append([sample for sample in samples if not len(sample.classes)])
    group_size = max(3, count // len(groups))
    return list(dict.fromkeys(s for group in groups for s in subsample_evenly(group, group_size)))
