"""Label Studio's JSON, JSON-MIN and CSV exports, whose numbers are percentages of the image."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec

from app.domain.datasets import LabelEntry, NamedBox
from app.domain.labels import Corners
from app.formats.common import text
from app.formats.common.format import FormatReader, LabelFormat
from app.formats.common.label_file import LabelFile
from app.formats.common.shapes import compute_bounds, compute_rotated_bounds, from_cxcywh
from app.formats.directory_scan import get_suffix
from app.formats.table.rows import find_table_with_title
from yolocore.images import IMAGE_SUFFIXES
from yolocore.language import tr


class _Value(msgspec.Struct):
    """A region. JSON-MIN has these alone, with the image's size in each."""

    x: float = 0
    y: float = 0
    width: float = 0
    height: float | None = None
    radius_x: float | None = msgspec.field(default=None, name="radiusX")
    radius_y: float = msgspec.field(default=0, name="radiusY")
    rotation: float | None = 0
    points: list[tuple[float, float]] = []
    rectanglelabels: list[str] = []
    polygonlabels: list[str] = []
    ellipselabels: list[str] = []
    labels: list[str] = []
    original_width: float | None = None
    original_height: float | None = None

    @property
    def names(self) -> list[str]:
        return self.rectanglelabels or self.polygonlabels or self.ellipselabels or self.labels


class _Result(msgspec.Struct):
    type: str = ""
    id: str | int | None = None
    value: _Value | None = None
    original_width: float | None = None
    original_height: float | None = None


class _Annotation(msgspec.Struct):
    result: list[_Result] = []
    was_cancelled: bool | None = False
    ground_truth: bool | None = False


class _Task(msgspec.Struct):
    data: dict[str, Any]
    annotations: list[_Annotation] = []
    completions: list[_Annotation] = []  # before version 1


class LabelStudioReader(FormatReader):
    def can_read(self, file: LabelFile) -> bool:
        keys = file.json_keys
        is_full = "data" in keys and ("annotations" in keys or "completions" in keys)
        table = find_table_with_title(file, "annotation_id")
        return is_full or "annotation_id" in keys or bool(table and "annotator" in table.titles)

    def read_file(self, file: LabelFile) -> None:
        entries, unlabelled, skipped = [], [], Counter[str]()
        for data, annotations in _iter_tasks(file):
            image = self._find_image_reference(data)
            if not annotations:  # skipped, or with predictions only
                unlabelled.append(image)
                continue
            *others, entry = (_build_entry(file, results, skipped) for results in annotations)
            if any(other.boxes != entry.boxes for other in others):
                entry.warning = tr("It has several annotations that differ. The last was read.")
            entries.append((image, entry))
        self.add_entries(file, entries)
        self.add_unlabelled(file, unlabelled)
        self.report_skipped(file, skipped)

    def _find_image_reference(self, data: dict[str, Any]) -> str:
        """Return the image reference in `data`, whose key is user-defined."""
        texts = [value for value in (data.get("image"), *data.values()) if isinstance(value, str)]
        named = (
            candidate
            for candidate in texts
            if get_suffix(candidate) in IMAGE_SUFFIXES or self.source.index.has_image(candidate)
        )
        return next(named, next(iter(texts), ""))


def _iter_tasks(file: LabelFile) -> Iterator[tuple[dict[str, Any], list[list[_Result]]]]:
    """Yield the data of each task, and the results of each of its annotations."""
    if "data" in file.json_keys and "annotation_id" not in file.json_keys:
        for task in file.parse_json_records(_Task):
            completed = [
                annotation
                for annotation in task.annotations + task.completions
                if not annotation.was_cancelled
            ]
            completed = [
                annotation for annotation in completed if annotation.ground_truth
            ] or completed
            yield task.data, [annotation.result for annotation in completed]
        return
    table = find_table_with_title(file, "annotation_id")
    records = (
        file.parse_json_records(dict[str, Any])
        if table is None
        else [
            {
                key: file.decode_json(cell, object) if cell[:2] == "[{" else cell
                for key, cell in row.items()
            }
            for row in table.read_records()
        ]
    )
    keys = dict.fromkeys(
        key for record in records for key, value in record.items() if _is_region_list(value)
    )
    if not keys:
        raise file.make_error(tr("it holds no regions."))
    for record in records:
        encoded_regions = [
            msgspec.json.encode(record[key]).decode() for key in keys if record.get(key)
        ]
        results = [
            _Result(value=value)
            for encoded in encoded_regions
            for value in file.decode_json(encoded, list[_Value])
        ]
        yield record, [results] if results or record.get("annotation_id") else []


def _is_region_list(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def _build_entry(file: LabelFile, results: list[_Result], skipped: Counter[str]) -> LabelEntry:
    entry = LabelEntry(file.path, file.path, [], is_normalized=True)
    # A plain Rectangle has its class in a second result of the same id.
    regions = {
        result.id or index: result for index, result in enumerate(results) if _is_region(result)
    }
    names = {
        result.id: result.value.names
        for result in results
        if result.id and result.value and result.value.names
    }
    for result in regions.values():
        value = result.value or _Value()
        size_wh = text.parse_size(
            result.original_width or value.original_width,
            result.original_height or value.original_height,
        )
        entry.size_wh = entry.size_wh or size_wh
        name = next(iter(value.names or names.get(result.id or "", [])), "")
        entry.boxes.append(NamedBox(name, _compute_corners(value, size_wh or (1, 1))))
        entry.outline_count += bool(value.rotation or value.height is None)
    others = [
        result.type or "point"
        for result in results
        if not _is_region(result) and result.id not in regions
    ]
    skipped.update(others)
    entry.skipped_count = len(others)
    return entry


def _is_region(result: _Result) -> bool:
    value = result.value
    return bool(value and (value.points or value.height is not None or value.radius_x))


def _compute_corners(value: _Value, size_wh: tuple[int, int]) -> Corners:
    """Return the bounds of `value` as fractions of `size_wh`.

    Rotation is applied in pixels, and a rectangle rotates about its top left corner.
    """
    if value.points:
        return compute_bounds([percent / 100 for point in value.points for percent in point])
    scale_x, scale_y = size_wh[0] / 100, size_wh[1] / 100
    x, y, degrees = value.x * scale_x, value.y * scale_y, value.rotation or 0
    if value.radius_x:
        width, height = 2 * value.radius_x * scale_x, 2 * value.radius_y * scale_y
    else:
        width, height = value.width * scale_x, (value.height or 0) * scale_y
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        x, y = x + (width * cos - height * sin) / 2, y + (width * sin + height * cos) / 2
    upright = from_cxcywh(x, y, abs(width), abs(height))
    x1, y1, x2, y2 = compute_rotated_bounds(upright, degrees, ellipse=bool(value.radius_x))
    return x1 / size_wh[0], y1 / size_wh[1], x2 / size_wh[0], y2 / size_wh[1]


FORMAT = LabelFormat("labelstudio", "Label Studio", LabelStudioReader)
