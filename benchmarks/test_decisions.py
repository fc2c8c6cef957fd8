"""A credit policy and a questionnaire, each beside the same logic written by hand in Polars."""

from datetime import date

import numpy as np
import polars as pl
import pytest

import fastscore as fs
from benchmarks.reference import scaled
from tests.exchange.decisions import POLICY

AS_OF = date(2027, 2, 28)
ANSWERS = {"Not at all": 0, "Several days": 1, "More than half the days": 2, "Nearly every day": 3}
SCALES = {"calm": [f"q{n}" for n in range(6)], "sleep": [f"q{n}" for n in range(6, 12)]}
NORMS = [[[30 + raw + 2 * age + sex for raw in range(37)] for age in range(3)] for sex in range(2)]


def causes(**cards):
    """The `unscored` columns, though with no check of the values."""
    return {
        f"{card}_unscored": pl.when(pl.col(f"{card}_score").is_null()).then(pl.lit(cause.replace("_", " ")))
        for cause, names in cards.items()
        for card in names
    }


def policy(rng, rows, folder):
    (path := folder / "policy.yaml").write_text(POLICY)
    frame = pl.DataFrame(
        {
            "segment": pl.Series(["employed", "retired"]).gather(rng.integers(2, size=rows)),
            "born": pl.Series(rng.integers(-9000, 13000, rows), dtype=pl.Int32).cast(pl.Date),
            "housing": pl.Series(["own", "rent"]).gather(rng.integers(2, size=rows)),
            "income": rng.uniform(0, 9e4, rows),
            "pension": rng.uniform(0, 4e4, rows),
            "bankrupt": rng.random(rows) < 0.02,
        }
    )
    born, column = pl.col("born").dt, pl.col
    is_early = (born.month() > AS_OF.month) | ((born.month() == AS_OF.month) & (born.day() > AS_OF.day))
    age = AS_OF.year - born.year() - is_early.cast(pl.Int32)
    owns, is_high = column("housing") == "own", column("pension") >= 20000
    means = pl.when(owns & is_high).then(150).when(owns).then(125).when(is_high).then(120).otherwise(100)
    band = pl.when("bankrupt").then(pl.lit("decline")).when(column("decision_score") >= 125).then(pl.lit("accept"))

    def by_hand(rows):
        return (
            rows.with_columns(
                employed_score=pl.when(segment="employed").then(
                    100 + 30 * (age >= 27) + 20 * (column("income") >= 3e4)
                ),
                retired_score=pl.when(segment="retired").then(means),
            )
            .with_columns(decision_score=pl.coalesce("employed_score", "retired_score"))
            .with_columns(
                decision_band=band.otherwise(pl.lit("refer")),
                **causes(not_applicable=["employed", "retired"], missing=["decision"]),
            )
        )

    return fs.load_all(path), {"constants": {"as_of": AS_OF}}, frame, by_hand, "decision_band"


def questionnaire(rng, rows, folder):
    answers = {
        name: pl.Series(list(ANSWERS)).gather(rng.integers(4, size=rows)) for names in SCALES.values() for name in names
    }
    frame = pl.DataFrame(
        answers | {"sex": pl.Series(["f", "m"]).gather(rng.integers(2, size=rows)), "age": rng.integers(18, 90, rows)}
    )
    axes = {"sex": {"levels": ["f", "m"]}, "age": {"cuts": [40, 65]}, "total_score": {"cuts": list(range(1, 37))}}
    rules = [
        {"name": scale, "inputs": [{"columns": names, "labels": ANSWERS}], "items": {name: {} for name in names}}
        for scale, names in SCALES.items()
    ]
    rules.append({"name": "total", "items": {"calm_score": {}, "sleep_score": {}}})
    rules.append({"name": "t", "items": {"t": {"table": axes, "points": NORMS}}})

    def by_hand(rows):
        numbers = {
            f"{scale}_score": pl.sum_horizontal(pl.col(names).replace_strict(ANSWERS))
            for scale, names in SCALES.items()
        }
        group = 3 * (pl.col("sex") == "m") + (pl.col("age") >= 40) + (pl.col("age") >= 65)
        return (
            rows.with_columns(**numbers)
            .with_columns(total_score=pl.col("calm_score") + pl.col("sleep_score"))
            .with_columns(t_score=pl.lit(pl.Series(np.ravel(NORMS))).gather(37 * group + pl.col("total_score")))
            .with_columns(**causes(missing=[*SCALES, "total", "t"]))
        )

    return [fs.Card.from_dict({"version": 1} | each) for each in rules], {}, frame, by_hand, "t_score"


@pytest.mark.parametrize("who", ["fastscore", "polars"])
@pytest.mark.parametrize("route", ["frame", "parquet"])
@pytest.mark.parametrize("job", [policy, questionnaire])
def test_decision(benchmark, job, route, who, tmp_path):
    cards, options, frame, by_hand, verdict = job(np.random.default_rng(0), scaled(4_000_000), tmp_path)
    frame.write_parquet(source := tmp_path / "in.parquet", compression="snappy", use_pyarrow=True)
    out, benchmark.group = tmp_path / "out.parquet", f"{job.__name__}, {route}"
    calls = {
        ("frame", "fastscore"): lambda: fs.score(cards, frame, **options),
        ("frame", "polars"): lambda: by_hand(frame.lazy()).collect(),
        ("parquet", "fastscore"): lambda: fs.run(cards, source, out, overwrite=True, **options),
        ("parquet", "polars"): lambda: by_hand(pl.scan_parquet(source)).sink_parquet(out, compression="snappy"),
    }
    found = benchmark.pedantic(calls[route, who], rounds=5, warmup_rounds=1)
    found = found if route == "frame" else pl.read_parquet(out)
    assert found[verdict].cast(pl.String).equals(by_hand(frame)[verdict].cast(pl.String))
