"""Finding a value among keys. Text is the dearest thing that a card reads, and each way of storing it has its own."""

import operator
from collections.abc import Mapping, Sequence
from typing import cast

import polars as pl

from fastscore.engine.polars.choices import LONGEST_CHAIN, SHORT_TABLE, balanced, chain, sum_of_steps
from fastscore.engine.polars.perfect_hash import perfect_hash
from fastscore.plan.nodes import Type, Value

Results = Mapping[Value, Value]

_FEW = 6  # up to this many comparisons beat a hash look-up


def is_category(type: Type) -> bool:
    return isinstance(type, pl.Categorical | pl.Enum)


def is_null(value: pl.Expr, stored: Type) -> pl.Expr:
    return (value == "" if stored == pl.String else value).is_null()  # or Parquet's dictionary would be spelt out


def among(value: pl.Expr, stored: Type, keys: Sequence[Value]) -> pl.Expr:
    if is_category(stored):
        known = set(stored.categories) if isinstance(stored, pl.Enum) else set(keys)  # an Enum refuses other text
        return value.is_in(pl.lit(pl.Series([key for key in keys if key in known], dtype=pl.String)).implode())
    if len(keys) <= _FEW:
        return balanced(operator.or_, [value == pl.lit(key, stored) for key in keys])
    return value.is_in(pl.lit(pl.Series(keys, dtype=stored)).implode())


def looked_up(value: pl.Expr, stored: Type, table: Results, default: Value, type: Type, hash_from: float) -> pl.Expr:
    """Text is hashed from `hash_from` keys up. Otherwise each value of its dictionary is looked up once."""
    if is_category(stored):
        if len(set(table.values())) <= SHORT_TABLE and table:
            return _by_groups(value, stored, table, cast(int, default), type)
        value, stored = value.cast(pl.String), pl.String()
    if stored == pl.String and 0 < len(table) <= _FEW:
        return _by_groups(value, stored, table, cast(int, default), type)
    if stored == pl.String and len(table) >= max(hash_from, 2):
        return _by_hash(value, table, default, type)
    if stored != pl.String and len(table) <= LONGEST_CHAIN:
        branches = ((value.eq_missing(pl.lit(key, stored)), pl.lit(result, type)) for key, result in table.items())
        return chain(branches, pl.lit(default, type))
    keys, results = pl.Series(table.keys(), dtype=stored), pl.Series(table.values(), dtype=type)
    return value.replace_strict(keys, results, default=pl.lit(default, type), return_dtype=type)


def _by_groups(value: pl.Expr, stored: Type, table: Results, default: int, type: Type) -> pl.Expr:
    """Polars tests a category on its codes, at an eighth of the cost of spelling it out. Results are bin numbers."""
    groups: dict[int, list[Value]] = {}
    for key, result in table.items():
        if key is not None:
            groups.setdefault(cast(int, result), []).append(key)
    steps = [(is_null(value, stored), cast(int, table[None]) - default)] if None in table else []
    steps += [(among(value, stored, keys), result - default) for result, keys in groups.items()]
    return sum_of_steps(steps, default, type)


def _by_hash(text: pl.Expr, table: Results, default: Value, type: Type) -> pl.Expr:
    """One probe and one comparison, at a third of the cost of `replace_strict`.

    The hash only proposes a key; the comparison decides. Polars' hashes hold for this process alone.
    """
    keys = pl.Series([key for key in table if key is not None], dtype=pl.String)
    seed, shifts, owners = perfect_hash(lambda seed: keys.hash(seed).to_list())
    code = (text.hash(seed) // 2**32).cast(pl.UInt32, wrap_numerical=True)
    if len(shifts) > 1:
        bucket = text.hash(seed).cast(pl.UInt32, wrap_numerical=True) & (len(shifts) - 1)
        code ^= pl.lit(pl.Series(shifts, dtype=pl.UInt32)).gather(bucket)
    slot = code & (len(owners) - 1)
    results = pl.Series([table[key] for key in keys], dtype=type)
    candidate, result = (pl.lit(column.gather(owners)).gather(slot) for column in (keys, results))
    rest = pl.when(text.is_null()).then(pl.lit(table.get(None, default), type)).otherwise(pl.lit(default, type))
    return pl.when(text == candidate).then(result).otherwise(rest)
