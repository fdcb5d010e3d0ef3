"""The VGG Image Annotator, versions 1 and 2: a project, or its export as JSON or CSV."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Any

import msgspec

from app.domain.datasets import LabelEntry, NamedBox
from app.domain.labels import Corners
from app.formats.common.format import DEFAULT_CLASS, FormatReader, LabelFormat
from app.formats.common.label_file import LabelFile
from app.formats.common.shapes import compute_bounds, compute_rotated_bounds, from_cxcywh, from_xywh
from app.formats.table.rows import find_table_with_title
from yolocore.language import tr

_SHAPE_COLUMN = "region_shape_attributes"


class _Shape(msgspec.Struct):
    name: str = ""
    x: float = 0
    y: float = 0
    width: float = 0
    height: float = 0
    cx: float = 0
    cy: float = 0
    r: float = 0
    rx: float = 0
    ry: float = 0
    theta: float = 0  # in radians
    all_points_x: list[float] = []
    all_points_y: list[float] = []

    def __post_init__(self) -> None:
        if len(self.all_points_x) != len(self.all_points_y):  # msgspec adds the JSON path
            raise ValueError(tr("`all_points_x` and `all_points_y` differ in length"))


class _Region(msgspec.Struct):
    shape_attributes: _Shape
    region_attributes: dict[str, Any] = {}


class _Image(msgspec.Struct):
    filename: str
    regions: list[_Region | None] | dict[str, _Region] = []


class _Project(msgspec.Struct):
    images: dict[str, _Image] = msgspec.field(name="_via_img_metadata")


class ViaReader(FormatReader):
    def can_read(self, file: LabelFile) -> bool:
        if "_via_img_metadata" in file.json_keys or find_table_with_title(file, _SHAPE_COLUMN):
            return True
        first = file.get_first_json_value() if '"regions"' in file.head else None
        return isinstance(first, dict) and "filename" in first and "regions" in first

    def read_file(self, file: LabelFile) -> None:
        regions: dict[str, list[_Region]] = {}
        for image in _decode_images(file):
            raw_regions = (
                image.regions.values() if isinstance(image.regions, dict) else image.regions
            )
            regions.setdefault(image.filename, []).extend(filter(None, raw_regions))
        key = self._find_class_key(
            file, [region for image_regions in regions.values() for region in image_regions]
        )
        entries, skipped = [], Counter[str]()
        for name, image_regions in regions.items():
            entry = LabelEntry(file.path, file.path, [])
            for region in image_regions:
                shape = region.shape_attributes
                if xyxy := _compute_corners(shape):
                    label = (
                        _format_attribute(region.region_attributes.get(key, ""))
                        if key
                        else DEFAULT_CLASS
                    )
                    entry.boxes.append(NamedBox(label, xyxy))
                    entry.outline_count += shape.name != "rect"
                else:
                    skipped[shape.name] += 1
                    entry.skipped_count += 1
            entries += [(name, entry)] * bool(image_regions)
        self.add_entries(file, entries)
        # VIA lists every image of a project, including those that were never annotated.
        self.add_unlabelled(
            file, [name for name, image_regions in regions.items() if not image_regions]
        )
        self.report_skipped(file, skipped)

    def _find_class_key(self, file: LabelFile, regions: list[_Region]) -> str | None:
        """Return the class attribute, which is the one that most `regions` have."""
        use_counts = Counter(
            attribute
            for region in regions
            for attribute, value in region.region_attributes.items()
            if _format_attribute(value)
        )
        key = max(use_counts, key=use_counts.__getitem__, default=None)
        if len(use_counts) > 1:
            self.dataset.notes.append(
                tr(
                    "The classes in {name} are from its attribute “{key}”, not from {others}.",
                    name=file.name,
                    key=key,
                    others=", ".join(attribute for attribute in use_counts if attribute != key),
                )
            )
        return key


def _decode_images(file: LabelFile) -> Iterable[_Image]:
    if "_via_img_metadata" in file.json_keys:
        return file.parse_json(_Project).images.values()
    if (table := find_table_with_title(file, _SHAPE_COLUMN)) is None:
        return file.parse_json(dict[str, _Image]).values()
    images = []
    for row in table.read_records():
        shape = file.decode_json(row[_SHAPE_COLUMN] or "{}", _Shape)
        attributes = file.decode_json(row.get("region_attributes") or "{}", dict[str, Any])
        images.append(
            _Image(row.get("filename", ""), [_Region(shape, attributes) if shape.name else None])
        )
    return images


def _format_attribute(value: object) -> str:
    """Return `value` as a class name. A check box group gives its checked options."""
    if isinstance(value, dict):
        return " ".join(name for name, is_checked in value.items() if is_checked)
    return "" if value is None else str(value).strip()


def _compute_corners(shape: _Shape) -> Corners | None:
    if shape.name == "rect":
        return from_xywh(shape.x, shape.y, shape.width, shape.height)
    if shape.name in ("circle", "ellipse"):
        upright = from_cxcywh(
            shape.cx, shape.cy, 2 * (shape.r or shape.rx), 2 * (shape.r or shape.ry)
        )
        return compute_rotated_bounds(upright, math.degrees(shape.theta), ellipse=True)
    points = [
        value for xy in zip(shape.all_points_x, shape.all_points_y, strict=True) for value in xy
    ]
    return compute_bounds(points) if shape.name == "polygon" and points else None


FORMAT = LabelFormat("via", "VIA", ViaReader)
