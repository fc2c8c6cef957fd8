"""Rows at and beside a card's boundaries, with the results that a deployment must give."""

import itertools
import math
import random
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import polars as pl

from fastscore.engine import Extras, with_scores
from fastscore.engine.polars.program import inline
from fastscore.exchange.boundaries import Row, around, comparisons, crossings
from fastscore.exchange.branches import bare_column
from fastscore.plan import ItemPlan, Plan
from fastscore.plan.build import any_of
from fastscore.plan.nodes import INTEGER, TEXT, Const, Type

MOST_COMBINATIONS = 2_000  # of the values of one item's columns
POOL = 2_000  # random rows among which to look for the ends of each band
PREFIX = "expected_"


def proof_rows(plan: Plan, reasons: int = 0, keep: Mapping[str, Type] = {}) -> pl.DataFrame:
    """Each row changes one item's columns in a row that has a score. The same card always gives the same rows.

    The columns in `keep` are added, so that the exported query runs on the rows as it stands.
    """
    schema = {name: _storable(plan.columns.type_of(name)) for name in plan.card.columns}
    values = _values(plan, schema)
    chance = random.Random(0)
    usable = {name: _usable(plan, pl.Series(name, values[name], schema[name])) for name in schema}
    base = {name: max(options, key=_plainness) for name, options in usable.items()}

    def frame(changes: Iterable[Row], columns: Iterable[str] = schema) -> pl.DataFrame:
        listed = list(changes)
        return pl.DataFrame([pl.Series(n, [row.get(n, base[n]) for row in listed], schema[n]) for n in columns])

    for item in plan.items:
        options = [{}, *_combinations(item, usable, chance)]
        earns = frame(options, item.columns).select(inline(item.points).is_not_null()).to_series()
        base |= options[earns.arg_max() or 0]

    changes: list[Row] = [{}, *({name: value} for name in schema for value in values[name])]
    for item in plan.items:
        changes += (
            _combinations(item, {n: [*usable[n], None] for n in item.columns}, chance) if len(item.columns) > 1 else []
        )
        for left, right in comparisons([item.bin]):
            if not (bare_column(left) and isinstance(right, Const)):
                changes += crossings(left, right, base, schema)
    rows = frame(changes)
    if plan.band is not None:
        pool = frame({name: chance.choice(options) for name, options in usable.items()} for _ in range(POOL))
        rows = pl.concat([rows, _ends_of_bands(plan, pool)])
    rows = rows.unique(maintain_order=True)
    extra = {name: type for name, type in ({"row": INTEGER} | dict(keep)).items() if name not in schema}
    keys = [_key(type).alias(name) for name, type in extra.items() if not name.startswith(PREFIX)]
    rows = rows.select(*keys, pl.all())
    return with_scores([plan.card], rows.lazy(), Extras(True, reasons, PREFIX)).collect()


def _key(type: Type) -> pl.Expr:
    """The row's number, where the type can hold it."""
    number = pl.int_range(1, pl.len() + 1).cast(type, strict=False)
    return number if type.is_integer() or type in (TEXT, pl.Float64) else pl.lit(None, type)


def _storable(type: Type) -> Type:
    return type if type.is_numeric() or type == pl.Boolean else TEXT


def _values(plan: Plan, schema: dict[str, Type]) -> dict[str, list[Any]]:
    """For each column: what it is compared with, the neighbours of that, and what is missing or invalid."""
    values: dict[str, list[Any]] = {name: [] for name in schema}
    for left, right in comparisons(item.bin for item in plan.items):
        if (name := bare_column(left)) and isinstance(right, Const) and right.value is not None:
            values[name] += around(right.value, schema[name])
    for name, type in schema.items():
        values[name] += ["unlisted"] if type == TEXT else []
        values[name] += [around(number, type)[0] for number in (1, 2) if type != TEXT or len(values[name]) < 2]
        values[name] += [None, math.nan, math.inf, -math.inf] if type.is_float() else [None]
    return {name: list(dict.fromkeys(options)) for name, options in values.items()}


def _usable(plan: Plan, values: pl.Series) -> list[Any]:
    """Those that are neither missing nor invalid."""
    if not plan.columns.is_usable(values.name):
        return [None]
    reading = plan.columns.read(values.name, as_number=False)
    sound = values.to_frame().filter(~inline(any_of(reading.missing, reading.invalid))).to_series().to_list()
    return sound or [None]


def _plainness(value: Any) -> tuple[bool, bool]:
    """The base row avoids zero, which makes a poor divisor, long digits, and negative codes."""
    return value != 0, len(str(value)) < 12 and "-" not in str(value)


def _combinations(item: ItemPlan, values: dict[str, list[Any]], chance: random.Random) -> Iterator[Row]:
    options = [values[name] for name in item.columns]
    picks: Iterable[Any] = itertools.product(*options)
    if len(options) > 1 and math.prod(map(len, options)) > MOST_COMBINATIONS:
        picks = ([chance.choice(each) for each in options] for _ in range(MOST_COMBINATIONS))
    return (dict(zip(item.columns, pick, strict=True)) for pick in picks)


def _ends_of_bands(plan: Plan, pool: pl.DataFrame) -> pl.DataFrame:
    results = with_scores([plan.card], pool.lazy(), keep=[]).with_row_index().drop_nulls("score").sort("score", "index")
    ends = results.filter(pl.col("band").is_first_distinct() | pl.col("band").is_last_distinct())
    return pool[ends.collect()["index"]]
