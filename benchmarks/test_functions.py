"""Every public function, on a small and a large table unlike the reference job's: skewed, counted and long-named."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import fastscore as fs
from benchmarks.reference import scaled


def table(rows):
    rng = np.random.default_rng(5)
    risk = rng.normal(size=rows)
    columns = {f"amount_{at}": np.exp(rng.normal(size=rows) + 0.2 * risk) for at in range(6)}
    columns |= {f"count_{at}": rng.poisson(3 + at, rows) for at in range(6)}
    for at, count in enumerate((3, 8, 30, 200)):
        places = (rng.random(rows) * count + risk).clip(0, count - 1).astype(int)
        columns[f"kind_{at}"] = pl.Series([f"category number {level}" for level in range(count)]).gather(places)
    frame = pl.DataFrame(columns).with_columns(y=(risk + rng.normal(size=rows) > 1).astype(np.int8))
    gappy = ("amount_0", "count_0", "kind_1")
    return frame.with_columns(pl.when(pl.Series(rng.random(rows) > 0.1)).then(name) for name in gappy)


@pytest.fixture(scope="module", params=[1000, 1_000_000])
def job(request, tmp_path_factory):
    frame, folder = table(max(1000, scaled(request.param))), tmp_path_factory.mktemp("table")
    frame.write_parquet(folder / "table.parquet")
    frame.write_csv(folder / "table.csv")
    (card := fs.fit(frame, "y", "points")).save(folder / "card.yaml")
    return card, frame, folder


def fitting(method):
    return lambda card, frame, folder: fs.fit(folder / "table.parquet", "y", method).fit.rows


# Each gives the number of rows that it covered.
CALLS = {
    "score": lambda card, frame, folder: fs.score(card, frame)["score"].count(),
    "expr": lambda card, frame, folder: frame.select(fs.expr(card, frame.schema))["score"].count(),
    "run": lambda card, frame, folder: fs.run(card, folder / "table.parquet", folder / "out", overwrite=True).scored,
    "check": lambda card, frame, folder: fs.check(card, folder / "table.parquet").cards["scored"][0],
    "evaluate": lambda card, frame, folder: fs.evaluate(card, folder / "table.parquet", "y").counts["evaluated"],
    "drift": lambda card, frame, folder: fs.drift(card, folder / "table.parquet").counts["rows"],
    "best_cuts": lambda card, frame, folder: (
        fs.best_cuts(folder / "table.parquet", "y").select(pl.col("left_rows") + pl.col("right_rows")).max().item()
    ),
    **{method: fitting(method) for method in ("burgess", "kerby", "zscore", "checklist", "points")},
    "dawes": lambda card, frame, folder: fs.fit(frame, method="dawes", signs="amount_0,amount_1,-count_1").fit.rows,
    "kerby from CSV": lambda card, frame, folder: fs.fit(folder / "table.csv", "y", "kerby").fit.rows,
    "screen": lambda card, frame, folder: fs.screen(folder / "table.parquet", "y").rows,
    "refit": lambda card, frame, folder: fs.fit(folder / "table.parquet", card=card, refit=True).fit.rows,
    "compare": lambda card, frame, folder: fs.compare(folder / "table.parquet", "y").counts["rows"],
}


@pytest.mark.parametrize("name", CALLS)
def test_function(benchmark, job, name):
    benchmark.group = f"functions, {job[1].height:,} rows"
    assert benchmark.pedantic(CALLS[name], job, rounds=1 if name == "compare" else 4) == job[1].height


COMMANDS = {
    "show": "show card.yaml",
    "export": "export card.yaml --to sql --data table.parquet",
    "run": "run card.yaml table.parquet -o scored --overwrite",
    "check": "check card.yaml table.parquet",
    "drift": "drift card.yaml table.parquet",
    "evaluate": "evaluate card.yaml table.parquet --target y",
    "evaluate --html": "evaluate card.yaml table.parquet --target y --html page.html",
    "screen": "screen table.parquet --target y",
    "kerby": "fit table.parquet --target y --method kerby -o fitted.yaml",
    "points": "fit table.parquet --target y --method points -o fitted.yaml",
    "points --html": "fit table.parquet --target y --method points -o fitted.yaml --html page.html",
    "compare": "compare table.parquet --target y",
}


@pytest.mark.parametrize("name", COMMANDS)
def test_command(benchmark, job, name):
    benchmark.group = f"commands, {job[1].height:,} rows"
    command = [sys.executable, "-m", "fastscore", *COMMANDS[name].split()]
    options = {"cwd": job[2], "capture_output": True, "check": True}
    assert benchmark.pedantic(subprocess.run, (command,), options, rounds=1 if name == "compare" else 2).stdout
