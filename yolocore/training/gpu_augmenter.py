"""Augmentation on the GPU: the layouts of a batch are rendered together in torch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import grid_sample

from yolocore.data.augmentation import CanvasLayout
from yolocore.data.batches import BatchStream
from yolocore.data.sample import Sample
from yolocore.data.settings import Augmentation
from yolocore.model.spec import PAD_GRAY

_MAX_PLACEMENTS = 4
_EMPTY_PLACEMENT = (0, 0, 0, 0, 0, 1, 1, 0, 0)  # its window is empty
_PIXELS_PER_CHUNK = 2**22  # bounds the temporary memory
_LATTICE_SIZE = 33  # colors along each edge of the RGB cube


@dataclass(frozen=True, eq=False)
class HostBatch:
    """A batch in host memory, with all that the GPU needs to render it."""

    uploads: list[tuple[Sample, int, Tensor]]  # images that are not in the atlas, with their slots
    layouts: Tensor  # [image, placement, 12]: slot, window, scale, offset, HSV gains
    targets: Tensor


class GpuAugmenter:
    """Renders batches from an atlas of images on the GPU.

    The atlas contains all `samples` if they fit in `max_atlas_bytes`, and otherwise one batch's
    images. It is never reallocated, so `render_layouts` can be part of a CUDA graph.
    """

    def __init__(
        self,
        stream: BatchStream,
        samples: Sequence[Sample],
        device: str,
        max_atlas_bytes: int,
        batch_size: int,
    ) -> None:
        self._stream, self._device = stream, device
        # With a gray border, clamping gives the padding color. The fourth byte aligns each pixel.
        self._slot_shape = (stream.cache.image_size + 2, stream.cache.image_size + 2, 4)
        self.is_resident = len(samples) * int(np.prod(self._slot_shape)) <= max_atlas_bytes
        self._slots = {sample: slot for slot, sample in enumerate(samples)}
        self._resident_samples: set[Sample] = set()
        slot_count = len(samples) if self.is_resident else _MAX_PLACEMENTS * batch_size
        self._atlas = torch.full(
            (slot_count, *self._slot_shape), PAD_GRAY, dtype=torch.uint8, device=device
        )
        steps = torch.linspace(0, 255, _LATTICE_SIZE, device=device)
        self._lattice = torch.stack(torch.meshgrid(steps, steps, steps, indexing="ij")[::-1], -1)

    def prepare_batch(self, start: int, count: int, augmentation: Augmentation) -> HostBatch:
        """Prepare the `count` images from index `start` in host memory. This is thread-safe."""
        layouts, images = self._stream.load_sources(
            start, count, augmentation, self._resident_samples
        )
        slots = (
            self._slots
            if self.is_resident
            else {sample: slot for slot, sample in enumerate(images)}
        )
        # Pinning is worthwhile only for images that are uploaded repeatedly.
        as_tensor = torch.from_numpy if self.is_resident else self._to_pinned
        return HostBatch(
            [(sample, slots[sample], as_tensor(image)) for sample, image in images.items()],
            self._to_pinned(_encode_layouts(layouts, slots)),
            self._to_pinned(self._stream.compute_targets(layouts, augmentation)),
        )

    def upload_batch(self, batch: HostBatch) -> tuple[Tensor, Tensor]:
        """Copy `batch` to the GPU asynchronously, and return its layouts and targets there.

        Render it before uploading the next, which may overwrite its slots.
        """
        if not self.is_resident:
            self._atlas.fill_(PAD_GRAY)
        for sample, slot, image in batch.uploads:
            if sample not in self._resident_samples:
                height, width, _ = image.shape
                self._atlas[slot, 1 : 1 + height, 1 : 1 + width, :3] = self._to_device(image)
            if self.is_resident:
                self._resident_samples.add(sample)
        return self._to_device(batch.layouts), self._to_device(batch.targets)

    def render_layouts(self, layouts: Tensor) -> Tensor:
        """Render uploaded `layouts` to [image, height, width, 3]."""
        width, height = self._stream.canvas_wh
        images = self._atlas.new_empty((len(layouts), height, width, 3))
        grids = _compute_source_grids(layouts[..., 1:9], self._slot_shape[0], width, height)
        tables = _jitter_hsv(self._lattice, layouts[:, 0, 9:]).add_(0.5)  # the cast rounds down
        chunk_size = max(1, _PIXELS_PER_CHUNK // self._slot_shape[0] ** 2)
        chunks = (
            tensor.split(chunk_size) for tensor in (images, layouts[..., 0].long(), grids, tables)
        )
        for destination, slots, grid, table in zip(*chunks, strict=True):
            destination.copy_(_apply_color_tables(table, _resample_atlas(self._atlas, slots, grid)))
        return images

    def _to_device(self, tensor: Tensor) -> Tensor:
        return tensor.to(self._device, non_blocking=True)

    def _to_pinned(self, array: np.ndarray) -> Tensor:
        tensor = torch.from_numpy(array)
        return tensor.pin_memory() if self._atlas.is_cuda else tensor


def _encode_layouts(layouts: Sequence[CanvasLayout], slots: dict[Sample, int]) -> np.ndarray:
    rows = []
    for layout in layouts:
        layout_rows = [
            (slots[placement.sample], *placement.window, *placement.scale_xy, *placement.offset_xy)
            for placement in layout.placements
        ]
        rows += [
            (*row, *layout.hsv_gains)
            for row in layout_rows + [_EMPTY_PLACEMENT] * (_MAX_PLACEMENTS - len(layout_rows))
        ]
    return np.array(rows, np.float32).reshape(len(layouts), _MAX_PLACEMENTS, -1)


def _compute_source_grids(placements: Tensor, side: int, width: int, height: int) -> Tensor:
    """Return each pixel's position in its vertically stacked source slots: [image, y, x, 2]."""
    left, top, right, bottom, scale_x, scale_y, offset_x, offset_y = placements[..., None].unbind(2)
    xs, ys, order = (
        torch.arange(length, device=placements.device)
        for length in (width, height, _MAX_PLACEMENTS)
    )
    x = ((xs + 0.5 - offset_x) / scale_x + 0.5).clamp(0, side - 1)
    y = ((ys + 0.5 - offset_y) / scale_y + 0.5).clamp(0, side - 1) + order[:, None] * side
    x, y = x * (2 / (side - 1)) - 1, y * (2 / (_MAX_PLACEMENTS * side - 1)) - 1
    # A placement's window is a product of columns and rows, and the windows do not overlap.
    x_terms = torch.stack([x, torch.ones_like(x)], -1) * ((xs >= left) & (xs < right))[..., None]
    y_terms = torch.stack([torch.ones_like(y), y], -1) * ((ys >= top) & (ys < bottom))[..., None]
    grids = y_terms[:, 0, :, None] * x_terms[:, 0, None]
    for index in range(1, _MAX_PLACEMENTS):
        grids.addcmul_(y_terms[:, index, :, None], x_terms[:, index, None])
    return grids


