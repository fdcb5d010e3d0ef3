"""Detection of a table's delimiter and header, and splitting of its text into cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Any

from app.formats.common.label_file import LabelFile
from app.formats.common.roles import find_layout
from app.formats.common.text import LabelFileError, count_numbers, is_number, split_row
from app.formats.table.titles import assign_box_roles
from yolocore.language import tr

_DELIMITERS = "\t;|, "  # a comma comes late, since it may be a decimal comma
_MAX_HEADER_LINES = 50
csv.field_size_limit(2**24)  # a cell may hold all of an image's boxes


@dataclass(frozen=True)
class DelimitedTable:
    file: LabelFile
    delimiter: str  # "" for the free-form rows of a sidecar file
    titles: Sequence[str]
    column_count: int
    first_line: int  # after the header and any title

    @property
    def has_known_titles(self) -> bool:
        return _has_box_titles(self.titles)

    def sample_rows(self, count: int = 200) -> list[list[str]]:
        """Return the first `count` rows. A CSV error is raised only by `iter_rows`."""
        rows: list[list[str]] = []
        with suppress(csv.Error):
            rows.extend(islice((cells for _, cells in self._iter_cells() if any(cells)), count))
        return [cells + [""] * (self.column_count - len(cells)) for cells in rows]

    def iter_rows(self, allow_long: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Yield the line number and cells of each row, except blank rows and repeated headers."""
        width, titles, line = self.column_count, list(self.titles), self.first_line
        try:
            for line, cells in self._iter_cells():
                if len(cells) != width:
                    if not any(cells[width:]):
                        cells = cells[:width] + [""] * (width - len(cells))
                    elif not allow_long:
                        raise self.make_long_row_error(line)
                if any(cells) and cells != titles:
                    yield line, cells
        except csv.Error as error:
            raise self.file.make_error(f"{error}.", line + 1) from error

    def make_long_row_error(self, line: int) -> LabelFileError:
        cause = tr("the row has more cells than the header. Quote any that hold a separator.")
        return self.file.make_error(cause, line)

    def get_column_name(self, index: int) -> str:
        """Return the title of the column at `index`, or else its 1-based number."""
        title = self.titles[index] if index < len(self.titles) else ""
        return title or tr("column {number}", number=index + 1)

    def read_records(self) -> list[dict[str, str]]:
        """Return each row as a mapping from title to cell."""
        return [dict(zip(self.titles, cells, strict=True)) for _, cells in self.iter_rows()]

    def _iter_cells(self) -> Iterator[tuple[int, list[str]]]:
        lines = io.StringIO(self.file.text, newline=None)
        rest = islice(lines, self.first_line - 1, None)
        if not self.delimiter:
            yield from ((n, _tokenize_row(row)) for n, row in enumerate(rest, self.first_line))
            return
        reader = _create_reader(
            map(str.strip, rest) if self.delimiter == " " else rest, self.delimiter
        )
        for cells in reader:
            yield self.first_line - 1 + reader.line_num, list(map(str.strip, cells))


def find_table(file: LabelFile, is_sidecar: bool) -> DelimitedTable | None:
    """Return the table in the plain-text `file`, or None if its lines do not split into cells."""
    lines = re.split(r"\r\n?|\n", file.head)[:_MAX_HEADER_LINES]
    for line_number, line in enumerate(lines, 1):
        if count_numbers(line) >= 4:
            break
        for delimiter in _DELIMITERS[:-1] if is_sidecar else _DELIMITERS:
            if delimiter in line and _has_box_titles(titles := _split_line(line, delimiter)):
                return DelimitedTable(file, delimiter, titles, len(titles), line_number + 1)
    if is_sidecar:
        # Many sidecar files start with a box count or a comment.
        starts = (n for n, line in enumerate(lines, 1) if count_numbers(line) >= 4)
        if (start := next(starts, None)) is None:
            return None
        first = next(n for n, line in enumerate(lines, 1) if count_numbers(line) >= 3)
        return DelimitedTable(file, "", (), len(_tokenize_row(lines[start - 1])), first)
    tables = [
        table
        for delimiter in _DELIMITERS
        if (table := _detect_with_delimiter(file, lines, delimiter))
    ]
    return next((table for table in tables if table.column_count >= 5), next(iter(tables), None))


def find_table_with_title(file: LabelFile, title: str) -> DelimitedTable | None:
    """Return the table in `file` that has the column `title`, with lower-case titles."""
    if not file.is_plain_text or title not in file.head.lower():
        return None
    for line_number, line in enumerate(re.split(r"\r\n?|\n", file.head)[:_MAX_HEADER_LINES], 1):
        for delimiter in _DELIMITERS[:-1]:
            titles = _split_line(line.lstrip("#").lower(), delimiter)
            if title in titles and len(titles) > 1:
                return DelimitedTable(file, delimiter, titles, len(titles), line_number + 1)
    return None


def _detect_with_delimiter(
    file: LabelFile, lines: Sequence[str], delimiter: str
) -> DelimitedTable | None:
    rows = [
        (line_number, _split_line(line, delimiter)) for line_number, line in enumerate(lines, 1)
    ]
    rows = [(line_number, cells) for line_number, cells in rows if any(cells)]
    widths = Counter(len(cells) for _, cells in rows)
    width = max(widths, key=lambda count: (widths[count], count), default=0)
    if width < 2:
        return None
    line_number, first = next((n, cells) for n, cells in rows if len(cells) == width)
    is_header = not any(count_numbers(cell) for cell in first if not re.match(r"\W*[^\W\d]", cell))
    return DelimitedTable(file, delimiter, first * is_header, width, line_number + is_header)


def _has_box_titles(titles: Sequence[str]) -> bool:
    roles = assign_box_roles(titles)
    return bool(find_layout(roles)) or "box" in roles


def _split_line(line: str, delimiter: str) -> list[str]:
    with suppress(csv.Error):
        line = line.strip() if delimiter == " " else line
        return [cell.strip() for cell in next(_create_reader([line], delimiter), [])]
    return []


def _create_reader(lines: Iterable[str], delimiter: str) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t")


def _tokenize_row(row: str) -> list[str]:
    """Split `row` into numbers and names. Adjacent words form one name."""
    cells: list[str] = []
    for are_numbers, run in groupby(split_row(row), lambda cell: bool(is_number(cell))):
        tokens = list(run)
        cells += tokens if are_numbers else [" ".join(tokens).strip("\"'")]
    return cells
