"""The size of a pixel, from OME, ImageJ or GeoTIFF metadata. A print resolution is not one."""

import contextlib
import html
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PIL.ExifTags import Base

from yolocore.images.identification import open_exif

PixelSize = tuple[float, float]  # width and height, in meters
_METERS_BY_UNIT = {
    **dict.fromkeys(("um", "µm", "μm", "\\u00B5m", "micron", "microns", "micrometer"), 1e-6),
    "pm": 1e-12,
    "Å": 1e-10,
    "nm": 1e-9,
    "mm": 1e-3,
    "cm": 0.01,
    "m": 1,
    "meter": 1,
    "km": 1e3,
}
_PIXEL_SCALE, _TIE_POINT, _TRANSFORMATION, _GEO_KEYS = 33550, 33922, 34264, 34735
_MODEL_TYPE, _PROJECTION, _LINEAR_UNIT, _GEOGRAPHIC = 1024, 3072, 3076, 2
_METERS_BY_EPSG_UNIT = {9001: 1.0, 9002: 0.3048, 9003: 1200 / 3937}
_UTM_CODE_HUNDREDS = (326, 327, 258)  # of EPSG codes whose unit is the meter
_MERCATOR_CODES = (3857, 3785, 3395)
_EARTH_RADIUS = 6_378_137
_MAX_PRINT_RESOLUTION = 350  # pixels per inch; cameras and editors write up to this by default


def read_pixel_size(path: Path) -> PixelSize | None:
    """Return None unless the header of `path` states a physical size. This never raises."""
    # A malformed tag raises arbitrary errors, and means only that there is no scale.
    with contextlib.suppress(Exception), open_exif(path) as tags:
        size = _read_description(tags) or _read_georeference(tags, tags[Base.ImageLength])
        if all(0 < side < math.inf for side in size):
            return size[::-1] if tags.get(Base.Orientation, 1) > 4 else size
    return None


def _read_description(tags: Mapping[int, Any]) -> PixelSize | None:
    description = tags.get(Base.ImageDescription, "").encode("latin-1").decode(errors="replace")
    if description.startswith("ImageJ=") and (unit := re.search(r"(?m)^unit=(.*)$", description)):
        y_unit = re.search(r"(?m)^yunit=(.*)$", description) or unit
        return (
            _convert_resolution(float(tags[Base.XResolution]), unit[1]),
            _convert_resolution(float(tags[Base.YResolution]), y_unit[1]),
        )
    sizes = set()
    for attributes in re.findall(r"<(?:\w+:)?Pixels\s([^>]*)>", description):
        fields = dict(re.findall(r"""(\w+)=["']([^"']*)""", html.unescape(attributes)))
        width, height = (
            float(fields[key]) * _METERS_BY_UNIT[fields.get(f"{key}Unit", "µm")]
            for key in ("PhysicalSizeX", "PhysicalSizeY")
        )
        sizes.add((width, height))
    # The metadata of a multi-file set describes all of its images, which may differ.
    return sizes.pop() if len(sizes) == 1 else None


def _convert_resolution(resolution: float, unit: str) -> float:
    if (unit := unit.strip()) == "inch" and resolution > _MAX_PRINT_RESOLUTION:
        return 0.0254 / resolution
    return _METERS_BY_UNIT[unit.replace("\ufffd", "µ")] / resolution


def _read_georeference(tags: Mapping[int, Any], row_count: int) -> PixelSize:
    entries = tags[_GEO_KEYS][4:]
    keys = dict(zip(entries[::4], entries[3::4], strict=True))
    if _PIXEL_SCALE in tags:
        (width, height, _), top = tags[_PIXEL_SCALE], tags[_TIE_POINT][4]
    else:
        matrix = tags[_TRANSFORMATION]
        width, height, top = math.hypot(*matrix[0:5:4]), math.hypot(*matrix[1:6:4]), matrix[7]
    height, projection = abs(height), keys.get(_PROJECTION, 0)
    middle = top - height * row_count / 2
    if keys.get(_MODEL_TYPE) == _GEOGRAPHIC:
        degree = math.radians(_EARTH_RADIUS)
        return width * degree * math.cos(math.radians(middle)), height * degree
    if projection in _MERCATOR_CODES:
        meters = 1 / math.cosh(middle / _EARTH_RADIUS)
    elif _LINEAR_UNIT not in keys and projection // 100 in _UTM_CODE_HUNDREDS:
        meters = 1
    else:
        meters = _METERS_BY_EPSG_UNIT[keys[_LINEAR_UNIT]]
    return width * meters, height * meters
