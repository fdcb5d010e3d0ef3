"""YOLO and Darknet: a text file for each image, with a row for each box."""

import math
import re
from array import array
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from app.domain.datasets import Interpretation, LabelEntry, NamedBox, Question
from app.formats import yolo_extras as extras
from app.formats.common import text
from app.formats.common.class_lists import format_class_index
from app.formats.common.format import FormatReader, FormatWriter, LabelFormat
from app.formats.common.label_file import LabelFile
from app.formats.common.layouts import SAMPLE_COUNT, LayoutEvidence, LayoutGroup, sample_evenly
from app.formats.common.shapes import compute_bounds, from_cxcywh
from app.formats.yolo_writer import get_image_path, write_labels
from yolocore.language import tr

_MAX_FRACTION = 2  # a box may extend past the edge, but a larger value is in pixels
_CLASS = re.compile(r"\d+([.,]0*)?([eE]\+?\d+)?|\d\.\d+[eE]\+\d+")
# Fast path: nearly all files hold only such rows, which need no per-row validation.
_PLAIN_ROWS = re.compile(
    r"(?:(?:0|[1-9][0-9]{0,4})(?: [01](?:\.[0-9]++)?+){4} *+(?:[\r\n]++|\Z))++"
)
Rows = list[extras.Row]


class YoloReader(FormatReader):
    @cached_property
    def _with_extras(self) -> list[tuple[LabelEntry, Rows]]:
        """Entries with more than five columns, whose meaning is inferred from all files."""
        return []

    def can_read(self, file: LabelFile) -> bool:
        if _PLAIN_ROWS.fullmatch(file.first_row):
            return True
        cells = _split_cells(file.first_row)[:5]
        if len(cells) < 5 or not _CLASS.fullmatch(cells[0]) or not all(map(text.is_number, cells)):
            return self.is_blank_sidecar(file)
        return max(abs(float(cell.replace(",", "."))) for cell in cells[1:]) <= _MAX_FRACTION

    def read_file(self, file: LabelFile) -> None:
        is_plain = _PLAIN_ROWS.fullmatch(file.text)
        boxes, rows = (
            (_parse_plain_boxes(file.text), []) if is_plain else _parse_checked_boxes(file)
        )
        entry = LabelEntry(self.find_sidecar_image(file), file.path, boxes, is_normalized=True)
        self.dataset.entries.append(entry)
        if any(len(row) > 4 for row in rows):
            self._with_extras.append((entry, [array("d", row) for row in rows]))

    def finish_dataset(self) -> None:
        if any(entry.boxes for entry in self.dataset.entries) or self.class_names.lists:
            self.class_names.resolve_indices(self.dataset.entries, self.dataset)
        with_one_extra = [pair for pair in self._with_extras if max(map(len, pair[1])) == 5]
        with_more_extras = [pair for pair in self._with_extras if max(map(len, pair[1])) > 5]
        if with_one_extra:
            files = [[row for row in rows if len(row) == 5] for _, rows in with_one_extra]
            self._apply_extra_columns(
                extras.infer_sixth_column(files), extras.SIXTH_COLUMN, with_one_extra
            )
        if with_more_extras:
            sample = [
                row
                for _, rows in sample_evenly(with_more_extras, 500)
                for row in rows
                if len(row) > 5
            ]
            has_keypoints = any(class_list.has_keypoints for class_list in self.class_names.lists)
            self._apply_extra_columns(
                extras.infer_extra_columns(sample, has_keypoints),
                extras.MANY_COLUMNS,
                with_more_extras,
            )
        self.layout_groups.append(
            LayoutGroup("cxcywh", LayoutEvidence.STATED, self.dataset.entries)
        )

    def _apply_extra_columns(
        self,
        extra_columns: extras.ExtraColumns,
        choices: Sequence[str],
        files: list[tuple[LabelEntry, Rows]],
    ) -> None:
        if (requested := self.source.options.extra) in choices and requested:
            extra_columns = replace(
                extra_columns,
                kind=requested,
                is_resolved=True,
                text=extra_columns.text or tr("The YOLO rows have more than five columns."),
            )
        if extra_columns.text:
            samples = sample_evenly(files, SAMPLE_COUNT)
            interpretations = [
                Interpretation(
                    choice,
                    tr(extras.TITLES[choice]),
                    [_reinterpret_entry(replace(entry), rows, choice) for entry, rows in samples],
                )
                for choice in choices
            ]
            self.dataset.questions.append(
                Question(
                    "extra",
                    extra_columns.text,
                    interpretations,
                    extra_columns.kind,
                    extra_columns.is_resolved,
                )
            )
        for entry, rows in files:
            _reinterpret_entry(
                entry, rows, extra_columns.kind
            ).has_scores = extra_columns.are_scores
            if extra_columns.kind == extras.POLYGON and not extra_columns.are_scores:
                for row in rows:
                    if len(row) % 2:
                        cause = text.describe_odd_outline(len(row))
                        entry.warning = tr("A number was ignored: {cause}", cause=cause)


def _parse_plain_boxes(content: str) -> list[NamedBox]:
    cells = content.split()
    corners = map(from_cxcywh, *(map(float, cells[column::5]) for column in (1, 2, 3, 4)))
    return list(map(NamedBox, cells[::5], corners))


def _parse_checked_boxes(file: LabelFile) -> tuple[list[NamedBox], Rows]:
    """Validate each row of `file`. Return the boxes, and each row's numbers after the class."""
    boxes, rows = [], Rows()
    for line, row in file.iter_rows():
        cells = _split_cells(row)
        if len(cells) < 5:
            raise file.make_error(tr("a row needs a class and four numbers."), line)
        number, *values = text.parse_numbers(cells, file.path, line)
        if (value := max(values[:4])) > _MAX_FRACTION:
            cause = tr("{value:g} looks like pixels, but YOLO coordinates are 0 to 1.", value=value)
            raise file.make_error(cause, line)
        boxes.append(NamedBox(format_class_index(number, file, line), from_cxcywh(*values[:4])))
        rows.append(values)
    return boxes, rows


def _split_cells(row: str) -> list[str]:
    return text.split_row(row.partition("#")[0])


def _reinterpret_entry(entry: LabelEntry, rows: Rows, kind: str) -> LabelEntry:
    """Apply the extra columns of `rows` to the boxes of `entry`, interpreted as `kind`."""
    if kind == extras.POLYGON:
        entry.boxes = [
            box._replace(xyxy=compute_bounds(row[: len(row) // 2 * 2])) if len(row) > 5 else box
            for box, row in zip(entry.boxes, rows, strict=True)
        ]
        entry.outline_count = sum(len(row) > 5 for row in rows)
    elif kind != extras.IGNORE:
        angles = [row[4] if len(row) > 4 else 0 for row in rows]
        entry.degrees = angles if kind == extras.DEGREES else list(map(math.degrees, angles))
        entry.outline_count = sum(map(bool, angles))
    return entry


FORMAT = LabelFormat("yolo", "YOLO", YoloReader, FormatWriter(get_image_path, write_labels))
