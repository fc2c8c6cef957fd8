"""The search for the conditions whose count ranks rows best."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fastscore.fitting.additive.logistic import WEAKEST
from fastscore.fitting.additive.prebins import Codes, Ints
from fastscore.fitting.additive.smooth import Curve
from fastscore.fitting.data.outcome import Floats
from fastscore.jit import kernel

Mask = NDArray[np.bool_]

_LEAST_GAIN = 0.0005  # In AUC.
_MOST_SWEEPS = 5


@dataclass(frozen=True)
class Condition:
    """True for some codes of one predictor."""

    predictor: int
    holds: Mask
    points: int = 1


class Search:
    """Maximises the AUC of the count against each row's probability under the smooth model.

    A condition takes a run of a predictor's codes from one end (numbers in their order, levels by their effects),
    and those of its missing and special codes that have the highest effects.
    """

    def __init__(
        self,
        curves: Sequence[Curve],
        probability: Floats,
        weights: Floats,
        rows: Ints,
        min_leaf: float,
        max_points: int = 1,
        required: Sequence[int] = (),
    ) -> None:
        self._codes = np.array([curve.prebins.codes[rows] for curve in curves])
        self._weights = weights[rows]
        self._lift = lift(probability[rows], self._weights)
        self._min_leaf = float(min_leaf)
        self._rows = [curve.counts for curve in curves]
        self._runs = [_runs(curve, is_required=at in required) for at, curve in enumerate(curves)]
        self._max_points, self._required = max_points, list(required)
        self._least_step = 1e-12 if max_points == 1 else _LEAST_GAIN / 10

    def grow(self, most: int) -> list[Condition]:
        """Add the best condition again and again, through a dip too, and keep the best of these cards."""
        chosen: list[Condition] = []
        count, merits = np.zeros(len(self._weights), np.uint16), [0.0]
        while len(chosen) < most:
            only = self._required[len(chosen) : len(chosen) + 1]
            # Alone, a condition ranks alike at any weight. The first is the strongest, so it gets the most.
            last = chosen[-1].points if chosen else self._max_points
            value, condition = self._best(
                count, chosen, {last, max(last - 1, 1), (last + 1) // 2} if chosen else {last}, only
            )
            if value == -np.inf:
                break
            chosen.append(condition)
            count += self._earned(condition)
            merits.append(value - _LEAST_GAIN * len(chosen))
        return chosen[: max(int(np.argmax(merits)), len(self._required))]

    def improve(self, conditions: Sequence[Condition]) -> list[Condition]:
        """Take each condition out in turn and put back the best: the same, another weight, cut or predictor."""
        chosen = list(conditions)
        count = np.sum([self._earned(condition) for condition in chosen], axis=0, dtype=np.uint16)
        reached, unchanged = -np.inf, 0
        for turn in range(_MOST_SWEEPS * len(chosen)):
            place = turn % len(chosen)
            count -= self._earned(chosen[place])
            points = {min(max(chosen[place].points + step, 1), self._max_points) for step in (-1, 0, 1)}
            others, only = chosen[:place] + chosen[place + 1 :], self._required[place : place + 1]
            value, chosen[place] = self._best(count, others, points, only)
            count += self._earned(chosen[place])
            reached, unchanged = value, 0 if value > reached + self._least_step else unchanged + 1
            if unchanged >= len(chosen) - 1:
                break
        unit = math.gcd(*(condition.points for condition in chosen))
        return [replace(condition, points=condition.points // unit) for condition in chosen]

    def _earned(self, condition: Condition) -> Codes:
        return (condition.holds * np.uint16(condition.points)).take(self._codes[condition.predictor])  # type: ignore[no-any-return]

    def _best(
        self, count: Codes, others: Sequence[Condition], points: Collection[int], only: Sequence[int]
    ) -> tuple[float, Condition]:
        counts, steps = int(count.max()) + 1, np.array(sorted(points))
        # A condition may not count twice. Among those of one predictor, it is known by the rows that meet it.
        repeats = np.full((len(self._rows), len(others)), -1.0)
        for place, other in enumerate(others):
            repeats[other.predictor, place] = self._rows[other.predictor] @ other.holds
        tally = count, counts, steps, self._weights, self._lift
        found = {
            at: _best_run(self._codes[at], *tally, self._rows[at], self._min_leaf, repeats[at], *self._runs[at])
            for at in only or range(len(self._rows))
        }
        predictor = max(found, key=lambda index: round(found[index][0], 12))
        value, order, length, taken, step = found[predictor]
        orders, apart = self._runs[predictor]
        holds = np.zeros(len(self._rows[predictor]), bool)
        holds[orders[order, :length]] = holds[apart[:taken]] = True
        return value, Condition(predictor, holds, step)


def lift(outcome: Floats, weights: Floats) -> Floats:
    """Each row's part in the AUC: the sum of lift times the weight of the rows ranked lower is AUC - 1/2."""
    total, events = weights.sum(), weights @ outcome
    return weights * (outcome - events / total) / (events * (total - events))  # type: ignore[no-any-return]


