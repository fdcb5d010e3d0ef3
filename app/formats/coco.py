"""COCO JSON: one file for the dataset, or one for each split."""

from functools import cache, cached_property
from typing import Any

import msgspec

from app.domain.datasets import LabelEntry, NamedBox, Problem
from app.formats.common import text
from app.formats.common.format import (
    DatasetExport,
    FormatReader,
    FormatWriter,
    LabelFormat,
    get_subset_name,
)
from app.formats.common.label_file import LabelFile
from app.formats.common.layouts import LayoutEvidence, LayoutGroup
from app.formats.common.shapes import compute_bounds, compute_rotated_bounds
from yolocore.language import tr, tr_n

Id = int | float | str
_OTHER_TASK_PREFIXES = ("captions", "person_keypoints", "stuff_", "panoptic")
_BOXWRIGHT_INFO = {"description": "Exported by Boxwright"}


class _Image(msgspec.Struct, gc=False):
    id: Id
    file_name: str = ""
    filename: Any = None
    coco_url: Any = None  # LVIS has no file names
    width: float | str | None = None
    height: float | str | None = None


class _Attributes(msgspec.Struct, gc=False):
    rotation: float | None = None  # CVAT's, in degrees


class _Annotation(msgspec.Struct, gc=False):
    image_id: Id
    category_id: Id | None = None
    bbox: tuple[float | None, ...] | None = None
    iscrowd: bool | float | None = False
    score: Any = None
    confidence: Any = None
    attributes: _Attributes | list[Any] | str | float | None = None
    segmentation: msgspec.Raw = msgspec.Raw(b"null")  # parsed only where there is no box


class _Category(msgspec.Struct):
    id: Id
    name: str | int
    supercategory: str | int | None = None


class _File(msgspec.Struct):
    images: list[_Image]
    categories: list[_Category] = []
    annotations: list[_Annotation] | None = None
    info: Any = None


class CocoReader(FormatReader):
    @cached_property
    def _supercategories(self) -> set[str | int | None]:
        return set()

    def can_read(self, file: LabelFile) -> bool:
        keys = file.json_keys
        if file.load_error:  # only the keys in the file's head are known
            return (
                "file_name" in keys or "image_id" in keys or ("images" in keys and "info" in keys)
            )
        has_labels = "annotations" in keys or "categories" in keys
        return not file.is_json_array and "images" in keys and has_labels

    def read_file(self, file: LabelFile) -> None:
        if file.name.startswith(_OTHER_TASK_PREFIXES) and any(
            file.path.parent.glob("instances_*.json")
        ):
            self.dataset.notes.append(
                tr("{name} is not for object detection, and was skipped.", name=file.name)
            )
            return
        content = file.parse_json(_File)
        entries = self._build_entries(file, content)
        named_entries = [
            (
                image.file_name or str(image.filename or image.coco_url),
                entries[_normalize_id(image.id)],
            )
            for image in content.images
        ]
        if content.annotations or content.info == _BOXWRIGHT_INFO:
            self.add_entries(file, named_entries)
        else:  # a test set without annotations is unlabelled, not empty
            self.add_unlabelled(file, [name for name, _ in named_entries])
        self.dataset.classes += [
            str(category.name) for category in sorted(content.categories, key=_get_sort_key)
        ]
        self._supercategories.update(
            category.supercategory
            for category in content.categories
            if category.supercategory != category.name
        )

    def finish_dataset(self) -> None:
        dataset = self.dataset
        self.layout_groups.append(LayoutGroup("xywh", LayoutEvidence.STATED, dataset.entries))
        if unused := self._supercategories.intersection(dataset.classes):
            unused -= {box.name for entry in dataset.entries for box in entry.boxes}
        dataset.classes = [name for name in dataset.classes if name not in unused]

    def _build_entries(self, file: LabelFile, content: _File) -> dict[str, LabelEntry]:
        """Return an entry for each image, keyed by normalized image id."""
        names = {_normalize_id(category.id): str(category.name) for category in content.categories}
        entries = {
            _normalize_id(image.id): LabelEntry(
                file.path, file.path, [], text.parse_size(image.width, image.height), has_ids=True
            )
            for image in content.images
        }
        if len(entries) < len(
            {(_normalize_id(image.id), image.file_name) for image in content.images}
        ):
            raise file.make_error(
                tr("two images have the same id, so their boxes cannot be told apart.")
            )
        if len(names) < len(
            {(_normalize_id(category.id), category.name) for category in content.categories}
        ):
            raise file.make_error(tr("two categories have the same id."))
        orphan_count, normalize_id = 0, cache(_normalize_id)
        for annotation in content.annotations or ():
            if (name := names.get(normalize_id(annotation.category_id))) is None:
                raise file.make_error(
                    tr(
                        "category {category_id} is used, but not listed.",
                        category_id=annotation.category_id,
                    )
                )
            if entry := entries.get(normalize_id(annotation.image_id)):
                _add_box(entry, name, annotation)
            else:
                orphan_count += 1
        if orphan_count:
            message = tr_n(
                "Not imported: {count:,} annotation of an image that the file does not list.",
                "Not imported: {count:,} annotations of images that the file does not list.",
                orphan_count,
            )
            self.dataset.problems.append(Problem(file.path, message))
        return entries


