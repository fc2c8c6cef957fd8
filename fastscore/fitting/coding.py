"""Bins with points become a card's item, which also covers missing values, special codes and stray levels."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fastscore.card.entries import levels_entry
from fastscore.fitting.cuts.search import Leaf
from fastscore.fitting.data.predictor import BLANK, Predictor
from fastscore.fitting.data.sample import Sample
from fastscore.fitting.draft import Entry
from fastscore.fitting.readable import Number, rounded
from fastscore.fitting.shrinking import padding

_EMPTY = Leaf(0, 0, np.nan)


def part_of(sample: Sample, rows: NDArray[np.bool_], levels: Sequence[str] = ()) -> Leaf:
    """The size and mean outcome of some rows. The mean is NaN without rows or an outcome."""
    weights = rows if sample.weights is None else sample.weights * rows
    size = float(np.count_nonzero(rows) if sample.weights is None else weights.sum())
    known = size and sample.outcome
    mean = float(np.einsum("i,i", weights, sample.require_outcome().values)) / size if known else np.nan
    return Leaf(size if sample.counts is None else float(sample.counts[rows].sum()), size, mean, levels=tuple(levels))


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
        if group.rows < enough or np.isnan(group.mean):
            return usual
        base = float(np.average([leaf.mean for leaf in leaves], weights=[leaf.size for leaf in leaves]))
        added = padding(group.size, base if sample.require_outcome().binary else 0.5)
        mean = (group.size * group.mean + added * base) / (group.size + added)
        return points[int(np.argmin([abs(leaf.mean - mean) for leaf in leaves]))]

    item: Entry
    if predictor.values.dtype == pl.Boolean:
        item = {"levels": {"false": points[0], "true": points[1]}}
    elif predictor.order:
        item = levels_item(sample, predictor, list(zip(predictor.between(cuts), points, strict=True)), usual)
    elif predictor.numeric:
        item = {"cuts": list(cuts)} | ({} if list(points) == list(range(len(points))) else {"points": list(points)})
    else:
        item = levels_item(sample, predictor, [(leaf.levels, n) for leaf, n in zip(leaves, points, strict=True)], usual)
        leaves = [leaf for leaf in leaves if not predictor.flag or leaf.levels != (BLANK,)]
    codes = {code: part_of(sample, predictor.holds(code)) for code in predictor.special}
    gaps = part_of(sample, predictor.missing()) if predictor.has_missing else _EMPTY
    if codes:
        item["special"] = {code: earned(leaf) for code, leaf in codes.items()}
    if (predictor.has_missing or sample.score_unseen) and not predictor.flag:
        item["missing_points"] = earned(gaps)
    bins = [*leaves, *([_EMPTY] if "other_points" in item else []), *codes.values(), gaps]  # In the card's order.
    statistics = row_counts(sample, [leaf.rows for leaf in bins], [leaf.size for leaf in bins])
    return item, statistics | ({"means": [rounded(leaf.mean) for leaf in bins]} if sample.outcome else {})


def row_counts(sample: Sample, rows: Iterable[float], sizes: Iterable[float]) -> Entry:
    """Real rows, and weighted ones that have the same total."""
    weighted = [rounded(size * sample.real_rows / sample.size) for size in sizes]
    return {"rows": [rounded(each, 12) for each in rows]} | ({} if sample.counts is None else {"weighted": weighted})


def levels_item(
    sample: Sample, predictor: Predictor, groups: Sequence[tuple[Sequence[str], Number]], usual: Number
) -> Entry:
    """Levels with their points. Those that only rows without an outcome hold earn the `usual` points."""
    groups, item = list(groups), {"other_points": usual} if sample.score_unseen else {}
    if predictor.flag:
        item["missing_points"] = next(points for levels, points in groups if BLANK in levels)
        groups = [group for group in groups if BLANK not in group[0]]
    elif sample.fitted is not None and not predictor.order:
        listed = {*predictor.special, *(level for levels, _ in groups for level in levels)}
        if strays := set(predictor.whole.drop_nulls().unique()) - listed:
            place = next((place for place, (_, points) in enumerate(groups) if points == usual), len(groups))
            groups[place : place + 1] = [(sorted(strays.union(*(each for each, _ in groups[place:][:1]))), usual)]
    return {"levels": levels_entry(groups)} | item
