"""Hugging Face's `metadata.jsonl`: a line for each image, with its boxes under `objects`."""

import re
from contextlib import suppress

import msgspec
import yaml

from app.domain.datasets import LabelEntry, NamedBox
from app.formats.common import text
from app.formats.common.class_lists import ClassList, format_class_index
from app.formats.common.format import DEFAULT_CLASS, FormatReader, LabelFormat
from app.formats.common.label_file import LabelFile
from app.formats.common.layouts import LayoutEvidence, LayoutGroup
from app.formats.common.shapes import from_xywh
from app.formats.yolo_config import parse_class_names
from yolocore.errors import InputError
from yolocore.language import tr

_CLASS_KEYS = ("category_name", "category", "categories", "label", "labels", "category_id", "class")
_BOX_KEYS = ("bbox", "bboxes", "boxes")
Box = tuple[float, float, float, float]
Name = str | int
Fields = dict[str, msgspec.Raw]


class _Line(msgspec.Struct):
    file_name: str
    objects: Fields | list[Fields] | None = None
    width: float | None = None
    height: float | None = None


class HuggingFaceReader(FormatReader):
    def can_read(self, file: LabelFile) -> bool:
        return {"file_name", "objects"} <= file.json_keys

    def read_file(self, file: LabelFile) -> None:
        lines = file.parse_json_records(_Line)
        entries = [
            (
                line.file_name,
                LabelEntry(
                    file.path,
                    file.path,
                    _decode_boxes(file, line.objects),
                    text.parse_size(line.width, line.height),
                ),
            )
            for line in lines
            if line.objects is not None
        ]
        self.add_entries(file, entries)
        self.add_unlabelled(file, [line.file_name for line in lines if line.objects is None])

    def finish_dataset(self) -> None:
        entries = self.dataset.entries
        # The format does not specify the layout. Most datasets follow COCO.
        self.layout_groups.append(LayoutGroup("xywh", LayoutEvidence.CONVENTIONAL, entries))
        if entries and all(box.name.isdecimal() for entry in entries for box in entry.boxes):
            self._read_dataset_card()
            self.class_names.resolve_indices(entries, self.dataset)

    def _read_dataset_card(self) -> None:
        """Add the class names in the YAML front matter of README.md, if any."""
        card = LabelFile(self.source.root / "README.md")
        with suppress(InputError, yaml.YAMLError, RecursionError):
            front_matter = re.match(r"---\s(.*?)\n---", card.text, re.DOTALL)
            # A YAML alias, which starts with *, could make the search take exponential time.
            name_lists = (
                _find_class_labels(yaml.load(front_matter[1], yaml.BaseLoader))
                if front_matter and "*" not in front_matter[1]
                else []
            )
            if len(name_lists) == 1:
                self.class_names.lists.append(
                    ClassList(card.path, parse_class_names(name_lists[0], card))
                )


def _find_class_labels(node: object, depth: int = 12) -> list[object]:
    if isinstance(node, dict) and isinstance(label := node.get("class_label"), dict):
        return [label.get("names")]
    children = node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    return [names for child in children if depth for names in _find_class_labels(child, depth - 1)]


def _decode_boxes(file: LabelFile, objects: Fields | list[Fields]) -> list[NamedBox]:
    """Decode `objects`, which has either one list per field or one mapping per object."""
    if isinstance(objects, list):
        as_lists = (
            {key: msgspec.Raw(b"[%s]" % bytes(value)) for key, value in fields.items()}
            for fields in objects
        )
        return [box for fields in as_lists for box in _decode_boxes(file, fields)]
    raw_boxes = next((objects[key] for key in _BOX_KEYS if key in objects), None)
    if raw_boxes is None:
        raise file.make_error(tr("its objects have no `bbox`."))
    boxes = file.decode_json(raw_boxes, list[Box])
    labels = next((objects[key] for key in _CLASS_KEYS if key in objects), None)
    names = [DEFAULT_CLASS] * len(boxes) if labels is None else file.decode_json(labels, list[Name])
    if len(names) != len(boxes):
        cause = tr(
            "an image has {boxes} boxes but {classes} classes.",
            boxes=len(boxes),
            classes=len(names),
        )
        raise file.make_error(cause)
    return [
        NamedBox(
            name
            if isinstance(name, str) and not name.isdecimal()
            else format_class_index(float(name), file),
            from_xywh(*box),
        )
        for name, box in zip(names, boxes, strict=True)
    ]


FORMAT = LabelFormat("huggingface", "Hugging Face", HuggingFaceReader)
