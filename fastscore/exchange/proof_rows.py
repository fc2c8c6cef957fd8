"""Rows at and beside a card's boundaries, with the results that a deployment must give."""

import itertools
import math
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from fastscore.card import Card
from fastscore.card.items import columns_in
from fastscore.card.needs import needs_of
from fastscore.engine import Extras, collect_scores, with_scores
from fastscore.engine.polars.program import inline
from fastscore.exchange.boundaries import Row, around, comparisons, crossings
from fastscore.exchange.branches import bare_column
from fastscore.plan import Plan, plan_cards
from fastscore.plan.build import any_of, is_null, negate
from fastscore.plan.nodes import INTEGER, TEXT, Column, Const, Node, Type
from fastscore.plan.values import located

MOST_COMBINATIONS = 2_000  # of the values of one item's columns
MOST_APART = 200  # columns that are varied one at a time
POOL = 2_000  # random rows among which to look for the ends of each band
PREFIX = "expected_"
_DATES = [date(1980, 2, 29), date(2000, 12, 31), date(2020, 3, 1), date(2026, 2, 28)]
_ENDLESS = (math.inf, -math.inf)


def proof_rows(plans: Sequence[Plan], reasons: int = 0, keep: Mapping[str, Type] = {}) -> pl.DataFrame:
    """Each row changes one item's columns in a row that has a score. The same cards always give the same rows.

    The columns in `keep` are added, so that the exported query runs on the rows as it stands.
    """
    cards = [plan.card for plan in plans]
    stored = {name: located(name, plan.columns.schema) for plan in plans for name in plan.card.columns}
    schema = {name: _storable(column.type) for name, column in stored.items()}
    lineage = list(dict.fromkeys(each for plan in plan_cards(cards, schema) for each in plan.lineage))
    values, chance = _values(lineage, schema), random.Random(0)
    usable = _usable(lineage, values, schema)
    usual = {name: max(options, key=_plainness) for name, options in usable.items()}

    def frame(changes: Iterable[Row], base: Row, columns: Iterable[str] = schema) -> pl.DataFrame:
        listed = list(changes)
        changed: dict[str, dict[int, Any]] = {name: {} for name in columns}
        for place, row in enumerate(listed):
            for name, value in row.items():
                changed[name][place] = value
        return pl.DataFrame([_changed(name, schema[name], base[name], len(listed), changed[name]) for name in changed])

    def settle(base: Row, names: Iterable[str], card: Card, is_wanted: Node) -> None:
        columns = card.columns_behind(names)
        options = [{}, *_combinations(columns, usable, chance)]
        columns = tuple(dict.fromkeys([*columns, *card.columns_behind(columns_in(*filter(None, [card.applies])))]))
        if columns:
            base |= options[frame(options, base, columns).select(inline(is_wanted)).to_series().arg_max() or 0]

    parts = []
    for plan in lineage:
        card, base = plan.card, dict(usual)
        if card.applies:
            settle(base, columns_in(card.applies), card, negate(plan.reach.aside))
        for item in plan.items:
            settle(base, item.columns, card, negate(is_null(item.points)))
        changes: list[Row] = [{}, *_each_value(card.columns, values, usable)]
        for item in plan.items:
            if len(columns := card.columns_behind(item.columns)) > 1:
                changes += _combinations(columns, {name: [*usable[name], None] for name in columns}, chance)
            for left, right in comparisons([item.bin]):
                if not (bare_column(left) and isinstance(right, Const)):
                    changes += crossings(left, right, base, schema)
        parts.append(frame(_distinct(changes, base), base))
        if plan.band is not None:
            pool = pl.DataFrame([pl.Series(n, chance.choices(usable[n], k=POOL), schema[n]) for n in schema])
            parts.append(_ends_of_bands(plan, pool))
    rows = _nested(parts[0] if len(parts) == 1 else pl.concat(parts).unique(maintain_order=True), stored)
    extra = {name: type for name, type in ({"row": INTEGER} | dict(keep)).items() if name not in rows.schema}
    keys = [_key(type).alias(name) for name, type in extra.items() if not name.startswith(PREFIX)]
    return collect_scores(cards, rows.select(*keys, pl.all()), Extras(True, reasons, PREFIX), None)


def _each_value(
    columns: Sequence[str], values: Mapping[str, list[Any]], usable: Mapping[str, list[Any]]
) -> Iterator[Row]:
    """A row for each. Past `MOST_APART` columns several share a row, or the table would grow with their square."""
    for first in range(min(len(columns), MOST_APART)):
        together = columns[first::MOST_APART]
        for is_usable in (True, False):  # apart, so that the usable values still get a score
            cells = ([(name, x) for x in values[name] if (x in usable[name]) == is_usable] for name in together)
            yield from (dict(filter(None, row)) for row in itertools.zip_longest(*cells))


