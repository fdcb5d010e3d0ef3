"""Selection of the network's input size, the tile size and the training crop size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from yolocore.boxes import Floats
from yolocore.data.sample import Sample, subsample_evenly
from yolocore.letterbox import scale_to_long_side
from yolocore.model.spec import STRIDES, round_up_to_stride
from yolocore.training.settings import Effort, TrainOptions
from yolocore.weights.model_file import ModelCard

_IMAGE_SIZES = (448, 512, 576, 640, 800, 960)
_MAX_UPSCALING = 1.5
_TRAINING_CACHE_FRACTION = 0.8  # validation images take the rest
# Side lengths of a small object, in pixels at the network's input.
_TARGET_SIDE: dict[Effort, float] = {"quick": 17, "balanced": 17, "best": 22}
_TARGET_SIDE_IN_TILE = 12
_MIN_DETECTABLE_SIDE = 7
_MIN_CROP_SIDE = 256


@dataclass(frozen=True, eq=False)
class SizeStatistics:
    """The sizes of a dataset's objects, as fractions of the longer side of their images."""

    samples: Sequence[Sample]
    object_wh: Floats  # [object, 2], excluding crowds
    median_object_side: float  # a side is the square root of the area
    small_object_side: float  # the 20th percentile
    min_crop_wh: Floats  # of a crop that contains the large objects
    median_long_side: float  # of the images, in pixels

    @classmethod
    def from_samples(cls, samples: Sequence[Sample]) -> Self:
        long_sides = [max(sample.size_wh) for sample in samples]
        xyxy = np.concatenate([sample.xyxy for sample in samples])
        is_crowd = np.concatenate([sample.crowd for sample in samples])
        box_long_sides = np.repeat(long_sides, [len(sample.xyxy) for sample in samples])
        object_wh = ((xyxy[:, 2:] - xyxy[:, :2]) / box_long_sides[:, None])[~is_crowd]
        object_sides = np.sqrt(object_wh.prod(1))
        return cls(
            samples=samples,
            object_wh=object_wh,
            median_object_side=float(np.median(object_sides)),
            small_object_side=float(np.quantile(object_sides, 0.2)),
            min_crop_wh=1.25 * np.quantile(object_wh, 0.9, axis=0),
            median_long_side=float(np.median(long_sides)),
        )


def get_fixed_image_size(options: TrainOptions, initial_card: ModelCard | None) -> int | None:
    """Return the image size that `options`, foreign initial weights or the preset require."""
    if options.image_size:
        return round_up_to_stride(options.image_size)
    if initial_card and initial_card.foreign:
        return initial_card.image_size
    return 640 if options.preset == "stock" else None


def choose_image_size(statistics: SizeStatistics, effort: Effort, on_gpu: bool) -> int:
    """Return the input's longer side. Unless `on_gpu`, it is the minimum for the small objects."""
    max_size = min(640, max(320, round_up_to_stride(statistics.median_long_side)))
    return max_size if on_gpu else min(max_size, _get_size_for_small_objects(statistics, effort))


def enlarge_for_tiny_objects(
    statistics: SizeStatistics, image_size: int, effort: Effort, cache_megabytes: float
) -> int:
    """Return `image_size`, or a larger size if the small objects have too few pixels at it.

    Upscaling helps too: it adds no detail, but each object covers more cells of the finest grid.
    """
    if statistics.small_object_side * image_size >= _TARGET_SIDE[effort]:
        return image_size
    aspect_ratios = (min(sample.size_wh) / max(sample.size_wh) for sample in statistics.samples)
    max_size = min(
        _get_size_for_small_objects(statistics, effort),
        _MAX_UPSCALING * statistics.median_long_side,
        # A larger crop slows every step, and so does an image that does not fit in the cache.
        _MIN_CROP_SIDE / float(statistics.min_crop_wh.max(initial=1e-6)),
        math.sqrt(_TRAINING_CACHE_FRACTION * cache_megabytes * 2**20 / (3 * sum(aspect_ratios))),
    )
    return max([image_size, *(size for size in _IMAGE_SIZES if size <= max_size)])


def _get_size_for_small_objects(statistics: SizeStatistics, effort: Effort) -> int:
    side = statistics.small_object_side
    sufficient_sizes = (size for size in _IMAGE_SIZES if side * size >= _TARGET_SIDE[effort])
    return next(sufficient_sizes, _IMAGE_SIZES[-1])


def should_tile(statistics: SizeStatistics, image_size: int, options: TrainOptions) -> bool:
    """Return `options.tiles`, or else whether downscaling would make the objects undetectable."""
    if options.tiles is not None:
        return options.tiles
    return (
        options.preset != "stock"
        and statistics.median_long_side >= 1280
        and statistics.median_object_side * max(image_size, 640) < _MIN_DETECTABLE_SIDE
    )


def choose_tile_size(statistics: SizeStatistics, image_size: int) -> int:
    """Return the side, in source pixels, of a tile that is resized to `image_size`."""
    long_side = statistics.median_long_side
    downscale = statistics.small_object_side * long_side / _TARGET_SIDE_IN_TILE
    return round(image_size * float(np.clip(downscale, 1, max(1, long_side / image_size / 2))))


def choose_canvas(statistics: SizeStatistics, image_size: int, crop: bool) -> tuple[int, int]:
    """Return the width and height of a training image.

    It has the shape of the mean image, to minimize padding. With `crop` it is reduced to little
    more than the large objects, since a step's time is proportional to its pixel count.
    """
    samples = subsample_evenly(statistics.samples, 2000)
    sides = np.mean([scale_to_long_side(sample.size_wh, image_size) for sample in samples], 0)
    if crop:
        sides = np.minimum(sides, np.maximum(statistics.min_crop_wh * image_size, _MIN_CROP_SIDE))
    width, height = (round_up_to_stride(max(side - STRIDES[-1] / 3, 64)) for side in sides)
    return width, height


def compute_crops_per_image(
    statistics: SizeStatistics, image_size: int, canvas_wh: tuple[int, int]
) -> float:
    """Return the number of `canvas_wh` crops of each image that make an epoch.

    It exceeds 1 where small objects require more than the minimum image size, and is at most the
    number of crops that cover the image.
    """
    target_size = _TARGET_SIDE["balanced"] / max(statistics.small_object_side, 1e-6)
    max_crops = math.prod(choose_canvas(statistics, image_size, crop=False)) / math.prod(canvas_wh)
    return max(1, min((target_size / _IMAGE_SIZES[0]) ** 2, max_crops))