def _add_box(entry: LabelEntry, name: str, annotation: _Annotation) -> None:
    bbox: Any = annotation.bbox
    if bbox and len(bbox) == 4 and None not in bbox:
        x, y, width, height = bbox
        xyxy = x, y, x + width, y + height
        if isinstance(annotation.attributes, _Attributes) and annotation.attributes.rotation:
            xyxy = compute_rotated_bounds(xyxy, annotation.attributes.rotation)
            entry.outline_count += 1
    elif points := _decode_polygon_points(annotation.segmentation):
        xyxy = compute_bounds(points)
        entry.outline_count += 1
    else:
        entry.warning = tr("An annotation has neither a box of four numbers nor a polygon.")
        return
    entry.boxes.append(NamedBox(name, xyxy, bool(annotation.iscrowd)))
    if score := annotation.score or annotation.confidence:
        entry.has_scores |= text.is_detector_score(score)


def _normalize_id(raw_id: Id | None) -> str:
    """Return `raw_id` as a string, so that 7, 7.0 and "7" are equal."""
    return str(raw_id).removesuffix(".0")


def _get_sort_key(category: _Category) -> tuple[int, str]:
    number = _normalize_id(category.id)
    return (len(number), number) if number.isdecimal() else (0, "")


def _decode_polygon_points(segmentation: msgspec.Raw) -> list[float]:
    try:
        polygons = msgspec.json.decode(segmentation, type=list[list[float]])
    except msgspec.DecodeError:
        return []
    if any(len(polygon) % 2 for polygon in polygons):
        return []
    return [value for polygon in polygons for value in polygon]


def write_labels(export: DatasetExport) -> None:
    category_ids = {name: number for number, name in enumerate(export.classes, 1)}
    categories = [{"id": n, "name": name, "supercategory": ""} for name, n in category_ids.items()]
    files: dict[str, dict[str, Any]] = {}
    box_id = 0
    for image_id, image in enumerate(export.images, 1):
        initial_content = {
            "info": _BOXWRIGHT_INFO,
            "licenses": [],
            "categories": categories,
            "images": [],
            "annotations": [],
        }
        content = files.setdefault(get_subset_name(image), initial_content)
        width, height = image.size_wh
        content["images"].append(
            {"id": image_id, "file_name": image.name, "width": width, "height": height}
        )
        for name, (x1, y1, x2, y2), crowd, _ in image.boxes:
            box_id += 1
            bbox = (round(x1, 3), round(y1, 3), round(x2 - x1, 3), round(y2 - y1, 3))
            annotation = {
                "id": box_id,
                "image_id": image_id,
                "category_id": category_ids[name],
                "bbox": bbox,
                "area": round(bbox[2] * bbox[3], 3),
                "iscrowd": int(crowd),
                "segmentation": (),
            }
            content["annotations"].append(annotation)
    for split, content in files.items():
        # pycocotools opens files in the system's encoding, in which only ASCII is safe.
        text.write_file(
            export.directory / f"annotations/instances_{split}.json",
            text.encode_ascii_json(content),
        )


FORMAT = LabelFormat(
    "coco",
    "COCO JSON",
    CocoReader,
    FormatWriter(
        lambda image: f"images/{get_subset_name(image)}/{image.name}",
        write_labels,
        supports_crowds=True,
    ),
)
