"""The best two-way split of a predictor, or of a part of it, as CART finds it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from fastscore.errors import UsageError
from fastscore.fitting.cuts import significance
from fastscore.fitting.cuts.cells import BUCKET, HIGH, LOW, ROWS, SQUARES, SUM, WEIGHT, best_boundary, totals
from fastscore.fitting.cuts.histogram import Histogram
from fastscore.fitting.cuts.significance import Shape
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
    counts: Floats | None
    min_leaf: float
    chi2: bool
    shape: Shape | None
    """None where it follows from each leaf's event rate."""
    class_weights: tuple[float, float] = (1, 1)
    """The usual weight of a non-event and of an event."""

    @classmethod
    def of(cls, sample: Sample, min_leaf: float, *, chi2: bool) -> Self:
        if not min_leaf >= 1:
            raise UsageError(f"--min-leaf is {min_leaf}; it must be at least 1 row")
        outcome, weights, counts = sample.require_outcome(), sample.weights, sample.counts
        rules = cls(outcome, weights, counts, float(min_leaf), chi2, None)
        if outcome.binary and counts is None:
            return rules
        residuals = outcome.values - (outcome.mean if weights is None else np.average(outcome.values, weights=weights))
        if weights is None or counts is None:
            return replace(rules, shape=significance.shape_of(residuals, weights))
        rules = replace(rules, shape=significance.shape_of(residuals * weights / counts, counts))
        if not outcome.binary:
            return rules
        others, events = (np.average(weights / counts, weights=weights * (outcome.values == y)) for y in (0, 1))
        return replace(rules, class_weights=(float(others), float(events)))

    def shape_at(self, mean: float) -> Shape:
        variance = mean * (1 - mean)
        return self.shape or Shape((1 - 2 * mean) / math.sqrt(variance), 1 / variance - 6)

    def noise(self, leaf: "Leaf", squares: float) -> float:
        """The sum of the leaf's squared weighted residuals, against which a gain is judged."""
        others, events = self.class_weights
        return squares if others == events else squares * (events * (1 - leaf.mean) + others * leaf.mean)

    def statistic(self, explained: float, size: float) -> float:
        """Pearson's chi-square, or the absolute pooled t."""
        if self.chi2:
            return size * explained
        return math.sqrt(max(size - 2, 0) * explained / (1 - explained)) if explained < 1 else math.inf


@dataclass(frozen=True)
class Leaf:
    """A range of values or a group of levels, with its real rows, its weight and its mean outcome."""

    rows: float
    size: float
    mean: float
    low: float = -math.inf
    high: float = math.inf
    levels: tuple[str, ...] = field(default=(), repr=False)

    @classmethod
    def of(cls, parts: Sequence["Leaf"]) -> "Leaf":
        """Neighbours, from the lowest up, as one."""
        size = sum(part.size for part in parts)
        mean = sum(part.size * part.mean for part in parts) / size
        levels = tuple(sorted(level for part in parts for level in part.levels))
        return cls(sum(part.rows for part in parts), size, mean, parts[0].low, parts[-1].high, levels)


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
        self.rules = rules
        self._histogram = Histogram(predictor.ordinary, rules.outcome, rules.weights, rules.counts)
        self.whole = self._part(self._histogram.cells) if len(self._histogram.cells) else None
        self.values = len(self._histogram.cells)

    def split(self, leaf: Leaf) -> Split | None:
        rules = self.rules
        size, _, squares = totals(self._histogram.between(leaf.low, leaf.high))
        if not squares:
            return None
        cells, boundary, gain = self._histogram.best(leaf.low, leaf.high, rules.min_leaf)
        if not boundary:
            return None
        left, right = self._part(cells[:boundary]), self._part(cells[boundary:])
        explained = min(gain / squares, 1.0)
        noise, rows = rules.noise(leaf, squares), leaf.rows
        # Light rows would look alike by their weight, and heavy ones by their number: the larger doubt counts.
        balance = min(1.0, (left.size * right.size / size**2) / (left.rows * right.rows / rows**2))
        share = min(gain * balance * size / rows / noise, 1.0)
        shape, sd = rules.shape_at(leaf.mean), math.sqrt(noise / rows)
        p_value = significance.ordered_p(cells, rules.min_leaf, share, rows, rules.chi2, shape, sd)
        cut = self._histogram.cut(left.high, right.low)
        return Split(left, right, cut, gain, rules.statistic(explained, size), p_value)

    def _part(self, cells: Floats) -> Leaf:
        size, mean, _ = totals(cells)
        return Leaf(
            cells[:, ROWS].sum(), size, mean + self.rules.outcome.mean, float(cells[0, LOW]), float(cells[-1, HIGH])
        )


