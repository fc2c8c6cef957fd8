"""An additive logistic model over coded predictors, fitted one predictor at a time (backfitting)."""

from collections.abc import Callable, Sequence

import numpy as np

from fastscore.fitting.additive.prebins import Codes
from fastscore.fitting.data.outcome import Floats
from fastscore.jit import kernel

Step = Callable[[int, Floats, Floats], Floats]
"""(term, expected events per code, information per code) -> the change of each code's log-odds."""

WEAKEST = 0.03  # The least `spread` worth an item: under one point where 20 points double the odds.
_MOST_SWEEPS = 20
LONGEST_STEP = 2.0  # Newton's method overshoots where events are rare.
_SETTLED = 0.01  # In log-odds.
_WITHIN_NOISE = 0.1  # As a chi-square.


def backfit(codes: Sequence[Codes], effects: Sequence[Floats], weights: Floats, step: Step) -> Floats:
    """Improve `effects` in place until they settle, and return each row's probability.

    A row's log-odds are the sum of its codes' effects. The cost is linear in rows and in predictors.
    """
    # Odds are kept in place of log-odds, so that an update multiplies and no row needs an `exp`.
    odds = np.ones(len(weights))
    for column, effect in zip(codes, effects, strict=True):
        if effect.any():
            _scale(odds, column, np.exp(effect))
    changed, factors = codes[0], np.ones(len(effects[0]))
    for _ in range(_MOST_SWEEPS):
        settled = True
        for term, (column, effect) in enumerate(zip(codes, effects, strict=True)):
            expected, information = _scale_and_sum(odds, changed, factors, column, weights, len(effect))
            change = np.clip(step(term, expected, information), -LONGEST_STEP, LONGEST_STEP)
            effect += change
            changed, factors = column, np.exp(change)
            settled &= information @ change**2 < _WITHIN_NOISE + _SETTLED**2 * information.sum()
        if settled:
            break
    _scale(odds, changed, factors)
    return odds / (1 + odds)


def spread(effect: Floats, information: Floats) -> float:
    """The standard deviation of an effect, in log-odds, among the rows that are hard to call."""
    shares = information / information.sum()
    return float(np.sqrt(shares @ (effect - shares @ effect) ** 2))


@kernel
def _scale(odds: Floats, codes: Codes, factors: Floats) -> None:
    for row in range(len(odds)):
        odds[row] *= factors[codes[row]]


@kernel
def _scale_and_sum(
    odds: Floats, changed: Codes, factors: Floats, codes: Codes, weights: Floats, size: int
) -> tuple[Floats, Floats]:
    """Apply the last term's change and sum for the next term, in one pass over memory."""
    sums = np.zeros((size, 2))
    for row in range(len(odds)):
        scaled = odds[row] * factors[changed[row]]
        odds[row] = scaled
        against = 1 / (1 + scaled)
        expected = weights[row] * scaled * against
        sums[codes[row], 0] += expected
        sums[codes[row], 1] += expected * against
    return sums[:, 0].copy(), sums[:, 1] + 1e-12
