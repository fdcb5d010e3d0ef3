"""Batches as tensors on the training device, prefetched on threads."""

import itertools
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from yolocore.data.batches import (
    BatchStream,
    TrainingBatch,
    mix_pseudo_labelled,
    oversample_new_images,
    oversample_rare_classes,
)
from yolocore.data.cache import ImageCache
from yolocore.data.sample import Sample
from yolocore.data.settings import Augmentation
from yolocore.data.tiling import tile_pool, tile_samples
from yolocore.devices import Device
from yolocore.language import tr
from yolocore.threads import MAX_THREADS, map_ahead
from yolocore.training.gpu_augmenter import GpuAugmenter
from yolocore.training.memory import is_out_of_memory
from yolocore.training.settings import Plan
from yolocore.training.state import TrainState

BatchTensors = tuple[Tensor, Tensor]  # images, as `render_images` takes them, and targets
_ATLAS_MEMORY_FRACTION = 0.25


class RunData:
    """A run's samples and their image cache. The samples are tiled if the plan has a tile size."""

    def __init__(
        self,
        plan: Plan,
        train: Sequence[Sample],
        validation: Sequence[Sample],
        should_stop: Callable[[], bool],
        unlabelled: Sequence[Sample] = (),
    ) -> None:
        card = plan.card
        self.pool = tile_pool(unlabelled, card.tile_size, plan.seed)
        self.untiled_train, self.untiled_validation = train, validation
        self.train, self.validation = (
            tile_samples(samples, card.tile_size, plan.seed) if card.tile_size else samples
            for samples in (train, validation)
        )
        limit_bytes = plan.cache_megabytes * 2**20
        self.cache = ImageCache(
            [*self.train, *self.validation, *self.pool],
            card.image_size,
            limit_bytes,
            card.intensity,
            should_stop,
        )
        self._reported_count = 0

    def take_unreadable_messages(self) -> list[str]:
        """Return the error message of each file that was found unreadable since the last call."""
        messages = list(self.cache.unreadable.values())[self._reported_count :]
        self._reported_count += len(messages)
        return messages


class DataLoader:
    """A run's infinite sequence of batches, augmented on the GPU where there is one."""

    def __init__(
        self,
        plan: Plan,
        data: RunData,
        device: Device,
        batch_size: int,
        notify: Callable[[str], None],
        pseudo_labelled: Sequence[Sample] = (),
    ) -> None:
        """`batch_size` is the number of images that this process takes from each batch."""
        self._plan, self._device, self._batch_size = plan, device, batch_size
        samples = oversample_rare_classes(data.train) if plan.recipe.repeat_rare else data.train
        if pseudo_labelled:
            samples = mix_pseudo_labelled(samples, oversample_rare_classes(pseudo_labelled))
        self.stream = BatchStream(
            oversample_new_images(samples), data.cache, plan.canvas_wh, plan.seed
        )
        self.augmenter: GpuAugmenter | None = None
        if free_bytes := device.get_free_bytes():
            atlas_bytes = int(free_bytes * _ATLAS_MEMORY_FRACTION)
            distinct = [*data.train, *pseudo_labelled]
            self.use_augmenter(
                GpuAugmenter(self.stream, distinct, device.id, atlas_bytes, batch_size), notify
            )

    def use_augmenter(self, augmenter: GpuAugmenter, notify: Callable[[str], None]) -> None:
        """Use `augmenter` if its output matches OpenCV's, or else call `notify`."""
        request = (0, min(4, self._batch_size), self._plan.recipe.augmentation)
        try:
            layouts, _ = augmenter.upload_batch(augmenter.prepare_batch(*request))
            rendered = augmenter.render_layouts(layouts).cpu().numpy()
            if np.abs(rendered.astype(int) - self.stream.render_batch(*request).images).mean() < 3:
                self.augmenter = augmenter
                return
        except RuntimeError as error:
            if is_out_of_memory(error):
                raise
        notify(tr("GPU augmentation failed its self-test, so the slower CPU path is used."))

    def render_images(self, images: Tensor) -> Tensor:
        """Render a batch's `images`. The step calls this, so that it is part of the CUDA graph."""
        return self.augmenter.render_layouts(images) if self.augmenter else images

    def render_preview(self, start: int) -> TrainingBatch:
        return self.stream.render_batch(start, 4, self._plan.recipe.augmentation)

    def iter_batches(self, state: TrainState, rank: int = 0) -> Generator[BatchTensors, None, None]:
        """Yield the batches from `state` on. Each `rank` gets a disjoint part of every batch."""
        if augmenter := self.augmenter:
            yield from map(
                augmenter.upload_batch, self._prefetch_batches(augmenter.prepare_batch, state, rank)
            )
            return
        for batch in self._prefetch_batches(self.stream.render_batch, state, rank):
            yield (
                torch.from_numpy(batch.images).to(self._device.id),
                torch.from_numpy(batch.targets).to(self._device.id),
            )

    def _prefetch_batches[Prepared](
        self, prepare: Callable[[int, int, Augmentation], Prepared], state: TrainState, rank: int
    ) -> Generator[Prepared, None, None]:
        plan, recipe = self._plan, self._plan.recipe

        def prepare_batch(start: int) -> Prepared:
            progress = start / plan.total_images if plan.total_images else state.progress
            progress = plan.get_round_progress(state.round_index, progress)
            mosaic = recipe.augmentation.mosaic if progress < recipe.mosaic_until else 0.0
            augmentation = replace(recipe.augmentation, mosaic=mosaic)
            return prepare(start + rank * self._batch_size, self._batch_size, augmentation)

        thread_count = 2 if self._device.kind == "cpu" else MAX_THREADS
        batches = map_ahead(prepare_batch, itertools.count(state.images, state.batch), thread_count)
        with closing(batches), ThreadPoolExecutor(1, "batches") as executor:
            while True:
                future = executor.submit(next, batches)
                # A batch of large images takes seconds to decode. This poll propagates a stop
                # request to the loading threads.
                while wait([future], 0.05).not_done:
                    self.stream.cache.should_stop()
                yield future.result()
