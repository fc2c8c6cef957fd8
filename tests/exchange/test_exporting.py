"""The export and import commands, their options, and the test rows."""

import contextlib
import math
import sqlite3
from decimal import Decimal
from pathlib import Path

import duckdb
import polars as pl
import pytest

import fastscore as fs
from fastscore.cli.demo.applicants import applicants
from tests.cases import card_from
from tests.cli.running import fastscore
from tests.exchange.test_sql import NUMERIC
from tests.random_cards import random_card, random_frame

CARDS = Path(fs.__file__).parent / "exchange" / "cards"
POINTS = CARDS / "points.yaml"


def rows_for(card, folder, schema=None):
    fs.export(card, "sql", schema=schema, test_rows=folder / "rows.parquet")
    return pl.read_parquet(folder / "rows.parquet")


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_deployment_is_proved_with_the_test_rows(tmp_path, suffix):
    rows, sql = tmp_path / f"rows.{suffix}", tmp_path / "model.sql"
    keep = "expected_score,expected_band,expected_reason_1"
    assert (
        fastscore(
            "export", POINTS, "--to", "sql", "--keep", keep, "--reasons", 1, "-o", sql, "--test-rows", rows
        ).status
        == 0
    )
    with duckdb.connect() as database:
        getattr(database, f"read_{suffix}")(str(rows)).create("input")
        found = database.sql(sql.read_text()).pl()
    for name in ("score", "band", "reason_1"):
        assert found[name].to_list() == found[f"expected_{name}"].to_list()
    assert set(found["band"]) == {"decline", "refer", "accept", None}


def test_rows_lie_at_and_beside_each_boundary_in_its_own_type(tmp_path):
    card = card_from("""
inputs: [{columns: [whole], min: 0, missing_values: [99]}]
items:
  whole: {cuts: [10]}
  money: {cuts: [2.5]}
  real: {when: real > 0.3}
  job: {levels: {a: 1, b: 2}}
  burden: {value: debt / income, cuts: [0.37]}
  order: {when: first < second}
""")
    schema = dict.fromkeys(card.columns, pl.Float64) | {"whole": pl.UInt8, "money": pl.Decimal(9, 2), "job": pl.String}
    rows = rows_for(card, tmp_path, schema)
    scored = rows.drop_nulls("expected_score")
    assert {0, 9, 10, 11, 98, 100} <= set(scored["whole"]) and {99, None} <= set(rows["whole"])
    assert {Decimal("2.49"), Decimal("2.50"), Decimal("2.51")} <= set(scored["money"])
    assert {math.nextafter(0.3, 0), 0.3, math.nextafter(0.3, 1)} <= set(scored["real"])
    assert set(rows["job"]) == {"a", "b", " A", "unlisted", None}
    near = scored.filter((pl.col("debt") / pl.col("income") - 0.37).abs() < 1e-15)
    assert set(near["expected_points_burden"]) == {0, 1}
    near = scored.filter((pl.col("first") - pl.col("second")).abs() < 1e-15)
    assert set(near["expected_points_order"]) == {0, 1}


def test_rows_hold_the_other_columns_that_the_query_selects(tmp_path):
    schema = {"id": pl.String, "day": pl.Date, "tags": pl.List(pl.Int8), "x": pl.Int64}
    rows = rows_for(card := card_from("items: {x: {cuts: [5]}}"), tmp_path, schema)
    assert rows.select(*schema).schema == schema and rows["id"].is_unique().all()
    with pytest.raises(fs.UsageError, match="CSV cannot hold column 'tags'"):
        fs.export(card, "sql", schema=schema, test_rows=tmp_path / "rows.csv")


def test_rows_reach_every_case(tmp_path):
    card = fs.load(CARDS / "news2.yaml")
    rows = rows_for(card, tmp_path).drop_nulls("expected_score")
    assert set(fs.score(card, rows).filter(spo2_scale=2, spo2=94)["expected_points_spo2"]) == {0, 1}
    assert set(rows["expected_band"]) == {"low", "low-medium", "medium", "high"}


def test_rows_can_be_made_for_random_cards(tmp_path):
    for seed in range(12):
        card, schema = fs.Card.from_dict(random_card(seed)), random_frame(seed, 1, NUMERIC).schema
        rows = rows_for(card, tmp_path, schema)
        assert fs.score(card, rows)["score"].equals(rows["expected_score"])


def test_assumed_types_are_stated_and_can_be_replaced(tmp_path):
    card = card_from("""
items:
  a: {levels: {1: 1, 2: 2}}
  b: {levels: {007: 1}}
  c: {levels: {true: 1}}
  d: {when: d = 'x' and e > 1}
""")
    for text in (fs.to_sql(card), fs.export(card, "sql")):
        assert "--   double: a, e\n--   boolean: c\n--   text: b, d\n" in text
    assert "--   double: e\n" in fs.export(card, "sql", types={"a": "text"})

    pl.DataFrame({"id": [1], "debt": [1], "income": [4], "late_payments": [0], "housing": ["own"]}).write_parquet(
        sample := tmp_path / "sample.parquet"
    )
    sql = fastscore("export", POINTS, "--to", "sql", "--data", sample).out
    assert "Assumed" not in sql
    found = duckdb.sql(f"WITH input AS (FROM '{sample}') FROM ({sql})").pl()
    assert found.equals(fs.score(POINTS, sample, points=True).lazy().collect())


