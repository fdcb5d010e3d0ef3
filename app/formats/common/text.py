"""Number parsing for label files, and output of text, XML and JSON."""

import json
import math
import re
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

import msgspec

from yolocore.errors import InputError
from yolocore.language import tr

NUMBER = r"[-+]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_SCORE = re.compile(rf"\s*(?:tensor\(|\[)?({NUMBER})\s*(%)?[\])]?\s*")
_SEPARATOR = re.compile(r'[(\[;"|]|, ')


class LabelFileError(InputError):
    """A label file, or a line of it, that cannot be read."""

    def __init__(self, file: Path, cause: str, line: int | None = None) -> None:
        self.file = file
        self.cause = tr("line {line}: {cause}", line=line, cause=cause) if line else cause
        super().__init__(f"{file}, {self.cause}" if line else f"{file}: {cause}")


def write_xml(path: Path, root: ElementTree.Element) -> None:
    ElementTree.indent(root)
    write_file(path, ElementTree.tostring(root, "unicode"))


def add_elements(parent: ElementTree.Element, **texts: object) -> None:
    for tag, text in texts.items():
        ElementTree.SubElement(parent, tag).text = str(text)


def write_file(path: Path, content: str) -> None:
    """Write `content` to `path`, not atomically: the export directory is renamed at the end."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode())


def parse_number(text: str | None, field_name: str, file: Path, line: int | None = None) -> float:
    """Parse `text` as a finite number. A comma is a decimal separator."""
    try:
        value = float((text or "").replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        if not (cell := (text or "").strip()[:40]):
            raise LabelFileError(file, tr("{what} is blank.", what=field_name), line)
        raise LabelFileError(
            file, tr("for {what}, “{found}” is not a number.", what=field_name, found=cell), line
        )
    return value


def parse_numbers(
    cells: Sequence[str], file: Path, line: int | None = None, field_names: Sequence[str] = ()
) -> list[float]:
    """Parse `cells` like `parse_number`. `field_names` identify them in error messages."""
    try:  # at a million boxes, `suppress` would cost seconds
        values = list(map(float, cells))
        if math.isfinite(sum(values)):
            return values
    except ValueError:
        pass
    names = field_names or [tr("a box")] * len(cells)
    return [parse_number(cell, name, file, line) for cell, name in zip(cells, names, strict=True)]


def parse_points(cells: Sequence[str], file: Path) -> list[float]:
    """Parse `cells` as x, y, x, y, …"""
    if len(cells) % 2:
        raise LabelFileError(file, describe_odd_outline(len(cells)))
    return parse_numbers(cells, file)


def describe_odd_outline(coordinate_count: int) -> str:
    return tr(
        "an outline has {count} coordinates, which are not x, y pairs.", count=coordinate_count
    )


def split_row(row: str) -> list[str]:
    """Split `row` at whitespace, or else at commas, semicolons and brackets."""
    cells = row.split()
    if len(cells) < 4 or _SEPARATOR.search(row):
        return re.findall(r'[^\s,;|()\[\]"]+', row)
    return cells


def count_numbers(row: str) -> int:
    return sum(bool(is_number(cell)) for cell in re.split(r"""[\s,;|()\[\]"']+""", row))


is_number = re.compile(NUMBER).fullmatch


def is_detector_score(value: object) -> bool:
    """Return whether `value` is a probability, as a fraction or a percentage.

    Ground truth has 0, 1 or 100 in its place, and an integer up to 10 is more likely a grade.
    """
    if value is None or not (match := _SCORE.fullmatch(str(value))):
        return False
    score = float(match[1].replace(",", "."))
    return 0 < score < 100 and (score > 10 or not score.is_integer() or bool(match[2]))


def parse_size(width: object, height: object) -> tuple[int, int] | None:
    """Return `width` and `height` as integers, or None if they are invalid, such as 0×0."""
    try:
        size_wh = round(float(str(width))), round(float(str(height)))
    except (ValueError, OverflowError):
        return None
    return size_wh if min(size_wh) > 0 else None


def format_number(value: float) -> str:
    """Format `value` with at most three decimals and no trailing zeros."""
    return f"{value:.3f}".rstrip("0").rstrip(".")


def encode_ascii_json(content: object) -> str:
    """Encode `content` as ASCII-only JSON, faster than `json.dumps` for large input."""
    encoded = msgspec.json.encode(content).decode()
    return re.sub(r"[^\x00-\x7f]+", lambda match: json.dumps(match[0])[1:-1], encoded)
