"""The best two-way split of a predictor, or of a part of it, as CART finds it."""

import math
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from fastscore.errors import UsageError
from fastscore.fitting.cuts import significance
from fastscore.fitting.cuts.cells import BUCKET, HIGH, LOW, SQUARES, SUM, WEIGHT, best_boundary, totals
from fastscore.fitting.cuts.histogram import Histogram
from fastscore.fitting.data.outcome import Floats, Outcome
from fastscore.fitting.data.predictor import Predictor
from fastscore.fitting.data.sample import Sample
from fastscore.fitting.readable import Number

MIN_LEAF = 7  # As in rpart.
_TRY_ALL_GROUPS_UP_TO = 12


@dataclass(frozen=True)
class Rules:
    """What all searches of one sample share."""

    outcome: Outcome
    weights: Floats | None
    min_leaf: float
    chi2: bool
    skew: float
    kurtosis: float

    @classmethod
    def of(cls, sample: Sample, min_leaf: float, *, chi2: bool) -> Self:
        if not min_leaf >= 1:
            raise UsageError(f"--min-leaf is {min_leaf}; it must be at least 1 row")
        outcome = sample.require_outcome()
        if outcome.binary:  # Its shape follows from the event rate of each leaf.
            return cls(outcome, sample.weights, float(min_leaf), chi2, 0, 0)
        center = outcome.mean if sample.weights is None else float(np.average(outcome.values, weights=sample.weights))
        shape = significance.shape(outcome.values, sample.weights, center)
        return cls(outcome, sample.weights, float(min_leaf), chi2, *shape)

    def shape_at(self, mean: float) -> tuple[float, float]:
        if not self.outcome.binary:
            return self.skew, self.kurtosis
        variance = mean * (1 - mean)
        return (1 - 2 * mean) / math.sqrt(variance), 1 / variance - 6

    def statistic(self, explained: float, size: float) -> float:
        """Pearson's chi-square, or the absolute pooled t."""
        if self.chi2:
            return size * explained
        return math.sqrt(max(size - 2, 0) * explained / (1 - explained)) if explained < 1 else math.inf


@dataclass(frozen=True)
class Leaf:
    """A range of values or a group of levels, with its rows and its mean outcome."""

    size: float
    mean: float
    low: float = -math.inf
    high: float = math.inf
    levels: tuple[str, ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class Split:
    """`x < cut` is the left side. A categorical split has no cut, and the lower mean on its left."""

    left: Leaf
    right: Leaf
    cut: Number | None
    gain: float
    statistic: float
    p_value: float


class RangeSearch:
    """Splits of a numeric predictor."""

    def __init__(self, predictor: Predictor, rules: Rules) -> None:
        self._rules = rules
        self._histogram = Histogram(predictor.ordinary, rules.outcome, rules.weights)
        self.whole = self._part(self._histogram.cells) if len(self._histogram.cells) else None

    def split(self, leaf: Leaf) -> Split | None:
        rules = self._rules
        size, _, squares = totals(self._histogram.between(leaf.low, leaf.high))
        if not squares:
            return None
        cells, boundary, gain = self._histogram.best(leaf.low, leaf.high, rules.min_leaf)
        if not boundary:
            return None
        left, right = self._part(cells[:boundary]), self._part(cells[boundary:])
        explained = min(gain / squares, 1.0)
        skew, _ = rules.shape_at(leaf.mean)
        p_value = significance.ordered_p(cells, rules.min_leaf, explained, size, rules.chi2, skew)
        cut = self._histogram.cut(left.high, right.low)
        return Split(left, right, cut, gain, rules.statistic(explained, size), p_value)

    def _part(self, cells: Floats) -> Leaf:
        size, mean, _ = totals(cells)
        return Leaf(size, mean + self._rules.outcome.mean, float(cells[0, LOW]), float(cells[-1, HIGH]))


class LevelSearch:
    """Splits of a categorical predictor. The best two groups are neighbours in the order of their means."""

    def __init__(self, predictor: Predictor, rules: Rules) -> None:
        self._rules = rules
        self._levels, self._cells = level_cells(predictor, rules.outcome, rules.weights)
        self.whole = self._part(np.arange(len(self._levels))) if self._levels else None

    def split(self, leaf: Leaf) -> Split | None:
        rules, members = self._rules, set(leaf.levels)
        places = np.flatnonzero([level in members for level in self._levels])
        cells = self._cells[places]
        size, mean, squares = totals(cells)
        boundary, gain = best_boundary(cells, rules.min_leaf)
        on_left = np.arange(len(cells)) < boundary
        # Where the leaf size forbids the best cut, the best allowed groups need not be neighbours.
        if 2 < len(cells) <= _TRY_ALL_GROUPS_UP_TO and best_boundary(cells, 0.0)[0] != boundary:
            on_left, gain = _best_of_all_groups(cells, size, mean, rules.min_leaf)
        if not squares or gain < 0:
            return None
        between = float(((cells[:, SUM] - mean * cells[:, WEIGHT]) ** 2 / cells[:, WEIGHT]).sum())
        _, kurtosis = rules.shape_at(leaf.mean)
        p_value = significance.grouped_p(cells, min(between / squares, 1.0), size, rules.chi2, kurtosis)
        statistic = rules.statistic(min(gain / squares, 1.0), size)
        return Split(self._part(places[on_left]), self._part(places[~on_left]), None, gain, statistic, p_value)

    def _part(self, places: np.ndarray) -> Leaf:
        size, mean, _ = totals(self._cells[places])
        return Leaf(size, mean + self._rules.outcome.mean, levels=tuple(sorted(self._levels[i] for i in places)))


def searching(predictor: Predictor, rules: Rules) -> RangeSearch | LevelSearch:
    return RangeSearch(predictor, rules) if predictor.numeric else LevelSearch(predictor, rules)


def level_cells(predictor: Predictor, outcome: Outcome, weights: Floats | None) -> tuple[list[str], Floats]:
    """A cell for each level, in the order of their means and then of their names."""
    levels, codes = predictor.coded
    y = outcome.values - outcome.mean
    weighted = y if weights is None else weights * y
    cells = np.zeros((len(levels), BUCKET + 1))
    for place, terms in ((WEIGHT, weights), (SUM, weighted), (SQUARES, weighted * y)):
        cells[:, place] = np.bincount(codes, terms, len(levels) + 1)[:-1]
    order = np.argsort(cells[:, SUM] / cells[:, WEIGHT], kind="stable")
    return [levels[place] for place in order], cells[order]


def _best_of_all_groups(cells: Floats, size: float, mean: float, min_leaf: float) -> tuple[np.ndarray, float]:
    groups = (np.arange(1, 2 ** (len(cells) - 1))[:, None] >> np.arange(len(cells)) & 1).astype(np.bool_)
    left, excess = groups @ cells[:, WEIGHT], groups @ (cells[:, SUM] - mean * cells[:, WEIGHT])
    gains = np.where(np.minimum(left, size - left) >= min_leaf, excess**2 * size / (left * (size - left)), -1)
    best = gains.argmax()
    return groups[best] if excess[best] <= 0 else ~groups[best], float(gains[best])