@pytest.mark.parametrize("method", ["kerby", "zscore", "points"])
def test_a_fitted_card_goes_to_sql_with_its_csv_sample(method, tmp_path):
    applicants(600, 0).write_csv(sample := tmp_path / "sample.csv")
    card = fs.fit(sample, target="defaulted", method=method, columns=["age", "debt", "late_payments"])
    found = duckdb.sql(fs.export(card, "sql", data=sample, table="people").replace('"people"', f"'{sample}'")).pl()
    assert found["score"].to_list() == fs.score(card, pl.read_csv(sample))["score"].to_list()


def test_the_table_is_a_name_or_a_dbt_reference():
    assert "FROM {{ source('raw', 'people') }}\n" in fs.export(POINTS, "sql", table="{{ source('raw', 'people') }}")
    assert 'FROM "raw"."x; --"\n' in fs.export(POINTS, "sql", table="raw.x; --")


@pytest.mark.parametrize(
    ("items", "options", "message"),
    [
        ("{x: {}}", {"dialect": "oracle"}, "choose --dialect from duckdb"),
        ("{x: {}}", {"types": {"x": "money"}}, "choose from double"),
        ("{x: {}}", {"types": {"y": "text"}}, "does not read"),
        ("{x: {}}", {"reasons": 2}, "gives no reasons"),
        ("{x: {}}", {"keep": ["Score"]}, "cannot tell the columns 'Score', 'score' apart"),
        ("{x: {}, X: {}}", {}, "cannot tell the columns 'x', 'X' apart"),
        ("{'{{ x }}': {}}", {}, "would run as a template"),
        (f"{{{'x' * 60}: {{}}}}", {"dialect": "postgres"}, "at 63 bytes"),
        ("{x: {}}", {"test_rows": "rows.txt"}, "parquet or .csv"),
        ("{x: {levels: {=1+1: 1}}}", {"test_rows": "rows.csv"}, "as a formula"),
    ],
)
def test_refusals_name_their_cause_and_write_nothing(items, options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(fs.UsageError, match=message):
        fs.export(card_from(f"items: {items}"), "sql", "out.sql", **options)
    assert not list(tmp_path.iterdir())


def test_the_card_is_never_overwritten(tmp_path):
    fs.load(POINTS).save(card := tmp_path / "card.yaml")
    for source in (card, f"{card}:points"):
        assert fastscore("export", source, "--to", "sql", "-o", card).status == 2
    assert fs.load(card) == fs.load(POINTS)


def test_the_commands_make_a_round_trip(tmp_path):
    pmml, card = tmp_path / "model.pmml", tmp_path / "card.yaml"
    assert fastscore("export", POINTS, "--to", "pmml", "-o", pmml).status == 0
    assert "--skip band" in fastscore("import", pmml, "-o", card).err
    assert fastscore("import", pmml, "-o", card, "--skip", "band").status == 0
    assert "--overwrite" in fastscore("import", pmml, "-o", card, "--skip", "band").err
    rows = rows_for(POINTS, tmp_path)
    assert fs.score(card, rows)["score"].to_list() == rows["expected_score"].to_list()


@pytest.mark.xdist_group("spark")
def test_a_spark_dataframe_is_scored_without_a_udf(spark, tmp_path):
    from pyspark.sql import functions
    from pyspark.sql.pandas.types import to_arrow_schema

    rows = rows_for(POINTS, tmp_path)
    frame = spark.read.parquet(str(tmp_path / "rows.parquet"))
    sql = fs.to_sql(POINTS, dialect="spark", schema=pl.Schema(to_arrow_schema(frame.schema)))
    scored = frame.withColumn("score", functions.expr(sql))
    assert [row.score for row in scored.collect()] == rows["expected_score"].to_list()


def test_sqlite_reads_the_text_that_an_imported_csv_leaves_in_a_column_of_numbers():
    card = fs.Card.from_dict({"version": 1, "name": "c", "items": {"x": {"cuts": [3], "missing_points": 7}}})
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE t (x REAL)")
        database.executemany("INSERT INTO t VALUES (?)", [("1",), ("4.5",), ("",), (None,), ("about 5",)])

        def scores(schema):
            return [score for (score,) in database.execute(f"SELECT {fs.to_sql(card, 'sqlite', schema)} FROM t")]

        assert scores(None) == [0, 1, 7, 7, None]
        assert scores({"x": pl.Int64})[:4] == [0, 1, 7, 7]


def test_the_proof_of_a_wide_card_grows_in_one_direction(tmp_path):
    card = fs.Card.from_dict({"version": 1, "name": "wide", "items": {f"x{at}": {"cuts": [5]} for at in range(450)}})
    fs.export(card, "sql", test_rows=tmp_path / "proof.parquet")
    proof = pl.read_parquet(tmp_path / "proof.parquet")
    scored = proof.drop_nulls("expected_score")
    assert proof.height < 2000
    assert all(proof[name].has_nulls() and {4.999999999999999, 5} <= set(scored[name]) for name in card.columns)