class LevelSearch:
    """Splits of a categorical predictor. The best two groups are neighbours in the order of their means."""

    def __init__(self, predictor: Predictor, rules: Rules) -> None:
        self.rules = rules
        self._levels, self._cells = level_cells(predictor, rules.outcome, rules.weights, rules.counts)
        self.whole = self._part(np.arange(len(self._levels))) if self._levels else None
        self.values = len(self._levels)

    def split(self, leaf: Leaf) -> Split | None:
        rules, members = self.rules, set(leaf.levels)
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
        rows = np.maximum(cells[:, ROWS], cells[:, WEIGHT] * leaf.rows / size)
        between = float(((cells[:, SUM] - mean * cells[:, WEIGHT]) ** 2 / rows).sum())
        share, kurtosis = min(between / rules.noise(leaf, squares), 1.0), rules.shape_at(leaf.mean).kurtosis
        p_value = significance.grouped_p(cells, share, leaf.rows, rules.chi2, kurtosis)
        statistic = rules.statistic(min(gain / squares, 1.0), size)
        return Split(self._part(places[on_left]), self._part(places[~on_left]), None, gain, statistic, p_value)

    def _part(self, places: np.ndarray) -> Leaf:
        size, mean, _ = totals(self._cells[places])
        levels = tuple(sorted(self._levels[i] for i in places))
        return Leaf(self._cells[places, ROWS].sum(), size, mean + self.rules.outcome.mean, levels=levels)


def searching(predictor: Predictor, rules: Rules) -> RangeSearch | LevelSearch:
    return RangeSearch(predictor, rules) if predictor.numeric else LevelSearch(predictor, rules)


def level_cells(
    predictor: Predictor, outcome: Outcome, weights: Floats | None, counts: Floats | None = None
) -> tuple[list[str], Floats]:
    """A cell for each level, in the order of their means and then of their names."""
    levels, codes = predictor.coded
    y = outcome.values - outcome.mean
    weighted = y if weights is None else weights * y
    cells = np.zeros((len(levels), BUCKET + 1))
    for place, terms in ((WEIGHT, weights), (SUM, weighted), (SQUARES, weighted * y)):
        cells[:, place] = np.bincount(codes, terms, len(levels) + 1)[:-1]
    cells[:, ROWS] = cells[:, WEIGHT] if counts is None else np.bincount(codes, counts, len(levels) + 1)[:-1]
    order = np.argsort(cells[:, SUM] / cells[:, WEIGHT], kind="stable")
    return [levels[place] for place in order], cells[order]


def _best_of_all_groups(cells: Floats, size: float, mean: float, min_leaf: float) -> tuple[np.ndarray, float]:
    groups = (np.arange(1, 2 ** (len(cells) - 1))[:, None] >> np.arange(len(cells)) & 1).astype(np.bool_)
    left, excess = groups @ cells[:, WEIGHT], groups @ (cells[:, SUM] - mean * cells[:, WEIGHT])
    fewest = np.minimum(groups @ cells[:, ROWS], ~groups @ cells[:, ROWS])
    gains = np.where(fewest >= min_leaf, excess**2 * size / (left * (size - left)), -1)
    best = gains.argmax()
    return groups[best] if excess[best] <= 0 else ~groups[best], float(gains[best])
