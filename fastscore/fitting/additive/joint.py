"""The log-odds of all bins, fitted together, and the choice of the predictors that stay."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression

from fastscore.fitting.additive.binning import Binning
from fastscore.fitting.additive.logistic import WEAKEST, backfit, spread
from fastscore.fitting.data.outcome import Floats


@dataclass
class Effect:
    """A binned predictor and the log-odds of its bins, which never fall as `risk` rises."""

    binning: Binning
    risk: Floats
    effect: Floats
    information: Floats
    is_free: bool = False
    """A table corrects other items, so its cells need not follow their own risk."""

    @classmethod
    def of(cls, binning: Binning, direction: int) -> "Effect":
        """Start from the smooth curve. Bins that run against a demanded `direction` are ranked as one."""
        curve, ordinary = binning.curve, slice(binning.ordinary)
        risk = -binning.woe
        if direction:
            pooled = isotonic_regression(
                risk[ordinary], weights=binning.rows[ordinary] + 1e-9, increasing=direction > 0
            )
            risk[ordinary] = pooled.x + direction * 1e-9 * np.arange(binning.ordinary)
        information = binning.totals(curve.information)
        return cls(binning, risk, binning.totals(curve.information * curve.effect) / information, information)

    @property
    def name(self) -> str:
        return self.binning.curve.prebins.name

    @property
    def mean(self) -> float:
        return float(np.average(self.effect, weights=self.binning.rows))

    @property
    def neutral(self) -> float:
        """The effect that goes with a WoE of 0, judged by the bins that are large enough."""
        firm = (self.binning.padding == 0) & (not self.is_free)
        order = np.argsort(self.risk[firm], kind="stable")
        return float(np.interp(0, self.risk[firm][order], self.effect[firm][order])) if firm.any() else self.mean

    @property
    def strength(self) -> float:
        return spread(self.effect, self.information)


def fit_jointly(
    terms: Sequence[Effect], weights: Floats, max_items: int | None, kept: Collection[str], unrelated: Mapping[str, str]
) -> tuple[list[Effect], dict[str, str]]:
    """Fit, drop the weakest and fit again. Return the terms that stay, and why each of the others went."""
    staying = list(terms)
    left_out: dict[str, str] = {}
    fitted = False
    while staying:
        free = sorted((term for term in staying if term.name not in kept), key=lambda term: term.strength)
        excess = len(staying) - (max_items or len(staying))
        if dropped := [term for term in free if term.strength < WEAKEST or term.name in unrelated]:
            left_out |= {term.name: _why_weak(term, unrelated) for term in dropped}
        elif excess > 0:
            # A few at a time: of two predictors that share their credit, the one that stays gains the other's.
            dropped = free[: -(-excess // 3)]
            left_out |= {term.name: f"not among the {max_items} strongest (--max-items)" for term in dropped}
        elif fitted:
            break
        staying = [term for term in staying if term.name not in left_out]
        if staying:
            staying[0].effect += sum(term.mean for term in dropped)
            refit(staying, weights)
            fitted = True
    return staying, left_out


def _why_weak(term: Effect, unrelated: Mapping[str, str]) -> str:
    binning = term.binning
    if term.strength >= WEAKEST:
        return unrelated[term.name]
    if binning.ordinary == 1 and binning.curve.prebins.direction:
        return "no split in its declared direction improves the card"
    if binning.ordinary == 1 and binning.curve.strength >= WEAKEST:
        return "no split improves the card and leaves --min-bin-share of the rows on each side"
    return "adds too little to the other predictors"


def refit(terms: Sequence[Effect], weights: Floats) -> None:
    """Match the events that the smooth model expects in each bin, which carries its shrinkage over to the bins."""
    targets = [term.binning.totals(term.binning.curve.expected) for term in terms]
    effects = [term.effect[term.binning.bin_of] for term in terms]

    def step(index: int, expected: Floats, information: Floats) -> Floats:
        term, binning = terms[index], terms[index].binning
        term.effect = _per_bin(binning, effects[index])
        term.information = binning.totals(information)
        ridge = binning.padding * binning.rate * (1 - binning.rate)
        pull = targets[index] - binning.totals(expected) + ridge * (term.neutral - term.effect)
        # Half a row of damping keeps a bin with one outcome from running off to infinity.
        wanted = term.effect + pull / (term.information + ridge + 0.125)
        return (_in_order(wanted, term) - term.effect)[binning.bin_of]

    backfit([term.binning.curve.prebins.codes for term in terms], effects, weights, step)
    for term, effect in zip(terms, effects, strict=True):
        term.effect = _in_order(_per_bin(term.binning, effect), term)


def _per_bin(binning: Binning, per_code: Floats) -> Floats:
    values = np.empty(len(binning.rows))
    values[binning.bin_of] = per_code
    return values


def _in_order(effect: Floats, term: Effect) -> Floats:
    """The nearest effects that rise with risk. A bin without rows takes the value at its risk, which is neutral."""
    seen = term.binning.rows > 0
    if term.is_free:
        return np.where(seen, effect, np.average(effect, weights=term.binning.rows))
    risks, places = np.unique(term.risk[seen], return_inverse=True)
    information = np.bincount(places, term.information[seen])
    means = np.bincount(places, (effect * term.information)[seen]) / information
    return np.interp(term.risk, risks, isotonic_regression(means, weights=information).x)  # type: ignore[no-any-return]
