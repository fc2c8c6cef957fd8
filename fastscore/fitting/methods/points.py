"""The credit-risk scorecard: a few bins a predictor, and whole points that rise with the odds of a good outcome."""

from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from math import isfinite, log
from numbers import Real
from typing import Literal

import numpy as np

from fastscore.errors import UsageError
from fastscore.fitting.additive.binning import FEWEST_ROWS, Binning, best_binning
from fastscore.fitting.additive.joint import Effect, fit_jointly
from fastscore.fitting.additive.margins import lean_on_margins
from fastscore.fitting.additive.prebins import Ints, prebin
from fastscore.fitting.additive.smooth import Curve, fit_smooth, noise_p
from fastscore.fitting.coding import row_counts
from fastscore.fitting.data.outcome import Floats
from fastscore.fitting.data.sample import Sample, require_columns
from fastscore.fitting.draft import Draft, Entry
from fastscore.fitting.readable import Number, rounded
from fastscore.fitting.selection import ALPHA, checked_alpha

_MOST_BINS = 20
_MOST_CUTS = 200
_MOSTLY_REAL = (0.38, 0.48)


def fit(
    sample: Sample,
    *,
    max_items: int | None = None,
    alpha: float = ALPHA,
    max_bins: int = 6,
    min_bin_share: float | None = None,
    monotonic: Literal["auto", "all"] = "auto",
    cuts: Mapping[str, Number | Sequence[Number]] | None = None,
    base_score: Number = 600,
    base_odds: Number = 50,
    pdo: Number = 20,
    baseline: Literal["best", "mean"] = "best",
) -> Draft:
    """The event is the bad outcome: score = base_score + pdo / ln 2 * (ln(good / bad) - ln(base_odds))."""
    outcome, given = sample.require_outcome(), _checked(cuts or {}, sample)
    share = _usual_share(sample.real_rows) if min_bin_share is None else min_bin_share
    for fine, problem in (
        (outcome.binary, f"points needs a target with two outcomes; give --event, or fit {outcome.name!r} a checklist"),
        (max_items is None or max_items >= 1, "--max-items must be at least 1"),
        (
            max_items is None or max_items >= len({*given, *sample.required}),
            "--max-items is below the number of columns in --cuts and --require",
        ),
        (2 <= max_bins <= _MOST_BINS, f"--max-bins must be from 2 to {_MOST_BINS}"),
        (0 <= share <= 0.5, "--min-bin-share must be from 0 to 0.5"),
        (monotonic in ("auto", "all"), f"--monotonic is {monotonic!r}; give auto or all, or for one column --signs"),
        (baseline in ("best", "mean"), f"--baseline is {baseline!r}; it must be best or mean"),
        (abs(base_score) <= 1e9, "--base-score must be a number within a billion of 0"),
        (base_odds > 0 and isfinite(base_odds), "--base-odds must be a positive number: the goods for each bad"),
        (1 <= pdo <= 1e9, "--pdo must be from 1 to a billion, as points are whole"),
    ):
        if not fine:
            raise UsageError(problem)

    predictors = prebin(sample, given)
    if not predictors:
        return Draft({})
    weights = np.ones(sample.rows) if sample.weights is None else sample.weights

    def term_of(curve: Curve) -> Effect:
        prebins = curve.prebins
        if prebins.name not in given:
            return Effect.of(
                best_binning(curve, max_bins, share * sample.real_rows * (1 - 1e-12), may_turn=monotonic == "auto"), 0
            )
        direction = prebins.direction or (_trend(curve) if monotonic == "all" else 0)
        return Effect.of(Binning.of(curve, np.arange(prebins.ordinary)), direction)

    curves, probability = fit_smooth(predictors, outcome.values, weights, sample.counts)
    kept = {*given, *sample.required}
    noise = _noise(curves, _dispersion(sample, probability), checked_alpha(alpha), {*kept, *sample.signs})
    lean_on_margins(curves, probability, weights)
    terms, left_out = fit_jointly([term_of(curve) for curve in curves], weights, max_items, kept, noise)

    factor = pdo / log(2)
    even_odds = base_score - factor * log(base_odds)
    intercept, items, statistics = even_odds, {}, {}
    for term in sorted(terms, key=lambda term: -term.strength):
        binning, points = term.binning, np.rint(factor * (term.mean - term.effect)).astype(np.intp)
        # The intercept takes up what centring and rounding moved, so the card stays calibrated.
        intercept -= np.average(factor * term.effect + points, weights=term.information)
        if term.name not in given:
            binning, points = _without_idle_cuts(binning, points)
            if not points.any() and term.name not in kept:
                left_out[term.name] = "all its points round to 0; raise --pdo"
                continue
        items[term.name] = _item(binning, points.tolist(), baseline)
        statistics[term.name] = _statistics(binning, sample)
        if term.name in given and len(set(points[: binning.ordinary])) == 1:
            statistics[term.name]["note"] = "your cuts all earn the same; if it has a sign, the data go against that"
    prediction = {"link": "logit", "intercept": rounded(even_odds / factor, 12), "slope": rounded(-1 / factor, 12)}
    keys = {"intercept": round(intercept), "prediction": prediction, "reasons": "below"}
    return Draft(items, statistics, left_out, keys, settings={"min_bin_share": rounded(share)})


