"""Convert decoded frames to RGB as a player shows them: color, pixel aspect and orientation."""

import functools
from fractions import Fraction
from typing import cast

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from yolocore.boxes import Floats
from yolocore.images import RgbImage
from yolocore.letterbox import resize_image

# Code points of ITU-T H.273.
_MATRIX_BT709, _MATRIX_BT601, _MATRIX_YCGCO, _MATRIX_BT2020 = 1, 6, 8, 9
_SUPPORTED_MATRICES = (_MATRIX_BT709, 4, 5, _MATRIX_BT601, 7, _MATRIX_BT2020)
_TRANSFER_PQ, _TRANSFER_HLG = 16, 18
_PRIMARIES_BT2020, _PRIMARIES_UNSPECIFIED = 9, 2
_FULL_RANGE = 2

_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)
_BT2020_LUMA = np.array([[0.2627, 0.6780, 0.0593]])
_REFERENCE_WHITE_NITS, _HLG_PEAK_NITS = 203, 1000  # ITU-R BT.2408
_DISPLAY_GAMMA = 2.4
_KNEE = 0.6  # of reference white; brighter HDR values are compressed into the remaining range
_MAX_PIXEL_ASPECT = 8  # a ratio beyond this, or below its inverse, is a corrupt tag


class FrameConverter:
    """Convert one stream's frames, all to `size_wh`, which defaults to the first frame's size."""

    def __init__(
        self, pixel_aspect: Fraction | None, size_wh: tuple[int, int] | None = None
    ) -> None:
        ratio = float(pixel_aspect or 1)
        self._pixel_aspect = ratio if 1 / _MAX_PIXEL_ASPECT <= ratio <= _MAX_PIXEL_ASPECT else 1.0
        self._size_wh = size_wh
        self._reformatter = VideoReformatter()

    def convert_frame(self, frame: av.VideoFrame) -> RgbImage:
        image = self._convert_colors(frame)
        if (width := max(1, round(frame.width * self._pixel_aspect))) != frame.width:
            image = resize_image(image, (width, frame.height))
        image = _apply_display_matrix(image, frame)
        self._size_wh = self._size_wh or (image.shape[1], image.shape[0])
        return resize_image(image, self._size_wh)

    def _convert_colors(self, frame: av.VideoFrame) -> RgbImage:
        transfer, primaries = int(frame.color_trc), int(frame.color_primaries)
        is_hdr = transfer in (_TRANSFER_PQ, _TRANSFER_HLG)
        is_wide = primaries == _PRIMARIES_BT2020 or (is_hdr and primaries == _PRIMARIES_UNSPECIFIED)
        if not frame.format.is_rgb:
            matrix = int(frame.colorspace)
            if matrix not in _SUPPORTED_MATRICES:
                # The default of players. swscale assumes BT.601, and rejects other matrices.
                is_hd = frame.width >= 1280 or frame.height > 576
                default = _MATRIX_BT709 if is_hd else _MATRIX_BT601
                frame.colorspace = _MATRIX_BT2020 if is_wide else default
            if matrix == _MATRIX_YCGCO:
                planes = self._reformatter.reformat(frame, format="yuv444p").to_ndarray()
                return _convert_ycgco(planes.astype(np.float32), frame.color_range == _FULL_RANGE)
        if not (is_hdr or is_wide):
            return cast(RgbImage, self._reformatter.reformat(frame, format="rgb24").to_ndarray())
        signal = self._reformatter.reformat(frame, format="rgb48le").to_ndarray()
        return _convert_to_sdr(_build_linear_table(transfer)[signal], transfer, is_wide)


def _convert_ycgco(planes: Floats, is_full_range: bool) -> RgbImage:
    luma, green, orange = planes[0], planes[1] - 128, planes[2] - 128
    if not is_full_range:
        luma, green, orange = (luma - 16) * 255 / 219, green * 255 / 224, orange * 255 / 224
    rgb = np.stack([luma - green + orange, luma + green, luma - green - orange], -1)
    return cast(RgbImage, rgb.round().clip(0, 255).astype(np.uint8))


@functools.cache
def _build_linear_table(transfer: int) -> Floats:
    """Return the linear light of each 16-bit code value, by the curves of ITU-R BT.2100."""
    signal = np.linspace(0, 1, 2**16)
    if transfer == _TRANSFER_PQ:
        root = signal ** (1 / 78.84375)
        ratio = (root - 0.8359375).clip(min=0) / (18.8515625 - 18.6875 * root)
        linear = 10_000 / _REFERENCE_WHITE_NITS * ratio ** (1 / 0.1593017578125)
    elif transfer == _TRANSFER_HLG:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        linear = np.where(signal <= 0.5, signal**2 / 3, upper)
    else:
        linear = signal**_DISPLAY_GAMMA
    return np.asarray(linear, np.float32)


def _convert_to_sdr(linear: Floats, transfer: int, is_wide: bool) -> RgbImage:
    """Return `linear` RGB in the BT.709 gamut, with HDR highlights tone-mapped."""
    if transfer == _TRANSFER_HLG:  # scene light to display light
        gain = cv2.transform(linear, _BT2020_LUMA) ** 0.2 * (_HLG_PEAK_NITS / _REFERENCE_WHITE_NITS)
        linear = linear * gain.reshape(*linear.shape[:2], 1)
    if is_wide:
        linear = np.maximum(cv2.transform(linear, _BT2020_TO_BT709), 0, dtype=np.float32)
    if transfer in (_TRANSFER_PQ, _TRANSFER_HLG):  # one gain for all channels preserves the hue
        peak = np.maximum(functools.reduce(np.maximum, np.moveaxis(linear, 2, 0)), _KNEE)
        excess = peak - _KNEE
        linear = linear * ((_KNEE + excess / (1 + excess / (1 - _KNEE))) / peak)[..., None]
    return cast(RgbImage, cv2.convertScaleAbs(linear ** (1 / _DISPLAY_GAMMA), alpha=255))


def _apply_display_matrix(image: RgbImage, frame: av.VideoFrame) -> RgbImage:
    """Rotate and mirror `image`. The matrix maps (x, y) to (ax + cy, bx + dy)."""
    if (side_data := frame.side_data.get("DISPLAYMATRIX")) is not None:
        a, b, _, c, d = np.frombuffer(bytes(side_data), np.int32)[:5].tolist()
        if abs(b) > abs(a):
            image, a, d = image.swapaxes(0, 1), c, b
        image = image[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]
    return np.ascontiguousarray(image)
