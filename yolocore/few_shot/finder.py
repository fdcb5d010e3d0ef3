"""A `Predictor` that finds objects like a few example boxes, with no training."""

import functools
import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from yolocore import boxes
from yolocore.boxes import Detections, Flags, Ints
from yolocore.few_shot.descriptors import Descriptors, compute_similarity_maps, describe_boxes
from yolocore.few_shot.examples import DEFAULT_CONFIDENCE, Example
from yolocore.few_shot.proposals import iter_proposals, score_proposals
from yolocore.few_shot.views import SAM_SIDE, View, choose_zoom, list_cores, prepare_view
from yolocore.foundation.models import FoundationModels
from yolocore.images import IntensityRange, read_header, read_header_checking_size, read_image
from yolocore.images.identification import translate_errors
from yolocore.inference.postprocess import apply_nms
from yolocore.inference.predictor import DecodedImage, PredictorInfo
from yolocore.language import tr

_PROMPT_COUNT, _TOTAL_PROMPT_COUNT = 128, 384  # of a view at first: for one class, and for all
_MIN_LATE_FIND_COUNT = 4
_MIN_SCORE = 0.03
_NMS_IOU, _VOTING_IOU, _MAX_COVERAGE = 0.35, 0.55, 0.7


@dataclass(frozen=True)
class _DescribedExamples:
    descriptors: Descriptors
    classes: Ints
    is_rejected: Flags
    by_digest: dict[bytes, list[Example]]  # of the pixels, so that a copy is recognized too


