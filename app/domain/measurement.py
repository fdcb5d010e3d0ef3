"""The user's settings for measuring a source, and the units that they use."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, Self

from yolocore.errors import InputError
from yolocore.language import tr

METERS_BY_UNIT = {"um": 1e-6, "mm": 1e-3, "cm": 1e-2, "m": 1.0}
_SECONDS_BY_UNIT = {"s": 1, "min": 60, "h": 3600, "d": 86_400}
_MAX_SECONDS = 366 * 86_400


class Length(NamedTuple):
    value: float
    unit: str  # a key of `METERS_BY_UNIT`

    @classmethod
    def from_text(cls, text: str) -> Self:
        value, unit = _split_quantity(re.sub("[µμ]", "u", text))
        if unit not in METERS_BY_UNIT:
            raise InputError(
                tr("“{value}” is not a length like 0.5 um, in um, mm, cm or m.", value=text)
            )
        return cls(value, unit)

    def format_text(self) -> str:
        return f"{self.value:.5g} {format_unit(self.unit)}"


@dataclass(frozen=True)
class ImageRegion:
    name: str
    points: tuple[tuple[float, float], ...]
    size_wh: tuple[int, int] | None = None  # it is scaled to other sizes from this, if given
    is_excluded: bool = False
    image: str | None = None  # the relative path of the one image that it applies to


@dataclass(frozen=True)
class Grouping:
    """Groups by `pattern`, or else by `table_path`, or else by subdirectory."""

    pattern: str | None = None  # a regular expression, whose first capture in a name is the group
    table_path: str | None = None
    column: str | None = None  # of that table; by default the first that holds no file names


@dataclass(frozen=True)
class MeasureSettings:
    is_enabled: bool = False  # the report and the spreadsheet have the measurements
    pixel_size: Length | None = None  # None takes it from each file
    regions: tuple[ImageRegion, ...] = ()
    grouping: Grouping = field(default_factory=Grouping)
    min_diameter: float | None = None
    max_diameter: float | None = None
    uses_outlines: bool = False
    event_gap_seconds: int = 1800


@dataclass(frozen=True)
class TimeSettings:
    interval_seconds: int | None = None  # None chooses one that suits the duration
    start_time: datetime | None = None  # of the first clip


@dataclass(frozen=True)
class ReportOptions:
    title: str = ""  # by default the name of the source
    author: str = ""
    notes: str = ""
    write_pdf: Callable[[str, Path], None] | None = None  # from the page's HTML


def parse_duration(text: str) -> int:
    """Return the seconds in a text like "15min"."""
    value, unit = _split_quantity(text)
    seconds = value * _SECONDS_BY_UNIT.get(unit, math.nan)
    if not (1 <= seconds <= _MAX_SECONDS and math.isclose(seconds, round(seconds))):
        raise InputError(
            tr(
                "“{value}” is not a duration like 15min, of whole seconds, in s, min, h or d.",
                value=text,
            )
        )
    return round(seconds)


def parse_start_time(text: str) -> datetime:
    """Return the time on the clock in ISO 8601 `text`, without any time zone."""
    try:
        return datetime.fromisoformat(text.strip()).replace(tzinfo=None)
    except ValueError:
        raise InputError(tr("“{value}” is not a time like 2026-05-03 14:30.", value=text)) from None


def format_unit(unit: str) -> str:
    return "µm" if unit == "um" else unit


def _split_quantity(text: str) -> tuple[float, str]:
    """Return a positive number and its unit, or an empty unit. "1,000" is refused as ambiguous."""
    match = re.fullmatch(
        r"(?![1-9]\d*,\d{3}(?!\d))(\d*[.,]?\d+(?:e-?\d\d?)?)\s*([a-z]+)", text.strip()
    )
    value = float(match[1].replace(",", ".")) if match else 0
    return value, match[2] if match and value else ""
