"""A day at a time, into each kind of table that others share."""

import os
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from threading import Barrier

import polars as pl
import pytest

import fastscore as fs
from tests.batch.lakes import CARD, OTHER_CARD, RULES, expected, people, put
from tests.batch.tables import KINDS, Table, day
from tests.sources.s3 import s3, s3_server  # noqa: F401

THEIRS = people(900, 4).with_columns(
    pl.col("age").cast(pl.Int32),
    score=pl.lit(0.5),
    unscored=pl.lit(None, pl.String),
    band=pl.lit("theirs"),
    reviewer=pl.lit("someone"),
    day=pl.Series([date(2027, 1, 1)] * 2 + [date(2026, 12, 31)] * 2),
)


@pytest.fixture(params=KINDS)
def table(request):
    return Table(request.param, request)


@pytest.fixture
def lake(tmp_path):
    for number in (1, 2, 3):
        day(tmp_path / "lake", number, 10 * (number - 1))
    return tmp_path / "lake"


def test_days_are_added_and_redone_one_at_a_time(table, lake):
    fs.run(CARD, lake / "day=2027-01-01", table.out)
    with pytest.raises(fs.UsageError, match="--replace-partitions") as refusal:
        fs.run(CARD, lake / "day=2027-01-02", table.out)
    assert "--overwrite" not in str(refusal.value)
    fs.run(CARD, lake, table.out, where="day > '2027-01-01'", replace_partitions=True)
    for _ in range(2):
        assert fs.run(OTHER_CARD, lake / "day=2027-01-02", table.out, replace_partitions=True).rows == 10
    found = table.read()
    assert found["score"].to_list() == expected(people(0)) + expected(people(10), 100) + expected(people(20))
    assert found["day"].to_list() == [date(2027, 1, 1 + row // 10) for row in range(30)]
    fs.run(CARD, lake / "day=2027-01-03", table.out, overwrite=True)
    assert table.read()["id"].to_list() == list(range(20, 30))


def test_rows_fit_the_table_that_a_platform_made(table, lake):
    table.create(THEIRS)
    before = table.read()
    fs.run(CARD, lake, table.out, replace_partitions=True)
    found = table.read()
    assert found.schema == before.schema
    assert found["score"].to_list() == [*expected(people(0, 30)), 0.5, 0.5]
    assert found.tail(2).equals(before.tail(2))
    with pytest.raises(fs.UsageError, match="did not write"):
        fs.run(CARD, lake, table.out, overwrite=True)


def test_the_rows_are_partitioned_as_the_table_is(table):
    table.create(THEIRS)
    rows = people(0, 4).with_columns(day=pl.Series(["2027-01-01", None, "2027-01-05", None]))
    for _ in range(2):
        fs.run(CARD, rows, table.out, replace_partitions=True)
    assert table.read()["id"].to_list() == [0, 1, 2, 3, 902, 903]
    with pytest.raises(fs.UsageError, match="partitioned by day"):
        fs.run(CARD, rows, table.out, append=True, partition_by=["band"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"extra": pl.lit(1)}, "no column 'extra'"),
        ({"age": pl.lit(30.5)}, "'age' must be written as Int32"),
        ({"reviewer": pl.lit(1)}, "'reviewer' is String"),
    ],
)
def test_rows_that_do_not_fit_are_refused_by_their_column(table, tmp_path, change, message):
    table.create(THEIRS)
    path = put(tmp_path / "lake/day=2027-01-01/a.parquet", people(0).with_columns(**change))
    with pytest.raises(fs.DataError, match=message):
        fs.run(CARD, path.parent, table.out, replace_partitions=True)
    assert table.read().height == 4


def test_a_score_that_is_no_longer_whole_names_the_key_that_mends_it(table, lake):
    fs.run(CARD, lake / "day=2027-01-01", table.out, append=True)
    halves = {**RULES, "intercept": 30.5}
    with pytest.raises(fs.DataError, match=r"'score' is Int64 .*round: 0"):
        fs.run(fs.Card.from_dict(halves), lake / "day=2027-01-02", table.out, append=True)
    fs.run(fs.Card.from_dict(halves | {"total": {"round": 0}}), lake / "day=2027-01-02", table.out, append=True)
    assert table.read()["score"].to_list() == expected(people(0)) + expected(people(10), 31)


