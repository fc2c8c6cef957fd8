"""Exported SQL, run on the real engines."""

import os
import random
from datetime import UTC, date, datetime

import polars as pl
import pytest

import fastscore as fs
from fastscore.exchange.proof_rows import proof_rows
from fastscore.plan import plan_card
from tests.cases import CASES, card_from, frame_of
from tests.exchange.decisions import APPLICANTS, DECISIONS, POLICY
from tests.exchange.engines import DIALECTS, close_to
from tests.random_cards import random_card, random_frame

pytestmark = pytest.mark.parametrize("dialect", DIALECTS)

NUMERIC = [pl.Int8, pl.Int32, pl.Int64, pl.Float32, pl.Float64, pl.Float64, pl.Decimal(9, 2), pl.String]
FIRST_SEED = int(os.environ.get("FIRST_SEED", 0))


def run(engine, dialect, jobs, typed=True):
    """Each (card, frame, reasons) as its SELECT's output columns, with the single expression's result as `alone`."""
    queries = []
    for index, (card, frame, reasons) in enumerate(jobs):
        frame = frame.with_row_index("n").cast({"n": pl.Int64})
        schema = dict(frame.schema) | {"alone": pl.Float64()} if typed else None
        select = fs.export(card, "sql", dialect=dialect, schema=schema, keep=["n", "alone"], reasons=reasons)
        alone = f"SELECT *, {fs.to_sql(card, dialect, schema)} AS alone FROM table_{index}"
        queries.append((f"WITH input AS ({alone}) SELECT * FROM (\n{select}) AS steps", frame))
    results = [sorted(rows, key=lambda row: row["n"]) for rows in engine(queries)]
    return [{name: [row[name] for row in rows] for name in rows[0] if name != "n"} for rows in results]


def assert_like_fastscore(engine, dialect, jobs, typed=True):
    for (card, frame, reasons), found in zip(jobs, run(engine, dialect, jobs, typed), strict=True):
        expected = fs.score(card, frame, points=True, reasons=reasons, keep=[]).to_dict(as_series=False)
        expected = {"alone": expected["score"]} | expected
        if "prediction" in expected:  # each engine has its own exp
            expected["prediction"] = close_to(expected["prediction"], rel=1e-14, abs=1e-300)
        assert list(found) == list(expected)
        for name, values in expected.items():
            assert found[name] == values, f"{name} of {card.to_dict()} on {frame.schema}"


def test_the_worked_cases(engine, dialect, shared):
    cases = [param.values[0] for param in CASES]
    jobs = [(card_from(case["card"]), frame_of(case), case.get("reasons", 0)) for case in cases]
    for case, found in zip(cases, run(engine, dialect, jobs), strict=True):
        assert found["alone"] == found["score"], case["name"]
        for name, values in case["expect"].items():
            assert found[name] == (pytest.approx(values) if name == "prediction" else values), case["name"]


def test_random_cards_agree_to_the_last_bit(engine, dialect):
    seeds = range(FIRST_SEED, FIRST_SEED + 40)
    jobs = [(fs.Card.from_dict(random_card(s)), random_frame(s, 40, NUMERIC, [pl.String]), s % 3) for s in seeds]
    if dialect == "spark":  # its parser takes seconds over a long expression
        jobs = [job for job in jobs if len(fs.to_sql(job[0], dialect, job[1].schema)) < 4000][:10]
    if dialect == "sqlite":  # it has no decimals, and so no exact comparison of them with each other
        jobs = [(card, frame.cast({pl.Decimal(9, 2): pl.Float64}), reasons) for card, frame, reasons in jobs]
    assert_like_fastscore(engine, dialect, jobs)


def test_users_text_stays_text(engine, dialect):
    levels = [
        "it's",
        "a\\",
        "\\'; DROP TABLE t; --",
        "/* x",
        "two\n  lines",
        "{{ 1 }}",
        "${env:HOME}",
        "%s",
        "é😀",
        " ",
    ]
    column = "a\"b`c' -- /* \\"
    items = {
        "*/ x'\n-- \\": {"column": column, "levels": {level: n for n, level in enumerate(levels)}},
        "select": {"cuts": [1]},
    }
    bands = {"cuts": [3], "labels": ["{% raw %}'", "\\"]}
    card = fs.Card.from_dict({"version": 1, "name": "x\nDROP TABLE t; \\", "items": items, "bands": bands})
    frame = pl.DataFrame({column: [*levels, "else"], "select": [0.0] * 11})
    assert_like_fastscore(engine, dialect, [(card, frame, 0)], typed=False)
    text = fs.export(card, "sql", dialect=dialect)
    assert not any(mark in text for mark in ("{{", "{%", "${"))


