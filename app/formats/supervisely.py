"""Supervisely's JSON: a file such as `ann/a.jpg.json` for each image in `img`."""

from collections import Counter

import msgspec

from app.domain.datasets import LabelEntry, NamedBox
from app.formats.common import text
from app.formats.common.format import FormatReader, LabelFormat
from app.formats.common.label_file import LabelFile
from app.formats.common.shapes import compute_bounds
from yolocore.language import tr


class _Points(msgspec.Struct):
    exterior: list[tuple[float, float]] = []


class _Object(msgspec.Struct, rename="camel"):
    class_title: str
    geometry_type: str = "polygon"
    points: _Points | None = None


class _Size(msgspec.Struct):
    width: float
    height: float


class _File(msgspec.Struct):
    size: _Size
    objects: list[_Object]


class _Class(msgspec.Struct):
    title: str


class _Meta(msgspec.Struct):
    classes: list[_Class]


class SuperviselyReader(FormatReader):
    def can_read(self, file: LabelFile) -> bool:
        keys = file.json_keys
        is_meta = file.name == "meta.json" and {"classes", "tags"} <= keys
        return not file.is_json_array and (is_meta or {"size", "objects", "tags"} <= keys)

    def read_file(self, file: LabelFile) -> None:
        if "objects" not in file.json_keys:
            self.dataset.classes += [
                label_class.title for label_class in file.parse_json(_Meta).classes
            ]
            return
        content, skipped = file.parse_json(_File), Counter[str]()
        size_wh = text.parse_size(content.size.width, content.size.height)
        entry = LabelEntry(self.find_sidecar_image(file), file.path, [], size_wh)
        for shape in content.objects:
            points = [value for xy in shape.points.exterior for value in xy] if shape.points else []
            if points and shape.geometry_type in ("rectangle", "polygon"):
                # A point is the index of a pixel, and the last pixel is inside the shape.
                left, top, right, bottom = compute_bounds(points)
                entry.boxes.append(NamedBox(shape.class_title, (left, top, right + 1, bottom + 1)))
                entry.outline_count += shape.geometry_type == "polygon"
            elif shape.geometry_type == "bitmap":
                entry.warning = tr("It has masks, which were not read.")
            else:
                skipped[shape.geometry_type] += 1
        entry.skipped_count = skipped.total()
        self.report_skipped(file, skipped)
        self.dataset.entries.append(entry)


FORMAT = LabelFormat("supervisely", "Supervisely JSON", SuperviselyReader)
