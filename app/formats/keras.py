"""Keras YOLO text, as Roboflow writes it: each line is an image, then `x1,y1,x2,y2,class` boxes."""

import re

from app.domain.datasets import LabelEntry, NamedBox
from app.formats.common import text
from app.formats.common.class_lists import format_class_index
from app.formats.common.format import FormatReader, LabelFormat
from app.formats.common.label_file import LabelFile
from app.formats.common.layouts import LayoutEvidence, LayoutGroup
from app.formats.directory_scan import get_suffix
from yolocore.images import IMAGE_SUFFIXES
from yolocore.language import tr

_BOX = re.compile(r"\s(-?[\d.]+(?:,-?[\d.]+){4})(?=\s|$)")


class KerasReader(FormatReader):
    def can_read(self, file: LabelFile) -> bool:
        match = _BOX.search(file.head) if file.is_plain_text else None
        return (
            match is not None and get_suffix(file.head[: match.start()].strip()) in IMAGE_SUFFIXES
        )

    def read_file(self, file: LabelFile) -> None:
        entries = []
        for line, row in file.iter_rows():
            image, *rest = _BOX.split(row)
            if any(map(str.strip, rest[1::2])) or get_suffix(image.strip()) not in IMAGE_SUFFIXES:
                raise file.make_error(
                    tr("each box needs four corners and a class, with commas."), line
                )
            entry = LabelEntry(file.path, file.path, [])
            for box in rest[0::2]:
                x1, y1, x2, y2, number = text.parse_numbers(box.split(","), file.path, line)
                entry.boxes.append(
                    NamedBox(format_class_index(number, file, line), (x1, y1, x2, y2))
                )
            entries.append((image.strip(), entry))
        self.add_entries(file, entries)

    def finish_dataset(self) -> None:
        self.class_names.resolve_indices(self.dataset.entries, self.dataset)
        self.layout_groups.append(LayoutGroup("xyxy", LayoutEvidence.STATED, self.dataset.entries))


FORMAT = LabelFormat("keras", "Keras YOLO text", KerasReader)
