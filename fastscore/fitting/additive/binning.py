"""A predictor's few bins: the steps that follow its smooth curve best, within the limits on size and shape."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fastscore.fitting.additive.prebins import STEPS, Ints
from fastscore.fitting.additive.smooth import Curve
from fastscore.fitting.data.outcome import Floats
from fastscore.fitting.shrinking import padding
from fastscore.jit import kernel

# What one more bin, and one change of direction, must gain: in log-likelihood, plus a share of the whole curve's gain.
_BIN_COST, _BIN_SHARE = 0.005, 0.001
_TURN_COST, _TURN_SHARE = 1.0, 0.01
FEWEST_ROWS = 15


@dataclass(frozen=True)
class Binning:
    """The bin of each code. Ordinary bins come first; each other code has a bin of its own."""

    curve: Curve
    bin_of: Ints

    @classmethod
    def of(cls, curve: Curve, ordinary: Ints) -> "Binning":
        apart = ordinary.max() + 1 + np.arange(len(curve.rows) - len(ordinary))
        return cls(curve, np.concatenate([ordinary, apart]))

    @property
    def ordinary(self) -> int:
        return int(self.bin_of[self.curve.prebins.missing])

    def totals(self, per_code: Floats) -> Floats:
        return np.bincount(self.bin_of, per_code)  # type: ignore[return-value]

    @cached_property
    def rows(self) -> Floats:
        return self.totals(self.curve.rows)

    @cached_property
    def events(self) -> Floats:
        return self.totals(self.curve.events)

    @cached_property
    def counts(self) -> Floats:
        return self.totals(self.curve.counts)

    @property
    def rate(self) -> float:
        return float(self.events.sum() / self.rows.sum())

    @cached_property
    def padding(self) -> Floats:
        """The neutral rows that are added to each bin which no least size protects."""
        is_free = (np.arange(len(self.rows)) >= self.ordinary) | (self.counts < FEWEST_ROWS)
        return np.where(is_free, padding(self.rows, self.rate), 0)

    @cached_property
    def woe(self) -> Floats:
        """Weight of evidence, ln(share of goods / share of bads), with small bins drawn toward 0."""
        rate = self.rate
        pairs = zip(self.rows + self.padding, self.events + rate * self.padding, strict=True)
        woe = np.array([_log_odds(1.0, rate, rate) - _log_odds(rows, events, rate) for rows, events in pairs])
        return np.where(np.abs(woe) > 1e-12, woe, 0)

    @cached_property
    def iv(self) -> Floats:
        """Each bin's part of the information value, (share of goods - share of bads) * WoE."""
        goods = self.rows - self.events
        return np.abs((goods / goods.sum() - self.events / self.events.sum()) * self.woe)  # type: ignore[no-any-return]


def usual_share(rows: float) -> float:
    """The least of a bin: 1% of the rows, but from 15 to 250 of them, and no more than a tenth."""
    return min(max(FEWEST_ROWS / rows, min(0.01, 250 / rows)), 0.1)


def best_binning(curve: Curve, max_bins: int, min_rows: float, *, may_turn: bool) -> Binning:
    """Neighbouring bins differ in the same direction in the curve and in their own WoE."""
    prebins = curve.prebins
    ordinary = slice(prebins.ordinary)
    places = np.arange(prebins.ordinary) if prebins.ordered else _places(curve.effect[ordinary], curve.rows[ordinary])
    information = curve.information[ordinary]
    effect = curve.effect[ordinary] - np.average(curve.effect[ordinary], weights=information)
    sums = (curve.rows[ordinary], curve.events[ordinary], information, information * effect, curve.counts[ordinary])
    running = np.array([np.cumsum([0, *np.bincount(places, each)]) for each in sums])
    gain = float(information @ effect**2) / 2
    direction = prebins.direction if prebins.ordered else 1
    turn_cost = _TURN_COST + _TURN_SHARE * gain if may_turn and not direction else np.inf
    rate = float(curve.events.sum() / curve.rows.sum())
    bins = _partition(running, rate, max_bins, float(min_rows), _BIN_COST + _BIN_SHARE * gain, turn_cost, direction)
    return Binning.of(curve, bins[places])


def _places(effect: Floats, rows: Floats) -> Ints:
    """Levels in the order of their effects. Where there are many, neighbours share a place."""
    order = np.argsort(effect, kind="stable")
    places = np.argsort(order)
    if len(order) <= STEPS:
        return places
    middles = (np.cumsum(rows[order]) - rows[order] / 2) / rows.sum()
    return np.unique(np.floor(middles * 2 * STEPS), return_inverse=True)[1][places]


@kernel
def _log_odds(rows: float, events: float, rate: float) -> float:
    """A bin with one outcome only gets half a row of the rarer one, and the other in its usual proportion."""
    extra = 0.5 / min(rate, 1 - rate) if min(events, rows - events) <= 1e-9 * rows else 0.0
    return float(np.log((events + extra * rate) / (rows - events + extra * (1 - rate))))


@kernel
def _partition(
    running: Floats, rate: float, max_bins: int, min_rows: float, bin_cost: float, turn_cost: float, direction: int
) -> Ints:
    """The exact best partition, by dynamic programming over (bins so far, last bin's start and end, direction).

    `running` holds the running totals of rows, events, information, information times effect, and real rows.
    """
    size = running.shape[1] - 1
    gain = np.full((size, size + 1), -np.inf)
    effect, observed = np.zeros((size, size + 1)), np.zeros((size, size + 1))
    for start in range(size):
        for end in range(start + 1, size + 1):
            rows = running[0, end] - running[0, start]
            information = running[2, end] - running[2, start]
            if running[4, end] - running[4, start] >= min_rows and rows > 0 and information > 0:
                effect[start, end] = (running[3, end] - running[3, start]) / information
                observed[start, end] = _log_odds(rows, running[1, end] - running[1, start], rate)
                gain[start, end] = information * effect[start, end] ** 2 / 2

    best = np.full((max_bins, size, size + 1, 2), -np.inf)
    came_from = np.zeros((max_bins, size, size + 1, 2), np.intp)
    for end in range(size + 1):
        best[0, 0, end, 0] = best[0, 0, end, 1] = gain[0, end]
    top, last = 0.0, (0, 0, 0)
    for cuts in range(1, max_bins):
        for start in range(1, size):
            for end in range(start + 1, size + 1):
                for before in range(start):
                    rise = effect[start, end] - effect[before, start]
                    if rise * (observed[start, end] - observed[before, start]) <= 0 or rise * direction < 0:
                        continue
                    rising = int(rise > 0)
                    for rose in range(2):
                        cost = bin_cost + (turn_cost if rose != rising else 0.0)
                        total = best[cuts - 1, before, start, rose] + gain[start, end] - cost
                        if total > best[cuts, start, end, rising]:
                            best[cuts, start, end, rising] = total
                            came_from[cuts, start, end, rising] = 2 * before + rose
            for rising in range(2):
                if best[cuts, start, size, rising] > top:
                    top, last = best[cuts, start, size, rising], (cuts, start, rising)

    bins = np.zeros(size, np.intp)
    (cuts, start, rising), end = last, size
    while cuts:
        for place in range(start, end):
            bins[place] = cuts
        before, rising = divmod(came_from[cuts, start, end, rising], 2)
        cuts, start, end = cuts - 1, before, start
    return bins
