"""The stream of training batches. A batch depends only on the seed and its index in the stream."""

import functools
import math
from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from yolocore.boxes import Detections, Floats, Ints
from yolocore.data.augmentation import CanvasLayout, render_layout, sample_layout, transform_labels
from yolocore.data.cache import ImageCache, UnreadableError
from yolocore.data.sample import Sample
from yolocore.data.settings import Augmentation
from yolocore.images import RgbImage

_RARE_CLASS_FRACTION = 0.15  # a class in a smaller fraction of the images is oversampled


@dataclass(frozen=True, eq=False)
class TrainingBatch:
    images: RgbImage  # [image, height, width, 3]
    targets: Floats  # [n, 7], in the format of `Loss.forward`

    def to_labelled_images(self) -> list[tuple[RgbImage, Detections]]:
        """Return each image with its labels, for display."""
        image_indices, classes = self.targets[:, :2].T.astype(int)
        center, size = np.hsplit(self.targets[:, 2:6] * (self.images.shape[2:0:-1] * 2), 2)
        labels = Detections(
            np.hstack([center - size / 2, center + size / 2]), np.ones(len(classes)), classes
        )
        return [(image, labels[image_indices == index]) for index, image in enumerate(self.images)]


def to_targets(labels: Floats, canvas_wh: tuple[int, int]) -> Floats:
    """Convert columns 2 to 5 of `labels` from xyxy in pixels to cx, cy, w, h as fractions."""
    low, high = labels[:, 2:4] / canvas_wh, labels[:, 4:6] / canvas_wh
    columns = labels[:, :2], (low + high) / 2, high - low, labels[:, 6:]
    return np.column_stack(columns).astype(np.float32)


def oversample_rare_classes(samples: Sequence[Sample]) -> list[Sample]:
    """Repeat the `samples` of rare classes (repeat-factor sampling, Gupta et al., 2019)."""
    image_classes = [np.unique(sample.classes) for sample in samples]
    fraction = np.bincount(np.concatenate(image_classes)).clip(min=1) / len(samples)
    repeats = np.sqrt(_RARE_CLASS_FRACTION / fraction).clip(1, 4).round().astype(int)
    return [
        sample
        for sample, classes in zip(samples, image_classes, strict=True)
        for _ in range(repeats[classes].max(initial=1))
    ]


def oversample_new_images(samples: Sequence[Sample]) -> list[Sample]:
    """Repeat the new `samples` until they are about as many as the rest, which prevent forgetting.

    A very small number of them gets a lower fraction, to avoid overfitting.
    """
    new_samples = [sample for sample in samples if sample.is_new]
    repeats = round(
        (len(samples) - len(new_samples)) / max(len(new_samples), math.sqrt(len(samples)))
    )
    return [*samples, *new_samples * (repeats - 1)]


def mix_pseudo_labelled(labelled: Sequence[Sample], pseudo: Sequence[Sample]) -> list[Sample]:
    """Return both, with `labelled` repeated to be at least about a quarter."""
    return [*list(labelled) * max(1, round(len(pseudo) / 3 / len(labelled))), *pseudo]


class BatchStream:
    """An infinite sequence of shuffled epochs, indexed by the number of preceding images."""

    def __init__(
        self, samples: Sequence[Sample], cache: ImageCache, canvas_wh: tuple[int, int], seed: int
    ) -> None:
        self.cache = cache
        self.canvas_wh = canvas_wh
        self._samples = samples
        self._seed = seed

    def sample_layouts(
        self, start: int, count: int, augmentation: Augmentation
    ) -> list[CanvasLayout]:
        return [self._sample_layout(index, augmentation) for index in range(start, start + count)]

    def compute_targets(
        self, layouts: Sequence[CanvasLayout], augmentation: Augmentation
    ) -> Floats:
        labels = transform_labels(layouts, self.cache.image_size, augmentation.least_visible)
        return to_targets(labels, self.canvas_wh)

    def load_sources(
        self, start: int, count: int, augmentation: Augmentation, resident: Container[Sample] = ()
    ) -> tuple[list[CanvasLayout], dict[Sample, RgbImage]]:
        """Return layouts of readable images only, and their images except the `resident` ones."""
        while True:
            layouts = self.sample_layouts(start, count, augmentation)
            needed = {
                placement.sample: None for layout in layouts for placement in layout.placements
            }
            with suppress(UnreadableError):  # the retry avoids that file
                return layouts, {
                    sample: self.cache.get_image(sample)
                    for sample in needed
                    if sample not in resident
                }

    def render_batch(self, start: int, count: int, augmentation: Augmentation) -> TrainingBatch:
        layouts, images = self.load_sources(start, count, augmentation)
        canvases = np.empty((count, self.canvas_wh[1], self.canvas_wh[0], 3), np.uint8)
        for layout, canvas in zip(layouts, canvases, strict=True):
            render_layout(layout, images, canvas)
        return TrainingBatch(canvases, self.compute_targets(layouts, augmentation))

    def _sample_layout(self, position: int, augmentation: Augmentation) -> CanvasLayout:
        epoch, offset = divmod(position, len(self._samples))
        indices = [_get_epoch_order(self._seed, epoch, len(self._samples))[offset]]
        rng = np.random.default_rng([self._seed, 1, position])
        if rng.random() < augmentation.mosaic:
            indices += rng.integers(len(self._samples), size=3).tolist()
            rng.shuffle(indices)
        samples = [self._find_readable_sample(index) for index in indices]
        return sample_layout(samples, self.canvas_wh, self.cache.image_size, augmentation, rng)

    def _find_readable_sample(self, index: int) -> Sample:
        """Return the first sample from `index` on whose file is not known to be unreadable."""
        for offset in range(len(self._samples)):
            sample = self._samples[(index + offset) % len(self._samples)]
            if sample.path not in self.cache.unreadable:
                return sample
        raise self.cache.make_limit_error(sample.path)


@functools.lru_cache(maxsize=4)
def _get_epoch_order(seed: int, epoch: int, sample_count: int) -> Ints:
    return np.random.default_rng([seed, 0, epoch]).permutation(sample_count)
