"""Scoring a detector on labelled images."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from yolocore.boxes import Detections
from yolocore.data.sample import Sample
from yolocore.errors import InputError
from yolocore.evaluation.matching import match_detections
from yolocore.evaluation.scores import (
    SCORING_CONFIDENCE,
    SCORING_IOU,
    DetectionScores,
    compute_scores,
)
from yolocore.inference.detector import Detector
from yolocore.inference.fusion import PassResult
from yolocore.inference.pipeline import run_pipeline
from yolocore.inference.predictor import DecodedImage
from yolocore.weights.calibration import TtaTransform

# Told of each image that is left out. With none, such an image raises its error.
OnUnreadable = Callable[[Sample, InputError], None] | None


def evaluate(
    detector: Detector, samples: Sequence[Sample], on_unreadable: OnUnreadable = None
) -> DetectionScores | None:
    """Return the detector's mAP on `samples`, whose class numbers must be the model's."""
    detected = detect_samples(detector, samples, on_unreadable)
    return compute_scores([match_detections(found, sample) for sample, found in detected])


def configure_for_scoring(detector: Detector) -> Detector:
    """Return the detector that reports boxes down to the faintest, as mAP needs them."""
    return replace(detector, confidence=SCORING_CONFIDENCE, iou=SCORING_IOU)


def detect_samples(
    detector: Detector, samples: Sequence[Sample], on_unreadable: OnUnreadable = None
) -> Iterator[tuple[Sample, Detections]]:
    """Each readable sample with its detections for scoring, in order."""
    detect = configure_for_scoring(detector).detect_batch
    return _predict_samples(detect, detector, detector.card.passes, samples, on_unreadable)


def detect_samples_by_pass(
    detector: Detector,
    passes: Sequence[TtaTransform],
    samples: Sequence[Sample],
    on_unreadable: OnUnreadable = None,
) -> Iterator[tuple[Sample, tuple[PassResult, ...]]]:
    """Each readable sample with what each of `passes` finds in it, not yet fused."""

    def detect(pictures: Sequence[DecodedImage]) -> list[tuple[PassResult, ...]]:
        return detector.detect_passes(pictures, passes)

    return _predict_samples(detect, detector, passes, samples, on_unreadable)


def _predict_samples[Output](
    predict: Callable[[Sequence[DecodedImage]], list[Output]],
    detector: Detector,
    passes: Sequence[TtaTransform],
    samples: Sequence[Sample],
    on_unreadable: OnUnreadable,
) -> Iterator[tuple[Sample, Output]]:
    def read(sample: Sample) -> DecodedImage:
        sample.require_same_size()
        return detector.read(sample.path, passes)

    outputs = run_pipeline(samples, read, predict, detector.batch_size, on_unreadable)
    return ((sample, output) for sample, _, output in outputs)
