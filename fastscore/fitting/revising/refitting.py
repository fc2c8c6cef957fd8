"""New points for a card's own bins, fitted as those of a points card are."""

from dataclasses import replace

import numpy as np
import polars as pl

from fastscore import engine
from fastscore.card import Card
from fastscore.card.model import ConditionItem, CutsItem, Item, LinearItem, TableItem
from fastscore.errors import DataError, UsageError
from fastscore.fitting.additive.binning import Binning
from fastscore.fitting.additive.entries import statistics_of
from fastscore.fitting.additive.joint import Effect, refit
from fastscore.fitting.additive.margins import lean_on_margins
from fastscore.fitting.additive.prebins import STEPS, Ints, Prebins
from fastscore.fitting.additive.smooth import fit_smooth
from fastscore.fitting.data.outcome import Floats, as_ranks
from fastscore.fitting.data.sample import Sample
from fastscore.fitting.data.signs import read_signs
from fastscore.fitting.draft import Draft, Entry
from fastscore.fitting.odds import KEYS, OddsScale
from fastscore.fitting.readable import Number, rounded
from fastscore.fitting.revising.points import with_points
from fastscore.plan import bins_of

_WHOLE_FROM = 7  # points for a unit of log-odds; on a finer scale, whole points lose little
_MOST_BINS = 20_000


def refitted(card: Card, sample: Sample) -> Draft:
    """On the scale of the card's prediction or, if it has none, on the usual scale of odds."""
    outcome = sample.require_outcome()
    if card.total.method != "sum":
        raise UsageError(f"--refit needs a sum, and the card's total is {card.total.method}; change that first")
    linear = [name for name, item in card.items.items() if isinstance(item, LinearItem)]
    plain = card.model_copy(update={"items": card.items | {name: _unweighted(card.items[name]) for name in linear}})
    coded = engine.coded(plain, sample.frame.lazy(), points=linear, work=engine.Workload(sample.rows)).collect()
    coded = coded if sample.fitted is None else coded.filter(sample.fitted)
    scored = coded["score"].is_not_null().to_numpy()
    if not scored.any() or not np.ptp(outcome.values[scored]):
        raise DataError("the card scores too few rows to tell outcomes apart; `fastscore check CARD DATA` shows why")
    sample, coded = sample.at(scored), coded.filter(scored)
    weights, y = sample.every_weight, outcome.values[scored]
    y = y if outcome.binary else as_ranks(y, weights)

    codings = [_coding(card, name, coded) for name in card.items]
    curves, probability = fit_smooth([prebins for prebins, _ in codings], y, weights, sample.counts)
    lean_on_margins(curves, probability, weights)
    terms = [Effect.of(Binning.of(each, np.arange(each.prebins.ordinary)), each.prebins.direction) for each in curves]
    terms = [replace(term, is_free=isinstance(card.items[term.name], TableItem | LinearItem)) for term in terms]
    refit(terms, weights)

    line, has_line = (
        card.prediction,
        bool(card.prediction and card.prediction.link == "logit" and card.prediction.slope),
    )
    scale = OddsScale.of(card.fit.settings if card.fit else {})
    start, factor = (
        (-line.intercept / line.slope, 1 / line.slope) if line and has_line else (scale.even_odds, -scale.factor)
    )
    start, factor = (start, factor) if outcome.binary else (0.0, OddsScale().factor)
    digits = 0 if abs(factor) >= _WHOLE_FROM else 2
    items, statistics = {}, {}
    for term, (_, codes) in zip(terms, codings, strict=True):
        item, wanted = card.items[term.name], factor * (term.effect - term.mean)
        if isinstance(item, LinearItem):
            items[term.name], earned = _line(
                item, term, wanted, codes, coded[f"points_{term.name}"].to_numpy(), weights
            )
        else:
            earned = (wanted - (wanted[0] if isinstance(item, ConditionItem) else 0)).round(digits)
            items[term.name] = with_points(item, [rounded(points + 0.0, 12) for points in earned[codes]])
            listed = [
                code for code, bin in zip(codes, bins_of(card, term.name), strict=False) if bin.kind != "unlisted"
            ]
            statistics[term.name] = statistics_of(term.binning, sample, listed) if outcome.binary else {}
        if item.baseline is not None:
            is_mean = card.fit is not None and card.fit.settings.get("baseline") == "mean"
            best = (np.max if factor < 0 else np.min)(earned[codes])
            items[term.name]["baseline"] = rounded(
                round(np.average(earned, weights=term.binning.rows) if is_mean else best, 2)
            )
        start += np.average(factor * term.effect - earned, weights=term.information)

    keys: Entry = {"intercept": rounded(round(start, digits), 12)}
    settings: Entry = {"unscored_rows": int((~scored).sum()) or None}
    notes = []
    if outcome.binary:
        keys["prediction"] = line if has_line else scale.prediction
        settings |= {} if has_line else {key: getattr(scale, key) for key in KEYS}
    if not (has_line and outcome.binary):
        keys |= {"bands": None, "reasons": card.reasons and ("below" if factor < 0 else "above")}
        notes = ["The bands are gone, as the score is on a new scale; set them again."] * bool(card.bands)
    return Draft(items, statistics, keys=keys, settings=settings, notes=notes)


