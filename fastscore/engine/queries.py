"""The lazy queries that the rest of fastscore runs."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

from fastscore.card import Card, CardLike, as_card, bound
from fastscore.card.absence import absence
from fastscore.engine.computation import FEW_ROWS, Computation, Workload
from fastscore.engine.labels import numbered
from fastscore.engine.origin import Origin
from fastscore.engine.polars.program import HIDDEN, Watch, inline, staged
from fastscore.engine.polars.translate import column, unsigned_zero
from fastscore.engine.scorer import NO_EXTRAS, Extras, scorer
from fastscore.engine.tally import Tally
from fastscore.errors import ColumnError, UsageError
from fastscore.plan import plan_card
from fastscore.plan.build import unless

_MOST_CATEGORIES = 5000


@dataclass(frozen=True)
class Scored:
    """`rows` makes the query, which shows each batch to a watcher. `tally` turns rows and their sums into counts."""

    schema: pl.Schema
    rows: Callable[[Watch], pl.LazyFrame]
    tally: Callable[[int, Mapping[str, int]], Tally]


def expr(
    card: CardLike,
    schema: Mapping[str, pl.DataType],
    *,
    constants: Mapping[str, Any] | None = None,
    rename: Mapping[str, str] | None = None,
) -> pl.Expr:
    """The card's score as one Polars expression.

    Args:
        card: A card or its file.
        schema: That of the frame which it is for.
        constants: Values that the card reads like columns.
        rename: The card's name for each column that has another.

    Returns:
        The expression, which is null where a row is unscored.

    Example:
        fs.expr("card.yaml", pl.scan_parquet("lake/").collect_schema())
    """
    (model,) = bound([as_card(card)], {"constants": constants, "rename": rename})
    return staged(unsigned_zero(plan_card(model, pl.Schema(schema)).score)).alias("score")


def with_scores(
    cards: Sequence[Card],
    frame: pl.LazyFrame,
    extras: Extras = NO_EXTRAS,
    *,
    keep: Sequence[str] | None = None,
    originals: Mapping[str, str] = {},
    work: Workload | None = None,
) -> pl.LazyFrame:
    """The kept columns, then each card's outputs.

    `originals` maps a column to a hidden one that is kept in its place, such as its text as a file spelt it.
    `work` allows the compiled loops, and then the query must run in this process.
    """
    schema = frame.collect_schema()
    computation = scorer(cards, schema, extras, counted=False, origin=Origin.UNKNOWN).computation
    return computation.apply(frame, _kept(schema, keep, originals, computation.outputs), work)


def collect_scores(
    cards: Sequence[Card], frame: pl.DataFrame, extras: Extras, keep: Sequence[str] | None
) -> pl.DataFrame:
    """Like `with_scores`, for a frame in memory."""
    origin = Origin.FEW_ROWS if frame.height <= FEW_ROWS else Origin.DECODED
    computation = scorer(cards, _with_categories(frame.schema), extras, counted=False, origin=origin).computation
    return computation.collect(frame, _kept(frame.schema, keep, {}, computation.outputs))


def scored(
    cards: Sequence[Card],
    frame: pl.LazyFrame,
    extras: Extras,
    keep: Sequence[str],
    originals: Mapping[str, str] = {},
    *,
    decoded: bool = False,
    work: Workload | None = None,
) -> Scored:
    """Like `with_scores`, for writing: text outputs are Enums, and the rows are counted as they pass.

    `decoded` picks the faster look-up for text that is not straight from Parquet.
    """
    schema = frame.collect_schema()
    compiled = scorer(cards, schema, extras, counted=True, origin=Origin.DECODED if decoded else Origin.PARQUET)
    outputs = compiled.computation.outputs
    kept = _kept(schema, keep, originals, outputs)
    types = {name: schema[originals.get(name, name)] for name in kept} | {name: outputs[name].type for name in outputs}
    return Scored(pl.Schema(types), partial(compiled.computation.apply, frame, kept, work), compiled.tally)


def coded(
    card: Card,
    frame: pl.LazyFrame,
    keep: Sequence[str] = (),
    points: Collection[str] = (),
    work: Workload | None = None,
) -> pl.LazyFrame:
    """The kept columns, the card's outputs, each item's `bin_ITEM`, and `points_ITEM` of those in `points`.

    Rows that the card does not apply to are left out. A bin is a position in `bins_of`. `score_bin` is 0 where
    the row is scored, 1 where missing and 2 where invalid.
    """
    schema = frame.collect_schema()
    plan = plan_card(card, schema)
    outputs = numbered(plan.outputs(), as_enum=True)
    outputs |= {"score_bin": plan.bin} | {f"bin_{item.name}": item.bin for item in plan.items}
    outputs |= {f"points_{item.name}": item.points for item in plan.items if item.name in points}
    if clash := [name for name in keep if name in outputs]:
        raise UsageError(f"the column {clash[0]!r} has the name of one of the card's outputs; rename it")
    return Computation(outputs).apply(applicable(card, frame), _kept(schema, keep, {}, ()), work)


def applicable(card: Card, frame: pl.LazyFrame) -> pl.LazyFrame:
    """Without the rows that the card surely does not apply to."""
    if card.applies is None:
        return frame
    return frame.filter(~inline(plan_card(card, frame.collect_schema()).reach.excluded))


def invalid_values(
    card: Card, item: str, frame: pl.LazyFrame, most: int = 5, originals: Mapping[str, str] = {}
) -> pl.DataFrame:
    """The commonest values that make the item invalid: column, value, rows."""
    plan = plan_card(card, frame.collect_schema())
    culprit = next(each for each in plan.items if each.name == item)
    rows = applicable(card, frame).filter(inline(culprit.invalid))
    usable = [name for name in culprit.columns if name not in card.setting.literals and plan.columns.is_usable(name)]
    texts = {name: inline(plan.columns.column(name)).cast(pl.String) for name in usable}
    texts |= {
        name: column(own).cast(pl.String) for name in usable if (own := originals.get(card.setting.source_of(name)))
    }

    def commonest(found: pl.LazyFrame, name: str, value: pl.Expr) -> pl.LazyFrame:
        counts = found.group_by(value.alias("value")).len("rows").top_k(most, by=["rows", "value"])
        return counts.select(pl.lit(name).alias("column"), "value", "rows")

    suspects = [commonest(rows.filter(inline(plan.columns.faults(name))), name, texts[name]) for name in usable]
    found = pl.concat(suspects).collect(engine="streaming") if len(usable) > 1 else pl.DataFrame()
    if found.is_empty():  # no one column is to blame
        together = pl.concat_str([text.fill_null("null") for text in texts.values()] or [pl.lit("")], separator=", ")
        found = commonest(rows, ", ".join(usable), together).collect(engine="streaming")
    return found.sort("rows", "column", "value", descending=[True, False, False]).head(most)


def first_rows(card: Card, item: str, kind: str, frame: pl.LazyFrame, most: int) -> list[int]:
    """The numbers, from 1, of the first rows in which the item is `missing`, `invalid` or `other`."""
    plan = next(each for each in plan_card(card, frame.collect_schema()).items if each.name == item)
    numbered_rows = frame.with_row_index(f"{HIDDEN}row", 1).filter(inline(unless(getattr(plan, kind), plan.aside)))
    return numbered_rows.select(f"{HIDDEN}row").head(most).collect(engine="streaming").to_series().to_list()


def kept_names(names: Collection[str], keep: Sequence[str] | None, outputs: Collection[str]) -> list[str]:
    """The columns that go before the outputs: all of them, or those in `keep`."""
    kept = list(names if keep is None else dict.fromkeys(keep))
    if fault := absence("the data", names, kept):
        raise ColumnError(fault)
    if clash := [name for name in kept if name in outputs]:
        raise UsageError(
            f"the data already has a column {clash[0]!r}; name the new columns apart with --prefix, "
            "or leave it out with --keep"
        )
    return kept


def _with_categories(schema: pl.Schema) -> pl.Schema:
    """A frame's categories are all known by now, so their spellings can be matched while planning, as an Enum's are."""
    lists = {name: type.categories.to_series() for name, type in schema.items() if isinstance(type, pl.Categorical)}
    known = {name: pl.Enum(texts.drop_nulls()) for name, texts in lists.items() if len(texts) <= _MOST_CATEGORIES}
    return pl.Schema(schema | known) if known else schema


def _kept(
    schema: pl.Schema, keep: Sequence[str] | None, originals: Mapping[str, str], outputs: Collection[str]
) -> dict[str, pl.Expr]:
    hidden = set(originals.values())
    kept = kept_names(dict.fromkeys(name for name in schema if name not in hidden), keep, outputs)
    return {name: column(originals[name]).alias(name) if name in originals else column(name) for name in kept}
