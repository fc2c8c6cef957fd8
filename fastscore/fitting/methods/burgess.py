"""Burgess's method: each predictor becomes 0 or 1, with 1 for the side that goes with the outcome."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import polars as pl

from fastscore.card.fields import to_number
from fastscore.errors import UsageError
from fastscore.fitting.coding import binned_item, part_of
from fastscore.fitting.cuts.search import MIN_LEAF, Leaf, Rules
from fastscore.fitting.cuts.significance import plain_p
from fastscore.fitting.data.outcome import Floats
from fastscore.fitting.data.predictor import Predictor, Unusable
from fastscore.fitting.data.sample import Sample, require_columns
from fastscore.fitting.draft import Draft, Entry
from fastscore.fitting.grouping import two_groups
from fastscore.fitting.readable import Number, readable_cut
from fastscore.fitting.selection import levels_p, selected


def fit(
    sample: Sample, *, cuts: Mapping[str, Number | Sequence[Number]] | None = None, alpha: float | None = None
) -> Draft:
    """Split numbers at the user's `cuts` (`x >= cut` is the upper side) or the median, and levels at the base rate."""
    if sample.outcome is None:
        if not sample.signs:
            raise UsageError("burgess needs each predictor's direction: give --target, or --signs like sex=female,-age")
        sample = sample.only(sample.signs, "not named in --signs")
    declared = {name: _one_cut(name, given) for name, given in (cuts or {}).items()}
    require_columns(sample.names, "--cuts", declared)
    rules = Rules.of(sample, 1, chi2=sample.outcome.binary) if sample.outcome else None
    draft = Draft.of(sample.each(lambda predictor: _item(sample, predictor, declared.get(predictor.name), rules)))
    return selected(draft, sample, alpha, kept=declared)


def _one_cut(name: str, given: Number | Sequence[Number]) -> Number:
    cuts = list(given) if isinstance(given, Iterable) else [given]
    if len(cuts) != 1 or isinstance(cuts[0], str) or not math.isfinite(cuts[0]):
        raise UsageError(f"burgess takes one number as the cut-off of {name!r}, like --cuts {name}=3")
    return to_number(cuts[0])


def _item(sample: Sample, predictor: Predictor, cut: Number | None, rules: Rules | None) -> tuple[Entry, Entry]:
    sign = sample.signs.get(predictor.name)
    if cut is not None and (predictor.order or not predictor.numeric):
        raise UsageError(f"--cuts names {predictor.name!r}, which holds levels; name those that count in --signs")
    if predictor.numeric:
        cut, note = _median_cut(predictor.ordinary, sample.weights) if cut is None else (cut, "your cut-off")
        parts = [part_of(sample, predictor.where("<", cut)), part_of(sample, predictor.where(">=", cut))]
    else:
        parts = [part_of(sample, predictor.among(side), side) for side in two_groups(sample, predictor)]
        note = "your levels" if sign else "levels above the base rate"
    lower, upper = parts
    if not (lower.size and upper.size):
        raise Unusable("all rows lie on one side of the cut-off")
    if sign is None and math.isclose(lower.mean, upper.mean, rel_tol=1e-12):
        raise Unusable("both sides have the same mean outcome")
    direction = sign.direction if sign else int(np.sign(upper.mean - lower.mean))
    if (upper.mean - lower.mean) * direction < 0:
        note += "; your sign goes against these data"
    points = [0, 1] if direction > 0 else [1, 0]
    item, statistics = binned_item(sample, predictor, parts, points, [] if cut is None else [cut], MIN_LEAF)
    if rules:
        statistics["p_value"] = _sides_p(lower, upper, sample) if predictor.numeric else levels_p(predictor, rules)
    return item, statistics | {"note": note}


def _sides_p(lower: Leaf, upper: Leaf, sample: Sample) -> float:
    size = lower.size + upper.size
    explained = (upper.mean - lower.mean) ** 2 * lower.size * upper.size / size**2 / sample.variance
    return plain_p(min(explained, 1), size, sample.require_outcome().binary)


def _median_cut(values: pl.Series, weights: Floats | None) -> tuple[Number, str]:
    """The cut between distinct values that comes nearest to halving the rows."""
    values = values.fill_nan(None) if values.dtype.is_float() else values
    rising = values.drop_nulls().sort()
    ends = np.flatnonzero((rising[1:] != rising[:-1]).to_numpy())
    if not len(ends):
        raise Unusable("constant")
    if weights is None:
        below, whole = ends + 1.0, float(len(rising))
    else:
        running = weights[values.arg_sort(nulls_last=True).head(len(rising)).to_numpy()].cumsum()
        below, whole = running[ends], running[-1]
    # Of two cuts that are equally near, the higher leaves the median itself on the lower side.
    end = int(ends[::-1][np.abs(below - whole / 2)[::-1].argmin()])
    note = "two values" if len(ends) == 1 else "cut at the median, as no cut-off was given"
    return readable_cut(rising[end], rising[end + 1], values.dtype), note
