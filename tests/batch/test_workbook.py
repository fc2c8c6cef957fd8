import openpyxl
import polars as pl
import pytest

import fastscore as fs

pytestmark = pytest.mark.usefixtures("either_way")
CARD = fs.Card.from_dict({"version": 1, "name": "c", "items": {"x": {"weight": 0.5}}})


def test_a_workbook_keeps_numbers_as_numbers_and_text_as_text(tmp_path):
    (tmp_path / "in.csv").write_text(
        "id,long,=note,x\n007,12345678901234567,=1+1,3\n8,1,{=A1},\n9,2,http://é.example,1.5\n", encoding="utf-8"
    )
    assert fs.run(CARD, tmp_path / "in.csv", tmp_path / "out.xlsx").rows == 3
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert list(sheet.values) == [
        ("id", "long", "=note", "x", "score", "unscored"),
        ("007", "12345678901234567", "=1+1", 3, 1.5, None),
        ("8", "1", "{=A1}", None, None, "missing: x"),
        ("9", "2", "http://é.example", 1.5, 0.75, None),
    ]
    assert {cell.data_type for row in sheet for cell in row} == {"s", "n"}


def test_floats_keep_every_digit(tmp_path):
    values = [0.1 + 0.2, 1 / 3, 2.0**53 + 2, 1e-300, 12345678901234568.0]
    fs.run(CARD, pl.DataFrame({"x": values}), tmp_path / "out.xlsx")
    assert [row[0] for row in openpyxl.load_workbook(tmp_path / "out.xlsx").active.values][1:] == values


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pl.select(x=pl.int_range(2**20)), "1,048,575 rows"),
        (pl.DataFrame({"x": [1], "essay": ["a" * 40_000]}), "'essay' holds text past"),
    ],
)
def test_what_a_sheet_cannot_hold_is_refused(tmp_path, frame, message):
    with pytest.raises(fs.DataError, match=message):
        fs.run(CARD, frame, tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["out.tsv", "out.jsonl", "out.csv.gz", "out.xls"])
def test_a_file_name_never_becomes_a_directory_unasked(tmp_path, name):
    with pytest.raises(fs.UsageError, match="not written"):
        fs.run(CARD, pl.select(x=1), tmp_path / name)
    fs.run(CARD, pl.select(x=1), f"{tmp_path / name}/")
    assert (tmp_path / name).is_dir()
