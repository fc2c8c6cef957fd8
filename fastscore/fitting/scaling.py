"""Linear items: a predictor centred, scaled and given a weight of +1 or -1."""

import math
from typing import Literal

import numpy as np
import polars as pl

from fastscore.fitting.coding import levels_item
from fastscore.fitting.cuts.significance import plain_p
from fastscore.fitting.data.outcome import Floats
from fastscore.fitting.data.predictor import Predictor, Unusable
from fastscore.fitting.data.sample import Sample
from fastscore.fitting.draft import Entry
from fastscore.fitting.grouping import two_groups
from fastscore.fitting.readable import Number, rounded, rounded_beside
from fastscore.jit import kernel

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
    outcome = sample.outcome
    y, y_origin = (outcome.values, outcome.mean) if outcome else (x, 0.0)
    size, rows, mean, squares, y_squares, products, low, high = _moments(x, y, y_origin, sample.weights, sample.counts)
    if not size or low == high:
        raise Unusable("constant")
    if not 0 < squares < math.inf or rows <= 1:
        raise Unusable("its spread cannot be computed")
    sd = math.sqrt(squares / size * rows / (rows - 1))
    statistics: Entry = {"mean": rounded_beside(mean, sd), "sd": rounded(sd)}

    r = products / math.sqrt(squares) / math.sqrt(y_squares) if outcome and y_squares else 0.0
    if outcome:
        statistics |= {"r": round(r, 6), "p_value": rounded(plain_p(min(r * r, 1), size, binary=False), 3)}
    if sign is None and abs(r) < 1e-12:
        raise Unusable("uncorrelated with the outcome, so it has no sign")
    direction = sign.direction if sign else int(np.sign(r))
    statistics["note"] = _origin(sign is not None, r * direction, predictor.numeric)

    if scale == "sd":
        center, width = statistics["mean"], statistics["sd"]
    else:
        low, high = bounds or (low, high)
        center, width = rounded_beside(low, high - low), rounded(high - low)
    usual = 0 if scale == "sd" else rounded((mean - center) / width)
    zero, one = rounded(-center / width), rounded((1 - center) / width)
    item: Entry
    if not predictor.numeric:
        item = levels_item(sample, predictor, [(rest, zero), (marked, one)], usual)
    elif predictor.order:
        groups = [((level,), rounded((rank - center) / width)) for rank, level in enumerate(predictor.order, 1)]
        item = levels_item(sample, predictor, groups, usual)
    elif predictor.values.dtype == pl.Boolean:
        item = {"levels": {"false": zero, "true": one}}
    else:
        item = {"center": center, "scale": width}
    if predictor.special:
        item["special"] = dict.fromkeys(predictor.special, usual)
    if predictor.has_missing or sample.score_unseen:
        item.setdefault("missing_points", usual)
    return item | {"weight": direction}, statistics


@kernel
def _moments(
    x: Floats, y: Floats, y_origin: float, weights: Floats | None, counts: Floats | None
) -> tuple[float, float, float, float, float, float, float, float]:
    """Where x is present: weight, real rows, its mean, the sums xx, yy and xy about the means, and its range."""
    size = rows = x_sum = y_sum = xx = yy = xy = 0.0
    low, high = np.inf, -np.inf
    for row in range(len(x)):
        if not np.isnan(x[row]):
            weight = 1.0 if weights is None else weights[row]
            size += weight
            rows += weight if counts is None else counts[row]
            x_sum += weight * x[row]
            y_sum += weight * (y[row] - y_origin)
            low, high = min(low, x[row]), max(high, x[row])
    x_mean, y_mean = x_sum / max(size, 1e-300), y_origin + y_sum / max(size, 1e-300)
    for row in range(len(x)):
        if not np.isnan(x[row]):
            weight = 1.0 if weights is None else weights[row]
            across, up = x[row] - x_mean, y[row] - y_mean
            xx += weight * across * across
            yy += weight * up * up
            xy += weight * across * up
    return size, rows, x_mean, xx, yy, xy, low, high


def _origin(declared: bool, agreement: float, numeric: bool) -> str:
    if declared:
        return "sign declared" + (", against these data" if agreement < 0 else "")
    return "sign from the outcome" if numeric else "levels grouped by the base rate"
