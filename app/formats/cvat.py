"""CVAT XML: one file for a task or a project, with shapes by image or in tracks."""

import re
from collections import Counter, defaultdict
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

from app.domain.datasets import LabelEntry, NamedBox
from app.domain.labels import Corners
from app.formats.common import text
from app.formats.common.format import (
    DatasetExport,
    FormatReader,
    FormatWriter,
    LabelFormat,
    get_subset_name,
)
from app.formats.common.label_file import LabelFile
from app.formats.common.shapes import compute_bounds, compute_rotated_bounds, from_cxcywh, from_xywh
from app.formats.common.split_names import parse_split
from yolocore.language import tr

_CORNERS = ("xtl", "ytl", "xbr", "ybr")
_SHAPES = ("box", "polygon", "ellipse", "mask")


class CvatReader(FormatReader):
    def can_read(self, file: LabelFile) -> bool:
        return file.xml_root == "annotations"

    def read_file(self, file: LabelFile) -> None:
        root = file.parse_xml()
        entries: list[tuple[str, LabelEntry]] = []
        skipped = Counter[str]()
        for image in self.source.progress.iterate(
            "Reading labels", self._collect_images(file, root)
        ):
            shapes = [shape for shape in image if shape.tag in _SHAPES]
            skipped.update(shape.tag for shape in image if shape.tag not in _SHAPES)
            subset = image.get("subset", "")
            entry = LabelEntry(
                *(file.path, file.path),
                [
                    NamedBox(shape.get("label", ""), _parse_corners(shape, file.path))
                    for shape in shapes
                ],
                text.parse_size(image.get("width"), image.get("height")),
                parse_split(subset),
                outline_count=sum(
                    shape.tag != "box" or bool(_parse_rotation(shape, file.path))
                    for shape in shapes
                ),
                skipped_count=len(image) - len(shapes),
            )
            directory = f"{subset}/" if subset and not entry.split else ""
            entries.append((directory + image.get("name", ""), entry))
        self.add_entries(file, entries)
        self.report_skipped(file, skipped)
        names = root.iterfind("meta/*/labels/label/name")
        self.dataset.classes += [name.text for name in names if name.text]

    def _collect_images(self, file: LabelFile, root: Element) -> list[Element]:
        """Return the image elements, with track shapes grouped by CVAT's frame file names."""
        frames: defaultdict[str, Element] = defaultdict(lambda: Element("image"))
        for track in root.iterfind("track"):
            for shape in track:
                if shape.get("outside") != "1":
                    shape.set("label", track.get("label", ""))
                    frames[f"frame_{shape.get('frame', ''):0>6}"].append(shape)
        if frames and not any(map(self.source.index.has_image, frames)):
            raise file.make_error(
                tr("it holds video tracks without their frames. Export it with the images.")
            )
        for name, frame in frames.items():
            frame.set("name", name)
        return [*root.iterfind("image"), *frames.values()]


def _parse_corners(shape: Element, file: Path) -> Corners:
    def parse_attributes(*names: str) -> list[float]:
        return text.parse_numbers([shape.get(name, "") for name in names], file, field_names=names)

    if shape.tag == "polygon":
        points = text.parse_points(re.findall(r"[^,;]+", shape.get("points", "")), file)
        return compute_bounds(points or [0, 0])
    if shape.tag == "mask":
        return from_xywh(*parse_attributes("left", "top", "width", "height"))
    if shape.tag == "ellipse":
        x, y, radius_x, radius_y = parse_attributes("cx", "cy", "rx", "ry")
        upright = from_cxcywh(x, y, 2 * radius_x, 2 * radius_y)
        return compute_rotated_bounds(upright, _parse_rotation(shape, file), ellipse=True)
    x1, y1, x2, y2 = parse_attributes(*_CORNERS)
    rotation = _parse_rotation(shape, file)
    return compute_rotated_bounds((x1, y1, x2, y2), rotation) if rotation else (x1, y1, x2, y2)


def _parse_rotation(shape: Element, file: Path) -> float:
    return (
        text.parse_number(attribute, "rotation", file)
        if (attribute := shape.get("rotation"))
        else 0
    )


def write_labels(export: DatasetExport) -> None:
    root = Element("annotations")
    text.add_elements(root, version="1.1")
    project = SubElement(SubElement(root, "meta"), "project")
    subsets = list(dict.fromkeys(map(get_subset_name, export.images)))
    text.add_elements(project, name="Boxwright", subsets="\n".join(subsets))
    tasks = SubElement(project, "tasks")
    for index, subset in enumerate(subsets):  # Datumaro looks for the subsets here
        text.add_elements(SubElement(tasks, "task"), id=index, name=subset, subset=subset)
    labels = SubElement(project, "labels")
    for name in export.classes:
        text.add_elements(SubElement(labels, "label"), name=name, type="rectangle")
    for index, image in enumerate(export.images):
        width, height = map(str, image.size_wh)
        element = SubElement(
            root,
            "image",
            id=str(index),
            name=image.name,
            subset=get_subset_name(image),
            task_id=str(subsets.index(get_subset_name(image))),
            width=width,
            height=height,
        )
        for box in image.boxes:
            corners = dict(zip(_CORNERS, map(text.format_number, box.xyxy), strict=True))
            SubElement(
                element, "box", {"label": box.name, "occluded": "0", **corners, "z_order": "0"}
            )
    text.write_xml(export.directory / "annotations.xml", root)


FORMAT = LabelFormat(
    "cvat",
    "CVAT XML",
    CvatReader,
    FormatWriter(lambda image: f"images/{get_subset_name(image)}/{image.name}", write_labels),
)
