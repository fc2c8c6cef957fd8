"""What a card's record keeps when the card is calibrated again."""

import math
from dataclasses import replace

from fastscore.card import Card
from fastscore.fitting.draft import Draft
from fastscore.fitting.readable import rounded

_OF_THE_RUN = ("weights", "frequency", "intercept", "common_weight", "unscored_rows", "percent", "ordered", "base_rate")
_RESTATED = "The prediction was fitted again"


def inherited(card: Card) -> Draft:
    """The evidence for the items, which calibrating leaves alone."""
    if (fit := card.fit) is None:
        return Draft({})
    settings = {key: value for key, value in fit.settings.items() if key not in _OF_THE_RUN}
    if fit.method != "calibration":
        settings["items_fitted_by"] = f"{fit.method}, on {fit.rows:,} rows" if fit.rows else fit.method
    notes = list(fit.notes)
    statistics = {name: dict(figures) for name, figures in fit.items.items()}
    if statistics and card.edited and card.training_counts is None:
        statistics = {}
        notes.append("The items were edited after they were fitted, so their statistics are gone; --refit renews them.")
    return Draft({}, statistics, dict(fit.left_out), settings=settings, notes=notes)


def restated(draft: Draft, card: Card) -> Draft:
    """With the odds and the PDO that the card's prediction now implies."""
    line, old = card.prediction, draft.settings
    if line is None or line.link != "logit" or not line.slope or not {"base_score", "base_odds", "pdo"} <= set(old):
        return draft
    log_odds = max(-700, min(-line.intercept - line.slope * old["base_score"], 700))
    scaling = {"base_odds": rounded(math.exp(log_odds)), "pdo": rounded(-math.log(2) / line.slope)}
    if all(math.isclose(value, old[key], rel_tol=1e-5) for key, value in scaling.items()):
        return draft
    note = (
        f"{_RESTATED} and the points were not, so {old['base_score']} now means {scaling['base_odds']:.3g} to 1 "
        f"(it meant {old['base_odds']:.3g}), and {scaling['pdo']:.3g} points double the odds. "
        "To move the points instead, pass --base-odds and --pdo."
    )
    return replace(draft, settings=old | scaling, notes=[*unrestated(draft.notes), note])


def unrestated(notes: list[str]) -> list[str]:
    return [note for note in notes if not note.startswith(_RESTATED)]
