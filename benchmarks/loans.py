"""The tables of the reference jobs: loan accounts, with the skew, repeats and gaps of real ones."""

import os

import numpy as np
import polars as pl
import pyarrow.parquet as pq

import fastscore as fs

WORDS = {"product": 4, "housing": 5, "channel": 7, "purpose": 14, "occupation": 40, "district": 200}


def _numbers(rng, rows):
    return {
        "age": rng.integers(18, 90, rows, dtype="int32"),
        "income": np.round(rng.lognormal(10.5, 0.6, rows), -2),
        "balance": np.round(rng.gamma(1.2, 3000, rows), 2),
        "utilisation": np.round(rng.beta(1, 2.5, rows), 3),
        "late_payments": rng.poisson(0.7, rows),
        "enquiries": rng.poisson(2.0, rows).astype("int32"),
        "months_on_book": rng.integers(0, 240, rows),
        "credit_limit": rng.choice(np.arange(500, 20_500, 500), rows),
        "debt_ratio": rng.gamma(2, 0.15, rows).astype("float32"),
        "bureau_score": np.clip(rng.normal(680, 70, rows), 300, 850).astype("int32"),
        "accounts": rng.poisson(6, rows),
        "rate": np.round(rng.uniform(2, 25, rows), 2),
        "term": rng.choice([12, 24, 36, 48, 60], rows),
        "instalment": np.round(rng.lognormal(5.3, 0.7, rows)),
    }


def _scored(rng, rows):
    columns = [pl.Series(name, values) for name, values in _numbers(rng, rows).items()]
    for name, count in WORDS.items():
        levels = pl.Series(name, [f"{name} {level}" for level in range(count)])
        columns.append(levels.gather(rng.zipf(1.3, rows) % count))
    columns[1::4] = [column.set(pl.Series(rng.random(rows) < 0.08), None) for column in columns[1::4]]
    return columns


def loans(rows, width=21, seed=0):
    """An id and 20 scored columns, then more of the same kinds up to `width`."""
    rng = np.random.default_rng(seed)
    columns = [pl.Series("id", np.arange(rows) + seed * rows), *_scored(rng, rows)]
    while len(columns) < width:
        columns += [column.alias(f"{column.name}_{len(columns)}") for column in _scored(rng, rows)]
    return pl.DataFrame(columns[:width])


def loans_card():
    rng = np.random.default_rng(0)
    items = {}
    for name, values in _numbers(rng, 10_000).items():
        cuts = sorted({round(float(cut), 2) for cut in np.quantile(values, [0.1, 0.3, 0.5, 0.7, 0.9])})
        items[name] = {"cuts": cuts, "points": rng.integers(0, 50, len(cuts) + 1).tolist()}
    for name, count in WORDS.items():
        groups = [[f"{name} {level}" for level in range(first, count, 4)] for first in range(4)]
        items[name] = {"levels": [{"values": group, "points": int(rng.integers(50))} for group in groups]}
    items = {name: item | {"missing_points": int(rng.integers(50))} for name, item in items.items()}
    return fs.Card.from_dict({"version": 1, "name": "loans", "items": items, "reasons": "below"})


def write_loans(folder, rows, width=21, files=4):
    """Snappy files, as pyarrow writes them by default."""
    folder.mkdir(parents=True)
    for number in range(files):
        table = loans(rows // files, width, number).to_arrow(compat_level=pl.CompatLevel.oldest())
        pq.write_table(table, folder / f"part-{number:04}.parquet")
    os.sync()  # or the first contender would pay for writing the files out
    return folder
