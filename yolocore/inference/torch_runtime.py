"""Inference in torch, on any device."""

import copy
import threading
from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor

from yolocore.boxes import Detections, Floats
from yolocore.devices import DTYPES, Device
from yolocore.images import RgbImage
from yolocore.inference.postprocess import postprocess_batch
from yolocore.model.blocks import fold_batch_norm
from yolocore.model.network import YOLOv5, to_network_input
from yolocore.model.spec import Anchors


class TorchRuntime:
    """A frozen copy of a network."""

    def __init__(self, network: YOLOv5, device: Device) -> None:
        self._device, dtype, frozen = device, DTYPES[device.precision], copy.deepcopy(network)
        fold_batch_norm(frozen)
        frozen.to(device.id, dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
        # Not a method, so that its graphs form no reference cycle that retains device memory.
        self._forward = partial(_run_network, frozen, dtype)
        self._lock = threading.RLock()

    def __call__(self, images: RgbImage) -> list[Floats]:
        with self._lock:
            return [level.cpu().numpy() for level in self.compute_logits(images)]

    @torch.inference_mode()
    def compute_logits(self, images: RgbImage) -> list[Tensor]:
        """Return each level's logits, on the device."""
        with self._lock, self._device.as_current():
            return self._forward(torch.from_numpy(images).to(self._device.id))

    def postprocess_logits(
        self,
        levels: Sequence[Tensor],
        anchors: Anchors,
        confidence: float,
        iou: float,
        vote: bool = False,
    ) -> list[Detections]:
        """Return each image's detections, in input pixels, from the result of `compute_logits`."""
        on_host = [level.cpu().numpy() for level in levels]
        return postprocess_batch(on_host, anchors, confidence, iou, vote)


def _run_network(network: YOLOv5, dtype: torch.dtype, images: Tensor) -> list[Tensor]:
    levels = (level.permute(0, 2, 3, 1, 4) for level in network(to_network_input(images, dtype)))
    # numpy has no bfloat16.
    return [level.float() if dtype == torch.bfloat16 else level for level in levels]
