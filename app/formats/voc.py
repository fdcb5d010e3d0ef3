"""Pascal VOC: an XML file for each image. Coordinates get no one-pixel shift."""

import math
from itertools import repeat
from pathlib import Path, PurePath
from xml.etree.ElementTree import Element, SubElement

from app.domain.datasets import ExportImage, LabelEntry, NamedBox
from app.domain.labels import Corners, Split
from app.formats.common import text
from app.formats.common.format import (
    DatasetExport,
    FormatReader,
    FormatWriter,
    LabelFormat,
    get_split_directory,
)
from app.formats.common.label_file import LabelFile
from app.formats.common.layouts import LayoutEvidence, LayoutGroup
from app.formats.common.shapes import compute_bounds, compute_rotated_bounds, from_cxcywh
from yolocore.language import tr

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_ROTATED = ("cx", "cy", "w", "h", "angle")  # roLabelImg's, with the angle in radians


class VocReader(FormatReader):
    def can_read(self, file: LabelFile) -> bool:
        return file.xml_root.lower() == "annotation"

    def read_file(self, file: LabelFile) -> None:
        root = file.parse_xml()
        size = root.find("size")
        size_wh = (
            None
            if size is None
            else text.parse_size(size.findtext("width"), size.findtext("height"))
        )
        entry = LabelEntry(file.path, file.path, [], size_wh)
        # A `part` is not an object, and some tools wrap the objects in an `objects` element.
        for element in root.findall("object") or root.findall("objects/object"):
            if element.findtext("deleted", "").strip() == "1":
                continue
            name = element.findtext("name") or element.findtext("possibleresult/name") or ""
            difficult = element.findtext("difficult", "").strip().lower() in ("1", "true")
            boxes, are_outlines = _parse_boxes(element, file.path)
            for xyxy in boxes:
                entry.boxes.append(NamedBox(name, xyxy, False, difficult))
            entry.outline_count += are_outlines
            if score := element.findtext("score") or element.findtext("confidence"):
                entry.has_scores |= text.is_detector_score(score)
            if not boxes:
                entry.warning = tr("An object of the class {name} has no box.", name=name)
        if not entry.boxes and not entry.warning and root.find(".//xmin") is not None:
            raise file.make_error(tr("its boxes are not inside <object> elements."))
        entry.image = self.find_sidecar_image(file, root.findtext("filename", ""))
        self.dataset.entries.append(entry)

    def finish_dataset(self) -> None:
        entries = self.dataset.entries
        self.layout_groups.append(LayoutGroup("xyxy", LayoutEvidence.STATED, entries))
        if entries and (
            class_list := self.class_names.find_nearest_list(entries[0].label_file.parent)
        ):
            used = {box.name.strip() for entry in entries for box in entry.boxes}
            if used <= set(class_list.names):  # else the list is unrelated
                unused = {"background", "__background__", "_background_"} - used
                self.dataset.classes += [name for name in class_list.names if name not in unused]


def _parse_boxes(element: Element, file: Path) -> tuple[list[Corners], bool]:
    """Return the boxes of `element`, usually one, and whether they bound another shape."""
    rotated = element.find("robndbox")
    if rotated is not None and rotated.find("cx") is not None:
        *box, radians = _parse_values(rotated, _ROTATED, file)
        return [compute_rotated_bounds(from_cxcywh(*box), math.degrees(radians))], True
    boxes: list[Corners] = []
    for upright in element.findall("bndbox"):
        if upright.find("xmin") is not None:
            x1, y1, x2, y2 = _parse_values(upright, _CORNERS, file)
            boxes.append((x1, y1, x2, y2))
    if boxes:
        if degrees := _parse_rotation(element, file):
            return [compute_rotated_bounds(xyxy, degrees) for xyxy in boxes], True
        return boxes, False
    points = _parse_points(element, file)
    return ([compute_bounds(points)], True) if len(points) >= 4 else ([], False)


def _parse_values(parent: Element, tags: tuple[str, ...], file: Path) -> list[float]:
    return text.parse_numbers(list(map(parent.findtext, tags, repeat(""))), file, None, tags)


def _parse_rotation(element: Element, file: Path) -> float:
    """Return CVAT's rotation attribute, in degrees."""
    attributes = element.find("attributes")
    for attribute in () if attributes is None else attributes:
        if attribute.findtext("name") == "rotation":
            return text.parse_number(attribute.findtext("value"), "rotation", file)
    return 0


def _parse_points(element: Element, file: Path) -> list[float]:
    """Return the x and y of an outline's points, written as <pt><x>, <x1> or <point>x,y."""
    cells: list[str] = []
    for shape in element:
        for node in (
            shape.iter() if shape.tag in ("polygon", "bndbox", "robndbox", "points") else ()
        ):
            if node.tag == "point" and "," in (node.text or ""):
                cells += (node.text or "").split(",")[:2]
            elif node.tag.rstrip("0123456789") in ("x", "y") or node.tag.startswith(("x_", "y_")):
                cells.append(node.text or "")
    return text.parse_points(cells, file)


def _write_annotation(output_directory: Path, image: ExportImage, image_directory: str) -> None:
    root = Element("annotation")
    text.add_elements(root, folder=image_directory, filename=image.name)
    width, height = image.size_wh
    text.add_elements(SubElement(root, "size"), width=width, height=height, depth=3)
    for box in image.boxes:
        element = SubElement(root, "object")
        text.add_elements(
            element, name=box.name, pose="Unspecified", truncated=0, difficult=int(box.difficult)
        )
        corners = dict(zip(_CORNERS, map(text.format_number, box.xyxy), strict=True))
        text.add_elements(SubElement(element, "bndbox"), **corners)
    text.write_xml(output_directory / f"{PurePath(image.name).stem}.xml", root)


def write_labels(export: DatasetExport) -> None:
    for image in export.images:
        _write_annotation(export.directory / "Annotations", image, "JPEGImages")
    for split in (*Split, None):  # Datumaro and CVAT see only the images that a list names
        if stems := [PurePath(image.name).stem for image in export.images if image.split is split]:
            file = export.directory / f"ImageSets/Main/{split or 'default'}.txt"
            text.write_file(file, "\n".join(stems) + "\n")
    text.write_file(
        export.directory / "classes.txt", "".join(f"{name}\n" for name in export.classes)
    )
    # Datumaro and CVAT refuse classes other than VOC's own twenty unless a file lists them.
    plain_names = [name for name in export.classes if ":" not in name and not name.startswith("#")]
    text.write_file(
        export.directory / "labelmap.txt", "".join(f"{name}:::\n" for name in plain_names)
    )
    if len(plain_names) < len(export.classes):  # they prefer this file, which allows any name
        text.write_file(
            export.directory / "dataset_meta.json",
            text.encode_ascii_json({"labels": export.classes}),
        )


def write_roboflow_labels(export: DatasetExport) -> None:
    """Write each label file next to its image in the split's directory, as Roboflow requires."""
    for image in export.images:
        _write_annotation(
            export.directory / get_split_directory(image), image, get_split_directory(image)
        )


FORMAT = LabelFormat(
    "voc",
    "Pascal VOC",
    VocReader,
    FormatWriter(lambda image: f"JPEGImages/{image.name}", write_labels),
)
ROBOFLOW_FORMAT = LabelFormat(
    "roboflow",
    "Roboflow",
    writer=FormatWriter(
        lambda image: f"{get_split_directory(image)}/{image.name}", write_roboflow_labels
    ),
)
