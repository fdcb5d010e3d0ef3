"""Parsing of table cells that hold a locale-formatted number or complete boxes."""

import re
from collections.abc import Iterable, Sequence

from app.domain.labels import Corners
from app.formats.common import text
from app.formats.common.label_file import LabelFile
from app.formats.common.layouts import TO_CORNERS
from app.formats.common.roles import LAYOUT_ROLES, find_layout
from app.formats.common.shapes import compute_bounds
from app.formats.table.titles import assign_box_roles
from yolocore.language import tr

BLANKS = frozenset({"", "nan", "NaN", "NA", "N/A", "n/a", "null", "NULL", "None", "-"})
_AMBIGUOUS_GROUPING = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 is either 1234 or 1.234
_UNAMBIGUOUS_GROUPING = re.compile(
    r"-?\d{1,3}([\s'’]|,(?=.*\.)|\.(?=.*,))\d{3}([.,]\d+)?"
)  # 1,234.5
_PLAIN_NUMBER = r"[-+]?\d*\.?\d+(?:[eE][-+]?\d+)?"
_FIELD = re.compile(rf"""["']?(\w+)["']?\s*:\s*["']?({_PLAIN_NUMBER})""")
_NUMPY_WRAPPER = re.compile(r"\bnp\.\w+\(([^()]*)\)")


class NumberParser:
    """Parses numbers with the decimal mark of the table's unambiguous cells."""

    def __init__(self, file: LabelFile, delimiter: str, sample: Iterable[str]) -> None:
        marks = {
            mark
            for cell in sample
            for mark in ".,"
            if cell.rstrip("0123456789").endswith(mark) and not _AMBIGUOUS_GROUPING.fullmatch(cell)
        }
        self._file, self._decimal_marks = file, marks or {"," if delimiter == ";" else "."}

    def parse_cells(self, cells: Sequence[str], roles: Sequence[str], line: int) -> list[float]:
        if "." in self._decimal_marks:
            try:
                values = list(map(float, cells))
                if abs(sum(values)) < float("inf"):
                    return values
            except ValueError:
                pass
        return [
            self._parse_number(cell, role, line) for cell, role in zip(cells, roles, strict=True)
        ]

    def _parse_number(self, cell: str, role: str, line: int) -> float:
        if _AMBIGUOUS_GROUPING.fullmatch(cell) and cell[-4] not in self._decimal_marks:
            cause = tr(
                "{column} “{cell}” may or may not have a thousands separator. Save the numbers "
                "without one.",
                column=role,
                cell=cell,
            )
            raise self._file.make_error(cause, line)
        if match := _UNAMBIGUOUS_GROUPING.fullmatch(cell):
            cell = cell.replace(match[1], "")
        return text.parse_number(cell, role, self._file.path, line)


def parse_box_cell(cell: str, file: LabelFile, line: int) -> tuple[list[Corners], bool]:
    """Return the boxes in `cell`, parsed as xywh, and whether the cell is a polygon.

    The cell holds four numbers, several such groups, a list of points, or named fields.
    """
    cell = _NUMPY_WRAPPER.sub(r"\1", cell)
    if "{" in cell:
        return [
            _parse_named_box(part, file, line) for part in re.findall(r"\{([^{}]+)\}", cell)
        ], False
    groups = [
        text.parse_numbers(matches, file.path, line)
        for part in re.split(r"[\])|;]", cell)
        if (matches := re.findall(_PLAIN_NUMBER, part))
    ]
    if groups and all(len(group) <= 2 for group in groups):
        groups = [[value for group in groups for value in group]]
        if len(groups[0]) > 4:
            if len(groups[0]) % 2:
                raise file.make_error(text.describe_odd_outline(len(groups[0])), line)
            return [compute_bounds(groups[0])], True
    if any(len(group) != 4 for group in groups):
        raise file.make_error(
            tr("“{cell}” is not four numbers for each box.", cell=cell[:40]), line
        )
    return [TO_CORNERS["xywh"](*group) for group in groups], False


def _parse_named_box(fields: str, file: LabelFile, line: int) -> Corners:
    values = dict(_FIELD.findall(fields))
    by_role = dict(zip(assign_box_roles(list(values)), values.values(), strict=True))
    if (layout := find_layout(list(by_role))) is None:
        raise file.make_error(
            tr("“{cell}” is not four numbers for each box.", cell=fields[:40]), line
        )
    cells = [by_role[role] for role in LAYOUT_ROLES[layout]]
    return TO_CORNERS[layout](*text.parse_numbers(cells, file.path, line))
