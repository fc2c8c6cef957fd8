"""Dates, constants, labels, segments, knock-outs, tables, and cards that read other cards."""

import json
from datetime import UTC, date, datetime
from pathlib import Path

import duckdb
import polars as pl
import pytest

import fastscore as fs
from tests.cases import card_from
from tests.cli.running import fastscore
from tests.exchange.decisions import APPLICANTS, DECISIONS, POLICY

AS_OF = {"constants": {"as_of": date(2027, 2, 28)}}


def scores(text, **columns):
    return fs.score(card_from(text), pl.DataFrame(columns))["score"].to_list()


def value(expression, **columns):
    return scores(f"items: {{x: {{value: {json.dumps(expression)}}}}}", **columns)


@pytest.fixture
def policy(tmp_path):
    (path := tmp_path / "policy.yaml").write_text(POLICY)
    return path


@pytest.mark.parametrize(("match", "expected"), [("loose", [5, 5, 1, 2, 0, 0]), ("exact", [5, 0, 1, 2, 0, 0])])
def test_a_cell_scores_the_same_by_every_route(tmp_path, match, expected, either_way):
    card = card_from(f"match: {match}\nitems: {{x: {{levels: {{owner: 5, a: 1, A: 2}}, other_points: 0}}}}")
    frame = pl.DataFrame({"x": ["owner", "Owner ", "a", "A", "a ", "rent"], "id": range(6)})
    frame.write_csv(tmp_path / "a.csv")
    frame.write_parquet(tmp_path / "a.parquet")
    stored = [frame.cast({"x": type}) for type in (pl.String, pl.Categorical, pl.Enum(frame["x"]))]
    for data in (*stored, tmp_path / "a.csv", tmp_path / "a.parquet"):
        assert fs.score(card, data)["score"].to_list() == expected
        fs.run(card, data, tmp_path / "out.parquet", overwrite=True)
        assert pl.read_parquet(tmp_path / "out.parquet")["score"].to_list() == expected
    assert duckdb.sql(f"SELECT {fs.to_sql(card)} FROM frame").pl().to_series().to_list() == expected


def test_nan_in_parquet_is_missing_to_duckdb(tmp_path):
    pl.DataFrame({"x": [1.0, 3.0, float("nan")]}).write_parquet(tmp_path / "a.parquet", use_pyarrow=True)
    sql = fs.to_sql(card_from("items: {x: {cuts: [2], points: [0, 10], missing_points: -5}}"))
    assert duckdb.sql(f"SELECT {sql} FROM '{tmp_path}/a.parquet'").fetchall() == [(0,), (10,), (-5,)]


def test_a_decimal_half_rounds_away_from_zero():
    halves = [1.005, -1.005, 2.675, 1.0049999999, 0.285]
    assert scores("items: {x: {}}\ntotal: {round: 2}", x=halves) == [1.01, -1.01, 2.68, 1.0, 0.29]


@pytest.mark.parametrize("stored", [pl.Date, pl.Datetime, pl.String])
def test_a_leap_day_child_is_a_year_older_on_the_first_of_march(stored):
    days = pl.Series([date(2001, 2, 28), date(2001, 3, 1), date(2004, 2, 29), date(1999, 2, 28), None]).cast(stored)
    assert value("years_between(date '2000-02-29', on)", on=days) == [0, 1, 4, -1, None]
    assert value("days_between(date '2000-02-29', on)", on=days) == [365, 366, 1461, -366, None]


def test_an_instant_is_read_on_its_own_clock():
    midnight = pl.Series([datetime(2026, 12, 31, 23, 30, tzinfo=UTC)])
    assert value("year(t)", t=midnight) == [2026]
    assert value("year(t)", t=midnight.dt.convert_time_zone("Europe/Paris")) == [2027]


