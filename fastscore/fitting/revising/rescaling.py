"""A card on another scale of odds, or for another event rate. Every row keeps its rank and its band."""

import re
from fractions import Fraction
from math import log

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from fastscore.card import Card
from fastscore.card.expressions import parse
from fastscore.card.model import CaseBands, CutBands, LinearItem
from fastscore.card.numbers import NUMBER
from fastscore.card.syntax import Name, walk
from fastscore.errors import UsageError
from fastscore.fitting.data.outcome import Floats
from fastscore.fitting.draft import Entry
from fastscore.fitting.odds import OddsScale
from fastscore.fitting.readable import Number, rounded
from fastscore.fitting.revising.points import with_points
from fastscore.plan import bins_of
from fastscore.plan.constants import exact

_TEST = re.compile(
    rf"(?<![\w.'\"])(score|points_\w+)\s*(<=|>=|<>|!=|<|>|=)\s*({NUMBER.pattern})(?=\s*(?:$|\)|and\b|or\b))",
    re.IGNORECASE,
)
_MIRRORED = str.maketrans("<>", "><")


def log_odds_line(card: Card) -> tuple[float, float]:
    line = card.prediction
    if line is None or line.link != "logit" or not line.slope:
        raise UsageError(f"card {card.name!r} predicts no probability yet; give data and a --target with two outcomes")
    return line.intercept, line.slope


def shift_to(rate: float, card: Card, scores: Floats, weights: Floats) -> float:
    """What must be added to the log-odds for the mean prediction over these scores to be `rate`."""
    intercept, slope = log_odds_line(card)
    log_odds = intercept + slope * scores
    reach = float(np.abs(log_odds).max()) + 50
    return float(brentq(lambda shift: np.average(expit(log_odds + shift), weights=weights) - rate, -reach, reach))


def prior_shift(rate: float, former: float) -> float:
    """The same from the former event rate alone, for a sample that was drawn by its outcome."""
    return log(rate / (1 - rate)) - log(former / (1 - former))


def rescaled(card: Card, scale: OddsScale | None, shift: float) -> Card:
    """With `shift` added to the log-odds. On a stated `scale` the score moves, and else only the prediction."""
    intercept, slope = log_odds_line(card)
    if scale is None:
        return card.model_copy(
            update={"prediction": {"link": "logit", "intercept": rounded(intercept + shift, 12), "slope": slope}}
        )
    stretch = exact(rounded(-slope * scale.factor, 5))
    if card.total.round is not None and stretch != 1:
        raise UsageError("the card rounds its score, so rows would change bands on another scale; remove total.round")
    items = {name: _stretched(card, name, stretch) for name in card.items} if stretch != 1 else card.items
    is_whole = all((bin.worth or 0) * stretch % 1 == 0 for name in card.items for bin in bins_of(card, name))
    start = scale.even_odds - scale.factor * (intercept + shift + slope * card.intercept)
    start = round(start, 0 if is_whole else 2)
    offset = exact(start) - stretch * exact(card.intercept)
    keys: Entry = {"items": items, "intercept": _plain(exact(start)), "prediction": scale.prediction}
    if card.reasons and stretch < 0:
        keys["reasons"] = "below" if card.reasons == "above" else "above"
    return card.model_copy(update=keys | {"bands": _moved(card, stretch, offset)})


def moved_counts(old: Card, new: Card) -> Entry | None:
    """The training counts of a card, for the same card rescaled. None where they cannot be moved exactly."""
    counts = old.training_counts
    if counts is None or old.score_hash == new.score_hash:
        return None if counts is None else dict(counts)
    stretch = rounded(log_odds_line(old)[1] / log_odds_line(new)[1], 5)
    if stretch < 0 or any(isinstance(item, LinearItem) for item in old.items.values()):
        return None

    def moved(score: float) -> Number:
        return _plain(exact(stretch) * (exact(score) - exact(old.intercept)) + exact(new.intercept))

    spread = {key: each if key == "rows" else list(map(moved, each)) for key, each in counts["score"]["spread"].items()}
    score = {**counts["score"], "spread": spread} | {
        key: moved(counts["score"][key]) for key in counts["score"].keys() & {"mean"}
    }
    return {**counts, "score": score, "score_hash": new.score_hash}


def _plain(number: Fraction) -> Number:
    return int(number) if number.denominator == 1 else float(number)


def _stretched(card: Card, name: str, stretch: Fraction) -> Entry:
    item = card.items[name]
    if isinstance(item, LinearItem):
        entry = item.to_dict() | {"weight": _plain(exact(item.weight) * stretch)}
    else:
        entry = with_points(
            item, [None if bin.worth is None else _plain(bin.worth * stretch) for bin in bins_of(card, name)]
        )
    return entry | ({} if item.baseline is None else {"baseline": _plain(exact(item.baseline) * stretch)})


def _moved(card: Card, stretch: Fraction, offset: Fraction) -> Entry | None:
    bands, order = card.bands, 1 if stretch > 0 else -1
    if isinstance(bands, CutBands):
        cuts = [_plain(stretch * exact(cut) + offset) for cut in bands.cuts]
        closed = bands.closed if order > 0 else "left" if bands.closed == "right" else "right"
        return {"cuts": cuts[::order], "labels": bands.labels[::order], "closed": closed}

    def moved(test: re.Match[str]) -> str:
        name, op, bound = test.groups()
        op = op.translate(_MIRRORED) if order < 0 and op != "<>" else op
        return f"{name} {op} {_plain(stretch * Fraction(bound) + (offset if name == 'score' else 0))}"

    for when in card.band_tests:
        results = [term for term, _ in walk(parse(when)) if isinstance(term, Name) and card.is_result(term.column)]
        if len(results) != len(_TEST.findall(when)) or re.search(r"[-+*/%]\s*(score|points_)", when):
            raise UsageError(f"the band `{when}` cannot be moved with the score; write its tests like score >= 600")
    if isinstance(bands, CaseBands):
        return bands.to_dict() | {
            "cases": [{"when": _TEST.sub(moved, case.when), "label": case.label} for case in bands.cases]
        }
    return None