def test_append_takes_each_file_once(table, lake):
    fs.run(CARD, lake / "day=2027-01-01", table.out)
    fs.run(CARD, lake / "day=2027-01-02", table.out, append=True)
    late = day(lake, 2, 50, name="late") / "late.parquet"
    os.utime(lake / "day=2027-01-02/a.parquet")
    for again in ("day=2027-01-01", "day=2027-01-02"):
        with pytest.raises(fs.DataError, match=rf"took .*{again}/a.parquet on"):
            fs.run(CARD, lake / again, table.out, append=True)
    fs.run(CARD, late, table.out, append=True)
    fs.run(CARD, put(late, people(60)), table.out, append=True)  # the same name, with other rows
    assert table.read()["id"].to_list() == [*range(20), *range(50, 70)]


def test_the_gates_know_the_earlier_days(table, tmp_path):
    lake = tmp_path / "lake"
    fs.run(CARD, day(lake, 1, 0, 200), table.out, replace_partitions=True)
    put(
        lake / "day=2027-01-02/a.parquet",
        people(200, 200).with_columns(home=pl.lit("boat")).with_columns(age=pl.when(pl.col("id") < 210).then("age")),
    )
    with pytest.raises(fs.GateError, match=r"(?s)unlike OUT's earlier rows.*a.parquet: first in row 7, 11, 12"):
        fs.run(CARD, lake / "day=2027-01-02", table.out, replace_partitions=True)
    with pytest.raises(fs.GateError, match="from 200 rows to 5"):
        fs.run(CARD, day(lake, 1, 0, 5), table.out, replace_partitions=True)


def test_rejects_follow_their_day(table, lake, request):
    rejects = Table(table.kind, request, "rejects")
    options = {"keep": ["id"], "rejects": rejects.out, "replace_partitions": True}
    summary = fs.run(CARD, lake, table.out, **options)
    assert (summary.rows, summary.rejected, summary.missing) == (26, 4, 4)
    assert rejects.read().select("id", "home", "unscored").rows()[:2] == [
        (3, "rent", "missing: age"),
        (10, "own", "missing: age"),
    ]
    put(lake / "day=2027-01-02/a.parquet", people(10).fill_null(40))
    fs.run(CARD, lake / "day=2027-01-02", table.out, **options)
    assert rejects.read()["id"].to_list() == [3, 24]
    assert table.read().select("id", pl.col("day").dt.day()).rows() == [
        (id, 1 + id // 10) for id in range(30) if id not in (3, 24)
    ]


@pytest.mark.parametrize("exists", [True, False])
@pytest.mark.parametrize("kind", ["delta", "iceberg"])
def test_runs_on_different_days_may_overlap(kind, exists, lake, request):
    table, together = Table(kind, request), Barrier(3, timeout=60)
    if exists:
        fs.run(OTHER_CARD, lake / "day=2027-01-01", table.out)

    def run(folder):
        fs.run(CARD, folder, table.out, replace_partitions=True, progress=lambda done, _: done and together.wait())

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(run, lake.iterdir()))
    assert table.read()["score"].to_list() == expected(people(0, 30))
    for folder in lake.iterdir():
        with pytest.raises(fs.DataError, match="took"):
            fs.run(CARD, folder, table.out, append=True)


def test_a_first_day_without_rejects(table, lake, request):
    rejects = Table(table.kind, request, "rejects")
    for folder in (day(lake, 4, 0, 3), lake / "day=2027-01-02"):
        fs.run(CARD, folder, table.out, rejects=rejects.out, replace_partitions=True)
    assert rejects.read()["id"].to_list() == [10, 17]


def test_a_table_without_partitions_has_none_to_replace(table):
    with pytest.raises(fs.UsageError, match="needs partitions"):
        fs.run(CARD, people(0), table.out, replace_partitions=True)
    for start in (0, 10):
        fs.run(CARD, people(start), table.out, append=True)
    assert table.read()["score"].to_list() == expected(people(0, 20))


@pytest.mark.parametrize("cells", [[("a", 1), ("b", 2)], [("a", 1), ("a", 2)], [(None, 1)], [("a b/%", 2), (None, 1)]])
def test_only_the_pairs_of_keys_that_a_run_produces_are_replaced(table, cells):
    def rows(start, cells):
        return people(start, len(cells)).hstack(pl.DataFrame(cells, {"k": pl.String, "n": pl.Int64}, orient="row"))

    grid = [(k, n) for k in ("a", "b", None, "a b/%") for n in (1, 2)]
    fs.run(CARD, rows(0, grid), table.out, partition_by=["k", "n"])
    fs.run(CARD, rows(100, cells), table.out, replace_partitions=True)
    staying = [(id, *cell) for id, cell in enumerate(grid) if cell not in cells]
    assert table.read().select("id", "k", "n").rows() == staying + [(id, *cell) for id, cell in enumerate(cells, 100)]
