"""Read an image's capture time and GPS position from its EXIF tags."""

import contextlib
import re
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from PIL.ExifTags import GPS, IFD, Base

from yolocore.errors import InputError
from yolocore.images.identification import open_exif

_RECONYX_SIGNATURE = b"\x01\xf1"


@dataclass(frozen=True)
class CaptureMetadata:
    """An image's capture time and position. A missing or invalid value is None."""

    taken: datetime | None = None  # by the camera's clock, with no time zone
    latitude: float | None = None  # degrees north
    longitude: float | None = None  # degrees east


def read_capture_metadata(path: Path) -> CaptureMetadata:
    """Read the capture time and position from the header of `path`. This never raises."""
    capture_time = None
    with contextlib.suppress(InputError), open_exif(path) as exif:
        # A corrupt IFD raises arbitrary errors, which must not discard the other IFD's value.
        with contextlib.suppress(Exception):
            capture_time = _parse_capture_time({**exif, **exif.get_ifd(IFD.Exif)})
        with contextlib.suppress(Exception):
            return CaptureMetadata(capture_time, *_parse_position(exif.get_ifd(IFD.GPSInfo)))
    return CaptureMetadata(capture_time)


def _parse_capture_time(tags: Mapping[int, Any]) -> datetime | None:
    # `DateTime` is last: an editor sets it when saving, but some trail cameras write no other.
    for tag in (Base.DateTimeOriginal, Base.DateTimeDigitized, Base.DateTime):
        digits = " ".join(re.findall(r"\d+", str(tags.get(tag, "")))[:6])
        with contextlib.suppress(ValueError):
            return datetime.strptime(digits, "%Y %m %d %H %M %S")
    return _parse_reconyx_time(tags.get(Base.MakerNote, b""))


def _parse_reconyx_time(maker_note: bytes) -> datetime | None:
    """Return the time in a Reconyx HyperFire's maker note, which is its only record of it."""
    if not maker_note.startswith(_RECONYX_SIGNATURE):
        return None
    second, minute, hour, month, day, year = struct.unpack_from("<6H", maker_note, 22)
    return datetime(year, month, day, hour, minute, second)


def _parse_position(tags: Mapping[int, Any]) -> tuple[float, float] | tuple[None, None]:
    latitude = _parse_degrees(tags[GPS.GPSLatitude], "S" in str(tags[GPS.GPSLatitudeRef]).upper())
    longitude = _parse_degrees(
        tags[GPS.GPSLongitude], "W" in str(tags[GPS.GPSLongitudeRef]).upper()
    )
    # A receiver without a fix writes zeros.
    if abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude):
        return latitude, longitude
    return None, None


def _parse_degrees(parts: tuple[float, ...], is_negative: bool) -> float:
    degrees = sum(float(part) / 60.0**index for index, part in enumerate(parts))
    return -degrees if is_negative else degrees
