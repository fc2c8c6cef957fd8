"""Two-way tables that correct a points card where two predictors act together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import expit

from fastscore.card.expressions import quote_name, quote_text
from fastscore.fitting.additive.binning import Binning
from fastscore.fitting.additive.grids import Grid, rough_evidence
from fastscore.fitting.additive.joint import Effect
from fastscore.fitting.additive.prebins import Ints, Prebins
from fastscore.fitting.additive.smooth import Curve
from fastscore.fitting.data.outcome import Floats
from fastscore.fitting.data.sample import Sample, some_rows
from fastscore.fitting.draft import Entry

_MOST_PREDICTORS, _MOST_ROWS = 16, 100_000
_FOLDS, _FINALISTS = 5, 10
_SIZES = (2, 4, 8, 12)  # the bins of an axis
_TO_THE_TAILS = 0.7  # how much finer bins are there, where risks change most
_LEAST_GAIN, _LEAST_SHARE = 6.0, 0.002  # in held-out log-likelihood, and as a share of the information


@dataclass(frozen=True, eq=False)
class Axis:
    """The bin of each code. Missing values and special codes share the last; rare levels have -1."""

    prebins: Prebins
    bin_of: Ints

    @classmethod
    def of(cls, curve: Curve, size: int) -> "Axis":
        prebins = curve.prebins
        order = (
            np.arange(prebins.ordinary)
            if prebins.ordered
            else np.argsort(curve.effect[: prebins.ordinary], kind="stable")
        )
        even = np.arange(1, size) / size
        borders = (1 - _TO_THE_TAILS) * even + _TO_THE_TAILS * (1 - np.cos(np.pi * even)) / 2
        rows = curve.rows[order]
        bins = (
            np.searchsorted(borders, (rows.cumsum() - rows / 2) / rows.sum())
            if len(order) > size
            else np.arange(len(order))
        )
        bins = np.unique(bins, return_inverse=True)[1][np.argsort(order)]
        return cls(prebins, np.concatenate([bins, np.full(prebins.size - len(bins) - 1, bins.max() + 1), [-1]]))

    @property
    def size(self) -> int:
        return int(self.bin_of.max()) + 1

    def entry(self) -> Entry:
        prebins, bins = self.prebins, self.bin_of[: self.prebins.ordinary]
        axis: Entry = {"cuts": [cut for code, cut in enumerate(prebins.cuts) if bins[code] != bins[code + 1]]}
        if (levels := prebins.levels) is not None:
            groups = (np.flatnonzero(bins == each) for each in range(bins.max() + 1))
            axis = {"levels": [[level for code in group for level in levels[code]] for group in groups]}
        if prebins.special:
            name, codes = (
                quote_name(prebins.name),
                prebins.special if levels is None else map(quote_text, prebins.special),
            )
            axis["value"] = f"case when {name} not in ({', '.join(codes)}) then {name} end"
        return axis | {"missing": True}


@dataclass(frozen=True)
class Pair:
    across: Axis
    down: Axis
    gain: float = 0.0

    @property
    def names(self) -> list[str]:
        return [self.across.prebins.name, self.down.prebins.name]

    @property
    def grid(self) -> Grid:
        return Grid((self.across.size, self.down.size))

    @property
    def size(self) -> int:
        return self.across.size * self.down.size

    def cells(self, rows: Ints | slice) -> Ints:
        """After the cells come an unused code for missing values, and that of rare levels, as in any `Prebins`."""
        across, down = (axis.bin_of[axis.prebins.codes[rows]] for axis in (self.across, self.down))
        return np.where((across < 0) | (down < 0), self.size + 1, across * self.down.size + down)

    def item(self, points: list[int], binning: Binning) -> Entry:
        *cells, _, other = points
        table = {axis.prebins.name: axis.entry() for axis in (self.across, self.down)}
        item = {"table": table, "points": np.reshape(cells, self.grid.shape).tolist(), "other_points": other}
        # A rare cell's points are no standard to fall short of.
        return item | {"baseline": round(float(np.average(points, weights=binning.rows)), 2) + 0.0}


def add_pairs(
    terms: list[Effect], curves: Sequence[Curve], sample: Sample, weights: Floats, most: int
) -> dict[str, Pair]:
    """Append a term for each pair, one at a time, while it helps on held-out rows."""
    pairs: dict[str, Pair] = {}
    # A table could undo a declared sign, and grouping many levels by their outcomes would flatter it.
    free = [
        each
        for each in curves
        if not each.prebins.direction and (each.prebins.ordered or each.prebins.ordinary <= _SIZES[-1])
    ]
    strongest = sorted(free, key=lambda curve: -curve.strength)[: _MOST_PREDICTORS if most else 0]
    axes = [[Axis.of(curve, size) for size in _SIZES] for curve in strongest]
    events = weights * sample.require_outcome().values
    log_odds = sum(term.effect[term.binning.bin_of].take(term.binning.curve.prebins.codes) for term in terms if most)
    while terms and len(pairs) < most:
        pair = _best_pair(axes, [each.names for each in pairs.values()], *_measures(log_odds, events, weights))
        if pair is None:
            break
        name = " x ".join(pair.names)
        while name in sample.names:
            name += "_"
        cells = Prebins(name, pair.cells(slice(None)).astype(np.uint16), (), levels=(("cell",),) * pair.size)
        effect = np.zeros(cells.size)
        for _ in range(3):  # Newton's method
            residual, information = map(cells.totals, _measures(log_odds + effect[cells.codes], events, weights))
            effect[:-2], _ = pair.grid.effects((residual + information * effect)[:-2], information[:-2])
        log_odds = log_odds + effect[cells.codes]
        binning = Binning.of(Curve.flat(cells, weights, events, sample.counts), np.arange(pair.size))
        terms.append(Effect(binning, effect, effect, information + 1e-12, is_free=True))
        pairs[name] = pair
    return pairs


def _measures(log_odds: Any, events: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Each row's residual and information."""
    probability = expit(log_odds)
    return events - weights * probability, weights * probability * (1 - probability)


def _best_pair(
    axes: Sequence[list[Axis]], taken: Sequence[list[str]], residual: Floats, information: Floats
) -> Pair | None:
    rows = some_rows(len(residual), _MOST_ROWS)
    measures = residual[rows], information[rows]

    def sums(pair: Pair) -> list[Floats]:
        cells = pair.cells(rows)
        return [np.bincount(cells, each, pair.size + 2)[:-2].astype(float) for each in measures]

    rivals = [list(map(Pair, *both)) for both in combinations(axes, 2)]
    rivals = [sizes for sizes in rivals if sizes[0].names not in taken]
    rivals.sort(key=lambda sizes: -max(rough_evidence(*sums(pair)) for pair in sizes[1:3]))
    finalists = [pair for sizes in rivals[:_FINALISTS] for pair in sizes]
    folds = np.random.default_rng(0).permutation(len(rows)) % _FOLDS

    def held_out(pair: Pair) -> Pair:
        keys, shape = folds * (pair.size + 2) + pair.cells(rows), (_FOLDS, pair.size + 2)
        by_fold = (np.bincount(keys, each, np.prod(shape)).astype(float).reshape(shape)[:, :-2] for each in measures)
        return replace(pair, gain=pair.grid.held_out_gain(*by_fold))

    best = max(map(held_out, finalists), key=lambda pair: pair.gain, default=None)
    return best if best and best.gain >= max(_LEAST_GAIN, _LEAST_SHARE * measures[1].sum()) else None
