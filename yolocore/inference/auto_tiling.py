"""Choosing between whole and tiled detection for images far larger than the training images."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np

from yolocore.boxes import Detections, get_areas
from yolocore.images import read_header
from yolocore.inference.detector import Detector
from yolocore.inference.predictor import DecodedImage, PredictorInfo
from yolocore.inference.thresholds import filter_by_score

_MIN_SIZE_RATIO = 1.8  # to the training images' long side, from which tiles are tried
_MIN_SHORT_SIDE_RATIO = 0.05  # a thinner strip cannot hold an object at the scale of training
_TRIAL_COUNT = 3  # images of one size with a detection, after which the choice is final
_TILING_ADVANTAGE = 1.1  # the ratio of evidence that tiles need, as they are slower


class AutoTiler:
    """A `Predictor` that tiles large images at the scale of training, if that detects more.

    Such an image is either more of the same scene, or the same scene in more pixels. The evidence
    for each is the area of its confident boxes, weighted by score: a wrong scale finds nothing, or
    only small parts of objects. Tiled detections get the column `is_tiled`.
    """

    def __init__(self, detector: Detector, tile_size: int) -> None:
        self._whole, self._tile_size = detector, tile_size
        card = replace(detector.card, tile_size=tile_size)
        self._tiled = replace(detector, card=card, tile_size=tile_size)
        self._trials = defaultdict[tuple[int, int], list[tuple[float, float]]](list)  # by size
        self._trial_lock = threading.Lock()

    @property
    def info(self) -> PredictorInfo:
        return self._whole.info

    @property
    def batch_size(self) -> int:
        return self._whole.batch_size

    def with_confidence(self, confidence: float) -> Self:
        return type(self)(self._whole.with_confidence(confidence), self._tile_size)

    def read(self, path: Path) -> DecodedImage:
        header = read_header(path)
        is_whole = self._get_choice((header.width, header.height)) is False
        return (self._whole if is_whole else self._tiled).read(path)

    def detect_batch(self, images: Sequence[DecodedImage]) -> list[Detections]:
        if all(self._get_choice(image.size_wh) is False for image in images):
            return self._whole.detect_batch(images)
        return [self._detect_image(image) for image in images]

    def _detect_image(self, image: DecodedImage) -> Detections:
        with self._trial_lock:
            if (should_tile := self._get_choice(image.size_wh)) is None:
                return self._run_trial(image)
        if should_tile:
            return self._tiled(*image).with_columns(is_tiled=True)
        return self._whole(*image)

    def _run_trial(self, image: DecodedImage) -> Detections:
        whole, tiled = self._whole(*image), self._tiled(*image).with_columns(is_tiled=True)
        evidence, trials = (self._weigh(whole), self._weigh(tiled)), self._trials[image.size_wh]
        if any(evidence):
            trials.append(evidence)
        return tiled if _favors_tiles(trials) else whole

    def _get_choice(self, size_wh: tuple[int, int]) -> bool | None:
        """Return whether images of `size_wh` are tiled, or None while that is on trial."""
        long_ratio, short_ratio = (extreme(size_wh) / self._tile_size for extreme in (max, min))
        if long_ratio < _MIN_SIZE_RATIO or short_ratio < _MIN_SHORT_SIDE_RATIO:
            return False
        trials = self._trials[size_wh]
        return _favors_tiles(trials) if len(trials) >= _TRIAL_COUNT else None

    def _weigh(self, detections: Detections) -> float:
        confident = filter_by_score(detections, self.info.get_thresholds())
        return float(get_areas(confident.xyxy) @ confident.scores)


def _favors_tiles(trials: Sequence[tuple[float, float]]) -> bool:
    whole, tiled = np.reshape(trials, (-1, 2)).sum(0)
    return bool(tiled > _TILING_ADVANTAGE * whole)
