"""Linear items: a predictor centred, scaled and given a weight of +1 or -1."""

import math
from typing import Literal

import numpy as np
import polars as pl

from fastscore.fitting.coding import levels_item
from fastscore.fitting.data.outcome import Floats
from fastscore.fitting.data.predictor import Predictor, Unusable
from fastscore.fitting.data.sample import Sample
from fastscore.fitting.draft import Entry
from fastscore.fitting.grouping import two_groups
from fastscore.fitting.readable import Number, rounded, rounded_beside

Scale = Literal["sd", "range"]


def scaled_item(
    sample: Sample, predictor: Predictor, scale: Scale, bounds: tuple[Number, Number] | None = None
) -> tuple[Entry, Entry]:
    """The item and its statistics. Two groups of levels count as 0 and 1; a gap earns the mean's points."""
    sign = sample.signs.get(predictor.name)
    if predictor.numeric:
        x = predictor.numbers
    else:
        rest, marked = two_groups(sample, predictor)
        x = np.where(predictor.ordinary.is_null().to_numpy(), np.nan, predictor.among(marked))
    present = slice(None) if not (gaps := np.isnan(x)).any() else ~gaps
    x = x[present]
    if not len(x) or x.min() == x.max():
        raise Unusable("constant")
    weights = np.ones(len(x)) if sample.weights is None else sample.weights[present]
    size = float(weights.sum())
    mean, deviations, squares = _spread(x, weights)
    if not 0 < squares < math.inf or size <= 1:
        raise Unusable("its spread cannot be computed")
    sd = math.sqrt(squares / (size - 1))
    statistics: Entry = {"mean": rounded_beside(mean, sd), "sd": rounded(sd)}

    r = 0.0
    if sample.outcome:
        _, outcomes, outcome_squares = _spread(sample.outcome.values[present], weights)
        if outcome_squares:
            r = _dot(weights, deviations, outcomes) / math.sqrt(squares) / math.sqrt(outcome_squares)
        statistics["r"] = round(r, 6)
    if sign is None and abs(r) < 1e-12:
        raise Unusable("uncorrelated with the outcome, so it has no sign")
    direction = sign.direction if sign else int(np.sign(r))
    statistics["note"] = _origin(sign is not None, r * direction, predictor.numeric)

    if scale == "sd":
        center, width = statistics["mean"], statistics["sd"]
    else:
        low, high = bounds or (float(x.min()), float(x.max()))
        center, width = rounded_beside(low, high - low), rounded(high - low)
    usual = 0 if scale == "sd" else rounded((mean - center) / width)
    zero, one = rounded(-center / width), rounded((1 - center) / width)
    item: Entry
    if not predictor.numeric:
        item = levels_item(sample, predictor, {zero: rest, one: marked}, usual)
    elif predictor.values.dtype == pl.Boolean:
        item = {"levels": {"false": zero, "true": one}}
    else:
        item = {"center": center, "scale": width}
    if predictor.special:
        item["special"] = dict.fromkeys(predictor.special, usual)
    if predictor.has_missing or sample.score_unseen:
        item["missing_points"] = usual
    return item | {"weight": direction}, statistics


def _spread(values: Floats, weights: Floats) -> tuple[float, Floats, float]:
    with np.errstate(over="ignore", invalid="ignore"):
        mean = _dot(weights, values) / float(weights.sum())
        deviations = values - mean
        return mean, deviations, _dot(weights, deviations, deviations)


def _dot(*factors: Floats) -> float:
    """In one pass, and not through BLAS, whose sums depend on its threads."""
    return float(np.einsum(",".join("i" * len(factors)), *factors))


def _origin(declared: bool, agreement: float, numeric: bool) -> str:
    if declared:
        return "sign declared" + (", against these data" if agreement < 0 else "")
    return "sign from the outcome" if numeric else "levels grouped by the base rate"
