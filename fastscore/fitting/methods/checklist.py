"""A few conditions, chosen together with their cuts, that each count one point or a few."""

from collections.abc import Sequence
from itertools import compress
from math import ceil

import numpy as np
import polars as pl

from fastscore.card.expressions import quote_name, quote_text
from fastscore.errors import UsageError
from fastscore.fitting.additive.conditions import Condition, Mask, Search, auc, lift
from fastscore.fitting.additive.prebins import Ints, Prebins, prebin
from fastscore.fitting.additive.smooth import Curve, fit_smooth
from fastscore.fitting.cuts.search import MIN_LEAF
from fastscore.fitting.data.outcome import Floats, as_ranks, is_text
from fastscore.fitting.data.sample import Sample, some_rows
from fastscore.fitting.draft import Draft, Entry
from fastscore.fitting.readable import rounded
from fastscore.plan.constants import exact, number_of

_MOST_ITEMS, _MOST_POINTS = 100, 20
_ROWS_TO_SEARCH = 20_000  # Probabilities carry no noise of the outcome, so a sample of them is enough.
_FOLDS = 5
_ROWS_TO_VALIDATE = 30_000
_COST = 0.001  # What a condition must add to the validated AUC.
_LONGEST_LIST = 30


def fit(sample: Sample, *, max_items: int = 10, max_points: int = 1, min_leaf: float | None = None) -> Draft:
    """Each condition holds in at least `min_leaf` rows and fails in as many. A high count goes with the event."""
    outcome = sample.require_outcome()
    real = sample.real_rows
    leaf = min(max(10, real // 200), max(1, real // 10)) if min_leaf is None else min_leaf
    if not 1 <= max_items <= _MOST_ITEMS:
        raise UsageError(f"--max-items must be from 1 to {_MOST_ITEMS} for a checklist")
    if not 1 <= max_points <= _MOST_POINTS:
        raise UsageError(f"--max-points must be from 1 to {_MOST_POINTS}; for finer weights, fit --method points")
    if len(sample.required) > max_items:
        raise UsageError("--max-items is below the number of columns in --require")
    if not 1 <= leaf <= real / 2:
        raise UsageError(f"--min-leaf must be from 1 to half of the {real:g} rows")
    predictors = prebin(sample, {})
    if not predictors:
        return Draft({})
    weights = sample.every_weight
    counts = weights if sample.counts is None else sample.counts
    target = outcome.values if outcome.binary else as_ranks(outcome.values, weights)

    required = [at for at, each in enumerate(predictors) if each.name in sample.required]
    # A weak condition does harm only at a full point, so the length of a weighted list needs no validation.
    validated = np.zeros(0)
    if max_points == 1 and not required:
        validated = _validate(predictors, target, weights, counts, max_items, leaf / real, outcome.binary)
    size = 1 + int(np.argmax(validated - _COST * np.arange(max_items))) if len(validated) else max_items
    curves, search = _prepare(predictors, target, weights, counts, leaf / real, outcome.binary, max_points, required)
    conditions = search.improve(search.grow(size))

    schema = sample.frame.collect_schema()
    items: dict[str, Entry] = {}
    statistics = {}
    for condition in conditions:
        curve = curves[condition.predictor]
        column = name = curve.prebins.name
        number = 1
        while name in items or (name != column and name in schema):
            number += 1
            name = f"{column}_{number}"
        items[name] = _worth(_item(curve, condition.holds, schema[column]), condition.points)
        rows, sums = curve.prebins.totals(weights), curve.prebins.totals(weights * outcome.values)
        met, unmet = (sums[side].sum() / rows[side].sum() for side in (condition.holds, ~condition.holds))
        share = rows[condition.holds].sum() / rows.sum()
        statistics[name] = {"share_met": rounded(share), "mean_met": rounded(met), "mean_unmet": rounded(unmet)}
    used = {condition.predictor for condition in conditions}
    unused = [each.name for index, each in enumerate(predictors) if index not in used]
    settings = {"min_leaf": rounded(leaf), "validated_auc": [rounded(value, 4) for value in validated]}
    return Draft(items, statistics, dict.fromkeys(unused, "no condition on it improves the card"), settings=settings)


def _prepare(
    predictors: Sequence[Prebins],
    target: Floats,
    weights: Floats,
    counts: Floats,
    leaf_share: float,
    binary: bool,
    max_points: int = 1,
    required: Sequence[int] = (),
) -> tuple[list[Curve], Search]:
    if not binary:
        weights = 3 * weights  # A rank has a third of the variance of a coin's toss, so a row tells three times more.
    curves, probability = fit_smooth(predictors, target, weights, None if counts is weights else counts)
    rows = some_rows(len(target), _ROWS_TO_SEARCH)
    return curves, Search(
        curves, probability, weights, rows, leaf_share * counts.sum() * (1 - 1e-12), max_points, required
    )


def _validate(
    predictors: Sequence[Prebins],
    target: Floats,
    weights: Floats,
    counts: Floats,
    most: int,
    leaf_share: float,
    binary: bool,
) -> Floats:
    """The AUC of the first 1, 2, ... conditions on rows that took no part in choosing them, if there are enough."""
    aggregated = counts.mean() > 2  # Holding such a row out would hide a whole cell of a table.
    if aggregated or min((target > 0.5).sum(), (target <= 0.5).sum()) < _FOLDS:
        return np.zeros(0)
    # Dealing rows out in the order of the outcome gives every fold its share of the events.
    shuffled = np.random.default_rng(0).permutation(len(target))
    folds = np.empty(len(target), np.uint8)
    folds[shuffled[np.argsort(target[shuffled] > 0.5, kind="stable")]] = np.arange(len(target)) % _FOLDS
    results = []
    for fold in range(min(_FOLDS, ceil(_FOLDS * _ROWS_TO_VALIDATE / len(target)))):
        held, rest = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        some = weights[rest]
        real = some if counts is weights else counts[rest]
        _, search = _prepare([each.at(rest) for each in predictors], target[rest], some, real, leaf_share, binary)
        results.append(_path(search.grow(most), predictors, held, target[held], weights[held], most))
    return np.mean(results, axis=0)  # type: ignore[no-any-return]


def _path(
    conditions: Sequence[Condition],
    predictors: Sequence[Prebins],
    rows: Ints,
    target: Floats,
    weights: Floats,
    most: int,
) -> Floats:
    values, lifts = np.full(most, 0.5), lift(target, weights)
    count = np.zeros(len(rows), np.uint16)
    for place, condition in enumerate(conditions):
        count += condition.holds.take(predictors[condition.predictor].codes[rows])
        values[place:] = auc(count, lifts, weights)
    return values


def _item(curve: Curve, holds: Mask, dtype: pl.DataType) -> Entry:
    prebins = curve.prebins
    # What the data hardly showed goes with the majority, unless it is the whole condition.
    apart = np.arange(prebins.size) >= prebins.ordinary
    unseen = apart & (curve.counts < (MIN_LEAF if np.ptp(holds[~apart].astype(int)) else 1))
    holds = np.where(unseen, 2 * curve.rows[holds].sum() > curve.rows.sum(), holds)
    column, missing = quote_name(prebins.name), {"missing_points": int(holds[prebins.missing])}
    spell = quote_text if is_text(dtype) else str
    special = {text: bool(holds[code]) for text, code in prebins.special_codes.items()}
    ordinary = holds[: prebins.ordinary]

    if prebins.levels is None and ordinary.any() and not ordinary.all():
        cut = prebins.cuts[np.argmax(ordinary != ordinary[0]) - 1]
        when = f"{column} {'<' if ordinary[0] else '>='} {cut}"
        inside = {text: ((number_of(text) or 0) < exact(cut)) == ordinary[0] for text in special}
        if excluded := [text for text in special if inside[text] and not special[text]]:
            when += f" and {_among(column, excluded, negated=True)}"
        if included := [text for text in special if special[text] and not inside[text]]:
            when += f" or {_among(column, included, negated=False)}"
        return {"when": when, **missing}

    # List the values that differ from all the rest, so that new levels go with the rare ones.
    rest = bool(ordinary[0] if prebins.levels is None else holds[prebins.other])
    listed = [level for levels in compress(prebins.levels or (), ordinary != rest) for level in levels]
    listed += [text for text in special if special[text] != rest]
    if not listed:
        return {"when": f"{column} is {'not ' if rest else ''}null"}
    if len(listed) > _LONGEST_LIST:
        levels = [{"values": listed, "points": int(not rest)}]
        return {"column": prebins.name, "levels": levels, "other_points": int(rest), **missing}
    return {"when": _among(column, list(map(spell, listed)), negated=rest), **missing}


def _worth(item: Entry, points: int) -> Entry:
    if points == 1 or "levels" in item:
        return item | {"weight": points}
    return item | {"points": points} | {key: item[key] * points for key in item.keys() & {"missing_points"}}


def _among(column: str, values: Sequence[str], *, negated: bool) -> str:
    if len(values) == 1:
        return f"{column} {'!=' if negated else '='} {values[0]}"
    return f"{column} {'not in' if negated else 'in'} ({', '.join(values)})"
