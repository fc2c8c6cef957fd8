"""Whole commands on a tiny file, and planning long cards."""

import compileall
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import fastscore as fs
from benchmarks.reference import reference_card, reference_frame
from fastscore.engine.computation import Computation

FASTSCORE = str(Path(sys.executable).with_name("fastscore"))
COMMANDS = {
    "import polars": [sys.executable, "-c", "import polars"],
    "help": [FASTSCORE, "--help"],
    "run on Parquet": [FASTSCORE, "run", "card.yaml", "tiny.parquet", "-o", "out.parquet", "--overwrite"],
    "run on CSV": [FASTSCORE, "run", "card.yaml", "tiny.csv", "-o", "out.csv", "--overwrite"],
}


@pytest.mark.benchmark(group="start-up")
@pytest.mark.parametrize("command", COMMANDS)
def test_command(benchmark, tmp_path, command):
    compileall.compile_dir(Path(fs.__file__).parent, quiet=1)  # as an installed wheel is
    reference_card().save(tmp_path / "card.yaml")
    reference_frame(100).write_parquet(tmp_path / "tiny.parquet")
    reference_frame(100).write_csv(tmp_path / "tiny.csv")
    options = {"cwd": tmp_path, "capture_output": True}
    assert benchmark.pedantic(subprocess.run, (COMMANDS[command],), options, rounds=10, warmup_rounds=1).returncode == 0


LONG_CARDS = {
    "items": lambda count: {f"i{n}": {"column": "x", "cuts": [n]} for n in range(count)},
    "cuts": lambda count: {"x": {"cuts": list(range(count))}},
    "levels": lambda count: {"t": {"levels": {str(n): n + 1 for n in range(count)}}},
}


@pytest.mark.benchmark(group="planning")
@pytest.mark.parametrize("count", [200, 2_000, 20_000])
@pytest.mark.parametrize("kind", LONG_CARDS)
def test_planning(benchmark, kind, count, monkeypatch):
    monkeypatch.setattr(Computation, "_repays_loops", lambda *_: False)  # as in a new process
    card = fs.Card.from_dict({"version": 1, "name": "long", "items": LONG_CARDS[kind](count)})
    frame = pl.DataFrame({"x": [99.0], "t": ["99"]})
    assert (
        benchmark.pedantic(fs.score, (card, frame), rounds=1)["score"][0] == 100
    )  # once: a second call reuses the plan