def _resample_atlas(atlas: Tensor, slots: Tensor, grids: Tensor) -> Tensor:
    """Sample `slots` [image, placement] bilinearly at `grids`: [image, height, width, 3]."""
    packed = atlas.view(torch.int32).index_select(0, slots.flatten())  # one int32 per pixel
    stacks = packed.view(torch.uint8).view(len(slots), -1, *atlas.shape[2:])[..., :3].float()
    return _sample_grid(stacks, grids)


def _apply_color_tables(tables: Tensor, rgb: Tensor) -> Tensor:
    """Map each image of `rgb` through its lookup table in `tables` [image, blue, green, red, 3].

    That takes one pass over the pixels, where a conversion through HSV takes thirty.
    """
    return _sample_grid(tables, rgb.div_(127.5).sub_(1)[:, None])[:, 0]


def _sample_grid(values: Tensor, grid: Tensor) -> Tensor:
    sampled = grid_sample(values.movedim(-1, 1), grid, padding_mode="border", align_corners=True)
    return sampled.movedim(1, -1)


def _jitter_hsv(rgb: Tensor, gains: Tensor) -> Tensor:
    """Return the color lattice `rgb` with its HSV values scaled by each of `gains` [image, 3]."""
    hue_gain, saturation_gain, value_gain = gains[:, None, None, None].unbind(-1)
    red, green, blue = rgb.unbind(-1)
    value = rgb.amax(-1)
    chroma = (value - rgb.amin(-1)).clamp(min=1e-6)
    sextant = torch.where(
        value == red,
        (green - blue) / chroma,
        torch.where(value == green, 2 + (blue - red) / chroma, 4 + (red - green) / chroma),
    )
    sextant = sextant % 6 * hue_gain
    saturation = (chroma / value.clamp(min=1) * saturation_gain).clamp(max=1)
    phases = torch.stack([(sextant + start) % 6 for start in (5, 3, 1)], dim=-1)
    dips = torch.minimum(phases, 4 - phases).clamp(0, 1)
    return (value * value_gain).clamp(max=255)[..., None] * (1 - saturation[..., None] * dips)
