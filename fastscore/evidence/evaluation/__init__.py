"""How well a card does on data: `totals` streams the rows into sums, and `summary` turns the sums into tables."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

from fastscore import sources
from fastscore.card import Card, CardLike, Cards, as_card, as_cards, bound, source_of
from fastscore.engine import Workload
from fastscore.errors import DataError, UsageError, naming_file
from fastscore.evidence.evaluation.notes import notes_on
from fastscore.evidence.evaluation.result import Evaluation
from fastscore.evidence.evaluation.scales import Scales, scales_of
from fastscore.evidence.evaluation.summary import summarise
from fastscore.evidence.evaluation.target import Target
from fastscore.evidence.evaluation.totals import Totals
from fastscore.evidence.evaluation.versus import joint_sums, swap_table, versus
from fastscore.evidence.subgroups import Subgroups
from fastscore.fitting.data.outcome import Event, as_text
from fastscore.fitting.data.weights import Weighting
from fastscore.signatures import spelt_out
from fastscore.sources import Data, ReadOptions

__all__ = ["Evaluation", "Scales", "evaluate"]

MOST_SUBGROUPS = 500


@spelt_out
def evaluate(
    card: Cards,
    data: Data,
    target: str | None = None,
    *,
    event: Event | None = None,
    weights: str | None = None,
    frequency: str | None = None,
    by: str | Sequence[str] | None = None,
    against: CardLike | None = None,
    **read: Unpack[ReadOptions],
) -> Evaluation | Scales:
    """Judge a card on a frame or on files, which are streamed.

    Args:
        card: A card or its file. Several are judged as the scales of one questionnaire.
        data: A frame, or files.
        target: The outcome's column. Without it, the scores and the items' reliability are described.
        event: The outcome that counts as yes. A fitted card remembers its own.
        weights: The column of sampling or survey weights.
        frequency: The column that says how many rows each row stands for.
        by: One or more columns. Each combination of their values is also judged by itself.
        against: Another card, to test this one against on the same rows.

    Returns:
        An `Evaluation`, with `metrics` and tables such as `thresholds` and `bins`; for several cards, `Scales`.

    Example:
        fs.evaluate("card.yaml", "applicants.csv", target="defaulted").metrics["auc"]
    """
    sources.check_options(evaluate, read, data)
    cards, rivals = (as_cards(card), ()) if against is None else ((as_card(card),), (as_card(against),))
    everyone = bound([*cards, *rivals], read)
    cards = everyone[:1] if rivals else everyone
    target, weights, frequency = (source_of(name, read) for name in (target, weights, frequency))
    if target is None and (event is not None or rivals):
        raise UsageError(
            f"{'--against judges by' if rivals else '--event names a value of'} the outcome, so it needs --target."
        )
    weighting, groups = (
        Weighting(weights, frequency),
        [source_of(name, read) for name in ([by] if isinstance(by, str) else by or ())],
    )
    typed = [*([] if target is None else [target]), *weighting.columns]
    with sources.Scans(data, sources.Wanted(everyone, [*typed, *groups], typed), read).reading() as scans:
        tallies = [
            Totals(each, _target(each, target, event), weighting, Subgroups(groups, MOST_SUBGROUPS)) for each in cards
        ]
        results = [_evaluation(totals, scans, as_scale=target is None or len(cards) > 1) for totals in tallies]
        if len(cards) > 1:
            return scales_of(cards, results, scans, weighting)
        if not rivals or not (outcome := tallies[0].target):
            return results[0]
        if not outcome.binary:
            raise UsageError("--against compares AUCs, so it needs two outcomes; use `compare`, or name an --event.")
        pair = everyone[0], everyone[1]
        sums = joint_sums(pair, scans, outcome, weighting)
    return replace(results[0], versus=versus(pair, sums), swaps=swap_table(pair, sums))


def _target(card: Card, name: str | None, event: Event | None) -> Target | None:
    if name is None:
        return None
    fit = card.fit if card.fit and card.fit.target and card.setting.source_of(card.fit.target) == name else None
    event = fit.event if event is None and fit else event
    return Target(
        name,
        None if event is None else as_text(event),
        fit.settings.get("ordered", {}).get(fit.target, ()) if fit else (),
    )


def _evaluation(totals: Totals, scans: sources.Scans, *, as_scale: bool) -> Evaluation:
    work, weighting = Workload(scans.rows), totals.weighting
    for path, lazy in scans.items():
        with naming_file(path):
            totals.add(lazy, work)
    if not totals.rows:
        which = f" that card {totals.card.name!r} applies to" * bool(totals.card.applies)
        raise DataError(f"The data has no rows{which}, so there is nothing to evaluate.")
    if weighting.weights and not totals.scores.table["weight"].sum() and totals.scores.table.height:
        raise DataError(
            f"Column {weighting.weights!r} is 0 in every scored row. Give --weights a column with positive weights."
        )
    if totals.target:
        totals.target.check()
    result = summarise(totals, as_scale=as_scale)
    return replace(result, notes=list(notes_on(result, totals)))
