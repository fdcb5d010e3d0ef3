"""Capture from a local camera with OpenCV."""

import sys
from typing import cast

import cv2

from app.services.media.decoder import LiveDecoder
from yolocore.images import RgbImage

# DirectShow opens in a moment where Media Foundation can take many seconds. `list_cameras` numbers
# the cameras as these back ends do.
_BACKENDS = {"win32": cv2.CAP_DSHOW, "linux": cv2.CAP_V4L2, "darwin": cv2.CAP_AVFOUNDATION}


class CameraDecoder(LiveDecoder):
    def __init__(self, capture: cv2.VideoCapture) -> None:
        super().__init__()
        self._capture = capture
        if (rate := capture.get(cv2.CAP_PROP_FPS)) > 0:
            self.frames_per_second = rate

    def _read_image(self) -> RgbImage | None:
        success, bgr = self._capture.read()
        return cast(RgbImage, cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)) if success else None

    def close(self) -> None:
        self._capture.release()


def open_camera(index: int, size_wh: tuple[int, int] | None) -> CameraDecoder | None:
    if index >= 100:  # OpenCV interprets the hundreds digit as the back end
        return None
    capture = cv2.VideoCapture(index, _BACKENDS.get(sys.platform, cv2.CAP_ANY))
    if not capture.isOpened():
        return None
    if size_wh:
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, size_wh[0])
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size_wh[1])
        # Uncompressed frames saturate USB 2.
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
    return CameraDecoder(capture)