def test_hard_numbers(engine, dialect):
    rng = random.Random(0)
    cuts = sorted(round(rng.uniform(0, 1000), rng.choice([4, 9, 20])) for _ in range(60))
    many_cuts = fs.Card.from_dict({"version": 1, "name": "cuts", "items": {"x": {"cuts": cuts}}})
    spellings = [
        "1e3",
        "+.5",
        "5.",
        "\t7\xa0",
        "\u20037",
        "0x10",
        "1_0",
        "1d",
        "1,5",
        "-nan",
        "Infinity",
        "",
        "1e",
        "\u0661",
    ]
    jobs = [
        (many_cuts, proof_rows([plan_card(many_cuts, {"x": pl.Float64()})]).select("x"), 0),
        (card_from("items: {x: {}}"), pl.DataFrame({"x": spellings}), 0),
        (card_from("items: {x: {cuts: [9007199254740993]}}"), pl.DataFrame({"x": [2**53, 2**53 + 1]}), 0),
        (card_from("items: {x: {}}\ntotal: {round: 6}"), pl.DataFrame({"x": [1e15, -2.5e-6]}), 0),
        (card_from("items: {x: {}}\nprediction: {link: logit}"), pl.DataFrame({"x": [-1e4, 1e4, 3]}), 0),
        (
            card_from("items: {a: {when: x > 0, points: 2000000000}, b: {when: x > 1, points: 2000000000}}"),
            pl.DataFrame({"x": [0, 1, 2]}),
            0,
        ),
    ]
    assert_like_fastscore(engine, dialect, jobs)


def test_integer_columns_taken_for_floats_still_divide_as_floats(engine, dialect):
    card = card_from(
        "items:\n  a: {value: x / y}\n  b:\n    value: coalesce(x, y) / abs(y)\n  c: {column: x, scale: 2}"
    )
    assert_like_fastscore(engine, dialect, [(card, pl.DataFrame({"x": [1, 7, 3], "y": [2, 0, -4]}), 0)], typed=False)


def test_a_long_card(engine, dialect):
    count = 50 if dialect == "spark" else 500  # Spark is slow to plan
    items = {f"i{n}": {"column": f"x{n % 7}", "cuts": [n % 5]} for n in range(count)}
    frame = pl.DataFrame({f"x{n}": [n, 3, None] for n in range(7)})
    assert_like_fastscore(
        engine, dialect, [(fs.Card.from_dict({"version": 1, "name": "wide", "items": items}), frame, 0)]
    )


def test_a_policy_gives_its_decisions_and_its_test_rows(engine, dialect, tmp_path):
    (policy := tmp_path / "policy.yaml").write_text(POLICY)
    options = {"dialect": dialect, "constants": {"as_of": "2027-02-28"}, "schema": APPLICANTS.schema, "keep": []}
    queries = [
        fs.export(policy, "sql", table=f"table_{n}", test_rows=tmp_path / "rows.parquet", **options) for n in (0, 1)
    ]
    proof = pl.read_parquet(tmp_path / "rows.parquet")
    given, tested = engine(list(zip(queries, [APPLICANTS, proof.select(APPLICANTS.columns)], strict=True)))
    assert [row["decision_band"] for row in given] == DECISIONS
    assert [row["decision_score"] for row in tested] == proof["expected_decision_score"].to_list()
    assert {date(2000, 2, 28), date(2000, 2, 29)} <= set(proof["born"])


def test_an_instant_keeps_its_zone(engine, dialect):
    instants = pl.Series("t", [datetime(2026, 12, 31, hour, 30, tzinfo=UTC) for hour in (22, 23)])
    frame = instants.dt.convert_time_zone("UTC" if dialect == "sqlite" else "Europe/Paris").to_frame()
    card = card_from("items: {a: {value: year(t)}, b: {when: t > timestamp '2026-12-31 23:00'}}")
    found = run(engine, dialect, [(card, frame, 0)])[0]
    assert found["score"] == fs.score(card, frame)["score"].to_list()
