"""Patterns, and matching text despite its spelling. Folding costs ten times a comparison, so few rows pay for it."""

import operator
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import lru_cache, partial, reduce

import polars as pl

from fastscore.engine.origin import Origin
from fastscore.engine.polars.lookups import among, looked_up
from fastscore.plan.nodes import In, Lookup, Node, Type, Value
from fastscore.plan.spelling import FINAL_SIGMA, SIGMA, folded

_FEW, _GLIMPSE, _MOST_DISTINCT = 6, 256, 2000


def like(text: pl.Expr, pattern: str) -> pl.Expr:
    if not set(stem := pattern.removesuffix("%")) & set("%_"):
        return text == stem if stem == pattern else text.str.starts_with(stem)
    parts = ({"%": ".*", "_": "."}.get(part, pl.escape_regex(part)) for part in re.split("([%_])", pattern))
    return text.str.contains(f"(?s)^{''.join(parts)}$")


def loose_results(node: In | Lookup) -> tuple[dict[str, Value], Value]:
    """The result of each folded text, and of any other."""
    if isinstance(node, In):
        return dict.fromkeys(map(folded, node.loose), True), False
    return {folded(key): node.table[key] for key in node.loose}, node.default


def loosely(
    node: In | Lookup, stored: Node, of: Callable[[Node], pl.Expr], origin: Origin, known: Collection[str]
) -> pl.Expr:
    """`known` are the texts that any test expects in the column."""
    table, default = loose_results(node)
    value, settled = of(stored), [text for text in known if folded(text) not in table][:_FEW]
    is_category, is_long = stored.type == pl.Categorical and origin != Origin.UNKNOWN, origin == Origin.DECODED
    if is_category or (isinstance(node, In) and is_long and not settled):
        return value.map_batches(partial(_by_batch, node), node.type, is_elementwise=True)
    exact = of(replace(node, loose=()))
    if isinstance(node, In) and not is_long:  # Polars folds each value of a Parquet dictionary once
        return exact | folded_lookup(value, table, default, node.type)
    is_open = exact == default  # Polars computes a branch for its own rows alone
    is_open = is_open & ~among(value, stored.type, settled).fill_null(False) if settled else is_open
    return pl.when(is_open).then(folded_lookup(value, table, default, node.type)).otherwise(exact)


def folded_lookup(value: pl.Expr, table: Mapping[str, Value], default: Value, type: Type) -> pl.Expr:
    text = value.cast(pl.String).str.strip_chars().str.to_lowercase()
    if any(SIGMA in key for key in table):
        text = text.str.replace_all(FINAL_SIGMA, SIGMA, literal=True)
    if len(table) == 1 and default is False:
        return text == next(iter(table))
    keys, results = pl.Series(table.keys(), dtype=pl.String), pl.Series(table.values(), dtype=type)
    return text.replace_strict(keys, results, default=pl.lit(default, type), return_dtype=type)


def _by_batch(node: In | Lookup, values: pl.Series) -> pl.Series:
    """The spellings that a batch holds join the keys, and all are matched exactly."""
    spellings = _distinct(values)
    if len(spellings) > _MOST_DISTINCT:
        is_key = folded_lookup(pl.first(), dict.fromkeys(loose_results(node)[0], True), False, pl.Boolean())
        spellings = spellings.to_frame().filter(is_key).to_series()
    test = _with_spellings(node, values.dtype, frozenset(spellings.drop_nulls().to_list()))
    return values.to_frame().select(test).to_series()


@lru_cache(maxsize=256)
def _with_spellings(node: In | Lookup, stored: Type, spellings: frozenset[str]) -> pl.Expr:
    table, default = loose_results(node)
    found: dict[Value, Value] = {text: table[key] for text in spellings if (key := folded(text)) in table}
    if isinstance(node, In):
        return among(pl.first(), stored, list(dict.fromkeys([*node.values, *found])))
    return looked_up(pl.first(), stored, found | node.table, default, node.type, 0)


def _distinct(values: pl.Series) -> pl.Series:
    """With perhaps some that it does not hold: all columns share one list of categories by default."""
    if isinstance(values.dtype, pl.Categorical):
        listed = values.dtype.categories.to_series()
        return listed if len(listed) <= _MOST_DISTINCT else values.unique().cast(pl.String)
    usual = values.head(_GLIMPSE).drop_nulls().unique()
    are_all = 0 < len(usual) <= _FEW and reduce(operator.or_, (values == text for text in usual)).all()
    return usual if are_all else values.unique()
