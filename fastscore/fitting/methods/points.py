"""The credit-risk scorecard: a few bins a predictor, and whole points that rise with the odds of a good outcome."""

from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from math import isfinite
from numbers import Real
from typing import Literal

import numpy as np

from fastscore.errors import UsageError
from fastscore.fitting.additive.binning import Binning, best_binning, usual_share
from fastscore.fitting.additive.entries import item_of, listed_bins, statistics_of
from fastscore.fitting.additive.joint import Effect, fit_jointly
from fastscore.fitting.additive.margins import lean_on_margins
from fastscore.fitting.additive.pairs import add_pairs
from fastscore.fitting.additive.prebins import Ints, prebin
from fastscore.fitting.additive.smooth import Curve, fit_smooth, noise_p
from fastscore.fitting.data.outcome import Floats
from fastscore.fitting.data.sample import Sample, require_columns
from fastscore.fitting.draft import Draft
from fastscore.fitting.odds import OddsScale
from fastscore.fitting.readable import Number, rounded
from fastscore.fitting.selection import ALPHA, checked_alpha

_MOST_BINS = 20
_MOST_CUTS = 200
_MOST_PAIRS = 20
_MOSTLY_REAL = (0.38, 0.48)


def fit(
    sample: Sample,
    *,
    max_items: int | None = None,
    alpha: float = ALPHA,
    max_bins: int = 6,
    pairs: int = 0,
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
    share = usual_share(sample.real_rows) if min_bin_share is None else min_bin_share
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
        (0 <= pairs <= _MOST_PAIRS, f"--pairs must be from 0 to {_MOST_PAIRS}"),
    ):
        if not fine:
            raise UsageError(problem)

    scale = OddsScale(base_score, base_odds, pdo).checked()
    predictors = prebin(sample, given)
    if not predictors:
        return Draft({})
    weights = sample.every_weight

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

    tables = add_pairs(terms, curves, sample, weights, pairs)

    factor, intercept = scale.factor, scale.even_odds
    items, statistics = {}, {}
    for term in sorted(terms, key=lambda term: (term.name in tables, -term.strength)):
        binning, points = term.binning, np.rint(factor * (term.mean - term.effect)).astype(np.intp)
        # The intercept takes up what centring and rounding moved, so the card stays calibrated.
        intercept -= np.average(factor * term.effect + points, weights=term.information)
        if term.name in tables:
            items[term.name] = tables[term.name].item(points.tolist(), binning)
            gain = {"held_out_gain": rounded(tables[term.name].gain, 3)}
            statistics[term.name] = statistics_of(binning, sample, listed_bins(binning)) | gain
            continue
        if term.name not in given:
            binning, points = _without_idle_cuts(binning, points)
            if not points.any() and term.name not in kept:
                left_out[term.name] = "all its points round to 0; raise --pdo"
                continue
        items[term.name] = item_of(binning, points.tolist(), baseline)
        statistics[term.name] = statistics_of(binning, sample, listed_bins(binning))
        if term.name in given and len(set(points[: binning.ordinary])) == 1:
            statistics[term.name]["note"] = "your cuts all earn the same; if it has a sign, the data go against that"
    left_out = {name: why for name, why in left_out.items() if not any(name in pair.names for pair in tables.values())}
    keys = {"intercept": round(intercept), "prediction": scale.prediction, "reasons": "below"}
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
