"""`best_cuts`: the best single split of every predictor."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal, Unpack

import polars as pl

from fastscore.errors import UsageError
from fastscore.fitting.cuts.search import MIN_LEAF, Rules, Split, searching
from fastscore.fitting.data.loading import opened
from fastscore.fitting.data.outcome import Event
from fastscore.fitting.data.predictor import Predictor, Unusable
from fastscore.fitting.data.sample import Special, names_of, prepare
from fastscore.fitting.data.screening import usable_type
from fastscore.signatures import spelt_out
from fastscore.sources import Data, ReadOptions, check_options

_SCHEMA: dict[str, pl.DataType | type[pl.DataType]] = {
    "column": pl.String,
    "cut": pl.Float64,
    "statistic": pl.Float64,
    "p_value": pl.Float64,
    "left_rows": pl.Float64,
    "right_rows": pl.Float64,
    "left_mean": pl.Float64,
    "right_mean": pl.Float64,
    "left_levels": pl.List(pl.String),
    "exact_cut": pl.String,
    "note": pl.String,
}


@spelt_out
def best_cuts(
    data: Data,
    target: str,
    criterion: Literal["chi2", "t"] | None = None,
    min_leaf: int = MIN_LEAF,
    *,
    event: Event | None = None,
    columns: Sequence[str] | None = None,
    weights: str | None = None,
    frequency: str | None = None,
    special: Special | None = None,
    categorical: Sequence[str] = (),
    ordered: Mapping[str, Sequence[Event]] | None = None,
    **read: Unpack[ReadOptions],
) -> pl.DataFrame:
    """Find each predictor's exact CART split. Missing, infinite and special values take no part.

    Args:
        data: A frame, or files.
        target: The outcome's column.
        criterion: Pearson's chi-square (the default for two outcomes) or the absolute pooled t.
        min_leaf: The fewest rows on a side.
        event: As for `fit`, like `columns`, `weights`, `frequency`, `special`, `categorical` and `ordered`.

    Returns:
        A row for each predictor; `x < cut` is the left side, and `p_value` allows for every cut having been tried.

    Example:
        fs.best_cuts("applicants.csv", target="defaulted")
    """
    check_options(best_cuts, read, data)
    if criterion not in ("chi2", "t", None):
        raise UsageError(f"criterion is {criterion!r}; it must be 'chi2' or 't'")
    with opened(data, (), [target, weights, frequency, *names_of(columns or ())], read) as (frame, _):
        sample = prepare(
            frame,
            target,
            event=event,
            directed=False,
            columns=columns,
            weights=weights,
            frequency=frequency,
            ordered=ordered,
            special=special,
            categorical=categorical,
        )
        binary = sample.require_outcome().binary
        if criterion == "chi2" and not binary:
            raise UsageError(f"chi-square needs two outcomes and {target!r} has more; use criterion='t' or an event")
        rules = Rules.of(sample, min_leaf, chi2=binary and criterion != "t")
        splits = sample.each(lambda predictor: _row(predictor, _best_split(predictor, rules)), screen=False)
    rows = [
        {"column": name} | (splits[name] if name in splits else {"note": sample.left_out[name]})
        for name in sample.names
    ]
    return pl.DataFrame(rows, schema=_SCHEMA)


def _best_split(predictor: Predictor, rules: Rules) -> Split:
    if not usable_type(predictor.values.dtype):
        raise Unusable(f"its type is {predictor.values.dtype}")
    search = searching(predictor, rules)
    if search.whole is None:
        raise Unusable("all values are missing")
    split = search.split(search.whole)
    if split is None:
        raise Unusable(f"no split with {rules.min_leaf:g} rows a side tells outcomes apart")
    return split


def _row(predictor: Predictor, split: Split) -> dict[str, object]:
    if predictor.order and split.cut is not None:
        split = replace(split, cut=None, left=replace(split.left, levels=predictor.between([split.cut])[0]))
    return {
        "cut": None if split.cut is None else float(split.cut),
        "statistic": split.statistic,
        "p_value": split.p_value,
        "left_rows": split.left.rows,
        "right_rows": split.right.rows,
        "left_mean": split.left.mean,
        "right_mean": split.right.mean,
        "left_levels": list(split.left.levels) or None,
        "exact_cut": None if split.cut is None else str(split.cut),
    }
