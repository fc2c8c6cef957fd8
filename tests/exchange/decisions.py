"""A credit policy in one file, and its decisions as worked out by hand for 28 February 2027."""

from datetime import date

import polars as pl

POLICY = """
version: 1
name: employed
applies: segment = 'employed'
items:
  age: {value: "years_between(born, as_of)", cuts: [27], points: [0, 30]}
  income: {cuts: [30000], points: [0, 20]}
intercept: 100
---
version: 1
name: retired
applies: segment = 'retired'
items:
  means:
    table: {housing: {levels: [rent, own]}, pension: {cuts: [20000]}}
    points: [[100, 120], [125, 150]]
---
version: 1
name: decision
items:
  score: {value: "coalesce(employed_score, retired_score)"}
bands:
  cases:
    - {when: bankrupt, label: decline}
    - {when: score >= 125, label: accept}
  other_label: refer
"""
APPLICANTS = pl.DataFrame(
    [
        ("employed", date(2000, 2, 29), 40_000, "own", None, False),
        ("Employed", date(2000, 2, 28), 10_000, "own", None, False),
        ("retired", date(1950, 1, 1), None, "own", 15_000, False),
        ("retired", date(1950, 1, 1), None, "rent", 25_000, False),
        ("employed", date(1980, 1, 1), 90_000, "own", None, True),
    ],
    ["segment", "born", "income", "housing", "pension", "bankrupt"],
    orient="row",
)
DECISIONS = ["refer", "accept", "accept", "refer", "decline"]
