"""The rows that a comparison uses, in memory: those with an outcome, or a random sample of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fastscore.card import Card
from fastscore.card.absence import roots_of
from fastscore.engine import applicable, column
from fastscore.errors import DataError, UsageError
from fastscore.fitting.data.loading import opened
from fastscore.fitting.data.outcome import Floats, is_text
from fastscore.fitting.data.predictor import Predictor
from fastscore.fitting.data.sample import EVERY_COLUMN, Frame, names_of, prepare, require_columns, special_codes
from fastscore.fitting.data.signs import read_signs
from fastscore.fitting.data.weights import Weighting
from fastscore.sources import Data, ReadOptions

Rows = NDArray[np.intp]

MOST_PREDICTORS = 300
MOST_ROWS, MOST_CELLS = 20_000, 1_000_000
FEWEST_ROWS = 10


@dataclass(frozen=True)
class Cohort:
    """The first `own` rows come from the data, and the rest from the validation data."""

    frame: pl.DataFrame
    target: str
    event: str | None
    y: Floats
    weights: Floats
    own: int
    predictors: Mapping[str, Predictor]
    signed: tuple[str, ...]
    options: Mapping[str, Any]
    """What `fit` needs, besides the columns, to treat some of these rows as the user asked."""
    listed: bool
    left_out: dict[str, str]
    counts: dict[str, int]

    @property
    def binary(self) -> bool:
        return self.event is not None

    def mean(self, rows: Rows) -> float:
        return float(np.average(self.y[rows], weights=self.weights[rows]))


def load_cohort(
    data: Data,
    validation: Data | None,
    target: str,
    cards: Sequence[Card],
    time: str | None,
    max_rows: int | None,
    seed: int,
    options: Mapping[str, Any],
    read: ReadOptions,
) -> Cohort:
    """`options` are those of `prepare` that the user gave."""
    signs, exclude = read_signs(options.get("signs")), names_of(options.get("exclude", ()))
    named = {"--target": [target], "--time": [time] if time else [], "--exclude": exclude, "--signs": list(signs)}
    named |= {
        f"--{key}": names_of(options.get(key, ()))
        for key in ("weights", "frequency", "columns", "categorical", "ordered")
    }
    named["--special"] = [name for name in special_codes(options.get("special")) if name != EVERY_COLUMN]
    frequency = options.get("frequency")
    options = {key: value for key, value in options.items() if key != "frequency"}
    rng = np.random.default_rng(seed)

    def drawn(frame: Frame) -> tuple[pl.DataFrame, dict[str, int]]:
        rows = reduce(lambda rows, card: applicable(card, rows), cards, frame.lazy())
        return _sampled(rows.select(map(column, needed)), target, frequency, most, rng)

    with opened(data, cards, (), read, named["--categorical"]) as (frame, _):
        present = frame.collect_schema().names()
        for flag, names in named.items():
            require_columns(present, flag, names)
        skipped = {*exclude, target, options.get("weights"), frequency, *(() if "columns" in options else [time])}
        offered = [name for name in names_of(options.get("columns", present)) if name not in skipped]
        if len(offered) > MOST_PREDICTORS:
            raise UsageError(
                f"there are {len(offered):,} predictors and compare takes {MOST_PREDICTORS}; choose some with --columns"
            )
        needed = [*offered, *(name for flag in named if flag != "--exclude" for name in named[flag])]
        needed = list(dict.fromkeys([*needed, *(name for card in cards for name in _stored_columns(card, present))]))
        require_columns(present, "--card", needed)
        most = max_rows or min(MOST_ROWS, MOST_CELLS // max(len(offered), 1))
        own, counts = drawn(frame)

    # Columns are screened once, without the outcome: a few rows cannot show which of them is an identifier.
    unwanted = [name for name in needed if name not in offered]
    choices: dict[str, Any] = {**options, "signs": signs, "exclude": unwanted}
    screening = prepare(own, target, **choices)
    usable = list(screening.each(lambda predictor: predictor.ordinary))  # Also refuses a special code that cannot be.
    if not usable:
        reasons = "".join(f"\n  {name}: {reason}" for name, reason in list(screening.left_out.items())[:30])
        raise DataError(f"no usable predictor: there is nothing to compare{reasons}")

    whole = own
    if validation is not None:
        with opened(validation, cards, needed, read) as (frame, _):
            require_columns(frame.collect_schema().names(), "--validation lacks a column: the data", needed)
            later, more = drawn(frame)
        whole, counts = _joined(own, later), {key: counts[key] + more[key] for key in counts}
    choices |= {"columns": usable, "ordered": screening.orders}
    orders = {name: order for name, order in screening.orders.items() if name in usable}
    sample = prepare(whole, target, **choices)
    if screening.rows < FEWEST_ROWS:
        raise DataError(f"{screening.rows} rows have a known outcome; a comparison needs at least {FEWEST_ROWS}")
    outcome = sample.require_outcome()
    kept = whole if sample.fitted is None else whole.filter(sample.fitted)
    return Cohort(
        kept.with_columns(pl.Series(target, outcome.values)),
        target,
        outcome.event,
        outcome.values,
        sample.every_weight,
        screening.rows,
        sample.each(lambda predictor: predictor, screen=False),
        tuple(name for name in usable if name in signs),
        {key: options[key] for key in ("weights", "signs", "special", "categorical") if key in options}
        | {"ordered": orders},
        "columns" in options,
        screening.left_out,
        counts | {"zero_weight": whole.height - sample.rows, "used": sample.rows},
    )


def _stored_columns(card: Card, present: Sequence[str]) -> list[str]:
    """With a struct in place of its fields."""
    return [next((own for own in (name, *roots_of(name)) if own in present), name) for name in card.columns]


def _sampled(
    lazy: pl.LazyFrame, target: str, frequency: str | None, most: int, rng: np.random.Generator
) -> tuple[pl.DataFrame, dict[str, int]]:
    """At most `most` of the rows with an outcome, in order. Two streaming passes keep memory flat."""
    dtype, outcome = lazy.collect_schema()[target], column(target)
    known = outcome.is_not_null()
    if is_text(dtype) or dtype.is_float():
        known &= outcome.is_not_nan() if dtype.is_float() else outcome.cast(pl.String) != ""
    if frequency is not None:
        return _unfolded(lazy, known, frequency, most, rng)
    rows, labelled = lazy.select(pl.len(), known.sum().alias("known")).collect(engine="streaming").row(0)
    if not labelled:
        raise DataError(f"target {target!r} is known in none of the {rows:,} rows; a comparison needs outcomes")
    lazy = lazy.filter(known)
    if labelled > most:
        place = "\0place"
        chosen = pl.Series(rng.choice(labelled, most, replace=False)).cast(pl.get_index_type())
        lazy = lazy.with_row_index(place).filter(pl.col(place).is_in(chosen.implode())).drop(place)
    counts = {"rows": rows, "no_outcome": rows - labelled, "not_sampled": max(labelled - most, 0)}
    return lazy.collect(engine="streaming"), counts


def _unfolded(
    lazy: pl.LazyFrame, known: pl.Expr, frequency: str, most: int, rng: np.random.Generator
) -> tuple[pl.DataFrame, dict[str, int]]:
    """The same of a table of counts, whose rows are repeated so that a split can part them."""
    table, weighting = lazy.collect(), Weighting(frequency=frequency)
    counts, _ = weighting.read(table.select(**weighting.copies))
    assert counts is not None
    ends = (counts * table.select(known.fill_null(False)).to_series().to_numpy()).cumsum()
    rows, labelled = int(counts.sum()), int(ends.max(initial=0))
    chosen = rng.choice(labelled, min(labelled, most), replace=False)
    tally = {"rows": rows, "no_outcome": rows - labelled, "not_sampled": max(labelled - most, 0)}
    return table[ends.searchsorted(np.sort(chosen), "right")], tally


def _joined(own: pl.DataFrame, later: pl.DataFrame) -> pl.DataFrame:
    own, later = (
        frame.with_columns((pl.selectors.enum() | pl.selectors.categorical()).cast(pl.String)) for frame in (own, later)
    )
    for first, second in zip(own, later, strict=True):
        if second.null_count() == len(second):
            later = later.with_columns(pl.lit(None, first.dtype).alias(first.name))
        elif first.dtype != second.dtype and not (first.dtype.is_numeric() and second.dtype.is_numeric()):
            raise DataError(
                f"column {first.name!r} is {first.dtype} in the data but {second.dtype} in --validation; "
                "give it one type, or leave it out with --exclude"
            )
    return pl.concat([own, later], how="vertical_relaxed")
