"""The user's own table that assigns images to groups, as CSV or XLSX."""

import csv
import functools
import io
import zipfile
from datetime import datetime
from pathlib import Path
from typing import Any

import webencodings

from yolocore.errors import InputError
from yolocore.language import tr

_MAX_BYTES, _MAX_CELL_COUNT = 50 * 2**20, 10_000_000
_HEAD_LENGTH = 4000


def read_rows(path: Path) -> list[list[str]]:
    """Return the rows that are not blank, from the first with two cells, which is the header."""
    if not path.is_file():
        raise InputError(tr("{path} does not exist.", path=path))
    status = path.stat()
    if status.st_size > _MAX_BYTES:
        raise InputError(tr("{path} is over {limit} MB.", path=path, limit=_MAX_BYTES // 2**20))
    return _read_rows(path, status.st_size, status.st_mtime_ns)


@functools.lru_cache(1)
def _read_rows(path: Path, size: int, modified_ns: int) -> list[list[str]]:
    try:
        rows = _read_workbook(path) if zipfile.is_zipfile(path) else _read_text(path)
    except UnicodeDecodeError:
        message = tr("{path} is not UTF-8. Save it as “CSV UTF-8” or as XLSX.", path=path)
        raise InputError(message) from None
    except OSError:
        raise
    except Exception as error:  # openpyxl raises its parsers' errors as they come
        raise InputError(tr("{path} is not a table: {error}", path=path, error=error)) from error
    rows = [[cell.strip() for cell in row] for row in rows if any(map(str.strip, row))]
    cell_counts = [sum(map(bool, row)) for row in rows]
    return rows[next((index for index, count in enumerate(cell_counts) if count > 1), 0) :]


def _read_text(path: Path) -> list[list[str]]:
    text = webencodings.decode(path.read_bytes(), "utf-8", "strict")[0]
    head = text[:_HEAD_LENGTH].splitlines()

    def count_full_rows(delimiter: str) -> tuple[int, int]:
        lengths = [len(row) for row in csv.reader(head, delimiter=delimiter)]
        return sum(length > 1 for length in lengths), max(lengths, default=0)

    delimiter = max("\t;,", key=count_full_rows)
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))


def _read_workbook(path: Path) -> list[list[str]]:
    """Read the active sheet, with the value of merged cells in each of them."""
    import openpyxl

    def format_cell(cell: object) -> str:
        text = "" if cell is None else str(cell)
        return text.removesuffix(" 00:00:00") if isinstance(cell, datetime) else text

    with path.open("rb") as file:
        sheet: Any = openpyxl.load_workbook(file, data_only=True).active
    if sheet.max_row * sheet.max_column > _MAX_CELL_COUNT:
        raise ValueError(f"it has over {_MAX_CELL_COUNT:,} cells")
    rows = [list(map(format_cell, row)) for row in sheet.iter_rows(values_only=True)]
    for left, top, _, bottom in (merged.bounds for merged in sheet.merged_cells.ranges):
        for row in rows[top:bottom]:
            row[left - 1] = rows[top - 1][left - 1]
    return rows
