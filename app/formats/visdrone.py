"""VisDrone's images: a text file for each, of left, top, width, height, score, class and flags."""

import re

from app.domain.datasets import LabelEntry, NamedBox
from app.formats.common.format import FormatReader, LabelFormat
from app.formats.common.label_file import LabelFile
from app.formats.common.shapes import from_xywh
from app.formats.common.text import split_row
from yolocore.language import tr

# Class 0 is a region to ignore.
CLASSES = (
    *("", "pedestrian", "people", "bicycle", "car", "van", "truck", "tricycle"),
    *("awning-tricycle", "bus", "motor", "others"),
)
_ROW = re.compile(r"(-?\d{1,6}),(-?\d{1,6}),(\d{1,6}),(\d{1,6}),([01]),(\d|1[01]),[012],[012],?")


class VisDroneReader(FormatReader):
    def can_read(self, file: LabelFile) -> bool:
        return bool(_match_row(file.first_row)) or self.is_blank_sidecar(file)

    def read_file(self, file: LabelFile) -> None:
        entry = LabelEntry(self.find_sidecar_image(file), file.path, [])
        for line, row in file.iter_rows():
            if not (match := _match_row(row)):
                raise file.make_error(tr("a VisDrone row needs eight whole numbers."), line)
            *box, score, number = map(int, match.groups())
            if score and number:
                entry.boxes.append(NamedBox(CLASSES[number], from_xywh(*box)))
            else:
                entry.skipped_count += 1
        self.ignored_region_count += entry.skipped_count
        self.dataset.entries.append(entry)

    def finish_dataset(self) -> None:
        used = {box.name for entry in self.dataset.entries for box in entry.boxes}
        self.dataset.classes += [name for name in CLASSES if name in used]


def _match_row(row: str) -> re.Match[str] | None:
    return _ROW.fullmatch(row) or _ROW.fullmatch(",".join(split_row(row[:200])))


FORMAT = LabelFormat("visdrone", "VisDrone", VisDroneReader)
