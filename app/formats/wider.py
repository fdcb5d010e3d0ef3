"""WIDER FACE: for each image, its path, its face count, and a row for each face."""

import re

from app.domain.datasets import LabelEntry, NamedBox
from app.formats.common import text
from app.formats.common.format import FormatReader, LabelFormat
from app.formats.common.label_file import LabelFile
from app.formats.common.shapes import from_xywh
from app.formats.directory_scan import get_suffix
from yolocore.images import IMAGE_SUFFIXES
from yolocore.language import tr

_START = re.compile(r"\s*[^\r\n]+\.\w+\s+\d+[ \t]*[\r\n]+(-?\d+[ \t]+){9}\d+[ \t]*([\r\n]|$)")
_INVALID_FLAG_INDEX = 7  # marks a face that is too small or blurred to evaluate


class WiderReader(FormatReader):
    def can_read(self, file: LabelFile) -> bool:
        return get_suffix(file.first_row) in IMAGE_SUFFIXES and bool(_START.match(file.head[:1000]))

    def read_file(self, file: LabelFile) -> None:
        entries: list[tuple[str, LabelEntry]] = []
        for line, row in file.iter_rows():
            if get_suffix(row) in IMAGE_SUFFIXES:
                entries.append((row, LabelEntry(file.path, file.path, [])))
                continue
            values = text.parse_numbers(row.split(), file.path, line)
            if len(values) not in (1, 10):
                raise file.make_error(tr("a WIDER FACE row needs ten numbers."), line)
            if len(values) == 10 and any(values):  # an image without faces has a row of zeros
                box = NamedBox(
                    "face", from_xywh(*values[:4]), difficult=bool(values[_INVALID_FLAG_INDEX])
                )
                entries[-1][1].boxes.append(box)
        self.add_entries(file, entries)


FORMAT = LabelFormat("wider", "WIDER FACE", WiderReader)
