from datetime import datetime

import openpyxl
import pytest

from app.formats import spreadsheet
from app.formats.spreadsheet import Sheet, write_csv, write_xlsx
from yolocore.errors import Stopped

TAKEN = datetime(2026, 5, 17, 4, 30, 9)
SHEET = Sheet("Photos", ["name", "=猫", "when", "where"], [["=1+1", 3, TAKEN, -0.00005]])


@pytest.mark.parametrize(
    ("separators", "row"),
    [
        ((",", "."), "'=1+1,3,2026-05-17 04:30:09,-0.00005"),
        ((";", ","), "'=1+1;3;2026-05-17 04:30:09;-0,00005"),
    ],
)
def test_csv_follows_the_regional_settings(tmp_path, monkeypatch, separators, row):
    monkeypatch.setattr(spreadsheet, "get_locale_separators", lambda: separators)
    write_csv(tmp_path / "a.csv", SHEET)
    header = separators[0].join(["\ufeffname", "'=猫", "when", "where"])
    assert (tmp_path / "a.csv").read_text("utf-8").splitlines() == [header, row]


def test_xlsx_keeps_text_as_text_and_numbers_as_numbers(tmp_path):
    odd = Sheet("Odd", ["text"], [["0001"], ["http://a.example"], ["{=1}"], ["caf\udce9"]])
    write_xlsx(tmp_path / "a.xlsx", [SHEET, odd])
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert list(book["Photos"].values) == [tuple(SHEET.header), tuple(SHEET.rows[0])]
    assert [cell.data_type for cell in book["Photos"][2]] == ["s", "n", "d", "n"]
    assert {(cell.data_type, cell.hyperlink) for cell in book["Odd"]["A"]} == {("s", None)}


@pytest.mark.parametrize(("rows", "pages"), [(0, 1), (6, 2), (7, 3)])
def test_rows_past_the_limit_go_on_in_further_sheets(tmp_path, monkeypatch, rows, pages):
    monkeypatch.setattr(spreadsheet, "MAX_SHEET_ROWS", 4)
    write_xlsx(tmp_path / "a.xlsx", [Sheet("Boxes", ["n"], ([n] for n in range(rows)))])
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert book.sheetnames == ["Boxes", "Boxes 2", "Boxes 3"][:pages]
    assert [n for page in book for (n,) in list(page.values)[1:]] == list(range(rows))


@pytest.mark.parametrize("write", [write_csv, lambda path, sheet: write_xlsx(path, [sheet])])
def test_a_stopped_table_leaves_no_file(tmp_path, write):
    def rows():
        yield from [[1]] * 500
        raise Stopped

    with pytest.raises(Stopped):
        write(tmp_path / "table", Sheet("Boxes", ["n"], rows()))
    assert not list(tmp_path.iterdir())