def auc(count: Codes, lifts: Floats, weights: Floats) -> float:
    """Ties count half."""
    rows = np.bincount(count, weights)
    return float(0.5 + np.bincount(count, lifts) @ (np.cumsum(rows) - rows / 2))


def _runs(curve: Curve, *, is_required: bool) -> tuple[Ints, Ints]:
    """The orders from whose start a run may be taken, and the codes that stand apart. A weak curve has none."""
    prebins = curve.prebins
    by_effect = np.argsort(-curve.effect, kind="stable")
    weak = curve.strength < WEAKEST and not is_required
    by_effect = by_effect[:0] if weak else by_effect[curve.rows[by_effect] > 0]
    if weak or not prebins.ordered:
        return by_effect[np.newaxis], by_effect[:0]
    rising = np.arange(prebins.ordinary)
    orders = [rising[::-direction] for direction in (1, -1) if direction != -prebins.direction]
    return np.array(orders), by_effect[by_effect >= prebins.ordinary]


@kernel
def _best_run(
    codes: Codes,
    count: Codes,
    counts: int,
    steps: Ints,
    weights: Floats,
    lifts: Floats,
    rows: Floats,
    min_leaf: float,
    barred: Floats,
    orders: Ints,
    apart: Ints,
) -> tuple[float, int, int, int, int]:
    """(AUC - 1/2, order, length of the run, codes taken from `apart`, points) of the best condition to add."""
    # One pass over the rows; after it, each candidate costs only as much as there are counts.
    table = np.zeros((len(rows), counts, 2))
    for row in range(len(codes)):
        table[codes[row], count[row], 0] += weights[row]
        table[codes[row], count[row], 1] += lifts[row]
    top = counts + steps.max()
    whole, cells = np.zeros((top, 2)), np.zeros((top, 2))
    for code in range(len(rows)):
        for level in range(counts):
            whole[level, 0] += table[code, level, 0]
            whole[level, 1] += table[code, level, 1]

    best, total = (-np.inf, 0, 0, 0, 1), rows.sum()
    for trial in range(len(steps) * len(orders)):
        points, order = steps[trial // len(orders)], trial % len(orders)
        for taken in range(len(apart) + 1):
            for level in range(top):
                cells[level, 0], cells[level, 1] = whole[level, 0], whole[level, 1]
            met = 0.0
            for step in range(taken + orders.shape[1]):
                code = apart[step] if step < taken else orders[order, step - taken]
                met += rows[code]
                value = lower = 0.0
                for level in range(counts + points):
                    if level < counts:  # The code's rows move up.
                        for part in range(2):
                            cells[level, part] -= table[code, level, part]
                            cells[level + points, part] += table[code, level, part]
                    value += cells[level, 1] * (lower + cells[level, 0] / 2)
                    lower += cells[level, 0]
                if step + 1 >= taken and min_leaf <= met <= total - min_leaf and value > best[0] + 1e-12:
                    for size in barred:
                        if abs(met - size) < 1e-10 * total:
                            break
                    else:
                        best = (value, order, step + 1 - taken, taken, points)
    return best
