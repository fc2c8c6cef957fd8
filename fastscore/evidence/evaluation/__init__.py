"""How well a card does on data: `totals` streams the rows into sums, and `summary` turns the sums into tables."""

from dataclasses import replace
from typing import Unpack

from fastscore import sources
from fastscore.card import CardLike, as_card, bound, source_of
from fastscore.engine import Workload
from fastscore.errors import DataError, UsageError, naming_file
from fastscore.evidence.evaluation.notes import notes_on
from fastscore.evidence.evaluation.result import Evaluation
from fastscore.evidence.evaluation.summary import summarise
from fastscore.evidence.evaluation.target import Target
from fastscore.evidence.evaluation.totals import Totals
from fastscore.evidence.subgroups import Subgroups
from fastscore.fitting.data.outcome import Event, as_text
from fastscore.fitting.data.weights import Weighting
from fastscore.sources import Data, ReadOptions

__all__ = ["Evaluation", "evaluate"]

MOST_SUBGROUPS = 500


def evaluate(
    card: CardLike,
    data: Data,
    target: str | None = None,
    *,
    event: Event | None = None,
    weights: str | None = None,
    frequency: str | None = None,
    by: str | None = None,
    **read: Unpack[ReadOptions],
) -> Evaluation:
    """Judge a card on a frame or on files, in one streaming pass.

    With a `target`: ranking, correlation, calibration and the outcome at each score. `event` is the target's value
    that counts as the event; a fitted card remembers its own. Without one: the score's distribution, Cronbach's
    alpha and item-rest correlations. `weights`, `frequency` and `by` name columns of relative weights, counts of
    rows and subgroups.
    """
    sources.check_options(evaluate, read, data)
    (card,) = bound([as_card(card)], read)
    target, weights, frequency, by = (source_of(name, read) for name in (target, weights, frequency, by))
    if target is None and event is not None:
        raise UsageError("--event names a value of the outcome, so it needs --target.")
    if event is None and card.fit and card.fit.target == target:
        event = card.fit.event
    order = card.fit.settings.get("ordered", {}).get(target, ()) if card.fit else ()
    outcome = None if target is None else Target(target, None if event is None else as_text(event), order)
    weighting = Weighting(weights, frequency)
    typed = [*([] if target is None else [target]), *weighting.columns]
    totals = Totals(card, outcome, weighting, Subgroups(by, MOST_SUBGROUPS))
    wanted = sources.Wanted([card], typed if by is None else [*typed, by], typed)
    with sources.Scans(data, wanted, read).reading() as scans:
        work = Workload(scans.rows)
        for path, lazy in scans.items():
            with naming_file(path):
                totals.add(lazy, work)
    if not totals.rows:
        raise DataError(
            f"The data has no rows{' that the card applies to' * bool(card.applies)}, so there is nothing to evaluate."
        )
    if weights and not totals.scores.table["weight"].sum() and totals.scores.table.height:
        raise DataError(f"Column {weights!r} is 0 in every scored row. Give --weights a column with positive weights.")
    if outcome:
        outcome.check()
    result = summarise(totals)
    return replace(result, notes=list(notes_on(result, totals)))
