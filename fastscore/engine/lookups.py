"""Finding a value among keys. Text is the dearest thing that a card reads, and each way of storing it has its own."""

import operator
from collections.abc import Mapping, Sequence
from itertools import count
from typing import cast

import polars as pl

from fastscore.engine.choices import LONGEST_CHAIN, SHORT_TABLE, balanced, chain, sum_of_steps
from fastscore.plan.nodes import Type, Value

Table = Mapping[Value, Value]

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


def looked_up(value: pl.Expr, stored: Type, table: Table, default: Value, type: Type, hash_from: float) -> pl.Expr:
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


def _by_groups(value: pl.Expr, stored: Type, table: Table, default: int, type: Type) -> pl.Expr:
    """Polars tests a category on its codes, at an eighth of the cost of spelling it out. Results are bin numbers."""
    groups: dict[int, list[Value]] = {}
    for key, result in table.items():
        groups.setdefault(cast(int, result), []).append(key)
    steps = [
        (is_null(value, stored) if keys == [None] else among(value, stored, keys), result - default)
        for result, keys in groups.items()
    ]
    return sum_of_steps(steps, default, type)


def _by_hash(text: pl.Expr, table: Table, default: Value, type: Type) -> pl.Expr:
    """One probe and one comparison, at a third of the cost of `replace_strict`.

    The hash only proposes a key; the comparison decides. Polars' hashes hold for this process alone.
    """
    keys = pl.Series([key for key in table if key is not None], dtype=pl.String)
    seed, shifts, owners = next(found for seed in count() if (found := _perfect_hash(keys, seed)))
    code = text.hash(seed).cast(pl.UInt32, wrap_numerical=True)
    if len(shifts) > 1:
        code = (text.hash(seed) // 2**32).cast(pl.UInt32) ^ pl.lit(shifts).gather(code & (len(shifts) - 1))
    slot = code & (len(owners) - 1)
    results = pl.Series([table[key] for key in keys], dtype=type)
    candidate, result = (pl.lit(column.gather(owners)).gather(slot) for column in (keys, results))
    rest = pl.when(text.is_null()).then(pl.lit(table.get(None, default), type)).otherwise(pl.lit(default, type))
    return pl.when(text == candidate).then(result).otherwise(rest)


_SPARSE_UP_TO = 128


def _perfect_hash(keys: pl.Series, seed: int) -> tuple[int, pl.Series, list[int]] | None:
    """The seed, a shift for each bucket of keys, and the key in each slot; None if this seed makes keys collide.

    A few keys need no shifts: in a table of the square of their number, about one seed in seven has no collision.
    More are placed by hash and displace (Belazzougui, Botelho and Dietzfelbinger, 2009).
    """
    sparse = len(keys) <= _SPARSE_UP_TO
    size = 1 << (len(keys) ** 2 // 4 + 16 if sparse else 2 * len(keys)).bit_length()
    shifts = [0] * (1 if sparse else size // 2)
    buckets: dict[int, list[tuple[int, int]]] = {}
    for key, code in enumerate(keys.hash(seed).to_list()):
        buckets.setdefault(code % len(shifts), []).append((key, (code if sparse else code >> 32) % size))
    owners = [-1] * size
    for bucket, members in sorted(buckets.items(), key=lambda pair: -len(pair[1])):
        if len({slot for _, slot in members}) < len(members):
            return None
        while any(owners[slot ^ shifts[bucket]] >= 0 for _, slot in members):
            shifts[bucket] += 1
        for key, slot in members:
            owners[slot ^ shifts[bucket]] = key
    return seed, pl.Series(shifts, dtype=pl.UInt32), [max(key, 0) for key in owners]
