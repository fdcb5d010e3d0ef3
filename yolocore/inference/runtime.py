"""The two runtime interfaces that a detector accepts."""

from collections.abc import Callable, Sequence
from typing import Protocol, runtime_checkable

from yolocore.boxes import Detections, Floats
from yolocore.images import RgbImage
from yolocore.model.spec import Anchors

# uint8 [batch, height, width, 3] to each level's logits [batch, row, column, anchor, 5 + classes].
Runtime = Callable[[RgbImage], Sequence[Floats]]


@runtime_checkable
class DetectingRuntime(Protocol):
    """A runtime that can also decode and run NMS, so that only final boxes leave its device."""

    batch_size: int

    def detect(
        self, images: RgbImage, anchors: Anchors, confidence: float, iou: float, vote: bool = False
    ) -> list[Detections]:
        """Return each image's detections, in input pixels."""
