"""Resolve an image's orientation by one rule, independent of the Pillow version.

The EXIF orientation tag takes precedence over XMP's. HEIC and AVIF store their rotation in the
container, and their tags only repeat it.
"""

import re
from contextlib import suppress

from PIL import ExifTags, Image

from yolocore.images.tiff import TiffImage

_XMP_ORIENTATION = re.compile(r'tiff:Orientation(?:="|>)([1-8])')
_TRANSPOSES = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def read_exif(image: Image.Image) -> Image.Exif:
    """Return the EXIF tags in the header of `image`. A corrupt block raises."""
    exif = Image.Exif()
    if raw_profile := image.info.get("Raw profile type exif"):  # ImageMagick's, in a PNG
        exif.load(bytes.fromhex("".join(raw_profile.split("\n")[3:])))
    if block := image.info.get("exif"):
        exif.load(block)
    return exif


def read_orientation(image: Image.Image | TiffImage) -> tuple[int, bool]:
    """Return the orientation (1 to 8) of an undecoded `image`, and whether only XMP states it."""
    if image.format == "HEIF":  # libheif applies the rotation itself
        return 1, False
    if isinstance(image, TiffImage):
        tag, xmp = image.orientation_tag, image.xmp
    else:
        tag, xmp = None, image.info.get("XML:com.adobe.xmp") or image.info.get("xmp")
        with suppress(Exception):  # a corrupt block raises anything, and leaves the pixels intact
            tag = read_exif(image).get(ExifTags.Base.Orientation)
    if tag is not None or image.format == "AVIF":
        return int(tag) if tag is not None and tag in range(1, 9) else 1, False
    match = _XMP_ORIENTATION.search(str(xmp))
    orientation = int(match[1]) if match else 1
    return orientation, orientation != 1


def apply_orientation(image: Image.Image, orientation: int) -> Image.Image:
    """Return `image` transposed from its stored layout to upright, by its EXIF `orientation`."""
    return image.transpose(_TRANSPOSES[orientation]) if orientation != 1 else image


def apply_orientation_to_box(
    xyxy: tuple[float, float, float, float], orientation: int, upright_wh: tuple[int, int]
) -> tuple[float, float, float, float]:
    """Transform `xyxy` from stored to upright coordinates, by the EXIF `orientation`."""
    x1, y1, x2, y2 = xyxy
    width, height = upright_wh
    if orientation >= 5:
        x1, y1, x2, y2 = y1, x1, y2, x2
    if orientation in (2, 3, 6, 7):
        x1, x2 = width - x2, width - x1
    if orientation in (3, 4, 7, 8):
        y1, y2 = height - y2, height - y1
    return x1, y1, x2, y2
