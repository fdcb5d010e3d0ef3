"""The time on the clock at which a clip starts, from its file name or its metadata."""

import functools
import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from app.domain.results import FileStat, read_stat

_NAME_TIME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?:[-_ T]{0,3}| at )"
    r"(\d\d|(?<= )\d(?=[.:]))[-_.:h]?(\d\d)(?:[-_.:m]?(\d\d)(?:\d{3})?)?(?!\d)"
    r"(?: ?([AP]M)(?![A-Z]))?",
    re.IGNORECASE,
)
_MIN_YEAR = 1980  # an unset clock gives 1904 or 1970


def read_start_time(path: Path) -> datetime | None:
    """The name comes first, since copying or editing a clip often resets its metadata."""
    return parse_name_time(path.stem) or _read_creation_time(path, read_stat(path))


def parse_name_time(stem: str) -> datetime | None:
    if match := _NAME_TIME.search(stem):
        year, month, day, hour, minute, second = (int(part or 0) for part in match.groups()[:6])
        if match[7]:
            hour = hour % 12 + 12 * (match[7].upper() == "PM")
        with suppress(ValueError):
            return datetime(year, month, day, hour, minute, second)
    return None


def get_camera_name(path: Path) -> str:
    """Return the file's name before its time, and the letters after it, which may name a camera."""
    if not (match := _NAME_TIME.search(path.stem)):
        return ""
    words = re.findall(r"[^\W\d_]{2,}\d*", path.stem[match.end() :])
    return " ".join([path.stem[: match.start()].strip("-_. "), *words]).strip()


@functools.lru_cache(4096)
def _read_creation_time(path: Path, stat: FileStat) -> datetime | None:
    from app.services.media.ffmpeg_decoders import read_metadata

    tags = read_metadata(path)
    with suppress(ValueError, OverflowError, OSError):
        if text := tags.get("com.apple.quicktime.creationdate"):  # with the camera's time zone
            time = datetime.fromisoformat(text)
        else:
            time = datetime.fromisoformat(tags.get("creation_time", "")).astimezone()
        return time.replace(tzinfo=None) if time.year >= _MIN_YEAR else None
    return None