def _unweighted(item: Item) -> Entry:
    return item.to_dict() | {"weight": 1}


def _coding(card: Card, name: str, coded: pl.DataFrame) -> tuple[Prebins, Ints]:
    """The item's rows as codes, and the code of each of its bins but the invalid one."""
    item, kinds = card.items[name], np.array([bin.kind for bin in bins_of(card, name)[:-1]])
    if len(kinds) > _MOST_BINS:
        raise UsageError(f"item {name!r} has over {_MOST_BINS:,} bins, too many to refit; group its levels")
    bins, listed = coded[f"bin_{name}"].to_numpy(), int((kinds == "ordinary").sum())
    steps = np.zeros(len(bins), np.intp)
    if isinstance(item, LinearItem) and (bins == 0).any():  # a line is drawn through its steps afterwards
        values = coded[f"points_{name}"].to_numpy()
        cuts = np.quantile(values[bins == 0], np.arange(1, STEPS) / STEPS)
        steps[bins == 0] = np.unique(np.searchsorted(cuts, values[bins == 0]), return_inverse=True)[1]
    ordinary, special = listed + int(steps.max()), tuple(getattr(item, "special", ()))
    code_of = np.arange(len(kinds))
    code_of[kinds == "missing"] = ordinary
    code_of[kinds == "special"] = ordinary + 1 + np.arange(len(special))
    code_of[np.isin(kinds, ("other", "unlisted"))] = ordinary + 1 + len(special)
    sign = read_signs(card.fit.settings.get("signs") if card.fit else None).get(name)
    prebins = Prebins(
        name,
        (code_of[bins] + steps).astype(np.uint16),
        special,
        levels=((name,),) * ordinary,
        direction=sign.direction if sign and isinstance(item, CutsItem) else 0,
        ranked=isinstance(item, CutsItem | LinearItem),
    )
    return prebins, code_of


def _line(
    item: LinearItem, term: Effect, wanted: Floats, codes: Ints, values: Floats, weights: Floats
) -> tuple[Entry, Floats]:
    """The item with the weight that follows its steps best, and what each step then earns."""
    prebins, steps = term.binning.curve.prebins, slice(term.binning.ordinary)
    means = (prebins.totals(weights * values) / np.maximum(term.binning.rows, 1e-300))[steps]
    shares = term.information[steps] / term.information[steps].sum()
    centred = means - shares @ means
    weight: Number = rounded(shares @ (centred * wanted[steps]) / (shares @ centred**2), 4) if np.ptp(means) else 0
    earned = wanted - shares @ (wanted[steps] - weight * means)
    earned[steps] = weight * means
    apart = [rounded(points / weight, 4) if weight else 0 for points in earned[codes[1:]]]
    return with_points(item, apart) | {"weight": weight}, earned
