"""Round trips through real Spark."""

import pytest

import fastscore as fs
from tests.cases import card_from

pytestmark = pytest.mark.xdist_group("spark")

CARD = card_from("items: {x: {cuts: [2]}}")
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
