"""The smooth model that checklists and points cards approximate.

Cuts chosen on the raw outcome chase its noise. So all predictors are first fitted together, each with a Gaussian
prior on its log-odds: a trend plus a random walk along a number's normal scores, and independent effects for levels.
The prior's scale is averaged over a few values by their marginal likelihood, so weak predictors shrink the most.
How common each scale is, zero among them, is learnt from the other predictors (empirical Bayes).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, expit, logit, ndtri

from fastscore.fitting.additive.logistic import LONGEST_STEP, backfit, spread
from fastscore.fitting.additive.prebins import Prebins
from fastscore.fitting.data.outcome import Floats
from fastscore.jit import kernel

# Prior standard deviations, in log-odds.
_TREND, _WALK, _LEVEL, _APART = 0.3, 0.25, 0.35, 1.0
_VARIANCES = np.array([0, 0.5, 1, 2, 4]) ** 2
_USUAL = np.array([0.2, 0.2, 10, 2, 0.2])  # How common each scale is, counted as so many further predictors.


@dataclass
class Curve:
    """A predictor's part in the smooth model. Each array has an entry per code."""

    prebins: Prebins
    counts: Floats
    """Real rows. The rest are weighted."""
    rows: Floats
    events: Floats
    effect: Floats
    information: Floats
    expected: Floats
    """The events that the model expects: `events` without the noise."""
    evidence: Floats
    """The events beyond those that the other predictors lead one to expect."""

    @classmethod
    def flat(cls, prebins: Prebins, weights: Floats, events: Floats, counts: Floats | None) -> "Curve":
        rows = prebins.totals(weights)
        real = rows if counts is None else prebins.totals(counts)
        return cls(prebins, real, rows, prebins.totals(events), *np.zeros((4, prebins.size)))

    @property
    def strength(self) -> float:
        return spread(self.effect, self.information)


def fit_smooth(
    predictors: Sequence[Prebins], outcome: Floats, weights: Floats, counts: Floats | None = None
) -> tuple[list[Curve], Floats]:
    """Each predictor's curve, and each row's probability. The outcome lies between 0 and 1."""
    events = outcome * weights
    curves = [Curve.flat(each, weights, events, counts) for each in predictors]
    curves[0].effect += logit(events.sum() / weights.sum())
    priors = [_prior(curve) for curve in curves]
    scales = np.zeros((len(curves), len(_USUAL)))

    def step(term: int, expected: Floats, information: Floats) -> Floats:
        curve = curves[term]
        evidence = curve.events - expected + information * curve.effect
        common = _USUAL + scales.sum(axis=0) - scales[term]
        effect, scales[term] = _posterior(priors[term], common, evidence, information)
        change = effect - curve.effect
        curve.information, curve.evidence = information, evidence
        curve.expected = np.clip(expected + information * change, 0, curve.rows)
        return change

    return curves, backfit([each.codes for each in predictors], [curve.effect for curve in curves], weights, step)


def effect_alone(curve: Curve) -> Floats:
    """The predictor's effect, about its mean, in a model that has no other."""
    prior, effect = _prior(curve), np.full(len(curve.rows), logit(curve.events.sum() / curve.rows.sum()))
    for _ in range(3):  # Newton's method
        expected = curve.rows * expit(effect)
        information = expected * expit(-effect) + 1e-12
        wanted, _ = _posterior(prior, _USUAL, curve.events - expected + information * effect, information)
        effect += np.clip(wanted - effect, -LONGEST_STEP, LONGEST_STEP)
    return np.asarray(effect - np.average(effect, weights=curve.rows))


