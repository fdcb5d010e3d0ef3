"""Identify an image by its content, and raise every failure as an `InputError` that names it."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from PIL import Image, UnidentifiedImageError

from yolocore.errors import InputError
from yolocore.images.jpeg import JPEG_SIGNATURE, JpegFile
from yolocore.images.orientation import read_exif
from yolocore.images.tiff import TiffImage, create_multiple_pages_error, is_tiff
from yolocore.language import tr

IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff"}
    | {".heic", ".heif", ".hif", ".avif"}
)
MAX_PIXELS = 400_000_000
_BUFFER_BYTES = 16_384  # most headers then take one read from the disk

# Pillow's own limit would refuse large scans and panoramas. `MAX_PIXELS` replaces it.
Image.MAX_IMAGE_PIXELS = None
# Pillow's warnings about malformed tags name no file, and the image decodes regardless.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.TiffImagePlugin")


@contextmanager
def open_exif(path: Path) -> Iterator[Image.Exif]:
    """Yield the EXIF tags of `path`, which for a TIFF are its first page's. They load lazily."""
    with open_image_file(path) as file:
        if is_tiff(file):
            (exif := Image.Exif()).load_from_fp(file)
            yield exif
        else:
            with _identify_format(file) as image:
                yield read_exif(image)


@contextmanager
def open_image_file(path: Path) -> Iterator[IO[bytes]]:
    """Open `path` in binary mode. Any error while it is open becomes an `InputError`."""
    # Given a path, Pillow memory-maps the file, and truncating it would then crash the process.
    with translate_errors(path), path.open("rb", buffering=_BUFFER_BYTES) as file:
        yield file


@contextmanager
def translate_errors(name: str | Path) -> Iterator[None]:
    """Raise any read or decoder error as an `InputError` whose message starts with `name`."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except FileNotFoundError:
        raise InputError(tr("{path} is missing.", path=name)) from None
    except UnidentifiedImageError:
        raise InputError(
            tr("{path} is not a JPEG, PNG, WebP, BMP, TIFF, HEIC or AVIF image.", path=name)
        ) from None
    except Exception as error:  # on a damaged file, the decoders raise errors of every kind
        raise InputError(tr("{path} cannot be read: {error}.", path=name, error=error)) from error


def load_image_header(file: IO[bytes], name: str | Path) -> Image.Image | TiffImage:
    """Return the undecoded image in `file`. Reject several pages, or more than `MAX_PIXELS`."""
    image = TiffImage(file, name) if is_tiff(file) else _identify_format(file)
    if image.width * image.height > MAX_PIXELS:
        raise InputError(
            tr(
                "{path} has {width}×{height} pixels, over the limit of {max_pixels} "
                "megapixels. Cut it into parts.",
                path=name,
                width=image.width,
                height=image.height,
                max_pixels=MAX_PIXELS // 10**6,
            )
        )
    # A phone's HEIC may carry a burst beside its primary image.
    if getattr(image, "is_animated", False) and image.format != "HEIF":
        raise create_multiple_pages_error(name)
    return image


def _identify_format(file: IO[bytes]) -> Image.Image:
    signature = file.read(8)
    file.seek(0)
    if signature.startswith(JPEG_SIGNATURE):
        return JpegFile(file)
    if signature[4:] != b"ftyp":
        return Image.open(file, formats=("PNG", "WEBP", "BMP"))
    import pillow_heif  # it loads libheif, which most projects never need

    pillow_heif.register_heif_opener()
    return Image.open(file, formats=("AVIF", "HEIF"))
