"""Round trips through real Spark."""

from datetime import UTC

import duckdb
import polars as pl
import pyarrow.parquet as pq
import pytest

import fastscore as fs
from tests.parquet.files import CARD, pages, varied

pytestmark = pytest.mark.xdist_group("spark")

INSTANTS = ["9999-12-31 00:00:00", "0001-01-01 00:00:00", "1500-03-01 12:00:00", "2024-06-01 01:02:03.000004"]


@pytest.mark.parametrize("calendar", ["CORRECTED", "LEGACY"])
@pytest.mark.parametrize(("name", "options"), [("out", {}), ("out.parquet", {}), ("out", {"partition_by": ["score"]})])
def test_timestamps_come_back_as_they_went(spark, tmp_path, name, options, calendar):
    for setting in ("int96", "datetime"):
        spark.conf.set(f"spark.sql.parquet.{setting}RebaseModeInWrite", calendar)
    rows = ", ".join(f"({x}, timestamp '{at}', date '{at[:10]}')" for x, at in enumerate(INSTANTS))
    spark.sql(f"select * from values {rows} as t(x, at, day)").repartition(2).write.parquet(str(tmp_path / "in"))
    fs.run(CARD, tmp_path / "in", tmp_path / name, **options)
    found = spark.read.parquet(str(tmp_path / name))
    assert dict(found.dtypes)["at"] == "timestamp"
    rows = found.orderBy("x").selectExpr("cast(at as string)", "cast(day as string)").collect()
    assert [tuple(row) for row in rows] == [(at, at[:10]) for at in INSTANTS]


def test_one_file_cannot_hold_two_calendars(spark, tmp_path):
    for calendar, day in (("LEGACY", "1500-03-01"), ("CORRECTED", "2020-01-01")):
        spark.conf.set("spark.sql.parquet.datetimeRebaseModeInWrite", calendar)
        spark.sql(f"select 1 as x, date '{day}' as day").write.mode("append").parquet(str(tmp_path / "in"))
    with pytest.raises(fs.DataError, match=r"dates before 1900 .*'day'"):
        fs.run(CARD, tmp_path / "in", tmp_path / "out.parquet")
    assert fs.run(CARD, tmp_path / "in", tmp_path / "out.parquet", keep=["x"]).rows == 2


@pytest.mark.parametrize("writer", ["pyarrow", "polars", "duckdb", "spark"])
def test_four_readers_filter_what_four_writers_wrote(spark, tmp_path, writer):
    table, path, out = varied(60_000), tmp_path / "in.parquet", tmp_path / "out.parquet"
    indexes = {"write_page_index": True, "bloom_filter_options": {"text": {"ndv": 20_000}}, "data_page_size": 2000}
    pq.write_table(table, source := tmp_path / "source.parquet", row_group_size=12_000, **indexes)
    if writer == "pyarrow":
        path = source
    elif writer == "polars":
        pl.read_parquet(source).write_parquet(path, row_group_size=11_000, data_page_size=2000)
    elif writer == "duckdb":
        duckdb.read_parquet(str(source)).write_parquet(str(path), row_group_size=10_240)
    else:
        settings = {"parquet.block.size": 300_000, "parquet.bloom.filter.enabled#text": "true"}
        spark.read.parquet(str(source)).coalesce(1).write.options(**settings).parquet(str(tmp_path / "spark"))
        (path,) = (tmp_path / "spark").glob("part-*")
    fs.run(CARD, path, out)
    assert pq.read_metadata(out).num_row_groups == pq.read_metadata(path).num_row_groups > 2
    assert pages(path).items() <= pages(out).items()

    wanted = [
        row
        for row in table.to_pylist()
        if row["x"] in (2, 3, 4) and (row["text"] == "name 041232" or row["id"] > 59_990)
    ]
    condition = "score = 1 and (text = 'name 041232' or id > 59990)"
    filters = [[("score", "=", 1), ("text", "=", "name 041232")], [("score", "=", 1), ("id", ">", 59_990)]]
    spark.conf.set("spark.sql.files.maxPartitionBytes", 200_000)  # each split finds its row groups by their offsets
    assert spark.read.parquet(str(out)).where("id >= 0").count() == table.num_rows
    found = [
        pq.read_table(out, filters=filters).to_pylist(),
        pl.scan_parquet(out).filter(pl.sql_expr(condition)).collect().to_dicts(),
        duckdb.read_parquet(str(out)).filter(condition).pl().to_dicts(),
        spark.read.parquet(str(out)).where(condition).orderBy("id").toArrow().to_pylist(),
    ]
    spark.conf.unset("spark.sql.files.maxPartitionBytes")
    for rows in found:
        instants = [{**row, "at": row["at"].replace(tzinfo=UTC)} for row in rows]  # INT96 names no zone
        assert instants == [{**row, "score": 1, "unscored": None} for row in wanted]


def test_spark_keeps_its_own_types_and_comments(spark, tmp_path):
    rows = spark.sql("select 1 as x, interval '1-2' year to month as term, 'a' as other")
    rows.withMetadata("x", {"comment": "a count"}).write.parquet(str(tmp_path / "in"))
    fs.run(CARD, tmp_path / "in", tmp_path / "out", keep=["term", "x"])
    found = spark.read.parquet(str(tmp_path / "out"))
    assert found.dtypes == [
        ("term", "interval year to month"),
        ("x", "int"),
        ("score", "bigint"),
        ("unscored", "string"),
    ]
    assert found.schema["x"].metadata == {"comment": "a count"}


def test_the_orphans_of_a_stream_do_not_count(spark, tmp_path):
    spark.range(5).toDF("x").write.parquet(str(tmp_path / "source"))
    stream = spark.readStream.schema("x long").parquet(str(tmp_path / "source")).writeStream.trigger(availableNow=True)
    stream.start(str(tmp_path / "lake"), checkpointLocation=str(tmp_path / "checkpoint")).awaitTermination(60)
    (tmp_path / "lake/part-00001-orphan.parquet").hardlink_to(next((tmp_path / "lake").glob("part-*")))
    assert (
        fs.run(CARD, tmp_path / "lake", tmp_path / "out").rows
        == spark.read.parquet(str(tmp_path / "lake")).count()
        == 5
    )
