"""Ultralytics NDJSON: a line that describes the dataset, then a line of YOLO rows per image."""

import msgspec

from app.domain.datasets import LabelEntry, NamedBox
from app.formats.common import text
from app.formats.common.class_lists import format_class_index
from app.formats.common.format import FormatReader, LabelFormat
from app.formats.common.label_file import LabelFile
from app.formats.common.shapes import compute_bounds, from_cxcywh
from app.formats.common.split_names import parse_split
from yolocore.language import tr

_BOX_KEYS = ("boxes", "bboxes", "pose")
_OUTLINE_KEYS = ("segments", "obb")
_COORDINATE_COUNTS = {"boxes": 4, "bboxes": 4, "obb": 8}


class _Line(msgspec.Struct):
    type: str
    class_names: dict[str, str] | list[str] = {}
    file: str = ""
    width: float | None = None
    height: float | None = None
    split: str | None = None
    annotations: dict[str, msgspec.Raw] | None = None


class NdjsonReader(FormatReader):
    def can_read(self, file: LabelFile) -> bool:
        return {"type", "class_names"} <= file.json_keys and not file.is_json_array

    def read_file(self, file: LabelFile) -> None:
        first, *lines = file.parse_json_records(_Line)
        names = first.class_names
        names = names if isinstance(names, dict) else {str(n): name for n, name in enumerate(names)}
        images = [line for line in lines if line.type == "image"]
        entries = [
            (line.file, _build_entry(file, line, names)) for line in images if line.annotations
        ]
        self.add_entries(file, entries)
        self.add_unlabelled(file, [line.file for line in images if not line.annotations])
        self.dataset.classes += [names[n] for n in sorted(names, key=lambda n: (len(n), n))]


def _build_entry(file: LabelFile, line: _Line, names: dict[str, str]) -> LabelEntry:
    size_wh, annotations = text.parse_size(line.width, line.height), line.annotations or {}
    entry = LabelEntry(
        file.path, file.path, [], size_wh, parse_split(line.split or ""), is_normalized=True
    )
    kinds = {
        key: file.decode_json(annotations[key], list[list[float]])
        for key in (*_BOX_KEYS, *_OUTLINE_KEYS)
        if key in annotations
    }
    if not kinds:
        raise file.make_error(tr("{name} has no boxes or outlines.", name=line.file))
    kind = next((key for key, rows in kinds.items() if rows), "")  # others are duplicates
    for row in kinds.get(kind, ()):
        if len(row) < 5:
            raise file.make_error(tr("a row needs a class and four numbers."))
        if (name := names.get(format_class_index(row[0], file))) is None:
            raise file.make_error(tr("class {number:g} is used, but not listed.", number=row[0]))
        if cause := _check_coordinate_count(kind, len(row) - 1):
            entry.warning = tr("A row was left out: {cause}", cause=cause)
            continue
        entry.boxes.append(
            NamedBox(name, from_cxcywh(*row[1:5]) if kind in _BOX_KEYS else compute_bounds(row[1:]))
        )
        entry.outline_count += kind in _OUTLINE_KEYS
    return entry


def _check_coordinate_count(kind: str, count: int) -> str:
    """Return why a row under the key `kind` cannot have `count` coordinates, or "" if it can."""
    if kind == "segments" and count % 2:
        return text.describe_odd_outline(count)
    expected = _COORDINATE_COUNTS.get(kind, count)
    if count == expected:
        return ""
    return tr(
        "a row of `{kind}` needs {expected} coordinates, but has {count}.",
        kind=kind,
        expected=expected,
        count=count,
    )


FORMAT = LabelFormat("ndjson", "Ultralytics NDJSON", NdjsonReader)
