import csv

import polars as pl
import pytest

import fastscore as fs

pytestmark = pytest.mark.usefixtures("either_way")


def card(**items):
    return fs.Card.from_dict({"version": 1, "name": "t", "items": items})


def test_rows_per_bin():
    frame = pl.DataFrame({"x": [1, 5, 5, -9, None, float("inf")]}, strict=False)
    result = fs.check(card(x={"cuts": [5], "weight": 2, "special": {-9: 4}}), frame)
    assert result.bins.select("kind", "points", "rows").rows() == [
        ("ordinary", 0, 1),
        ("ordinary", 2, 2),
        ("special", 8, 1),
        ("missing", None, 1),
        ("invalid", None, 1),
    ]
    assert result.cards.select("rows", "scored", "missing", "invalid").row(0) == (6, 4, 1, 1)


@pytest.mark.parametrize(
    ("item", "flags"),
    [
        ({"when": "x > 1"}, []),
        ({"when": "x > 9"}, ["never fires"]),
        ({"when": "x > 0"}, ["always fires"]),
        ({"column": "x", "cuts": [9]}, ["never varies"]),
        ({"column": "x", "cuts": [2, 9]}, ["empty bins"]),
        ({"column": "x", "levels": {7: 1}, "other_points": 0}, ["never fires"]),
        ({"column": "x", "levels": {1: 1}}, ["invalid values"]),
        ({"cases": [{"when": "x > 9", "points": 1}], "other_points": 0}, ["never fires"]),
        ({"column": "nothing"}, ["never fires"]),
        ({"column": "x", "weight": 0}, ["no weight"]),
    ],
)
def test_flags(item, flags):
    assert fs.check(card(i=item), pl.DataFrame({"x": [1, 2], "nothing": None})).flags["flag"].to_list() == flags


def test_files_of_different_types_add_up(tmp_path):
    pl.DataFrame({"x": [0.7, 0.1]}, {"x": pl.Float32}).write_parquet(tmp_path / "a.parquet")
    pl.DataFrame({"x": ["0.7", "oops", "oops"]}).write_parquet(tmp_path / "b.parquet")
    result = fs.check(card(x={"cuts": [0.7]}), tmp_path)
    assert result.bins["rows"].to_list() == [1, 2, 0, 2]
    assert "x = 'oops' (2)" in result.flags["detail"].item()


def test_no_rows():
    assert fs.check(card(x={}), pl.DataFrame(schema={"x": pl.Int8})).flags["flag"].to_list() == ["no rows"]


def test_without_data():
    edited = card(x={}).model_copy(update={"fit": {"method": "zscore", "rules_hash": card(y={}).rules_hash}})
    assert fs.check(edited).flags["flag"].to_list() == ["edited"]
    with pytest.raises(fs.CardError, match="beside numbers"):
        fs.check(card(x={"when": "x + 1 = 'a'"}))


def test_real_table(shared):
    path = shared / "data/tables/hmeq.csv"
    with path.open() as file:
        jobs = [row["JOB"] for row in csv.DictReader(file)]
    bins = fs.check(card(JOB={"levels": {"Mgr": 1, "Sales": 2}, "other_points": 0}), path).bins
    rows = dict(bins.select("bin", "rows").iter_rows())
    assert (rows["Mgr"], rows["Sales"], rows["missing"]) == (jobs.count("Mgr"), jobs.count("Sales"), jobs.count(""))