def test_functions_have_the_values_that_duckdb_gives():
    columns = {"n": [-7, 7, 2**60 + 1], "x": [2.25, 0.5, 9.0], "s": ["ab%", "Abc", "é"]}
    frame = pl.DataFrame(columns)  # noqa: F841 (DuckDB finds it by name)
    for text in ("n % 3", "x % 2", "floor(-x)", "sqrt(x)", "ln(x)", "least(x, 1, 3)", "nullif(x, 9)", "length(s)"):
        assert value(text, **columns) == pytest.approx(
            [row[0] for row in duckdb.sql(f"SELECT {text} FROM frame").fetchall()]
        )
    assert value("s not like 'a_%'", **columns) == [0, 1, 1]
    assert value("case when x > 1 then ln(x - 1) else 0 end", **columns)[1] == 0


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("years_between(d, today())", "--constant"),
        ("date '2001-02-29' < d", "no date"),
        ("substr(s, 0) = 'a'", "from 1"),
    ],
)
def test_bad_expressions_name_their_remedy(expression, message):
    with pytest.raises(fs.CardError, match=message):
        value(expression)


def test_dates_in_a_csv_may_have_any_spelling(tmp_path):
    (path := tmp_path / "a.csv").write_text("id,born\n1,25/03/2000\n2,01/02/2001\n3,NA\n4,soon\n5,2002-01-05\n")
    scored = fs.score(card_from("items: {x: {value: month(born)}}"), path)
    assert scored["score"].to_list() == [3, 2, None, None, 1] and scored["born"][0] == "25/03/2000"
    assert scored["unscored"][2:4].to_list() == ["missing: x", "invalid: x"]


def test_a_struct_field_unless_a_column_has_its_name(tmp_path):
    card, frame = card_from("items: {applicant.age: {}}"), pl.DataFrame({"applicant": [{"age": 30}, None]})
    frame.write_parquet(tmp_path / "a.parquet")
    frame.write_ndjson(tmp_path / "a.jsonl")
    for data in (frame, frame.to_arrow(), tmp_path / "a.parquet", tmp_path / "a.jsonl"):
        assert fs.run(card, data, tmp_path / "out.parquet", keep=[], overwrite=True).scored == 1
    assert fs.score(card, frame.with_columns(pl.lit(1).alias("applicant.age")))["score"].to_list() == [1, 1]
    assert duckdb.sql(fs.export(card, "sql", schema=frame.schema, table="frame")).pl()["score"].to_list() == [30, None]
    with pytest.raises(fs.DataError, match="no such field; did you mean 'age'"):
        fs.score(card_from("items: {applicant.agee: {}}"), frame)


def test_labels_make_numbers_and_conditions(tmp_path):
    card = """
inputs:
  - {columns: [q], labels: {Never: 0, Often: 3}, missing_values: [Refused]}
  - {columns: [smokes], labels: {Yes: 1, No: 0}}
items: {q: {reverse: true}, smokes: {when: smokes, points: 10}}"""
    frame = pl.DataFrame({"q": ["never", "Often", "2", "Refused", "Maybe"], "smokes": ["Yes", "No", "1", "No", "No"]})
    frame.write_csv(tmp_path / "a.csv")
    for data in (frame, tmp_path / "a.csv"):
        scored = fs.score(card_from(card), data)
        assert scored["score"].to_list() == [13, 0, 11, None, None]
        assert scored["unscored"][3:].to_list() == ["missing: q", "invalid: q"]


@pytest.mark.parametrize("answer", ["Several days", 1, 1.0])
def test_a_ready_made_questionnaire_takes_its_texts_or_its_codes(answer):
    card = fs.load(Path(fs.__file__).parent / "exchange/cards/phq9.yaml")
    frame = pl.DataFrame(dict.fromkeys(card.columns, answer))
    assert fs.score(card, frame)["score"][0] == 9 == duckdb.sql(f"SELECT {fs.to_sql(card)} FROM frame").pl().item()


def test_one_file_makes_the_whole_decision(policy, either_way):
    scored = fs.score(policy, APPLICANTS, **AS_OF)
    assert scored["decision_band"].to_list() == DECISIONS
    assert scored["employed_unscored"].to_list()[:3] == [None, None, "not applicable"]
    assert fs.score(f"{policy}:decision", APPLICANTS, keep=[], **AS_OF)["band"].to_list() == DECISIONS


def test_a_card_carries_those_that_it_reads(policy, tmp_path):
    decision = fs.load(f"{policy}:decision")
    decision.save(tmp_path / "copy.yaml")
    assert fs.load(tmp_path / "copy.yaml") == decision
    policy.write_text(POLICY.replace("intercept: 100", "intercept: 101"))
    assert fs.load(f"{policy}:decision").rules_hash != decision.rules_hash
    policy.write_text("---".join(reversed(POLICY.split("---"))))
    with pytest.raises(fs.CardError, match="put that card first"):
        fs.load_all(policy)


