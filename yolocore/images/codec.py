"""Read an image's header, decode it from a file or from bytes, and write an image."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from yolocore.boxes import Floats
from yolocore.errors import InputError
from yolocore.images.identification import load_image_header, open_image_file, translate_errors
from yolocore.images.jpeg import JpegFile, decode_jpeg
from yolocore.images.orientation import apply_orientation, read_orientation
from yolocore.images.tiff import TiffImage
from yolocore.language import tr

RgbImage = NDArray[np.uint8]
IntensityRange = tuple[float, float]

_HIGH_BIT_DEPTH_GRAY_MODES = frozenset({"I", "F", "I;16", "I;16L", "I;16B", "I;16N"})


@dataclass(frozen=True)
class ImageHeader:
    """The properties of an image that are available without decoding it."""

    width: int  # upright
    height: int
    orientation: int  # the EXIF value, 1 to 8
    has_high_bit_depth: bool  # more than 8 bits per channel
    format: str  # JPEG, PNG, WEBP, BMP, TIFF, HEIF or AVIF, whatever the file's name says
    xmp_only: bool  # `orientation` is from XMP, which OpenCV and Qt do not follow


def read_header(path: Path) -> ImageHeader:
    """Read the header of the image at `path` without decoding it."""
    with open_image_file(path) as file:
        return read_header_from_file(file, path)


def read_header_from_file(file: IO[bytes], path: Path) -> ImageHeader:
    """Read the header from `file`, which `open_image_file` opened from `path`."""
    image = load_image_header(file, path)
    orientation, xmp_only = read_orientation(image)
    width, height = image.width, image.height
    if orientation >= 5:
        width, height = height, width
    return ImageHeader(
        width, height, orientation, _has_high_bit_depth(image), str(image.format), xmp_only
    )


def read_header_checking_size(path: Path, size_wh: tuple[int, int]) -> ImageHeader:
    """Read the header of `path`, and raise `InputError` unless its size is still `size_wh`.

    Boxes that were drawn at another size would be misplaced.
    """
    header = read_header(path)
    if (header.width, header.height) != size_wh:
        raise InputError(tr("{path} was replaced by an image of another size.", path=path))
    return header


def read_image(
    path: Path, intensity: IntensityRange | None = None, min_long_side: int | None = None
) -> RgbImage:
    """Decode `path` to [height, width, 3]. Raise `InputError` unless it decodes completely.

    `intensity` gives the values that map to black and white in an image of more than 8 bits.
    A JPEG may decode faster at a reduced scale, with a long side of at least `min_long_side`.
    """
    with open_image_file(path) as file:
        return _decode_file(file, path, intensity, min_long_side)


def decode_image(
    data: bytes,
    name: str | Path,
    intensity: IntensityRange | None = None,
    min_long_side: int | None = None,
) -> RgbImage:
    """Decode the file content `data` exactly as `read_image` does. Errors refer to `name`."""
    with translate_errors(name):
        return _decode_file(io.BytesIO(data), name, intensity, min_long_side)


def read_intensity_range(path: Path) -> IntensityRange:
    """Return the value range of a high-bit-depth image, excluding a few dead or hot pixels."""
    with open_image_file(path) as file:
        values = _decode_high_bit_depth(load_image_header(file, path), file)
    values = values[np.isfinite(values)]
    low, high = np.percentile(values, [0.002, 99.998]) if values.size else (0, 0)
    return float(low), float(high)


def write_image(path: Path, image: RgbImage) -> None:
    """Save `image` in the format that the suffix of `path` names."""
    Image.fromarray(image).save(path, quality=95)


def _decode_file(
    file: IO[bytes], name: str | Path, intensity: IntensityRange | None, min_long_side: int | None
) -> RgbImage:
    image = load_image_header(file, name)
    if _has_high_bit_depth(image):
        return _scale_to_uint8(_decode_high_bit_depth(image, file), intensity)
    orientation, _ = read_orientation(image)
    if isinstance(image, TiffImage):
        image = image.decode_image()
    elif isinstance(image, JpegFile):
        image = decode_jpeg(image, min_long_side)
    upright = apply_orientation(image, orientation)
    if upright.has_transparency_data:
        background = Image.new("RGBA", upright.size, "white")
        upright = Image.alpha_composite(background, upright.convert("RGBA"))
    return np.asarray(upright if upright.mode == "RGB" else upright.convert("RGB"))


def _has_high_bit_depth(image: Image.Image | TiffImage) -> bool:
    if isinstance(image, TiffImage):
        return bool(image.has_high_bit_depth)
    return image.format == "PNG" and ";16" in str(getattr(image, "tile", ""))


def _decode_high_bit_depth(image: Image.Image | TiffImage, file: IO[bytes]) -> Floats:
    """Return the upright values [rows, columns, 1 or 3], which are NaN where there is no data."""
    orientation, _ = read_orientation(image)
    if isinstance(image, TiffImage):
        values = image.decode_samples()
    elif image.mode in _HIGH_BIT_DEPTH_GRAY_MODES:
        values = np.asarray(image, np.float32)[..., None]
    else:
        import cv2  # Pillow keeps only the top 8 bits of 16-bit color

        flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION
        file.seek(0)
        if (decoded := cv2.imdecode(np.frombuffer(file.read(), np.uint8), flags)) is None:
            raise OSError("the pixel data is corrupt")
        values = decoded.astype(np.float32)
    planes = (Image.fromarray(plane) for plane in np.moveaxis(values, 2, 0))
    return np.dstack([np.asarray(apply_orientation(plane, orientation)) for plane in planes])


def _scale_to_uint8(values: Floats, intensity: IntensityRange | None) -> RgbImage:
    if intensity is None:
        max_value = np.max(values, initial=0, where=np.isfinite(values))
        intensity = (0, next((limit for limit in (1, 4095) if max_value <= limit), 65535))
    low, high = intensity
    scaled = (values - low) * (255 / max(high - low, 1e-12))
    image: RgbImage = np.nan_to_num(scaled, copy=False).round().clip(0, 255).astype(np.uint8)
    return np.repeat(image, 3 // image.shape[2], axis=2)
