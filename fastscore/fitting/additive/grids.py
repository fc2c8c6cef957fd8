"""The log-odds of a two-way table's cells, under a Gaussian prior in which neighbours are alike."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from fastscore.fitting.data.outcome import Floats

_VARIANCE, _LIKENESS = 0.7, 0.4  # of a cell's log-odds, and their correlation with the next cell's


@dataclass(frozen=True)
class Grid:
    """On each axis, the last bin is that of missing values, and has no neighbour."""

    shape: tuple[int, int]

    def effects(self, residual: Floats, information: Floats) -> tuple[Floats, float]:
        """The posterior mean, and the log of the Bayes factor against a table of zeros."""
        precision, log_determinant = _precision(self.shape)
        factor = cho_factor(precision + np.diag(information), check_finite=False)
        effect = cho_solve(factor, residual, check_finite=False)
        return effect, float(residual @ effect + log_determinant - 2 * np.log(np.diag(factor[0])).sum()) / 2

    def held_out_gain(self, residuals: Floats, informations: Floats) -> float:
        """What each fold gains in log-likelihood from the effects that the others give. Both have a row a fold."""
        gain = 0.0
        for residual, information in zip(residuals, informations, strict=True):
            effect, _ = self.effects(residuals.sum(axis=0) - residual, informations.sum(axis=0) - information)
            gain += effect @ residual - effect**2 @ information / 2
        return float(gain)


def rough_evidence(residual: Floats, information: Floats) -> float:
    """The log of the Bayes factor if cells were independent, which is quick."""
    damping = 1 + _VARIANCE * information
    return float((_VARIANCE * residual**2 / damping - np.log(damping)).sum() / 2)


@cache
def _precision(shape: tuple[int, int]) -> tuple[Floats, float]:
    def along(size: int) -> Floats:
        likeness, places = np.eye(size), np.arange(size - 1)
        likeness[:-1, :-1] = _LIKENESS ** np.abs(places[:, None] - places)
        return np.asarray(np.linalg.inv(likeness), float)

    precision = np.asarray(np.kron(*map(along, shape)) / _VARIANCE)
    return precision, float(np.linalg.slogdet(precision)[1])