def _distinct(changes: Iterable[Row], base: Row) -> Iterable[Row]:
    real = ({name: value for name, value in row.items() if value != base[name]} for row in changes)
    return {repr(row): row for row in real}.values()


def _changed(name: str, type: Type, usual: Any, height: int, changes: Mapping[int, Any]) -> pl.Series:
    places = np.zeros(height, np.uint32)
    places[list(changes)] = np.arange(1, len(changes) + 1)
    return pl.Series(name, [usual, *changes.values()], type).gather(places)


def _nested(rows: pl.DataFrame, stored: Mapping[str, Column]) -> pl.DataFrame:
    """With the fields of structs put back in them."""

    def built(paths: Mapping[str, tuple[str, ...]]) -> Iterator[pl.Series]:
        for first in dict.fromkeys(path[0] for path in paths.values()):
            below = {name: path[1:] for name, path in paths.items() if path[0] == first}
            name, rest = next(iter(below.items()))
            yield pl.DataFrame(list(built(below))).to_struct(first) if rest else rows[name].alias(first)

    if not any(column.fields for column in stored.values()):
        return rows
    return pl.DataFrame(list(built({name: (column.name, *column.fields) for name, column in stored.items()})))


def _key(type: Type) -> pl.Expr:
    """The row's number, where the type can hold it."""
    number = pl.int_range(1, pl.len() + 1).cast(type, strict=False)
    return number if type.is_integer() or type in (TEXT, pl.Float64) else pl.lit(None, type)


def _storable(type: Type) -> Type:
    type = type.ext_storage() if isinstance(type, pl.BaseExtension) else type  # type: ignore[assignment]
    return type if type.is_numeric() or type in (pl.Boolean, pl.Date, pl.Datetime) else TEXT


def _values(plans: Sequence[Plan], schema: dict[str, Type]) -> dict[str, list[Any]]:
    """For each column: what it is compared with, the neighbours of that, and what is missing or invalid."""
    values: dict[str, list[Any]] = {name: [] for name in schema}
    roots = [
        node for plan in plans for node in (*(item.bin for item in plan.items), plan.reach.aside, plan.band) if node
    ]
    for left, right in comparisons(roots):
        if (name := bare_column(left)) and isinstance(right, Const) and right.value is not None:
            values[name] += around(right.value, schema[name])
    needs = needs_of(plan.card for plan in plans)
    for name, type in schema.items():
        if needs[name].date or type.is_temporal():
            values[name] = [*pl.Series(_DATES).cast(type), None]
            continue
        if type == TEXT:
            values[name] += [*(f" {text.swapcase()}" for text in values[name][:1]), "unlisted"]
        values[name] += [around(number, type)[0] for number in (1, 2) if type != TEXT or len(values[name]) < 2]
        values[name] += [None, math.nan, math.inf, -math.inf] if type.is_float() else [None]
    return {name: list(dict.fromkeys(options)) for name, options in values.items()}


def _usable(plans: Sequence[Plan], values: Mapping[str, list[Any]], schema: Mapping[str, Type]) -> dict[str, list[Any]]:
    """Those that no card finds missing or invalid."""
    usable = {name: [value for value in options if value is not None] for name, options in values.items()}
    for plan in plans:
        setting = plan.card.setting
        for name in set(plan.card.names) - {*setting.outputs, *setting.literals}:
            column = setting.source_of(name)
            if plan.card.input_of(name) and plan.columns.is_usable(name):
                reading, options = (
                    plan.columns.read(name, as_number=False),
                    pl.Series(column, usable[column], schema[column]),
                )
                usable[column] = (
                    options.to_frame().filter(~inline(any_of(reading.missing, reading.invalid)))[column].to_list()
                )
    finite = {
        name: [value for value in options if value == value and value not in _ENDLESS]
        for name, options in usable.items()
    }
    return {name: options or [None] for name, options in finite.items()}


def _plainness(value: Any) -> tuple[bool, bool]:
    """The base row avoids zero, which makes a poor divisor, long digits, and negative codes."""
    return value != 0, len(str(value)) < 12 and "-" not in str(value)


def _combinations(columns: Sequence[str], values: dict[str, list[Any]], chance: random.Random) -> Iterator[Row]:
    options = [values[name] for name in columns]
    picks: Iterable[Any] = itertools.product(*options)
    if len(options) > 1 and math.prod(map(len, options)) > MOST_COMBINATIONS:
        picks = ([chance.choice(each) for each in options] for _ in range(MOST_COMBINATIONS))
    return (dict(zip(columns, pick, strict=True)) for pick in picks)


def _ends_of_bands(plan: Plan, pool: pl.DataFrame) -> pl.DataFrame:
    results = with_scores([plan.card], pool.lazy(), keep=[]).with_row_index().drop_nulls("score").sort("score", "index")
    ends = results.filter(pl.col("band").is_first_distinct() | pl.col("band").is_last_distinct())
    return pool[ends.collect()["index"]]
