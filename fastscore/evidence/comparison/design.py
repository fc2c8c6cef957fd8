"""The predictors as a matrix of numbers, for the regressions and the forest."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np

from fastscore.evidence.comparison.cohort import Cohort, Rows
from fastscore.fitting.data.outcome import Floats
from fastscore.fitting.data.predictor import Predictor

_MOST_LEVELS = 50
_LEVELS_IN_ALL = 400


@dataclass(frozen=True)
class Design:
    """A column for each term and a row for each row of the cohort. Only the construction rows shaped it."""

    matrix: Floats
    """Standardised, with gaps at the mean."""
    predictors: list[str]
    terms: list[str]

    @classmethod
    def of(cls, cohort: Cohort, rows: Rows) -> Self:
        texts = sum(not predictor.numeric for predictor in cohort.predictors.values())
        levels = int(np.clip(_LEVELS_IN_ALL // max(texts, 1), 2, _MOST_LEVELS))
        found = [(name, *term) for name, each in cohort.predictors.items() for term in _terms(each, rows, levels)]
        values = np.array([column for _, _, column in found]).reshape(len(found), len(cohort.y))
        values[np.isinf(values)] = np.nan
        varies = np.fmax.reduce(values[:, rows], axis=1) > np.fmin.reduce(values[:, rows], axis=1)
        values, weights = values[varies], cohort.weights[rows]
        seen = values[:, rows]
        values -= (np.nan_to_num(seen) @ weights / (~np.isnan(seen) @ weights))[:, None]
        np.nan_to_num(values, copy=False)
        values /= np.abs(values[:, rows]).max(axis=1, keepdims=True)  # So that squares cannot overflow.
        values /= np.sqrt(values[:, rows] ** 2 @ weights / weights.sum())[:, None]
        kept = list(compress(found, varies))
        return cls(values.T, [name for name, _, _ in kept], [term for _, term, _ in kept])

    def only(self, names: tuple[str, ...]) -> Floats:
        return self.matrix[:, [name in names for name in self.predictors]]


def _terms(predictor: Predictor, rows: Rows, levels: int) -> Iterator[tuple[str, Floats]]:
    """A number and its special codes, or the commonest levels after the first; then the gaps."""
    if predictor.numeric:
        yield predictor.name, predictor.numbers
        codes = list(predictor.special)
    else:
        counts = predictor.values.gather(rows).drop_nulls().rename("level").value_counts()
        codes = counts.sort("count", "level", descending=[True, False])["level"][1 : levels + 1].to_list()
    for code in codes:
        holds = predictor.holds(code) if code in predictor.special else predictor.among([code])
        yield f"{predictor.name} = {code}", holds.astype(float)
    if predictor.has_missing:
        yield f"{predictor.name} is missing", predictor.missing().astype(float)


def least_squares(x: Floats, y: Floats, weights: Floats) -> tuple[float, Floats]:
    """The intercept and the weights. Where these are not unique, the shortest vector of them."""
    x_mean, y_mean = np.average(x, axis=0, weights=weights), np.average(y, weights=weights)
    centred = x - x_mean
    weighted = centred.T * weights
    slopes = np.linalg.pinv(weighted @ centred, rtol=1e-12, hermitian=True) @ (weighted @ (y - y_mean))
    return float(y_mean - x_mean @ slopes), slopes
