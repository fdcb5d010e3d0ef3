"""DOTA: a text file for each image, whose rows hold four corners, a class and a difficulty."""

import re

from app.domain.datasets import LabelEntry, NamedBox
from app.formats.common import text
from app.formats.common.format import FormatReader, LabelFormat
from app.formats.common.label_file import LabelFile
from app.formats.common.shapes import compute_bounds
from yolocore.language import tr

_HEADER = re.compile(r"(imagesource|gsd|acquisition dates?)\s*:", re.IGNORECASE)
_ROW = re.compile(rf"((?:{text.NUMBER}\s+){{8}})(\S*[^\W\de].*?)(?:\s+([012]))?")


class DotaReader(FormatReader):
    def can_read(self, file: LabelFile) -> bool:
        row = file.first_row[:500]
        return bool(_HEADER.match(row) or _ROW.fullmatch(row)) or self.is_blank_sidecar(file)

    def read_file(self, file: LabelFile) -> None:
        entry = LabelEntry(self.find_sidecar_image(file), file.path, [])
        for line, row in file.iter_rows():
            if match := _ROW.fullmatch(row[:500]):
                corners, name, difficult = match.groups()
                xyxy = compute_bounds(text.parse_numbers(corners.split(), file.path, line))
                entry.boxes.append(NamedBox(name, xyxy, difficult=difficult in ("1", "2")))
            elif not _HEADER.match(row):
                raise file.make_error(tr("a DOTA row needs eight numbers and a class."), line)
        entry.outline_count = len(entry.boxes)
        self.dataset.entries.append(entry)


FORMAT = LabelFormat("dota", "DOTA", DotaReader)
