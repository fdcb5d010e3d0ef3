"""Opening a predictor with the user's settings."""

import hashlib
from collections import namedtuple
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from app.domain.progress import SILENT, Progress
from app.services.system.foundation import open_foundation
from app.services.system.paths import get_data_directory
from yolocore.boxes import Detections
from yolocore.errors import InputError
from yolocore.few_shot.examples import Example
from yolocore.files import compute_sha256
from yolocore.images import IntensityRange, read_header
from yolocore.inference.auto_tiling import AutoTiler
from yolocore.inference.detector import DEFAULT_IOU, Detector
from yolocore.inference.predictor import DecodedImage, Predictor, PredictorInfo
from yolocore.language import tr
from yolocore.model.spec import MAX_IMAGE_SIZE, round_up_to_stride

if TYPE_CHECKING:
    from yolocore.few_shot.finder import SimilarFinder

_DETECTION_VERSION = 1  # increment it with any change to what a detector finds
_KeyedPass = namedtuple("Pass", "scale flip")  # type: ignore[name-match]


@dataclass(frozen=True)
class ModelChoice:
    """A model file and how it is to look at pictures. None leaves a setting to the model."""

    path: Path
    image_size: int | None = None
    iou: float = DEFAULT_IOU
    tiles: bool | None = None
    device: str = "auto"
    intensity: IntensityRange | None = None  # the project's, for a model that carries none
    one_pass: bool = False  # for video, and for speed; otherwise the passes that the model stores

    def open(self) -> Detector:
        detector = open_detector(self.path, self.device, self.image_size, self.intensity)
        if self.tiles is not None:
            card = detector.card
            side = card.tile_size or card.source_size or detector.image_size
            detector = replace(detector, tile_size=side if self.tiles else None)
        return replace(detector.one_pass() if self.one_pass else detector, iou=self.iou)

    def open_with_key(self, min_confidence: float) -> tuple[Predictor, str]:
        """Return the predictor, and a hash of everything that determines its output for a file."""
        digest = compute_sha256(self.path) if self.path.is_file() else ""
        detector = self.open().with_confidence(min_confidence)
        if digest != compute_sha256(self.path):  # a run saved a better model meanwhile
            return self.open_with_key(min_confidence)
        # Stored results and watch logs hold this key, so its text must not change.
        settings = (detector.image_size, detector.tile_size, detector.iou, min_confidence)
        passes = tuple(_KeyedPass(item.scale, item.flip) for item in detector.card.passes)
        if detector.card.source_size:  # then `tiles` decides on automatic tiling too
            digest += f" {self.tiles}"
        parts = (_DETECTION_VERSION, digest, settings, passes, detector.info.intensity)
        return self._add_auto_tiling(detector), hashlib.sha256(repr(parts).encode()).hexdigest()

    def open_for_images(self, confidence: float | None = None) -> Predictor:
        return self._add_auto_tiling(replace(self.open(), confidence=confidence))

    def _add_auto_tiling(self, detector: Detector) -> Predictor:
        tile_size = detector.card.source_size
        if self.tiles is None and self.image_size is None and tile_size and not detector.tile_size:
            return AutoTiler(detector, tile_size)
        return detector


@dataclass(frozen=True)
class NullPredictor:
    """The predictor of a project without a model. It finds nothing, so only labels are counted."""

    info: PredictorInfo
    batch_size: int = 64

    def open_with_key(self, min_confidence: float) -> tuple[Predictor, str]:
        return self, "labels"

    def with_confidence(self, confidence: float) -> Self:
        return self

    def read(self, path: Path) -> DecodedImage:
        header = read_header(path)
        return DecodedImage(np.zeros((0, 0, 3), np.uint8), (header.width, header.height))

    def detect_batch(self, images: Sequence[DecodedImage]) -> list[Detections]:
        return [Detections() for _ in images]


@dataclass(frozen=True)
class SimilarChoice:
    """Examples to find similar objects from, in place of a model."""

    classes: tuple[str, ...]
    examples: tuple[Example, ...]
    intensity: IntensityRange | None = None
    device: str = "auto"

    def open(self, progress: Progress = SILENT) -> "SimilarFinder":
        from yolocore.few_shot.finder import SimilarFinder

        return SimilarFinder(
            open_foundation(self.device),
            self.classes,
            self.examples,
            self.intensity,
            on_view=lambda: progress.report(""),
        )

    def open_with_key(self, min_confidence: float) -> tuple[Predictor, str]:
        """Return the predictor, and a hash of everything that determines its output for a file."""
        digests = [compute_sha256(path) for path in sorted({e.path for e in self.examples})]
        parts = _DETECTION_VERSION, self.classes, self.examples, self.intensity, digests
        key = hashlib.sha256(repr((parts, min_confidence)).encode()).hexdigest()
        return self.open().with_confidence(min_confidence), key


PredictorChoice = ModelChoice | SimilarChoice | NullPredictor


def open_detector(
    path: Path,
    device: str = "auto",
    image_size: int | None = None,
    intensity: IntensityRange | None = None,
) -> Detector:
    image_size = validate_image_size(image_size)
    detector = Detector.load(path, device, cache=get_data_directory() / "compiled")
    detector = with_intensity(detector, intensity)
    return replace(detector, image_size=image_size) if image_size else detector


def with_intensity(detector: Detector, intensity: IntensityRange | None) -> Detector:
    """A model reads deep images by its own intensity range, and by this one if it has none."""
    card = detector.card
    return replace(detector, card=replace(card, intensity=card.intensity or intensity))


def validate_image_size(image_size: int | None) -> int | None:
    if image_size is not None and not 32 <= image_size <= MAX_IMAGE_SIZE:
        raise InputError(
            tr(
                "The image size must lie between 32 and {max_image_size}.",
                max_image_size=MAX_IMAGE_SIZE,
            )
        )
    return image_size and round_up_to_stride(image_size)
