"""Refinement of a detector's boxes by SAM, as far as SAM agrees with the person's boxes."""

from collections.abc import Iterable

import numpy as np

from yolocore import boxes
from yolocore.boxes import Floats
from yolocore.data.sample import Sample
from yolocore.few_shot.pooling import jitter_boxes
from yolocore.foundation.sam import Sam, SamEmbedding

_MIN_AGREEMENT_IOU = 0.5
_DETECTOR_EDGE_ERROR = 0.1  # of a box's size: typical of a detector that has few labels
_MIN_IOU_GAIN = 0.02
_MAX_TRIAL_BOX_COUNT = 12  # for each image


class BoxRefiner:
    """Moves boxes towards those of SAM's masks, padded as the person pads theirs."""

    def __init__(self, sam: Sam, embeddings: Iterable[tuple[Sample, SamEmbedding]]) -> None:
        """Choose the padding and the weight that best restore the jittered boxes of samples."""
        self._sam, rng, blocks = sam, np.random.default_rng(0), []
        for sample, embedding in embeddings:
            true = rng.permutation(sample.objects[0])[:_MAX_TRIAL_BOX_COUNT]
            jittered = jitter_boxes(true, _DETECTOR_EDGE_ERROR, sample.size_wh, rng)
            blocks.append(np.stack([true, jittered, self._segment_boxes(embedding, jittered)]))
        true, jittered, segmented = np.concatenate(blocks, 1)
        offsets = (true - segmented) / np.tile(boxes.get_sizes(segmented), 2).clip(min=1)
        self._padding = np.median(offsets, 0) if len(offsets) else np.zeros(4)
        totals = {
            weight: _compute_paired_iou(true, self._blend_boxes(jittered, segmented, weight)).sum()
            for weight in (0, 0.4, 0.6, 0.8)
        }
        self.weight = max(totals, key=totals.__getitem__)
        if totals[self.weight] - totals[0] <= _MIN_IOU_GAIN * len(true):
            self.weight = 0

    def refine_boxes(self, embedding: SamEmbedding, xyxy: Floats) -> Floats:
        blended = self._blend_boxes(xyxy, self._segment_boxes(embedding, xyxy), self.weight)
        return boxes.clip_boxes(blended, (0, 0, *embedding.size_wh))

    def _segment_boxes(self, embedding: SamEmbedding, xyxy: Floats) -> Floats:
        segmented = xyxy.copy()
        for indices, masks in self._sam.iter_box_masks(embedding, xyxy):
            segmented[indices] = masks.compute_boxes()[:, 0]
        return segmented

    def _blend_boxes(self, xyxy: Floats, segmented: Floats, weight: float) -> Floats:
        padded = segmented + self._padding * np.tile(boxes.get_sizes(segmented), 2)
        agrees = _compute_paired_iou(xyxy, padded) > _MIN_AGREEMENT_IOU
        return np.asarray(xyxy + weight * agrees[:, None] * (padded - xyxy))


def _compute_paired_iou(first: Floats, second: Floats) -> Floats:
    return np.diagonal(boxes.compute_iou(first, second))
