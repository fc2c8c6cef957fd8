"""A small table, its card, and what a plain reading of the card gives."""

import csv
import io
import random

import fastscore as fs
from fastscore.sources import Wanted
from fastscore.sources.text import table

HOUSING = {"own": 12, "rent": 3, "café": 5}
HEADER = ["id", "name", "age", "income", "housing", "insured", "y"]


def card_of(inputs=(), **items):
    return fs.Card.from_dict({"version": 1, "name": "test", "inputs": list(inputs), "items": items})


CARD = card_of(
    age={"cuts": [30, 50]},
    income={"missing_points": -1},
    housing={"levels": HOUSING},
    cover={"when": "insured", "points": 100},
)


def people(count=40, seed=0):
    rng = random.Random(seed)
    rows = []
    for at in range(count):
        age, housing = rng.randint(18, 80), rng.choice(list(HOUSING))
        income = rng.randint(2_000, 8_000_000) / 4 if at % 7 else None
        name = rng.choice(["Zoë", "Lee, Ann", 'Bo "B" Ng'])
        rows.append([f"{at:05}", name, age, income, housing, rng.random() < 0.5, int(age > 45 or housing == "own")])
    return rows


def scores_of(rows):
    return [
        (age >= 30) + (age >= 50) + (-1 if income is None else income) + HOUSING[housing] + 100 * insured
        for _, _, age, income, housing, insured, _ in rows
    ]


def as_csv(rows, header=HEADER, spell=lambda cell: cell, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows([header, *(map(spell, row) for row in rows)])
    return text.getvalue()


def scan_table(path, cards=(), typed=(), columns=(), content=None, **options):
    return table.scan_table(path, Wanted(cards, columns, typed), options, content)


def read(text, cards=(), typed=(), name="t.csv", **options):
    return scan_table(name, cards, typed, content=text.encode(), **options).collect()


def column(cells, card=None, separator=",", **options):
    """The cells as column `x` of a file gives them: for the card, or by their content."""
    text = as_csv(enumerate(cells), ["id", "x"], delimiter=separator)
    return read(text, [card] if card else [], () if card else "all", **options)["x"].to_list()
