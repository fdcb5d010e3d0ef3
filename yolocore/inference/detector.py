"""A model that is ready to find boxes in images."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from yolocore.boxes import Detections, Floats, Region
from yolocore.images import RgbImage, read_header, read_image
from yolocore.inference.fusion import FUSION_IOU, PASS_CONFIDENCE, PassResult, fuse_passes
from yolocore.inference.postprocess import (
    apply_class_nms,
    postprocess_batch,
    suppress_cross_class_duplicates,
    to_source,
)
from yolocore.inference.predictor import DecodedImage, PredictorInfo
from yolocore.inference.runtime import DetectingRuntime, Runtime
from yolocore.inference.runtime_selection import create_runtime
from yolocore.inference.thresholds import filter_by_score
from yolocore.inference.tile_merge import merge_tiles
from yolocore.language import tr
from yolocore.letterbox import Letterbox
from yolocore.model.spec import MAX_IMAGE_SIZE, round_up_to_stride
from yolocore.tiles import compute_tile_regions
from yolocore.weights.calibration import LARGEST_PASS, MIN_CONFIDENCE, ONE_PASS, TtaTransform
from yolocore.weights.model_file import ModelCard, load_model

DEFAULT_IOU = 0.45


@dataclass(frozen=True)
class Detector:
    """A YOLOv5 `Predictor` and its settings. Copies by `dataclasses.replace` share the network."""

    card: ModelCard
    runtime: Runtime
    image_size: int
    confidence: float | None = None  # one threshold for all classes, in place of their own
    iou: float = DEFAULT_IOU
    tile_size: int | None = None

    @classmethod
    def from_card(cls, card: ModelCard, runtime: Runtime) -> Self:
        """Return a detector with the settings that the model carries."""
        return cls(card, runtime, card.image_size, tile_size=card.tile_size)

    @classmethod
    def load(cls, path: Path | str, device: str = "auto", cache: Path | None = None) -> Self:
        """Load a model file. With a `cache` directory, a CPU reloads it without torch."""
        model = load_model(Path(path))
        return cls.from_card(model.card, create_runtime(model, device, cache))

    def one_pass(self) -> Self:
        """Return a detector of one pass, with that pass's thresholds, as for video."""
        return replace(self, card=self.card.to_one_pass())

    @property
    def thresholds(self) -> Floats:
        """The least score that is reported, for each class."""
        if self.confidence is None:
            return self.info.get_thresholds()
        return np.full(len(self.card.classes), self.confidence)

    def with_confidence(self, confidence: float) -> Self:
        return replace(self, confidence=confidence)

    @functools.cached_property
    def info(self) -> PredictorInfo:
        card = self.card
        validated_settings = card.image_size, card.tile_size, DEFAULT_IOU
        settings = {
            tr("Image size"): f"{self.image_size} px",
            **({tr("Photos cut into parts of"): f"{self.tile_size} px"} if self.tile_size else {}),
            tr("Overlap that makes two boxes one"): f"{self.iou:.0%}",
            tr("Passes over each photo"): str(len(card.passes)),
        }
        is_validated = (self.image_size, self.tile_size, self.iou) == validated_settings
        return replace(
            describe_model(card),
            has_validated_settings=is_validated,
            settings=tuple(settings.items()),
        )

    @property
    def batch_size(self) -> int:
        """How many images `detect_batch` takes to best effect. Tiles make their own batches."""
        return 1 if self.tile_size else self._inputs_per_call

    def __call__(self, image: RgbImage, source_wh: tuple[int, int] | None = None) -> Detections:
        """Detect in RGB [height, width, 3]. Give `source_wh` if that is a reduced copy."""
        return self.detect_batch([DecodedImage(image, source_wh or image.shape[1::-1])])[0]

    def detect_file(self, path: Path | str) -> Detections:
        return self(*self.read(Path(path)))

    def read(self, path: Path, passes: Sequence[TtaTransform] | None = None) -> DecodedImage:
        """Decode `path` at no more than the resolution that any choice of passes needs."""
        header, passes = read_header(path), tuple(passes or self.card.passes)
        if passes != ONE_PASS:  # so that the chosen passes see the pixels that chose them
            passes += (LARGEST_PASS,)
        min_long_side = None if self.tile_size else max(map(self._get_size, passes))
        image = read_image(path, self.card.intensity, min_long_side)
        return DecodedImage(image, (header.width, header.height))

    def detect_batch(self, images: Sequence[DecodedImage]) -> list[Detections]:
        """Each picture's detections. The images may differ in size."""
        thresholds = self.thresholds
        min_score = float(thresholds.min())
        if self.card.passes != ONE_PASS:
            fused = map(fuse_passes, self.detect_passes(images, self.card.passes))
            results = [
                apply_class_nms(result[result.scores >= min_score], self.iou) for result in fused
            ]
        elif self.card.box_voting and self.iou < FUSION_IOU:
            # Voting moves boxes together, so the last NMS follows it, as it does in calibration.
            voted = self._run_pass(images, TtaTransform(), min_score, FUSION_IOU)
            results = [apply_class_nms(result, self.iou) for result in voted]
        else:
            results = self._run_pass(images, TtaTransform(), min_score, self.iou)
        if self.card.exclusive_classes and min_score >= MIN_CONFIDENCE:  # mAP takes every reading
            results = [suppress_cross_class_duplicates(result, self.iou) for result in results]
        return [filter_by_score(result, thresholds) for result in results]

    def detect_passes(
        self, images: Sequence[DecodedImage], passes: Sequence[TtaTransform]
    ) -> list[tuple[PassResult, ...]]:
        """For each picture, what each pass finds, ready for `fuse_passes`."""
        by_pass = [self._run_pass(images, tta, PASS_CONFIDENCE, FUSION_IOU) for tta in passes]
        return [
            tuple(
                PassResult(result, self._get_zoom(tta, size_wh))
                for tta, result in zip(passes, results, strict=True)
            )
            for (_, size_wh), *results in zip(images, *by_pass, strict=True)
        ]

    @property
    def _inputs_per_call(self) -> int:
        return self.runtime.batch_size if isinstance(self.runtime, DetectingRuntime) else 1

    def _get_size(self, tta: TtaTransform) -> int:
        if tta.scale == 1:
            return self.image_size
        return min(round_up_to_stride(self.image_size * tta.scale), MAX_IMAGE_SIZE)

    def _get_zoom(self, tta: TtaTransform, source_wh: tuple[int, int]) -> float:
        return self._get_size(tta) / min(max(source_wh), self.tile_size or max(source_wh))

    def _run_pass(
        self, images: Sequence[DecodedImage], tta: TtaTransform, confidence: float, iou: float
    ) -> list[Detections]:
        if self.tile_size is None:
            return self._detect_images(images, tta, confidence, iou)
        merged = []
        for image, _ in images:
            size_wh = (image.shape[1], image.shape[0])
            regions = compute_tile_regions(size_wh, self.tile_size)
            if self.card.tile_size is None and len(regions) > 1:
                regions.append((0, 0, *size_wh))  # this model also knows objects larger than a tile
            results = self._detect_images([_crop(image, r) for r in regions], tta, confidence, iou)
            merged.append(merge_tiles(results, regions, size_wh, iou))
        return merged

    def _detect_images(
        self, images: Sequence[DecodedImage], tta: TtaTransform, confidence: float, iou: float
    ) -> list[Detections]:
        letterboxes = [Letterbox.from_size(size_wh, self._get_size(tta)) for _, size_wh in images]
        results = {}
        for indices in _batch_by_shape(letterboxes, self._inputs_per_call):
            inputs = np.stack(
                [letterboxes[i].transform_image(images[i][0], tta.flip) for i in indices]
            )
            for index, result in zip(indices, self._infer(inputs, confidence, iou), strict=True):
                results[index] = to_source(result, letterboxes[index], tta.flip)
        return [results[index] for index in range(len(images))]

    def _infer(self, inputs: RgbImage, confidence: float, iou: float) -> list[Detections]:
        settings = self.card.anchors, confidence, iou, self.card.box_voting
        if isinstance(self.runtime, DetectingRuntime):
            return self.runtime.detect(inputs, *settings)
        return postprocess_batch(self.runtime(inputs), *settings)


def describe_model(card: ModelCard) -> PredictorInfo:
    return PredictorInfo(
        card.classes,
        card.confidence,
        card.suggesting_confidence,
        card.intensity,
        card.calibration,
        card.interim_map50,
        architecture=f"YOLOv5{card.size}",
    )


def _crop(image: RgbImage, region: Region) -> DecodedImage:
    left, top, right, bottom = region
    return DecodedImage(image[top:bottom, left:right], (right - left, bottom - top))


def _batch_by_shape(letterboxes: Sequence[Letterbox], batch_size: int) -> Iterator[list[int]]:
    by_shape = defaultdict(list)
    for index, letterbox in enumerate(letterboxes):
        by_shape[letterbox.input_wh].append(index)
    for indices in by_shape.values():
        for start in range(0, len(indices), batch_size):
            yield indices[start : start + batch_size]
