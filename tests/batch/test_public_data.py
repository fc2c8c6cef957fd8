"""Cards as a person would write them, on public data, against calculations that share no code with fastscore."""

import csv

import duckdb
import polars as pl
import pytest

from tests.cli.running import fastscore

pytestmark = pytest.mark.usefixtures("either_way")
PAROLE = """
version: 1
name: parole
items:
  young: {when: age < 30}
  repeat: {when: multiple.offenses = 1}
  short_stay: {when: time.served < 4 and max.sentence >= 12}
  state: {when: "state in (1, 3)"}
bands: {cuts: [3], labels: [low, high]}
"""

HMEQ = """
version: 1
name: hmeq
intercept: 500
items:
  DEBTINC: {cuts: [30, 42.5], points: [40, 25, -30], missing_points: -50, reason: Debt}
  DELINQ: {cuts: [1, 3], points: [20, -10, -45], missing_points: 15, reason: Arrears}
  JOB: {levels: {Office: 14, ProfExe: 9, Sales: -12}, other_points: 0, missing_points: 11}
  cover: {value: LOAN / VALUE, cuts: [0.25], points: [3, -4]}
reasons: below
"""


@pytest.fixture(params=["csv", "parquet"])
def score(request, shared, tmp_path):
    """Run a card on a table, as it is or as a lake that DuckDB partitioned; return its rows and their scores."""

    def run(table, key, card, *flags):
        source = data = shared / "data/tables" / table
        if request.param == "parquet":
            data = tmp_path / "lake"
            numbered = f"select row_number() over () as line, * from read_csv('{source}')"
            duckdb.execute(f"copy ({numbered}) to '{data}' (format parquet, partition_by ({key}))")
        (tmp_path / "card.yaml").write_text(card)
        summary = fastscore("run", tmp_path / "card.yaml", data, "-o", tmp_path / "out", "--json", *flags).json
        scores = pl.read_parquet(tmp_path / "out")
        with source.open() as file:
            rows = list(csv.DictReader(file))
        assert summary["rows"] == len(rows)
        return rows, scores.sort("line") if "line" in scores else scores

    return run


def test_parole_burgess_count(score):
    rows, scores = score("parole.csv", "state", PAROLE)
    counts = [
        (float(row["age"]) < 30)
        + (row["multiple.offenses"] == "1")
        + (float(row["time.served"]) < 4 and int(row["max.sentence"]) >= 12)
        + (row["state"] in ("1", "3"))
        for row in rows
    ]
    assert scores["score"].to_list() == counts
    assert scores["band"].to_list() == ["high" if count >= 3 else "low" for count in counts]


def hmeq_by_formula(row):
    if not row["VALUE"]:
        return None, None, None
    debt, late, job = row["DEBTINC"], row["DELINQ"], row["JOB"]
    earned = {
        "Debt": -50 if not debt else 40 if float(debt) < 30 else 25 if float(debt) < 42.5 else -30,
        "Arrears": 15 if not late else 20 if float(late) < 1 else -10 if float(late) < 3 else -45,
        "JOB": {"": 11, "Office": 14, "ProfExe": 9, "Sales": -12}.get(job, 0),
        "cover": 3 if float(row["LOAN"]) / float(row["VALUE"]) < 0.25 else -4,
    }
    short = {name: best - earned[name] for name, best in zip(earned, (40, 20, 14, 3), strict=True)}
    reasons = sorted((name for name in short if short[name] > 0), key=lambda name: -short[name])
    return 500 + sum(earned.values()), *[*reasons, None, None][:2]


def test_hmeq_scorecard_with_reasons(score):
    rows, scores = score("hmeq.csv", "JOB", HMEQ, "--reasons", 2)
    assert scores.select("score", "reason_1", "reason_2").rows() == [hmeq_by_formula(row) for row in rows]


def test_bfi_five_scales_in_one_pass(score, shared):
    keys = pl.read_csv(shared / "data/tables/bfi.keys.csv").drop("rownames").to_dict(as_series=False)
    cards = [
        f"version: 1\nname: {scale}\ntotal: {{method: mean, min_items: 3}}\n"
        f"inputs: [{{columns: [{', '.join(item.lstrip('-') for item in items)}], min: 1, max: 6}}]\nitems:\n"
        + "".join(f"  {item[1:]}: {{reverse: true}}\n" if item[0] == "-" else f"  {item}: {{}}\n" for item in items)
        for scale, items in keys.items()
    ]
    rows, scores = score("bfi.csv", "gender, education", "---\n".join(cards))
    for scale, items in keys.items():
        answers = [
            [7 - int(row[item[1:]]) if item[0] == "-" else int(row[item]) for item in items if row[item.lstrip("-")]]
            for row in rows
        ]
        assert scores[f"{scale}_score"].to_list() == [sum(of) / len(of) if len(of) >= 3 else None for of in answers]