def test_no_gate_or_statistic_counts_rows_that_a_card_is_not_for(policy, tmp_path):
    rows = pl.concat([APPLICANTS] * 100).with_columns(y=pl.int_range(pl.len()) % 2)
    summary = fs.run(policy, rows, tmp_path / "out", max_missing=0, rejects=tmp_path / "rejects.csv", **AS_OF)
    counts = summary.cards["employed"]
    assert (counts.scored, counts.not_applicable, counts.missing, summary.rejected) == (300, 200, 0, 0)
    card = fs.fit(rows, "y", card=f"{policy}:employed", **AS_OF)
    assert card.fit.rows == 300 == fs.evaluate(card, rows, "y", **AS_OF).counts["rows"]
    assert fs.drift(card, rows, **AS_OF).metrics["psi"] == 0 and "as_of" in card.columns
    assert fs.check(policy, rows, **AS_OF).cards["rows"].to_list() == [300, 200, 500]


def test_the_record_keeps_the_constant(policy, tmp_path):
    APPLICANTS.write_parquet(tmp_path / "a.parquet")
    call = ["run", policy, tmp_path / "a.parquet", "-o", tmp_path / "out", "--incremental"]
    assert "--constant" in fastscore(*call).err
    assert fastscore(*call, "--constant", "as_of=2027-02-28").status == 0
    assert "as_of" not in pl.read_parquet(tmp_path / "out").columns
    assert "2027-02-28" in fastscore(*call, "--constant", "as_of=2027-03-01").err
    assert "did you mean 'as_of'" in fastscore(*call, "--constant", "asof=2027-03-01").err


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_rename_works_in_every_command(tmp_path, suffix):
    frame = pl.DataFrame({"Annual income": range(200), "Bad": [0, 1] * 20 + [1] * 60 + [0] * 100})
    getattr(frame, f"write_{suffix}")(path := tmp_path / f"a.{suffix}")
    names = {"rename": {"Annual income": "income", "Bad": "bad"}}
    card = fs.fit(path, "bad", "kerby", columns=["income"], **names)
    assert card.columns == ("income",) and fs.score(card, path, **names).columns[:2] == frame.columns
    assert fs.run(card, path, tmp_path / "out.csv", **names).scored == 200
    assert fs.evaluate(card, path, "bad", **names).metrics["auc"] > 0.8
    assert fs.drift(card, path, **names).metrics["psi"] == 0 and fs.check(card, path, **names).cards["scored"][0] == 200
    assert fs.fit(path, "bad", card=card, **names).prediction == card.prediction
    assert (
        fs.compare(path, "bad", card=card, models=["logistic"], columns=["income"], draws=0, **names).models.height == 2
    )
    assert '"Annual income"' in fs.export(card, "sql", data=path, **names)


def test_a_table_is_shown_as_a_grid_and_checked(tmp_path):
    text = (
        "items:\n  t: {table: {sex: {levels: [f, [m, x]]}, raw: {cuts: [5, 9]}}, points: [[40, 50, 60], [41, 51, 61]]}"
    )
    assert scores(text, sex=["f", "x", "?"], raw=[9, 4, 4]) == [60, 41, None]
    card_from(text).save(tmp_path / "t.yaml")
    assert ["[5,", "9)", "50", "51"] in [
        line.split() for line in fastscore("show", tmp_path / "t.yaml").out.splitlines()
    ]
    with pytest.raises(fs.CardError, match=r"points\[1\]: 'raw' has 3 bins, so give a list of 3 here, not 2"):
        card_from(text.replace(", 61", ""))


def test_a_fitted_card_tells_not_given_from_too_high(shared):
    path = shared / "data/tables/hmeq.csv"
    scored = fs.score(fs.fit(path, "BAD", "points"), path, reasons=1)
    assert scored.filter(reason_1="DEBTINC")["DEBTINC"].null_count() == 0
    assert scored.filter(reason_1="DEBTINC is missing").height > 900