def noise_p(curve: Curve, dispersion: float) -> float:
    """The chance that noise would show as much of a curve as this, beside the other predictors.

    It is the score test of the prior's scale, with Satterthwaite's approximation. A trend would swamp a bend in that
    test, so the strongest shapes are evened out.
    """
    information, prior = curve.information, _prior(curve)
    shares = information / information.sum()
    evidence = (curve.evidence - shares * curve.evidence.sum()) / np.sqrt(dispersion)
    if prior.ndim == 1:
        weights = prior * information
        statistic, mean = prior @ evidence**2, weights @ (1 - shares)
        variance = 2 * ((weights**2) @ (1 - 2 * shares) + (weights @ shares) ** 2)
    else:
        root = np.sqrt(information)
        centring = np.diag(root) - np.outer(root, shares)
        strengths, shapes = np.linalg.eigh(centring @ prior @ centring.T)
        weights = np.clip(strengths, 0, 2 * strengths[-2] + 1)
        statistic, mean, variance = weights @ (evidence / root @ shapes) ** 2, weights.sum(), 2 * weights @ weights
    if variance <= 1e-18:
        return 1.0
    return float(chdtrc(2 * mean**2 / variance, statistic * 2 * mean / variance))


def _prior(curve: Curve) -> Floats:
    """The covariance of the codes' effects at scale 1; for levels, only its diagonal."""
    prebins, ordinary = curve.prebins, curve.prebins.ordinary
    scales = np.full(prebins.size, _LEVEL)
    scales[ordinary:-1] = _APART
    rows = curve.rows[:ordinary] + 1e-3
    if not prebins.ordered:
        scales[:ordinary] *= (rows @ rows / rows.sum() / (rows + 1)) ** 0.25  # Small levels tend to stray further.
        return scales**2  # type: ignore[no-any-return]
    scores = ndtri((np.cumsum(rows) - rows / 2) / rows.sum())
    shapes = np.tri(ordinary) * _WALK * np.sqrt(np.diff(scores, prepend=scores[0]))
    shapes[:, 0] = _TREND * scores
    prior = np.diag(scales)
    prior[:ordinary, :ordinary] = shapes - rows @ shapes / rows.sum()
    return prior @ prior.T


def _posterior(prior: Floats, common: Floats, evidence: Floats, information: Floats) -> tuple[Floats, Floats]:
    """The mean effect and each scale's probability, given `evidence / information` as the effect's noisy measure."""
    shares = information / information.sum()
    mean = evidence.sum() / information.sum()  # Stands in for the intercept, so it is not shrunk.
    solve = _independent if prior.ndim == 1 else _correlated
    effects, log_likelihood = solve(prior, evidence - information * mean, information)
    scales = common * np.exp(log_likelihood - log_likelihood.max())
    scales /= scales.sum()
    effect = scales @ effects
    return effect + (mean - shares @ effect), scales


def _independent(prior: Floats, evidence: Floats, information: Floats) -> tuple[Floats, Floats]:
    """At each scale: the posterior mean, and the log marginal likelihood up to a constant."""
    variances = _VARIANCES[:, np.newaxis] * prior
    damping = 1 + variances * information
    effects = variances * evidence / damping
    return effects, (effects * evidence - np.log(damping)).sum(axis=1) / 2


@kernel
def _correlated(prior: Floats, evidence: Floats, information: Floats) -> tuple[Floats, Floats]:
    """The same for a full covariance, as in Gaussian process regression.

    Cholesky's method is written out since LAPACK's threads cost far more than matrices this small.
    """
    size, root = len(evidence), np.sqrt(information)
    effects, log_likelihood = np.zeros((len(_VARIANCES), size)), np.zeros(len(_VARIANCES))
    lower, solved = np.empty((size, size)), np.empty(size)
    for scale, variance in enumerate(_VARIANCES):
        for row in range(size):
            for column in range(row + 1):
                # The added 1 is a variance that all codes share, which frees their mean.
                entry = (row == column) + root[row] * (variance * prior[row, column] + 1) * root[column]
                for inner in range(column):
                    entry -= lower[row, inner] * lower[column, inner]
                lower[row, column] = np.sqrt(entry) if row == column else entry / lower[column, column]
            entry = evidence[row] / root[row]
            for inner in range(row):
                entry -= lower[row, inner] * solved[inner]
            solved[row] = entry / lower[row, row]
            log_likelihood[scale] -= solved[row] ** 2 / 2 + np.log(lower[row, row])
        for row in range(size - 1, -1, -1):
            solved[row] /= lower[row, row]
            for inner in range(row):
                solved[inner] -= lower[row, inner] * solved[row]
            for column in range(size):
                effects[scale, column] += (variance * prior[row, column] + 1) * root[row] * solved[row]
    return effects, log_likelihood
