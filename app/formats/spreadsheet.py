"""CSV and XLSX output that spreadsheet applications display unchanged."""

import csv
import itertools
import locale
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from yolocore.errors import InputError
from yolocore.files import replace_atomically
from yolocore.language import tr

Cell = str | int | float | datetime | None

MAX_SHEET_ROWS = 1_048_576  # Excel's limits
MAX_SHEET_COLUMNS = 16_384
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_WIDTH_SAMPLE_ROWS = 200  # rows used to compute column widths


@dataclass(frozen=True)
class Sheet:
    """A table with a header. Its rows are read once, so they may come from a generator."""

    name: str
    header: Sequence[str]
    rows: Iterable[Sequence[Cell]]


def escape_formula(cell: str) -> str:
    """Prefix `cell` with an apostrophe if a spreadsheet would evaluate it as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unescape_formula(cell: str) -> str:
    """Invert `escape_formula`."""
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


@contextmanager
def open_csv_writer(path: Path, for_excel: bool, delimiter: str = ",") -> Iterator[Any]:
    """Yield a `csv.writer` that replaces `path` atomically on success.

    `for_excel` adds the byte order mark that Excel needs for non-ASCII text, and that scripts
    handle poorly.
    """
    encoding = "utf-8-sig" if for_excel else "utf-8"
    with (
        replace_atomically(path) as temporary_path,
        temporary_path.open("w", newline="", encoding=encoding, errors="backslashreplace") as file,
    ):
        yield csv.writer(file, delimiter=delimiter)


def write_table(path: Path, rows: Sequence[Sequence[object]]) -> None:
    """Write `rows` as machine-readable CSV, with commas and decimal points in every locale."""
    is_ascii = all(cell.isascii() for row in rows for cell in row if isinstance(cell, str))
    with open_csv_writer(path, for_excel=not is_ascii) as writer:
        writer.writerows(
            [escape_formula(cell) if isinstance(cell, str) else cell for cell in row]
            for row in rows
        )


def write_csv(path: Path, sheet: Sheet) -> None:
    """Write `sheet` as CSV, with the separators that Excel expects in the user's locale.

    Where the decimal sign is a comma, Excel would put each row of a plain CSV file into one cell,
    and read 48.137 as 48137.
    """
    delimiter, decimal_sign = get_locale_separators()

    def format_cell(cell: Cell) -> Cell:
        if isinstance(cell, float):
            return np.format_float_positional(cell, trim="-").replace(".", decimal_sign)
        if isinstance(cell, datetime):
            return cell.replace(tzinfo=None).isoformat(" ", "seconds")
        return escape_formula(cell) if isinstance(cell, str) else cell

    with open_csv_writer(path, for_excel=True, delimiter=delimiter) as writer:
        writer.writerows(
            map(format_cell, row) for row in itertools.chain([sheet.header], sheet.rows)
        )


def get_locale_separators() -> tuple[str, str]:
    """Return the list separator and the decimal sign of the user's locale."""
    if sys.platform == "win32":
        import winreg

        with winreg.OpenKey(winreg.HKEY_CURRENT_USER, r"Control Panel\International") as key:
            delimiter, decimal_sign = (
                winreg.QueryValueEx(key, name)[0][:1] for name in ("sList", "sDecimal")
            )
    else:
        delimiter, decimal_sign = ",", locale.localeconv()["decimal_point"]
    return (";" if delimiter in ("", decimal_sign) else delimiter), decimal_sign


def write_xlsx(path: Path, sheets: Iterable[Sheet]) -> None:
    """Write `sheets` in constant memory. Rows past `MAX_SHEET_ROWS` continue in new worksheets."""
    import xlsxwriter
    from xlsxwriter.exceptions import FileCreateError

    with (
        replace_atomically(path) as temporary_path,
        tempfile.TemporaryDirectory() as temporary_directory,
    ):
        options = {
            "constant_memory": True,
            "tmpdir": temporary_directory,
            "use_zip64": True,
            "remove_timezone": True,
            "default_date_format": "yyyy-mm-dd hh:mm:ss",
        }
        workbook = xlsxwriter.Workbook(temporary_path, options)
        try:
            for sheet in sheets:
                _add_sheet(workbook, sheet)
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from error  # the OSError that it wraps
        finally:
            for worksheet in workbook.worksheets():
                worksheet.row_data_fh.close()  # Windows cannot delete open temporary files


def _add_sheet(workbook: Any, sheet: Sheet) -> None:
    if len(sheet.header) > MAX_SHEET_COLUMNS:
        raise InputError(
            tr("A spreadsheet cannot hold more than {limit:,} columns.", limit=MAX_SHEET_COLUMNS)
        )
    rows = iter(sheet.rows)
    first_rows = list(itertools.islice(rows, _WIDTH_SAMPLE_ROWS))
    widths = [
        min(60, 4 + max(len(str(cell)) for cell in column))
        for column in itertools.zip_longest(sheet.header, *first_rows)
    ]
    bold = workbook.add_format({"bold": True, "bottom": 1})

    def add_worksheet(name: str) -> Any:
        worksheet = workbook.add_worksheet(name)
        worksheet.freeze_panes(1, 0)
        for column, (title, width) in enumerate(zip(sheet.header, widths, strict=True)):
            worksheet.set_column(column, column, width)
            worksheet.write_string(0, column, title, bold)
        return worksheet

    worksheet = add_worksheet(sheet.name)
    for index, row in enumerate(itertools.chain(first_rows, rows)):
        worksheet_index, row_index = divmod(index, MAX_SHEET_ROWS - 1)
        if worksheet_index and not row_index:
            worksheet = add_worksheet(f"{sheet.name} {worksheet_index + 1}")
        for column, cell in enumerate(row):
            if isinstance(cell, str):  # `write` would make a formula or a link of some text
                worksheet.write_string(
                    row_index + 1, column, cell.encode(errors="backslashreplace").decode()
                )
            elif isinstance(cell, datetime):
                worksheet.write_datetime(row_index + 1, column, cell)
            elif cell is not None:
                worksheet.write_number(row_index + 1, column, cell)
