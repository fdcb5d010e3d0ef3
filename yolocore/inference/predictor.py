"""The interface between anything that finds objects and the code that counts them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol, Self

import numpy as np

from yolocore.boxes import Detections, Floats
from yolocore.images import IntensityRange, RgbImage
from yolocore.inference.thresholds import shift_thresholds
from yolocore.weights.calibration import Calibration


class DecodedImage(NamedTuple):
    """RGB [height, width, 3], and the size of the source, of which it may be a reduced copy."""

    rgb: RgbImage
    size_wh: tuple[int, int]


@dataclass(frozen=True)
class PredictorInfo:
    """What a consumer needs to know about a predictor, whatever its architecture."""

    classes: tuple[str, ...]
    confidence: float = 0.25  # the common threshold, at which the slider starts
    suggesting_confidence: float = 0.25
    intensity: IntensityRange | None = None
    calibration: Calibration | None = None
    interim_map50: float | None = None  # the score of a model whose run has not finished
    has_validated_settings: bool = True  # it runs as it did when `calibration` was measured
    architecture: str = ""  # empty if there is no model, and only labels are counted
    settings: tuple[tuple[str, str], ...] = ()  # translated names and values, for reports

    def get_thresholds(self, confidence: float | None = None) -> Floats:
        """Return each class's minimum score when the common threshold is `confidence`."""
        confidence = self.confidence if confidence is None else confidence
        if self.calibration is None:
            return np.full(len(self.classes), confidence)
        thresholds = np.array(self.calibration.class_confidences)
        return shift_thresholds(thresholds, self.confidence, confidence)


class Predictor(Protocol):
    @property
    def info(self) -> PredictorInfo: ...

    @property
    def batch_size(self) -> int:
        """The number of images that `detect_batch` processes most efficiently."""

    def with_confidence(self, confidence: float) -> Self:
        """Return a predictor that reports every box with a score of at least `confidence`."""

    def read(self, path: Path) -> DecodedImage:
        """Decode `path` at no more than the resolution that this predictor needs."""

    def detect_batch(self, images: Sequence[DecodedImage]) -> list[Detections]:
        """Return each image's detections, in the coordinates of its source."""
