import datetime as dt

import polars as pl
import pytest

import fastscore as fs
from fastscore.errors import DataError
from tests.sources.text.tables import CARD, HEADER, card_of, people, scan_table, scores_of

openpyxl = pytest.importorskip("openpyxl")

ROWS = people()
TABLE = [HEADER, *ROWS]
NUMBER = card_of(x={})


@pytest.fixture
def book(tmp_path):
    def write(**sheets):
        workbook = openpyxl.Workbook()
        workbook.remove(workbook.active)
        for name, rows in sheets.items():
            sheet = workbook.create_sheet(name)
            for row in rows:
                sheet.append(row)
        workbook.save(tmp_path / "t.xlsx")
        return tmp_path / "t.xlsx"

    return write


@pytest.mark.parametrize(
    "sheets",
    [
        {"data": TABLE},
        {"notes": [["About", "this"], ["a", "survey"]], "empty": [], "data": TABLE},
        {"data": [[], ["A title"], [], *([None, *row] for row in TABLE[:9]), [], *([None, *row] for row in TABLE[9:])]},
        {"data": [HEADER, *([None if cell is None else str(cell) for cell in row] for row in ROWS)]},
    ],
)
def test_scores_and_fitted_card(book, sheets):
    path, twin = book(**sheets), pl.DataFrame(ROWS, HEADER, orient="row")
    scored = fs.score(CARD, path, keep=["id"]).lazy().collect()
    assert scored.select("id", "score").rows() == list(zip(twin["id"], scores_of(ROWS), strict=True))
    assert fs.fit(path, target="y", method="zscore").items == fs.fit(twin, target="y", method="zscore").items


def test_the_choice_of_sheet(book):
    path = book(first=[["x"], [1]], second=[["x"], [2]])
    with pytest.raises(DataError, match=r"'first' or 'second'.*--sheet"):
        scan_table(path, [NUMBER])
    with pytest.raises(DataError, match="no sheet 'third'"):
        scan_table(path, [NUMBER], sheet="third")
    for sheet in ("Second", "2"):
        assert scan_table(path, [NUMBER], sheet=sheet).collect()["x"].to_list() == [2]


def test_cells_lose_nothing(book):
    cells = [0.1234567890123, 1e-12, "007", 7, True, dt.date(2024, 2, 1), "#DIV/0!", "late text"]
    path = book(data=[["id", "x"], *([1, 1] for _ in range(1100)), *([1, cell] for cell in cells)])
    assert scan_table(path).collect()["x"].tail(8).to_list() == [
        *("0.1234567890123", "1e-12", "007", "7", "true", "2024-02-01", "#DIV/0!", "late text")
    ]


def test_a_stored_number_is_never_read_as_thousands(book):
    path = book(data=[["id", "x"], [1, 1.234], [2, "2,5"]])
    with pytest.raises(DataError, match=r"sheet 'data', row 2.*--decimal"):
        scan_table(path, [NUMBER]).collect()
    assert scan_table(path, [NUMBER], decimal=",").collect()["x"].to_list() == [1.234, 2.5]
    path = book(data=[["rate", "x"], ["0,5", 1.234]])
    assert scan_table(path, [NUMBER]).collect()["x"].to_list() == [1.234]


def test_an_empty_workbook(book):
    with pytest.raises(DataError, match="is empty"):
        scan_table(book(data=[]))


def test_a_point_in_a_text_cell_is_not_taken_for_a_stored_number(book):
    path = book(data=[["rate", "share", "x"], ["10,8", 0.25, "19.700"], [1, 0.5, 420]])
    with pytest.raises(DataError, match=r"'19.700' in column 'x' is ambiguous"):
        scan_table(path, [NUMBER]).collect()
    assert scan_table(path, [NUMBER], decimal=",").collect()["x"].to_list() == [19700, 420]