def _noise(curves: Sequence[Curve], dispersion: float, alpha: float, kept: Collection[str]) -> dict[str, str]:
    """The predictors that fail the test. Where most pass, the rest are likelier weak than noise, and the bar falls."""
    p_values = {curve.prebins.name: noise_p(curve, dispersion) for curve in curves}
    # Noise has even p-values, so this is the share of predictors beyond those that noise would put near 0.
    real = np.mean([(np.mean([p <= near for p in p_values.values()]) - near) / (1 - near) for near in (0.05, 0.2)])
    bar = np.interp(real, _MOSTLY_REAL, (alpha, 20 * alpha))
    return {
        name: f"not shown to add to the other predictors (p = {p:.2g}; --alpha 1 keeps it)"
        for name, p in p_values.items()
        if p > bar and name not in kept
    }


def _dispersion(sample: Sample, probability: Floats) -> float:
    """How much more the weighted residuals vary than the model says."""
    if sample.weights is None or sample.counts is None:
        return 1.0
    squares = sample.weights**2 / sample.counts * (sample.require_outcome().values - probability) ** 2
    return float(squares.sum() / (sample.weights * probability * (1 - probability)).sum())


def _usual_share(rows: float) -> float:
    """1% of the rows, but from 15 to 250 of them, and no more than a tenth."""
    return min(max(FEWEST_ROWS / rows, min(0.01, 250 / rows)), 0.1)


def _checked(cuts: Mapping[str, Number | Sequence[Number]], sample: Sample) -> dict[str, list[Number]]:
    require_columns(sample.names, "--cuts", cuts)
    given = {name: np.array(borders, object).ravel().tolist() for name, borders in cuts.items()}
    for name, borders in given.items():
        numbers = all(isinstance(cut, Real) and isfinite(cut) for cut in borders)
        rising = numbers and all(low < high for low, high in pairwise(borders))
        if not rising or not 1 <= len(borders) <= _MOST_CUTS:
            raise UsageError(f"--cuts for {name!r} must be 1 to {_MOST_CUTS} rising numbers, like {name}=25,40")
    return given


def _trend(curve: Curve) -> int:
    places = np.arange(curve.prebins.ordinary)
    information = curve.information[places]
    return 1 if (places - np.average(places, weights=information)) * information @ curve.effect[places] > 0 else -1


def _without_idle_cuts(binning: Binning, points: Ints) -> tuple[Binning, Ints]:
    """Join neighbouring ordinary bins that earn the same points."""
    starts = np.ones(len(points), bool)
    starts[1 : binning.ordinary] = np.diff(points[: binning.ordinary]) != 0
    return Binning(binning.curve, (np.cumsum(starts) - 1)[binning.bin_of]), points[starts]


def _item(binning: Binning, points: list[int], baseline: str) -> Entry:
    prebins, bin_of = binning.curve.prebins, binning.bin_of
    item: Entry
    if prebins.levels is None:
        cuts = [cut for code, cut in enumerate(prebins.cuts) if bin_of[code] != bin_of[code + 1]]
        item = {"cuts": cuts, "points": points[: binning.ordinary]}
    else:
        groups: list[list[str]] = [[] for _ in range(binning.ordinary)]
        for code, levels in enumerate(prebins.levels):
            groups[bin_of[code]] += levels
        listed = [{"values": group, "points": points[index]} for index, group in enumerate(groups) if group]
        item = {"levels": listed, "other_points": points[bin_of[prebins.other]]}
    if prebins.special:
        item["special"] = {text: points[bin_of[code]] for text, code in prebins.special_codes.items()}
    item["missing_points"] = points[bin_of[prebins.missing]]
    if binning.counts[bin_of[prebins.missing]]:
        item["missing_reason"] = f"{prebins.name} is missing"
    if prebins.special:
        item["special_reasons"] = {text: f"{prebins.name} is {text}" for text in prebins.special}
    if baseline == "mean":
        item["baseline"] = round(float(np.average(points, weights=binning.rows)), 2) + 0.0
    elif binning.ordinary == 1 or prebins.other == 0:
        item["baseline"] = max(points)  # The default, the best listed bin, would have no rival here.
    return item


def _statistics(binning: Binning, sample: Sample) -> Entry:
    """A list entry for each bin, in the card's order."""
    prebins = binning.curve.prebins
    other = [] if prebins.levels is None else [binning.bin_of[prebins.other]]
    ordinary = range(prebins.ordinary)
    listed = sorted({binning.bin_of[code] for code in ordinary if prebins.levels is None or prebins.levels[code]})
    bins = [*listed, *other, *binning.bin_of[[*prebins.special_codes.values(), prebins.missing]]]
    events = binning.events
    if sample.counts is not None:
        events = binning.totals(prebins.totals(sample.counts * sample.require_outcome().values))
    columns = [("events", events, 12), ("woe", binning.woe, 6), ("bin_iv", binning.iv, 6)]
    if sample.counts is not None:
        columns.insert(1, ("means", binning.events / np.where(binning.rows > 0, binning.rows, np.nan), 6))
    per_bin = {key: [rounded(value, digits) for value in values[bins]] for key, values, digits in columns}
    iv = rounded(binning.iv[bins].sum())
    return {"iv": iv, **row_counts(sample, binning.counts[bins], binning.rows[bins]), **per_bin}
