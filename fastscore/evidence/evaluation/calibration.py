"""Whether a card's probabilities come true: Cox's (1958) slope and intercept, and observed over expected events."""

import math

import numpy as np
import polars as pl

from fastscore.card.model import Prediction
from fastscore.evidence.metrics import Z95
from fastscore.fitting.counting.streaming import floats
from fastscore.fitting.data.outcome import Floats

_NAMES = ("calibration_slope", "calibration_intercept", "observed_expected")
_MOST_STEPS, _LONGEST_STEP = 50, 3.0


def calibration_metrics(scores: pl.DataFrame, line: Prediction | None) -> dict[str, float | None]:
    """The intercept is that with the slope held at 1. All are None unless the card's link is the logit."""
    found: dict[str, float | None] = {f"{name}{end}": None for name in _NAMES for end in ("", "_low", "_high")}
    events, everyone = floats(scores["y"]), floats(scores["known"])
    if line is None or line.link != "logit" or not 0 < events.sum() < everyone.sum():
        return found
    log_odds, ones = line.intercept + line.slope * floats(scores["score"]), np.ones((len(events), 1))
    weight = float(floats(scores["known_squared"]).sum() / everyone.sum())  # of each row, if all weigh the same
    are_equal = math.isclose(weight * floats(scores["known_rows"]).sum(), everyone.sum())
    estimates = {}
    for name, design in (("calibration_slope", np.column_stack([ones, log_odds])), ("calibration_intercept", ones)):
        if fit := logistic(design, log_odds, scores, robust=not are_equal):
            estimates[name] = fit[0][-1] + (design.shape[1] - 1), fit[1][-1] * (weight**0.5 if are_equal else 1)
    for name, (value, error) in estimates.items():
        found |= {
            name: float(value),
            f"{name}_low": float(value - Z95 * error),
            f"{name}_high": float(value + Z95 * error),
        }
    if expected := floats(scores["prediction"]).sum():
        error = np.sqrt(_residual_squares(scores, events.sum() / everyone.sum()).sum()) / events.sum()
        ends = (events.sum() / expected * np.exp([0, -Z95 * error, Z95 * error])).tolist()
        found |= zip(("observed_expected", "observed_expected_low", "observed_expected_high"), ends, strict=True)
    return found


def logistic(
    design: Floats, offset: Floats, scores: pl.DataFrame, *, robust: bool = False
) -> tuple[Floats, Floats] | None:
    """Coefficients and their standard errors, by Newton's method. None where the outcomes are separated."""
    events, everyone, coefficients = floats(scores["y"]), floats(scores["known"]), np.zeros(design.shape[1])
    for _ in range(_MOST_STEPS):
        risk = 1 / (1 + np.exp(-np.clip(offset + design @ coefficients, -700, 700)))
        information = design.T * (everyone * risk * (1 - risk)) @ design
        if not np.linalg.det(information) > 1e-12 * np.prod(np.diag(information)):
            return None
        inverse = np.linalg.inv(information)
        step = inverse @ design.T @ (events - everyone * risk)
        if (length := np.abs(step).max()) < 1e-9:
            spread = inverse @ (design.T * _residual_squares(scores, risk) @ design) @ inverse if robust else inverse
            return coefficients, np.sqrt(np.diag(spread))
        coefficients += step * min(1, _LONGEST_STEP / length)
    return None


def _residual_squares(scores: pl.DataFrame, risk: Floats | float) -> Floats:
    events, everyone = floats(scores["y_squared"]), floats(scores["known_squared"])
    return np.asarray(events * (1 - risk) ** 2 + (everyone - events) * risk**2)
