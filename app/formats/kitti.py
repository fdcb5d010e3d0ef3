"""KITTI: a text file for each image, whose rows hold a class, a box and a 3D pose."""

import re

from app.domain.datasets import LabelEntry, NamedBox
from app.formats.common import text
from app.formats.common.format import FormatReader, LabelFormat
from app.formats.common.label_file import LabelFile
from yolocore.language import tr

# The class, 3 numbers, the box's corners, 7 numbers, and in a detector's output a score.
_ROW = re.compile(
    rf"([^\W\d][^:]*?)(?:\s+{text.NUMBER}){{3}}((?:\s+{text.NUMBER}){{4}})"
    rf"(?:\s+{text.NUMBER}){{7}}(?:\s+({text.NUMBER}))?"
)


class KittiReader(FormatReader):
    def can_read(self, file: LabelFile) -> bool:
        return bool(_ROW.fullmatch(file.first_row[:500])) or self.is_blank_sidecar(file)

    def read_file(self, file: LabelFile) -> None:
        entry = LabelEntry(self.find_sidecar_image(file), file.path, [])
        for line, row in file.iter_rows():
            if not (match := _ROW.fullmatch(row[:500])):
                raise file.make_error(tr("a KITTI row needs a class and 14 numbers."), line)
            name, corners, score = match.groups()
            x1, y1, x2, y2 = text.parse_numbers(corners.split(), file.path, line)
            if name.lower() == "dontcare":
                entry.skipped_count += 1
            else:
                entry.boxes.append(NamedBox(name, (x1, y1, x2, y2)))
            entry.has_scores |= text.is_detector_score(score)
        self.ignored_region_count += entry.skipped_count
        self.dataset.entries.append(entry)


FORMAT = LabelFormat("kitti", "KITTI", KittiReader)
