"""The intercept-only model, `y = b + sum(x)`, and its one common weight. Neither touches an item."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from fastscore import engine
from fastscore.card import Card
from fastscore.card.model import CaseBands, CutBands
from fastscore.errors import DataError, UsageError
from fastscore.fitting.data.outcome import Floats
from fastscore.fitting.data.sample import Sample
from fastscore.fitting.draft import Entry
from fastscore.fitting.readable import Number, readable_cut, rounded, rounded_beside

_MOST_SCORES_FROM_ZERO = 50_000


@dataclass(frozen=True)
class Expectancy:
    """Each distinct score, rising, with its rows and the sum of their outcomes."""

    scores: Floats
    rows: Floats
    sums: Floats
    unscored: int

    @property
    def mean_score(self) -> float:
        return float(np.average(self.scores, weights=self.rows))

    @property
    def mean_outcome(self) -> float:
        return float(self.sums.sum() / self.rows.sum())


def calibrated(card: Card, sample: Sample, intercept: bool, common_weight: bool) -> tuple[Card, Entry]:
    """The card with a prediction, and the settings to record."""
    card = with_intercept(card, sample) if intercept else card
    table = expectancy(card, sample)
    settings = {"intercept": intercept, "common_weight": common_weight, "unscored_rows": table.unscored or None}
    return card.model_copy(update={"prediction": prediction(table, sample, common_weight)}), settings | event_rate(
        sample
    )


def event_rate(sample: Sample) -> Entry:
    outcome = sample.require_outcome()
    return {"event_rate": rounded(np.average(outcome.values, weights=sample.weights))} if outcome.binary else {}


def expectancy(card: Card, sample: Sample) -> Expectancy:
    scored = engine.with_scores([card], sample.frame.lazy(), keep=[]).select("score").collect().to_series()
    return expectancy_of(scored, sample)


def expectancy_of(scored: pl.Series, sample: Sample) -> Expectancy:
    """From the score of each row of the sample's frame."""
    outcome = sample.require_outcome()
    scores = sample.keep_fitted(scored).cast(float).to_numpy()
    usable = ~np.isnan(scores)
    y = outcome.values[usable]
    if not len(y) or y.min() == y.max():
        raise DataError(
            f"the card scores {len(y)} of the {len(scores)} rows with a known outcome, too few to tell outcomes "
            "apart; `fastscore check CARD DATA` shows why the rest are unscored"
        )
    weights = np.ones(len(y)) if sample.weights is None else sample.weights[usable]
    distinct, places = np.unique(scores[usable], return_inverse=True)
    rows, sums = (np.asarray(np.bincount(places, terms), np.float64) for terms in (weights, weights * y))
    return Expectancy(distinct, rows, sums, len(scores) - len(y))


def with_intercept(card: Card, sample: Sample) -> Card:
    """Move the score to the outcome's mean or, for two outcomes, so that `score >= 0` means yes."""
    if isinstance(card.bands, CaseBands):
        raise UsageError("--intercept would change what the card's band cases mean; drop it, or remove the bands")
    table, outcome = expectancy(card, sample), sample.require_outcome()
    if outcome.binary:
        shift = -_threshold(table)
    else:
        shift = rounded_beside(table.mean_outcome - table.mean_score, float(outcome.values.std()))
    if card.total.round is not None:
        shift = round(shift, card.total.round)
    keys: Entry = {"intercept": rounded(card.intercept + shift, 15)}
    if isinstance(card.bands, CutBands):  # Its cuts move too, so that every row keeps its band.
        cuts = [rounded(cut + shift, 15) for cut in card.bands.cuts]
        keys["bands"] = {"cuts": cuts, "labels": card.bands.labels, "closed": card.bands.closed}
    elif outcome.binary:
        keys["bands"] = {"cuts": [0], "labels": ["no", "yes"]}
    return card.model_copy(update=keys)


def prediction(table: Expectancy, sample: Sample, common_weight: bool) -> Entry:
    """Least squares or maximum likelihood on the score. Without a `common_weight`, the slope is 1."""
    outcome = sample.require_outcome()
    x = table.scores - table.mean_score
    sd = float(np.sqrt(np.average(x * x, weights=table.rows))) if len(x) > 1 else 0.0
    if not common_weight and x @ (table.sums - table.mean_outcome * table.rows) < -1e-9 * sd * table.rows.sum():
        raise UsageError(
            "--no-common-weight holds the slope at 1, but in these data a higher score goes with less of the outcome, "
            "so the prediction would run backwards; drop it, or name the other outcome with --event"
        )
    if outcome.binary:
        free = common_weight and sd > 0
        design = np.column_stack([np.ones(len(x)), *([x / sd] if free else [])])
        level, *rest = _logistic(design, np.zeros(len(x)) if common_weight else x, table)
        slope, spread = rest[0] / sd if free else float(not common_weight), 1.0
    else:
        level, spread = table.mean_outcome, float(outcome.values.std())
        excess = table.sums - level * table.rows
        slope = 1.0 if not common_weight else float((x * excess).sum() / (sd * sd * table.rows.sum())) if sd else 0.0
    slope = rounded(slope)
    intercept = rounded_beside(level - slope * table.mean_score, spread)
    return {"link": "logit" if outcome.binary else "identity", "intercept": intercept, "slope": slope}


def _threshold(table: Expectancy) -> Number:
    """The lowest yes: where sensitivity plus specificity peaks (Youden's J), which holds for rare events too."""
    others = table.rows - table.sums
    youden = (others.cumsum() / others.sum() - table.sums.cumsum() / table.sums.sum())[:-1].round(12)
    if not len(youden) or youden.max() <= 0:
        raise UsageError(
            "no threshold makes a high score mean the event, so --intercept cannot place one; "
            "name the other outcome with --event"
        )
    below, above = (float(score) for score in table.scores[youden.argmax() :][:2])
    return int(above) if (table.scores % 1 == 0).all() else readable_cut(below, above, pl.Float64())


def _logistic(design: Floats, offset: Floats, table: Expectancy) -> list[float]:
    """The likeliest coefficients."""
    rows, events = table.rows, table.sums
    yes, no = table.scores[events > 0], table.scores[rows - events > rows * 1e-12]
    if design.shape[1] > 1 and (yes.min() >= no.max() or no.min() >= yes.max()):
        # The score separates the outcomes, so no finite slope is likeliest. Platt's softened outcomes give one.
        positives, negatives = events.sum(), (rows - events).sum()
        events = events * (positives + 1) / (positives + 2) + (rows - events) / (negatives + 2)

    share, event_share = rows / rows.sum(), events / rows.sum()

    def loss(beta: Floats) -> tuple[float, Floats]:
        z = design @ beta + offset
        return float((share - event_share) @ z - share @ log_expit(z)), design.T @ (share * expit(z) - event_share)

    def curvature(beta: Floats) -> Floats:
        p = expit(design @ beta + offset)
        return np.asarray(design.T * (share * p * (1 - p)) @ design)

    start = np.zeros(design.shape[1])
    if len(rows) > _MOST_SCORES_FROM_ZERO:  # A fit to runs of neighbouring scores is nearly there, and costs nothing.
        runs = np.arange(0, len(rows), 64)
        merged = Expectancy(table.scores[runs], np.add.reduceat(rows, runs), np.add.reduceat(events, runs), 0)
        middles = np.minimum(runs + 32, len(rows) - 1)
        start = np.array(_logistic(design[middles], offset[middles], merged))
    best = minimize(loss, start, jac=True, hess=curvature, method="trust-exact", options={"gtol": 1e-10})
    return [float(value) for value in best.x]
