"""Decode JPEG files that have malformed tags or no end marker, and reject truncated ones."""

import contextlib
import io
import math
import os

from PIL import Image, JpegImagePlugin

JPEG_SIGNATURE = b"\xff\xd8\xff"
_END_MARKER = b"\xff\xd9"
_PADDINGS = (bytes(64), b"\xa5" * 64)


class JpegFile(JpegImagePlugin.JpegImageFile):
    """The first image of a JPEG file, without the depth map that a phone may append."""

    def _read_dpi_from_exif(self) -> None:
        """Skip the resolution, since some Pillow versions reject a tag of the wrong type."""


def decode_jpeg(image: JpegFile, min_long_side: int | None) -> Image.Image:
    """Decode `image`. Raise `OSError` if it is truncated by more than its end marker."""
    file = image.fp
    assert file is not None
    file.seek(-len(_END_MARKER), os.SEEK_END)
    # An interrupted copy can be padded with zeros, which would decode as image data.
    if any(file.read()):
        with contextlib.suppress(OSError):
            return _load_pixels(image, min_long_side)
    file.seek(0)
    content = file.read()
    if content.rstrip(b"\0").endswith(_END_MARKER):
        return _load_pixels(JpegFile(io.BytesIO(content)), min_long_side)
    # One zero may be data, and a last 0xFF is half of the marker.
    content = content[: len(content.rstrip(b"\0")) + 1].rstrip(b"\xff")
    # Trailing bytes leave a complete image unchanged, and alter a truncated one.
    # A progressive JPEG needs its marker, and its last scans show only at full size.
    suffix = b""
    if image.info.get("progressive"):
        suffix, min_long_side = _END_MARKER, None
    first, second = (
        _load_pixels(JpegFile(io.BytesIO(content + padding + suffix)), min_long_side)
        for padding in _PADDINGS
    )
    if first.tobytes() != second.tobytes():
        raise OSError("image file is truncated")
    return first


def _load_pixels(image: JpegFile, min_long_side: int | None) -> Image.Image:
    if min_long_side:
        scale = min_long_side / max(image.size)
        image.draft("RGB", (math.ceil(image.width * scale), math.ceil(image.height * scale)))
    image.load()
    return image
