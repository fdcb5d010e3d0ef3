"""LabelMe JSON, as labelme and X-AnyLabeling write it: a file for each image."""

import base64
import math
from collections import Counter, defaultdict
from pathlib import PurePath

import msgspec

from app.domain.datasets import ExportImage, LabelEntry, NamedBox
from app.domain.labels import Corners
from app.formats.common import text
from app.formats.common.format import DatasetExport, FormatReader, FormatWriter, LabelFormat
from app.formats.common.image_index import NoImageError
from app.formats.common.label_file import LabelFile
from app.formats.common.shapes import compute_bounds, from_cxcywh
from app.formats.common.split_names import SPLIT_DIRECTORIES
from yolocore.language import tr

_OPEN_SHAPES = ("point", "points", "line", "linestrip")


class _Shape(msgspec.Struct):
    label: str | int | None
    points: list[tuple[float, float]]
    shape_type: str | None = "polygon"
    group_id: int | str | None = None
    difficult: bool | None = False


class _File(msgspec.Struct, rename="camel"):
    shapes: list[_Shape]
    image_path: str | None = None
    image_data: str | None = None
    image_width: float | None = None
    image_height: float | None = None


class LabelMeReader(FormatReader):
    def can_read(self, file: LabelFile) -> bool:
        return "shapes" in file.json_keys and not file.is_json_array

    def read_file(self, file: LabelFile) -> None:
        content = file.parse_json(_File)
        size_wh = text.parse_size(content.image_width, content.image_height)
        entry = LabelEntry(file.path, file.path, [], size_wh)
        try:
            entry.image = self.find_sidecar_image(file, content.image_path or "")
        except NoImageError:
            if not content.image_data:
                raise
            entry.embedded_image = _decode_image(file, content.image_data)
            entry.image = file.path.with_suffix(
                ".png" if entry.embedded_image[:4] == b"\x89PNG" else ".jpg"
            )
        objects: defaultdict[object, list[_Shape]] = defaultdict(list)
        skipped = Counter[str]()
        for index, shape in enumerate(content.shapes):
            if shape.shape_type in _OPEN_SHAPES:
                skipped[shape.shape_type] += 1
            else:
                # Outlines of one class and group are the parts of one object.
                is_part = shape.group_id is not None and shape.shape_type != "rectangle"
                objects[(shape.label, shape.group_id) if is_part else index].append(shape)
        for first, *others in objects.values():
            xyxy = compute_bounds(
                [value for shape in (first, *others) for value in _compute_corners(shape)]
            )
            name = "" if first.label is None else str(first.label)
            entry.boxes.append(NamedBox(name, xyxy, difficult=bool(first.difficult)))
            entry.outline_count += first.shape_type != "rectangle"
        entry.skipped_count = skipped.total()
        self.report_skipped(file, skipped)
        self.dataset.entries.append(entry)


def _decode_image(file: LabelFile, image_data: str) -> bytes:
    try:
        return base64.b64decode(image_data)
    except ValueError as error:
        raise file.make_error(tr("its embedded image is damaged.")) from error


def _compute_corners(shape: _Shape) -> Corners:
    if shape.shape_type == "circle" and len(shape.points) == 2:
        diameter = 2 * math.dist(*shape.points)
        return from_cxcywh(*shape.points[0], diameter, diameter)
    return compute_bounds([value for point in shape.points for value in point] or [0, 0])


def _get_image_path(image: ExportImage) -> str:
    return f"{SPLIT_DIRECTORIES[image.split] if image.split else 'images'}/{image.name}"


def write_labels(export: DatasetExport) -> None:
    for image in export.images:
        shapes: list[dict[str, object]] = [
            {
                "label": box.name,
                "points": [box.xyxy[:2], box.xyxy[2:]],
                "group_id": None,
                "shape_type": "rectangle",
                "flags": {},
                "difficult": box.difficult,
            }
            for box in image.boxes
        ]
        content: dict[str, object] = {
            "version": "5.0.1",
            "flags": {},
            "shapes": shapes,
            "imagePath": image.name,
            "imageData": None,
            "imageWidth": image.size_wh[0],
            "imageHeight": image.size_wh[1],
        }
        file = export.directory / PurePath(_get_image_path(image)).with_suffix(".json")
        text.write_file(file, text.encode_ascii_json(content))


FORMAT = LabelFormat(
    "labelme", "LabelMe JSON", LabelMeReader, FormatWriter(_get_image_path, write_labels)
)