@dataclass(frozen=True)
class SimilarFinder:
    """On an image of `examples`, their boxes are among the results, with a score of 1."""

    models: FoundationModels
    classes: tuple[str, ...]
    examples: tuple[Example, ...]
    intensity: IntensityRange | None = None
    confidence: float = DEFAULT_CONFIDENCE
    on_view: Callable[[], object] = lambda: None  # called between views; it may raise `Stopped`
    batch_size = 1

    @property
    def info(self) -> PredictorInfo:
        count = sum(not example.is_rejected for example in self.examples)
        return PredictorInfo(
            self.classes,
            DEFAULT_CONFIDENCE,
            DEFAULT_CONFIDENCE,
            self.intensity,
            architecture="DINOv2-small, SAM 2.1 tiny",
            settings=((tr("Example boxes"), str(count)),),
        )

    def with_confidence(self, confidence: float) -> Self:
        return replace(self, confidence=confidence)

    def read(self, path: Path) -> DecodedImage:
        return _read_image(path, self.intensity, self._zoom)

    def prepare_image(self, path: Path) -> None:
        """Compute the embeddings of `path` into the cache, ahead of their use."""
        for _ in self._iter_views(self.read(path)):
            pass

    def detect_batch(self, images: Sequence[DecodedImage]) -> list[Detections]:
        return [self._detect_image(image) for image in images]

    @functools.cached_property
    def _zoom(self) -> int:
        relative = [np.divide(e.xyxy, max(e.size_wh)) for e in self.examples if not e.is_rejected]
        return choose_zoom(np.reshape(relative, (-1, 4)))

    @functools.cached_property
    def _described(self) -> _DescribedExamples:
        parts, ordered, by_digest = [], list[Example](), dict[bytes, list[Example]]()
        for path in dict.fromkeys(example.path for example in self.examples):
            self.on_view()
            examples = tuple(example for example in self.examples if example.path == path)
            descriptors, digest = _describe_examples(
                self.models, examples, self.intensity, self._zoom, _read_file_key(path)
            )
            parts.append(descriptors)
            ordered += examples
            by_digest.setdefault(digest, list(examples))
        return _DescribedExamples(
            Descriptors.concatenate(parts),
            np.array([example.class_index for example in ordered]),
            np.array([example.is_rejected for example in ordered]),
            by_digest,
        )

    def _iter_views(self, image: DecodedImage) -> Iterator[View]:
        for core in list_cores(image.size_wh, self._zoom):
            self.on_view()
            yield prepare_view(self.models, image, core)

    def _detect_image(self, image: DecodedImage) -> Detections:
        known = self._described.by_digest.get(_compute_digest(image), [])
        candidates = [self._detect_view(view) for view in self._iter_views(image)]
        detections = _merge_boxes(Detections.concatenate(candidates))
        known_xyxy = np.reshape([example.xyxy for example in known], (-1, 4))
        is_known = (boxes.compute_iou(detections.xyxy, known_xyxy) >= _NMS_IOU).any(1)
        is_accepted = np.array([not example.is_rejected for example in known], bool)
        coverage = boxes.compute_ioa(detections.xyxy, known_xyxy[is_accepted])
        is_known |= (coverage >= _MAX_COVERAGE).any(1)
        classes = np.array([example.class_index for example in known], np.int64)
        accepted = Detections(known_xyxy, np.ones(len(known)), classes)[is_accepted]
        similar = detections[~is_known & (detections.scores >= self.confidence)]
        clipped = boxes.clip_boxes(similar.xyxy, (0, 0, *image.size_wh))
        return Detections.concatenate([accepted, replace(similar, xyxy=clipped)])

    def _detect_view(self, view: View) -> Detections:
        class_indices = sorted({e.class_index for e in self.examples if not e.is_rejected})
        parts = [Detections()]
        for class_index in class_indices:
            described = self._described
            is_own, is_rejected = described.classes == class_index, described.is_rejected
            examples = described.descriptors[is_own & ~is_rejected]
            # Rejected boxes of this class, and accepted boxes of the others.
            counterexamples = described.descriptors[is_own == is_rejected]
            maps = compute_similarity_maps(view, examples)
            prompt_count = min(_PROMPT_COUNT, -(-_TOTAL_PROMPT_COUNT // len(class_indices)))
            detections = Detections()
            for proposals in iter_proposals(self.models.sam, view, maps, examples, prompt_count):
                scores = score_proposals(view, maps, proposals, examples, counterexamples)
                xyxy = proposals.xyxy + view.offset
                detections = Detections(xyxy, scores, np.full(len(scores), class_index))
                if not _has_late_finds(detections):
                    break
            is_in_core = boxes.contains_centers(view.core, detections.xyxy)
            parts.append(detections[(detections.scores > _MIN_SCORE) & is_in_core])
        return Detections.concatenate(parts)


def _read_image(path: Path, intensity: IntensityRange | None, zoom: int) -> DecodedImage:
    header = read_header(path)
    return DecodedImage(read_image(path, intensity, SAM_SIDE * zoom), (header.width, header.height))


@functools.lru_cache(32)
def _describe_examples(
    models: FoundationModels,
    examples: tuple[Example, ...],
    intensity: IntensityRange | None,
    zoom: int,
    file_stat: object,
) -> tuple[Descriptors, bytes]:
    """Describe the `examples` of one file, and digest its pixels. `file_stat` is a cache key."""
    read_header_checking_size(examples[0].path, examples[0].size_wh)
    image = _read_image(examples[0].path, intensity, zoom)
    xyxy, parts, order = np.array([example.xyxy for example in examples]), [], []
    for core in list_cores(image.size_wh, zoom):
        if len(indices := np.flatnonzero(boxes.contains_centers(core, xyxy))):
            view = prepare_view(models, image, core)
            parts.append(describe_boxes(view, xyxy[indices] - view.offset))
            order.append(indices)
    return Descriptors.concatenate(parts)[np.concatenate(order).argsort()], _compute_digest(image)


def _has_late_finds(proposals: Detections) -> bool:
    """Return whether the last quarter of `proposals` still finds objects that the others do not."""
    cut = 3 * len(proposals) // 4
    early, late = (
        part[part.scores >= DEFAULT_CONFIDENCE] for part in (proposals[:cut], proposals[cut:])
    )
    late = late[boxes.compute_ioa(late.xyxy, early.xyxy).max(1, initial=0) < _MAX_COVERAGE]
    return len(apply_nms(late.xyxy, late.scores, _NMS_IOU)) >= _MIN_LATE_FIND_COUNT


def _merge_boxes(candidates: Detections) -> Detections:
    """Apply NMS and box voting without regard to class, and remove nested boxes."""
    kept = candidates[apply_nms(candidates.xyxy, candidates.scores, _NMS_IOU)]
    votes = (boxes.compute_iou(kept.xyxy, candidates.xyxy) > _VOTING_IOU) * candidates.scores**2
    voted = votes @ candidates.xyxy / votes.sum(1, keepdims=True)
    coverage = boxes.compute_ioa(voted, voted)
    is_nested = np.tril(np.maximum(coverage, coverage.T) > _MAX_COVERAGE, -1).any(1)
    return replace(kept, xyxy=voted)[~is_nested]


def _compute_digest(image: DecodedImage) -> bytes:
    return hashlib.sha256(image.rgb.tobytes()).digest()


def _read_file_key(path: Path) -> tuple[int, int]:
    with translate_errors(path):
        status = path.stat()
    return status.st_size, status.st_mtime_ns
