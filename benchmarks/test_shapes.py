"""Other cards and files than the reference job's, each beside plain Polars. Read it with -s."""

from functools import partial

import duckdb
import numpy as np
import polars as pl
import pyarrow.parquet as pq
import pytest

import fastscore as fs
from benchmarks.contenders import TOOLS, decode, race
from benchmarks.reference import LEVELS, NUMERIC, reference_card, reference_frame, scaled, write_lake

ROWS = scaled(4_000_000)
CARD = reference_card(seed=1)


def card_of(items, name="shape"):
    return fs.Card.from_dict({"version": 1, "name": name, "items": items})


def written_by(write):
    def make(folder):
        write(reference_frame(ROWS), folder / "all.parquet")

    return make


def by_duckdb(frame, path):
    duckdb.from_arrow(frame.to_arrow()).write_parquet(str(path))


def many_levels(folder):
    codes = pl.Series("code", np.random.default_rng(0).integers(0, 10_000, ROWS)).cast(pl.String)
    codes.to_frame().with_row_index("id").write_parquet(folder / "all.parquet")


def without_gaps(folder):
    for path in write_lake(folder, ROWS).iterdir():
        pq.write_table(pl.read_parquet(path).fill_null(500).to_arrow(compat_level=pl.CompatLevel.oldest()), path)


def usual(rows=ROWS, **options):
    return lambda folder: write_lake(folder, rows, **options)


Z_SCORES = card_of({name: {"center": 500, "scale": 150.5} for name in NUMERIC})
ITEMS = [(name, CARD.to_dict()["items"][name]) for name in CARD.items]
CONDITIONS = [
    f"({first} > {400 + 7 * n} and {second} <= {650 - 5 * n}) or {text} in ('level_1', 'level_{n % 3}')"
    for n, (first, second, text) in enumerate(zip([*NUMERIC] * 2, [*NUMERIC][5:] * 3, [*LEVELS] * 4, strict=False))
]
CODES = [{"values": [str(code) for code in range(first, 10_000, 5)], "points": first} for first in range(5)]
LONG = {
    f"{name}_{n}": reference_card(n).to_dict()["items"][name] | {"column": name} for n in range(25) for name, _ in ITEMS
}

# name: (what writes the files, the cards, the kept columns)
SHAPES = {
    "100 rows": (usual(100, files=1), [CARD], ["id"]),
    "one row group": (usual(files=1, row_group_size=ROWS), [CARD], ["id"]),
    "2,000 files": (usual(ROWS // 2, files=2000), [CARD], ["id"]),
    "zstd": (usual(compression="zstd"), [CARD], ["id"]),
    "written by DuckDB": (written_by(by_duckdb), [CARD], ["id"]),
    "written by Polars": (written_by(pl.DataFrame.write_parquet), [CARD], ["id"]),
    "all numeric": (usual(), [card_of(dict(ITEMS[:14]))], ["id"]),
    "z-scores": (usual(), [Z_SCORES], ["id"]),
    "z-scores, no gaps": (without_gaps, [Z_SCORES], ["id"]),
    "conditions": (usual(), [card_of({f"c{n}": {"when": when} for n, when in enumerate(CONDITIONS)})], ["id"]),
    "500 items": (usual(ROWS // 4), [card_of(LONG)], ["id"]),
    "10,000 levels": (many_levels, [card_of({"code": {"levels": CODES, "missing_points": 0}})], ["id"]),
    "ten cards": (
        usual(ROWS // 2),
        [card_of(reference_card(n).to_dict()["items"], f"c{n}") for n in range(10)],
        ["id"],
    ),
    "all columns kept": (usual(), [CARD], None),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_shape(shape, tmp_path):
    write, cards, keep = SHAPES[shape]
    lake, out = tmp_path / "lake", tmp_path / "scores.parquet"
    lake.mkdir()
    write(lake)
    ways = {name: partial(TOOLS[name], cards, lake, out, keep) for name in ("fastscore", "no loops", "polars")}
    floor = {"decode": (partial(decode, cards, lake, ["id"]), None)}
    print(f"\n\n{shape}", end="")
    race(
        {name: (work, out) for name, work in ways.items()} | floor, 51 if shape == "100 rows" else 5, cards, lake, keep
    )
