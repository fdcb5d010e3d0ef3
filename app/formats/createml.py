"""Create ML JSON, as Apple's app, labelImg and Roboflow write it."""

import re
from typing import Any

import msgspec

from app.domain.datasets import LabelEntry, NamedBox
from app.formats.common.format import FormatReader, LabelFormat
from app.formats.common.label_file import LabelFile
from app.formats.common.layouts import LayoutEvidence, LayoutGroup
from app.formats.common.shapes import from_cxcywh
from app.formats.common.text import is_detector_score

_IMAGE_KEYS = ("image", "imagefilename", "imageFilename", "imageFileName", "imagePath", "filename")
_ANY_BOX = re.compile(r'"annotations?"\s*:\s*(?!\[\s*\])\S')
_BOX_KEYS = ("annotations", "annotation")


class _Coordinates(msgspec.Struct):
    x: float  # of the centre
    y: float
    width: float
    height: float


class _Annotation(msgspec.Struct):
    label: str | int
    coordinates: _Coordinates
    confidence: Any = None


class CreateMlReader(FormatReader):
    def can_read(self, file: LabelFile) -> bool:
        keys = file.json_keys
        if not file.is_json_array or keys.isdisjoint(_IMAGE_KEYS) or keys.isdisjoint(_BOX_KEYS):
            return False
        return '"coordinates"' in file.head or not _ANY_BOX.search(file.head)

    def read_file(self, file: LabelFile) -> None:
        entries = []
        for record in file.parse_json_records(dict[str, msgspec.Raw]):
            names = [file.decode_json(record[key], str) for key in _IMAGE_KEYS if key in record]
            annotation_lists = [record[key] for key in _BOX_KEYS if key in record]
            entry = LabelEntry(file.path, file.path, [])
            for annotations in annotation_lists:
                for annotation in file.decode_json(annotations, list[_Annotation]):
                    xyxy = from_cxcywh(*msgspec.structs.astuple(annotation.coordinates))
                    entry.boxes.append(NamedBox(str(annotation.label), xyxy))
                    entry.has_scores |= is_detector_score(annotation.confidence)
            if annotation_lists:
                entries.append((next(iter(names), ""), entry))
        if len(entries) == 1 and self.source.is_named_after_an_image(file.path):  # from labelImg
            name, entry = entries[0]
            entry.image = self.find_sidecar_image(file, name)
            self.dataset.entries.append(entry)
        else:
            self.add_entries(file, entries)

    def finish_dataset(self) -> None:
        self.layout_groups.append(
            LayoutGroup("cxcywh", LayoutEvidence.STATED, self.dataset.entries)
        )


FORMAT = LabelFormat("createml", "Create ML JSON", CreateMlReader)
