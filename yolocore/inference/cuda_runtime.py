"""Detection that stays on the GPU from the input images to the final boxes."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from yolocore.boxes import Detections
from yolocore.cuda_graphs import Recorder
from yolocore.devices import Device
from yolocore.images import RgbImage
from yolocore.inference.postprocess import apply_box_voting, get_min_candidate_score
from yolocore.inference.shape_graphs import ShapeGraphs
from yolocore.inference.torch_runtime import TorchRuntime
from yolocore.model.head import decode_predictions
from yolocore.model.network import YOLOv5
from yolocore.model.spec import FIRST_CLASS, Anchors

# cuDNN builds new plans for each batch size, so only a few sizes are used.
_BATCH_SIZES = (16, 4, 1)
_SCORE, _CLASS, _IMAGE = 4, 5, 6  # columns of a decoded prediction, after its corners


def create_torch_runtime(
    network: YOLOv5, device: Device, recorder: Recorder[Tensor] | None = None
) -> TorchRuntime:
    """Return the torch runtime of `network` for `device`."""
    if device.kind == "cuda":
        return CudaRuntime(network, device, recorder)
    return TorchRuntime(network, device)


class CudaRuntime(TorchRuntime):
    """A runtime that decodes, thresholds and runs NMS on the device that holds the logits.

    With a `recorder`, the network and the decoding replay as one CUDA graph.
    """

    def __init__(
        self, network: YOLOv5, device: Device, recorder: Recorder[Tensor] | None = None
    ) -> None:
        super().__init__(network, device)
        self.batch_size, self._recorder = _BATCH_SIZES[0], recorder
        self._graphs: dict[Anchors, ShapeGraphs] = {}
        self._nms_device = device.id if has_nms(device) else "cpu"

    @property
    def is_replaying(self) -> bool:
        return any(graphs.is_replaying for graphs in self._graphs.values())

    @torch.inference_mode()
    def detect(
        self, images: RgbImage, anchors: Anchors, confidence: float, iou: float, vote: bool = False
    ) -> list[Detections]:
        """Return each image's detections in input pixels. The batch shrinks until it fits."""
        detections: list[Detections] = []
        while remaining_count := len(images) - len(detections):
            batch_size = next(
                candidate
                for candidate in _BATCH_SIZES
                if candidate <= min(remaining_count, self.batch_size)
            )
            try:
                with self._lock, self._device.as_current():
                    predictions = self._get_graphs(anchors)(images[len(detections) :][:batch_size])
                    detections += self._apply_nms(predictions, confidence, iou, vote)
            except torch.OutOfMemoryError:
                if batch_size == 1:
                    raise
                self.batch_size = _BATCH_SIZES[_BATCH_SIZES.index(batch_size) + 1]
        return detections

    @torch.inference_mode()
    def postprocess_logits(
        self,
        levels: Sequence[Tensor],
        anchors: Anchors,
        confidence: float,
        iou: float,
        vote: bool = False,
    ) -> list[Detections]:
        with self._lock, self._device.as_current():
            return self._apply_nms(
                _decode_predictions(levels, self._upload_anchors(anchors)), confidence, iou, vote
            )

    def _upload_anchors(self, anchors: Anchors) -> Tensor:
        return torch.tensor(anchors, dtype=torch.float32, device=self._device.id)

    def _get_graphs(self, anchors: Anchors) -> ShapeGraphs:
        if anchors not in self._graphs:
            forward, anchor_wh = self._forward, self._upload_anchors(anchors)
            self._graphs[anchors] = ShapeGraphs(
                lambda images: _decode_predictions(forward(images), anchor_wh),
                self._device.id,
                self._recorder,
            )
        return self._graphs[anchors]

    def _apply_nms(
        self, predictions: Tensor, confidence: float, iou: float, vote: bool
    ) -> list[Detections]:
        from torchvision.ops import batched_nms

        image_count = len(predictions)
        candidates = predictions[
            predictions[..., _SCORE] > get_min_candidate_score(confidence, vote)
        ]
        rows = candidates[candidates[:, _SCORE] > confidence] if vote else candidates
        rows = rows.to(self._nms_device)
        # In float64, since NMS separates the groups by adding large offsets to their coordinates.
        rows_float64 = rows.double()
        groups = rows_float64[:, _IMAGE].add(rows_float64[:, _CLASS], alpha=image_count)
        detections = _split_by_image(
            rows[batched_nms(rows_float64[:, :_SCORE], rows_float64[:, _SCORE], groups, iou)],
            image_count,
        )
        return (
            list(map(apply_box_voting, detections, _split_by_image(candidates, image_count)))
            if vote
            else detections
        )


def has_nms(device: Device) -> bool:
    """Return whether torchvision's NMS runs on `device`. It may be a CPU-only build."""
    from torchvision.ops import nms

    try:
        nms(torch.ones(1, 4, device=device.id), torch.ones(1, device=device.id), 0.5).cpu()
    except RuntimeError:
        return False
    return True


def _decode_predictions(levels: Sequence[Tensor], anchors: Tensor) -> Tensor:
    """Return every prediction's xyxy, score, class and image index: [batch, predictions, 7]."""
    by_anchor = [level.permute(0, 3, 1, 2, 4) for level in levels]
    class_maxima = [level[..., FIRST_CLASS:].max(-1, keepdim=True) for level in by_anchor]
    reduced_levels = [
        torch.cat([level[..., :FIRST_CLASS], maximum.values], -1).float()
        for level, maximum in zip(by_anchor, class_maxima, strict=True)
    ]
    center, size_wh, objectness, class_score = decode_predictions(reduced_levels, anchors).split(
        [2, 2, 1, 1], -1
    )
    classes = torch.cat([maximum.indices.flatten(1, 3) for maximum in class_maxima], 1)
    image_indices = torch.arange(len(classes), device=classes.device)[:, None, None].expand_as(
        classes
    )
    corners = center - size_wh / 2, center + size_wh / 2
    return torch.cat([*corners, objectness * class_score, classes, image_indices], -1)


def _split_by_image(rows: Tensor, image_count: int) -> list[Detections]:
    table = rows.cpu().numpy().astype(float)
    tables = (table[table[:, _IMAGE] == image_index] for image_index in range(image_count))
    return [
        Detections(
            image_rows[:, :_SCORE], image_rows[:, _SCORE], image_rows[:, _CLASS].astype(np.int64)
        )
        for image_rows in tables
    ]
