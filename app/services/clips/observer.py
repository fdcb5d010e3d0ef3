"""The single-object tracker's input: a clip's decoded frames, with the model's detections."""

import functools
from collections.abc import Sequence

from app.domain.labels import ProjectImage
from app.domain.tracks import is_frame_withheld
from app.services.clips.single_object_tracker import Observation
from app.services.inference.stream import predict_frame
from app.services.labelling.suggestions import apply_agnostic_nms
from app.services.media.video import Frame
from yolocore.boxes import Detections
from yolocore.images import RgbImage, read_image
from yolocore.inference.detector import Detector

_MIN_DECODED_SIDE = 1280  # a larger JPEG is decoded at a fraction of its size
_FRAME_CACHE_SIZE = 12
_CONFIDENCE = 0.25


class FrameObserver:
    """Observations by frame index, cached for all tracks. It is not thread-safe."""

    def __init__(self, frames: Sequence[ProjectImage]) -> None:
        self._frames = frames
        self._detector: Detector | None = None
        self._detections: dict[int, Detections] = {}
        self._get_image = functools.lru_cache(_FRAME_CACHE_SIZE)(self._decode_frame)

    def set_detector(self, detector: Detector | None) -> None:
        """Set the model. Only box positions are used, so it need not know the classes."""
        if detector is not self._detector:
            self._detector, self._detections = detector, {}
            self._get_image.cache_clear()

    def __call__(self, frame: int) -> Observation:
        image, array = self._frames[frame], self._get_image(frame)
        size_wh = image.width, image.height
        if (
            self._detector
            and frame not in self._detections
            and not is_frame_withheld(self._frames, frame)
        ):
            confidence = min(_CONFIDENCE, self._detector.info.suggesting_confidence)
            detector = self._detector.with_confidence(confidence)
            result = predict_frame(detector, Frame(array, size_wh, image.path))
            self._detections[frame] = apply_agnostic_nms(result.detections)
        return Observation(
            array, size_wh, image.seconds or 0, self._detections.get(frame, Detections())
        )

    def _decode_frame(self, frame: int) -> RgbImage:
        needs_full_size = self._detector and self._detector.tile_size
        return read_image(
            self._frames[frame].path, None, None if needs_full_size else _MIN_DECODED_SIDE
        )
