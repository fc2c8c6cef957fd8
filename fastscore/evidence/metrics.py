"""How well scores rank a binary outcome, from the weight of events and non-events at each distinct score."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastscore.errors import DataError
from fastscore.fitting.data.outcome import Floats

Z95 = 1.959963984540054
_DENSE_SPAN = 1 << 16


def index_scores(scores: NDArray[np.number]) -> tuple[NDArray[np.number], NDArray[np.intp]]:
    """Rising values that include every score, and each row's place among them."""
    if scores.size:
        low, high = scores.min(), scores.max()
        # Whole scores in a short range are their own index, which saves the sort.
        if float(high) - float(low) < _DENSE_SPAN and (scores.dtype.kind != "f" or (scores == np.rint(scores)).all()):
            wide: Any = np.float64 if scores.dtype.kind == "f" else np.int64
            places = np.subtract(scores, low, dtype=wide).astype(np.intp, copy=False)
            return np.arange(int(places.max()) + 1, dtype=wide) + wide(low), places
    return np.unique(scores, return_inverse=True)


@dataclass(frozen=True)
class Ranking:
    """The weight of events and of non-events at each score, from the lowest score up."""

    events: Floats
    others: Floats

    @classmethod
    def of(cls, scores: ArrayLike, outcome: ArrayLike, weights: ArrayLike | None = None) -> Self:
        """Tally rows that have a finite score and a 0/1 outcome."""
        values, event = np.asarray(scores), np.asarray(outcome)
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            raise DataError("Some scores are missing or infinite. Leave those rows out before ranking.")
        is_event = event == 1
        if np.count_nonzero(is_event) != np.count_nonzero(event):
            raise DataError("Ranking needs an outcome of 0 and 1.")
        levels, places = index_scores(values)
        places *= 2
        places += is_event
        tally = np.bincount(places, None if weights is None else np.asarray(weights), 2 * len(levels))
        return cls(tally[1::2].astype(float), tally[::2].astype(float))

    @property
    def defined(self) -> bool:
        """Whether both classes occur. Without that, every figure here is undefined."""
        return bool(self.events.sum() > 0 and self.others.sum() > 0)

    @property
    def auc(self) -> float:
        """P(an event outscores a non-event) + P(tie) / 2, which is the Mann-Whitney U over its maximum."""
        return float(np.average(share_below(self.others), weights=self.events))

    @property
    def ks(self) -> float:
        """The widest gap between the score distributions of the two classes."""
        false_rate, true_rate = self.curve()
        return float(np.abs(true_rate - false_rate).max())

    def curve(self) -> tuple[Floats, Floats]:
        """The ROC curve: false and true positive rates as the threshold falls, from (0, 0) to (1, 1)."""
        others, events = (np.concatenate([[0], np.cumsum(side[::-1])]) for side in (self.others, self.events))
        return others / others[-1], events / events[-1]

    def auc_error(self, squared: Self | None = None) -> float | None:
        """The standard error of DeLong, DeLong and Clarke-Pearson (1988); None if a class has one row.

        With sample weights, `squared` holds the same tally of the squared weights.
        """
        squared, area, variance = squared or self, self.auc, 0.0
        for weight, square, placement in (
            (self.events, squared.events, share_below(self.others)),
            (self.others, squared.others, 1 - share_below(self.events)),
        ):
            pairs = weight.sum() ** 2 - square.sum()
            if pairs <= 1e-9 * square.sum():
                return None
            variance += (square * (placement - area) ** 2).sum() / pairs
        return float(np.sqrt(variance))


def share_below(weight: NDArray[Any]) -> Floats:
    """The share of the weight that lies below each score, counting a tie as half."""
    return np.asarray((np.cumsum(weight) - weight / 2) / weight.sum())


def auc(scores: ArrayLike, outcome: ArrayLike, weights: ArrayLike | None = None) -> float:
    """The exact, tie-aware area under the ROC curve. NaN if only one class occurs."""
    ranking = Ranking.of(scores, outcome, weights)
    return ranking.auc if ranking.defined else float("nan")


def gini(scores: ArrayLike, outcome: ArrayLike, weights: ArrayLike | None = None) -> float:
    """2 * AUC - 1, which is Somers' D."""
    return 2 * auc(scores, outcome, weights) - 1


def correlation(covariance: float, variance_x: float, variance_y: float) -> float | None:
    """Pearson's r from sums of products about the means. None if either side is constant."""
    if variance_x <= 0 or variance_y <= 0:
        return None
    return float(np.clip(covariance / np.sqrt(variance_x) / np.sqrt(variance_y), -1, 1))


def correlation_interval(r: float | None, rows: float) -> tuple[float, float] | tuple[None, None]:
    """The 95% interval of r by Fisher's z."""
    if r is None or rows <= 3:
        return None, None
    margin = float(np.tanh(Z95 / np.sqrt(rows - 3)))
    if margin == 1:
        return -1.0, 1.0
    # The addition rule of tanh, which stays finite at r = 1.
    return (r - margin) / (1 - r * margin), (r + margin) / (1 + r * margin)


def wilson_interval(rate: Floats, rows: Floats) -> tuple[Floats, Floats]:
    """The 95% score interval of a proportion (Wilson 1927)."""
    centre = rate + Z95**2 / (2 * rows)
    margin = Z95 * np.sqrt(rate * (1 - rate) / rows + Z95**2 / (4 * rows**2))
    scale = 1 + Z95**2 / rows
    return np.clip((centre - margin) / scale, 0, rate), np.clip((centre + margin) / scale, rate, 1)


def mean_interval(mean: Floats, variance: Floats, rows: Floats) -> tuple[Floats, Floats]:
    """The 95% t interval of a mean, given the variance with divisor n. NaN for a single row."""
    from scipy.special import stdtrit  # Slow to import, and binary outcomes never need it.

    freedom = np.where(rows > 1 + 1e-9, rows - 1, np.nan)
    margin = stdtrit(freedom, 0.975) * np.sqrt(np.maximum(variance, 0) / freedom)
    return mean - margin, mean + margin
