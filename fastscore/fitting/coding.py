"""Bins with points become a card's item, which also covers missing values, special codes and stray levels."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fastscore.card.entries import levels_entry
from fastscore.fitting.cuts.search import Leaf
from fastscore.fitting.data.predictor import Predictor
from fastscore.fitting.data.sample import Sample
from fastscore.fitting.draft import Entry
from fastscore.fitting.readable import Number, rounded

_EMPTY = Leaf(0, np.nan)


def part_of(sample: Sample, rows: NDArray[np.bool_], levels: Sequence[str] = ()) -> Leaf:
    """The size and mean outcome of some rows. The mean is NaN without rows or an outcome."""
    weights = rows if sample.weights is None else sample.weights * rows
    size = float(np.count_nonzero(rows) if sample.weights is None else weights.sum())
    known = size and sample.outcome
    mean = float(np.einsum("i,i", weights, sample.require_outcome().values)) / size if known else np.nan
    return Leaf(size, mean, levels=tuple(levels))


def binned_item(
    sample: Sample,
    predictor: Predictor,
    leaves: Sequence[Leaf],
    points: Sequence[int],
    cuts: Sequence[Number],
    enough: float,
) -> tuple[Entry, Entry]:
    """The item and its statistics.

    Missing values and special codes go with the bin of the nearest mean outcome if they have `enough` rows, and
    else with the largest bin.
    """
    usual = points[int(np.argmax([leaf.size for leaf in leaves]))]

    def earned(group: Leaf) -> int:
        if group.size < enough or np.isnan(group.mean):
            return usual
        return points[int(np.argmin([abs(leaf.mean - group.mean) for leaf in leaves]))]

    item: Entry
    if predictor.values.dtype == pl.Boolean:
        item = {"levels": {"false": points[0], "true": points[1]}}
    elif predictor.numeric:
        item = {"cuts": list(cuts)} | ({} if list(points) == list(range(len(points))) else {"points": list(points)})
    else:
        item = levels_item(sample, predictor, {n: leaf.levels for leaf, n in zip(leaves, points, strict=True)}, usual)
    codes = {code: part_of(sample, predictor.holds(code)) for code in predictor.special}
    gaps = part_of(sample, predictor.missing()) if predictor.has_missing else _EMPTY
    if codes:
        item["special"] = {code: earned(leaf) for code, leaf in codes.items()}
    if predictor.has_missing or sample.score_unseen:
        item["missing_points"] = earned(gaps)
    bins = [*leaves, *([_EMPTY] if "other_points" in item else []), *codes.values(), gaps]  # In the card's order.
    statistics = {"rows": [rounded(leaf.size, 10) for leaf in bins]}
    return item, statistics | ({"means": [rounded(leaf.mean) for leaf in bins]} if sample.outcome else {})


def levels_item(sample: Sample, predictor: Predictor, groups: dict[Number, Sequence[str]], usual: Number) -> Entry:
    """Levels by their points. Those that only rows without an outcome hold earn the `usual` points."""
    if sample.fitted is not None:
        listed = {*predictor.special, *(level for levels in groups.values() for level in levels)}
        if strays := set(predictor.whole.drop_nulls().unique()) - listed:
            groups = groups | {usual: sorted({*groups.get(usual, ()), *strays})}
    item = {"levels": levels_entry([(levels, points) for points, levels in groups.items()])}
    return item | ({"other_points": usual} if sample.score_unseen else {})
