"""TIFF, through tifffile: the one page that is the image, and its bands as gray or RGB."""

import itertools
import logging
import re
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from yolocore.errors import InputError
from yolocore.language import tr

_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_MIN_IS_WHITE, _PALETTE, _CMYK, _YCBCR, _LAB = 0, 3, 5, 6, 8
_PREMULTIPLIED_ALPHA, _STRAIGHT_ALPHA = 1, 2
_JPEG_COMPRESSIONS = (6, 7, 33003, 33005, 34892)  # whose decoders convert YCbCr themselves
_ORIENTATION, _XMP, _GDAL_METADATA, _GDAL_NO_DATA = 274, 700, 42112, 42113
_MAX_BAND_COUNT = 512
_MAX_DECODED_BYTES = 8 * 2**30
_MIN_ALPHA_EXTREME_FRACTION = 0.5

# Its warnings about malformed tags name no file, and the image decodes regardless.
logging.getLogger("tifffile").disabled = True


def is_tiff(file: IO[bytes]) -> bool:
    signature = file.read(4)
    file.seek(0)
    return signature in _SIGNATURES


class TiffImage:
    """The header of the TIFF in `file`, which must stay open until it is decoded."""

    format = "TIFF"

    def __init__(self, file: IO[bytes], name: object) -> None:
        import tifffile

        pages: Any = tifffile.TiffFile(file, name="image.tif").pages
        first, self._mask = pages.first, None
        for page in itertools.islice(pages, 1, None):
            if not (page.is_reduced or page.is_mask):
                raise create_multiple_pages_error(name)
            if page.is_mask and page.shape == (first.imagelength, first.imagewidth):
                self._mask = page
        if first.imagedepth > 1 or re.search(r"(?m)^images=(?!1$)", first.imagej_description or ""):
            raise create_multiple_pages_error(name)
        if first.samplesperpixel > _MAX_BAND_COUNT or first.nbytes > _MAX_DECODED_BYTES:
            raise InputError(tr("{path} has too many bands or pixels to decode.", path=name))
        self._page = first
        self.width, self.height = int(first.imagewidth), int(first.imagelength)
        self.has_high_bit_depth = first.dtype.itemsize > 1 and first.photometric != _PALETTE
        self.orientation_tag, self.xmp = (first.tags.valueof(code) for code in (_ORIENTATION, _XMP))

    def decode_samples(self) -> NDArray[np.float32]:
        """Return [rows, columns, 1 or 3] of a high bit depth, with NaN where there is no data."""
        page, bands = self._page, self._read_bands()
        values = bands[..., self._select_bands(bands.shape[2])].astype(np.float32)
        if no_data := page.tags.valueof(_GDAL_NO_DATA):
            with np.errstate(over="ignore"):
                values[(values == np.float32(no_data)).all(2)] = np.nan
        if page.photometric == _MIN_IS_WHITE:
            values = (2**page.bitspersample - 1 if bands.dtype.kind == "u" else 1) - values
        if (opacity := self._read_opacity(bands)) is not None:
            values[opacity == 0] = np.nan
        return values

    def decode_image(self) -> Image.Image:
        """Return an image of at most 8 bits a band, with its transparency."""
        page, bands = self._page, self._read_bands()
        if page.photometric == _PALETTE:
            colors = page.colormap.T  # 16 bits by the standard, and 8 from some writers
            pixels = (colors >> 8 * int(colors.max() > 255)).astype(np.uint8)[bands[..., 0]]
        else:
            pixels = self._convert_colors(_scale_to_8_bits(bands, page.bitspersample))
        image = Image.fromarray(pixels.squeeze(2) if pixels.shape[2] == 1 else pixels)
        if (opacity := self._read_opacity(bands)) is not None:
            image.putalpha(Image.fromarray(opacity))
            if _PREMULTIPLIED_ALPHA in page.extrasamples[:1]:
                mode = image.mode.replace("A", "a")
                image = Image.frombytes(mode, image.size, image.tobytes()).convert(image.mode)
        return image

    def _read_bands(self) -> NDArray[Any]:
        """Return [rows, columns, bands], whether the bands are interleaved or planar."""
        page = self._page
        ends = np.add(page.dataoffsets, page.databytecounts)
        if ends.max() > page.parent.filehandle.size:
            raise OSError("the file is truncated")
        planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
        return np.asarray(np.moveaxis(planes, 0, 2).reshape(self.height, self.width, -1))

    def _convert_colors(self, bands: NDArray[np.uint8]) -> NDArray[np.uint8]:
        page = self._page
        modes = {_CMYK: "CMYK", _LAB: "LAB"}
        if page.compression not in _JPEG_COMPRESSIONS:
            modes[_YCBCR] = "YCbCr"
        if mode := modes.get(page.photometric):
            content = bands[..., : Image.getmodebands(mode)].tobytes()
            return np.asarray(
                Image.frombytes(mode, (self.width, self.height), content).convert("RGB")
            )
        selected = bands[..., self._select_bands(bands.shape[2])]
        return ~selected if page.photometric == _MIN_IS_WHITE else selected

    def _select_bands(self, band_count: int) -> list[int]:
        """Return the bands that GDAL's metadata calls red, green and blue, or else the first."""
        metadata = str(self._page.tags.valueof(_GDAL_METADATA, "")).lower()
        items = re.findall(r'sample="(\d+)" role="(?:colorinterp|description)">(\w+)<', metadata)
        indices = {color: int(index) for index, color in items if int(index) < band_count}
        if {"red", "green", "blue"} <= indices.keys():
            return [indices["red"], indices["green"], indices["blue"]]
        return [0, 1, 2] if band_count >= 3 else [0]

    def _read_opacity(self, bands: NDArray[Any]) -> NDArray[np.uint8] | None:
        """GDAL tags any fourth band as alpha, so one that is mostly in between is data."""
        page = self._page
        if self._mask is not None:
            return np.asarray(255 * self._mask.asarray(maxworkers=1).astype(bool), np.uint8)
        if not {_PREMULTIPLIED_ALPHA, _STRAIGHT_ALPHA} & set(page.extrasamples[:1]):
            return None
        alpha = bands[..., -len(page.extrasamples)]
        opaque = 2**page.bitspersample - 1 if alpha.dtype.kind == "u" else 1
        is_extreme = (alpha == 0) | (alpha >= opaque)
        if (
            page.extrasamples[0] == _STRAIGHT_ALPHA
            and is_extreme.mean() < _MIN_ALPHA_EXTREME_FRACTION
        ):
            return None
        return np.asarray((alpha * np.float32(255 / opaque)).round().clip(0, 255), np.uint8)


def create_multiple_pages_error(name: object) -> InputError:
    return InputError(tr("{path} holds several pages. Save each as a file of its own.", path=name))


def _scale_to_8_bits(bands: NDArray[Any], bit_count: int) -> NDArray[np.uint8]:
    if bands.dtype == np.int8:
        return np.asarray(bands.view(np.uint8) ^ 128)
    return np.asarray(bands.astype(np.uint8, copy=False) * np.uint8(255 // (2**bit_count - 1)))
