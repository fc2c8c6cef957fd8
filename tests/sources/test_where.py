"""`--where` on columns that are no partition keys, against DuckDB."""

import math
from datetime import UTC, date, datetime, timedelta

import duckdb
import polars as pl
import pytest

import fastscore as fs
from fastscore import sources
from tests.batch.lakes import put
from tests.cases import card_from

CARD = card_from("items: {id: {cuts: [10]}}")
ROWS = pl.DataFrame(
    {
        "id": range(40),
        "a.b": [None if n % 9 == 0 else n / 4 for n in range(40)],
        "kind": [("new", "old", None)[n % 3] for n in range(40)],
        "day": [date(2027, 1, 1) + timedelta(n) for n in range(40)],
        "y": [n % 2 for n in range(40)],
    }
)


@pytest.fixture(params=["parquet", "csv"])
def lake(request, tmp_path):
    for number, part in enumerate(ROWS.iter_slices(10)):
        path = tmp_path / f"lake/zone.id={number // 2}/{number}.{request.param}"
        path.parent.mkdir(parents=True, exist_ok=True)
        getattr(part, f"write_{request.param}")(path)
    return tmp_path / "lake"


@pytest.mark.parametrize(
    "condition",
    [
        '"a.b" > 4.25',
        'not "a.b" between 2 and 7',
        "kind = 'old' and \"zone.id\" = 1",
        "kind is null or \"zone.id\" = '0'",
        "day >= '2027-01-30' or day in ('2027-01-02', '2027-01-05')",
        "id / 2 < abs(3 - y)",
    ],
)
def test_rows_are_filtered_as_sql_would(lake, tmp_path, condition):
    whole = ROWS.with_columns((pl.col("id") // 20).alias("zone.id"))
    expected = [id for (id,) in duckdb.from_arrow(whole.to_arrow()).filter(condition).select("id").fetchall()]
    assert fs.score(CARD, lake, where=condition)["id"].cast(int).to_list() == expected
    assert fs.evaluate(CARD, lake, where=condition).counts["rows"] == len(expected)
    for name, options in (("out", {"incremental": True}), ("out.parquet", {"keep": ["id"]})):
        assert fs.run(CARD, lake, tmp_path / name, where=condition, **options).rows == len(expected)
        assert pl.read_parquet(tmp_path / name)["id"].cast(int).to_list() == expected


def test_nan_is_missing_and_row_groups_are_pruned(tmp_path):
    path = put(tmp_path / "a.parquet", pl.DataFrame({"id": [1, 2, 3], "x": [math.nan, 1, 9]}))
    rows = sources.scan(path, read={"where": "x > 5"})
    assert rows.collect()["id"].to_list() == [3]
    assert 'col("x") > 5' in rows.explain().partition("SELECTION")[2].replace(")) > (", ") > ").replace(
        "dyn float: ", ""
    )


def test_times_are_in_the_zone_of_their_column(tmp_path):
    times = pl.Series([datetime(2027, 1, 1, hour, tzinfo=UTC) for hour in range(3)]).dt.convert_time_zone("Asia/Tokyo")
    path = put(tmp_path / "a.parquet", pl.DataFrame({"id": [0, 1, 2], "at": times}))
    for moment in ("2027-01-01 10:00", "2027-01-01T01:00Z"):
        assert fs.score(CARD, path, where=f"at >= '{moment}'")["id"].to_list() == [1, 2]


@pytest.mark.parametrize(
    ("condition", "error", "message"),
    [
        ("kind > 3", fs.DataError, "column kind, holds '(new|old)', .* constant.$"),
        ("knd = 'new'", fs.DataError, "has no column 'knd'"),
        ("id > 99", fs.DataError, "No row passes"),
        ("id + 1", fs.UsageError, "not a condition"),
    ],
)
def test_a_bad_condition_publishes_nothing(lake, tmp_path, condition, error, message):
    with pytest.raises(error, match=message):
        fs.run(CARD, lake, tmp_path / "out", where=condition)
    assert not (tmp_path / "out").exists()
