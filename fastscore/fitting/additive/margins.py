"""Shrinking the joint model towards the sum of the predictors' separate effects (naive Bayes).

In a small sample, how predictors share their credit is mostly noise, while each one's own effect is measured well.
The sum gets weight where the two models differ little, and where it needs little damping because predictors overlap
little. A large sample tells the two apart, and then the joint model stands.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from fastscore.fitting.additive.smooth import Curve, effect_alone
from fastscore.fitting.data.outcome import Floats

_MOST_SHARE, _LEAST_SHARE = 0.5, 0.01
_TRUST = 1.3
_TELLING_GAP = 2.0  # The chi-square between the models, for each predictor, that halves the share.


def lean_on_margins(curves: Sequence[Curve], probability: Floats, weights: Floats) -> None:
    """Move the curves, which gave each row's `probability`, some of the way."""
    alone = [effect_alone(curve) for curve in curves]
    summed = np.zeros(len(weights))
    for curve, effect in zip(curves, alone, strict=True):
        summed += effect.take(curve.prebins.codes)
    joint, information = logit(np.clip(probability, 1e-12, 1 - 1e-12)), weights * probability * (1 - probability)
    level, centre = (np.average(each, weights=information) for each in (joint, summed))
    x, y = summed - centre, joint - level
    slope = float(np.sum(information * x * y) / (np.sum(information * x * x) + 1e-9))
    gap = float(np.sum(information * (y - slope * x) ** 2)) / len(curves)
    share = min(_TRUST * np.clip(slope, 0, 1) ** 2 / (1 + (gap / _TELLING_GAP) ** 2), _MOST_SHARE)
    if share < _LEAST_SHARE:
        return

    blended = expit(joint + share * (slope * x - y))
    for curve, effect in zip(curves, alone, strict=True):
        curve.effect += share * (slope * effect - curve.effect)
        curve.expected = curve.prebins.totals(weights * blended)
        curve.information = curve.prebins.totals(weights * blended * (1 - blended)) + 1e-12
    curves[0].effect += share * (level - slope * centre)
