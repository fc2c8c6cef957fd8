"""A small card, lakes for it, and its score worked out in plain Python."""

import json
from pathlib import Path

import polars as pl

import fastscore as fs

RULES = {
    "version": 1,
    "name": "small",
    "inputs": [{"columns": ["age"], "min": 0, "max": 120}],
    "items": {"age": {"cuts": [30, 60], "points": [1, 2, 4]}, "home": {"levels": {"own": 10}, "other_points": 0}},
    "bands": {"cuts": [10], "labels": ["low", "high"]},
}
CARD = fs.Card.from_dict(RULES)
OTHER_CARD = fs.Card.from_dict({**RULES, "intercept": 100})


def people(start, rows=10):
    ids = range(start, start + rows)
    ages = [None if number % 7 == 3 else number * 13 % 90 for number in ids]
    homes = ["own" if number % 3 else "rent" for number in ids]
    return pl.DataFrame({"id": ids, "age": ages, "home": homes}, {"id": pl.Int64, "age": pl.Int64, "home": pl.String})


def expected(frame, intercept=0):
    return [
        None if age is None else intercept + (1 if age < 30 else 2 if age < 60 else 4) + 10 * (home == "own")
        for age, home in frame.select("age", "home").iter_rows()
    ]


def put(path, frame):
    path.parent.mkdir(parents=True, exist_ok=True)
    frame.write_parquet(path)
    return path


def write_lake(folder, zones=("05", "06"), files=2, rows=10):
    for number in range(len(zones) * files):
        put(folder / f"zone={zones[number // files]}" / f"f{number % files:04}.parquet", people(number * rows, rows))
    return folder


def read(folder, *keys):
    if folder.suffix == ".csv":
        return pl.read_csv(folder)
    return pl.read_parquet(folder, hive_schema=dict.fromkeys(keys, pl.String) or None, glob=False)


def part(folder, number):
    (path,) = folder.glob(f"part-{number:05}.*.parquet")
    return path


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def record_of(out):
    (path,) = [out] if out.is_file() else out.rglob("_fastscore.parquet")
    return json.loads(pl.read_parquet_metadata(path)["fastscore"])
