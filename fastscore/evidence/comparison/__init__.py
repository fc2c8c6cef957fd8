"""What a simple model costs: cards against regression, a tree and a forest, on rows that none of them saw."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, Unpack

import numpy as np
import polars as pl

from fastscore.card import Card, Cards, as_cards, bound
from fastscore.errors import UsageError
from fastscore.evidence.comparison import bouncing
from fastscore.evidence.comparison.cohort import FEWEST_ROWS, load_cohort
from fastscore.evidence.comparison.composites import composites
from fastscore.evidence.comparison.contest import Contest
from fastscore.evidence.comparison.curve import learning_curve
from fastscore.evidence.comparison.measures import measures_for
from fastscore.evidence.comparison.models import RIVALS, Construction, chosen_models
from fastscore.evidence.comparison.notes import notes_on
from fastscore.evidence.comparison.result import Comparison
from fastscore.evidence.comparison.splits import Splitter
from fastscore.fitting.data.outcome import Event
from fastscore.fitting.data.sample import Special
from fastscore.fitting.data.signs import Signs
from fastscore.fitting.fitter import METHODS
from fastscore.signatures import spelt_out
from fastscore.sources import Data, ReadOptions, check_options

__all__ = ["Comparison", "compare"]

MOST_RESAMPLES = 10_000


@spelt_out
def compare(
    data: Data,
    target: str,
    *,
    card: Cards | None = None,
    models: Sequence[str] | None = None,
    metric: str | None = None,
    event: Event | None = None,
    columns: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    categorical: Sequence[str] | None = None,
    signs: Signs | None = None,
    special: Special | None = None,
    ordered: Mapping[str, Sequence[Event]] | None = None,
    weights: str | None = None,
    frequency: str | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    holdout: float | None = None,
    validation: Data | None = None,
    time: str | None = None,
    start: str | float | date | None = None,
    resamples: int = 100,
    draws: int = 8,
    max_rows: int | None = None,
    seed: int = 0,
    **read: Unpack[ReadOptions],
) -> Comparison:
    """Compare the fitting methods, and any given card, with regression, a tree and a forest, on held-out rows.

    Args:
        data: A frame, or files.
        target: The outcome's column.
        card: Cards to judge too.
        models: Their names. Default: all that suit the outcome.
        metric: What ranks them: gini, r or mae.
        event: As for `fit`, like `columns`, `exclude`, `categorical`, `signs`, `special`, `ordered`, `weights`
            and `frequency`.
        folds: The folds, or with `time` the forecasts. Default: 5.
        repeats: Random splits, each with a `holdout` share.
        validation: Fit on all of `data`, and judge on this.
        time: Forecast later rows from earlier ones, in this column's order and from its value `start`.
        resamples: The size of the bootstrap of weights and cuts; 0 skips it.
        draws: Samples of each size in the learning curve; 0 skips it.
        max_rows: Sample larger data down to this.
        seed: Fixes every random choice.

    Returns:
        A `Comparison`, whose table `models` has the ranking.

    Example:
        fs.compare("applicants.csv", "defaulted", models=["kerby", "logistic"], draws=0).models
    """
    check_options(compare, read, data, validation)
    for wrong, problem in (
        (resamples == 1 or not 0 <= resamples <= MOST_RESAMPLES, f"--resamples must be 0, or 2 to {MOST_RESAMPLES:,}"),
        (not 0 <= draws <= MOST_RESAMPLES, f"--draws must be from 0 to {MOST_RESAMPLES:,}"),
        (max_rows is not None and max_rows < FEWEST_ROWS, f"--max-rows must be at least {FEWEST_ROWS}"),
        (not 0 <= seed < 2**32, "--seed must be from 0 to 4294967295"),
    ):
        if wrong:
            raise UsageError(problem)
    splitter = Splitter(folds, repeats, holdout, validation is not None, time, start, seed)
    cards = bound(() if card is None else as_cards(card), {"constants": read.get("constants")})
    given = _named(cards, target)
    if event is None:
        event = next((each.fit.event for each in cards if each.fit and each.fit.target == target), None)
    asked: dict[str, Any] = {
        "event": event,
        "columns": columns,
        "exclude": exclude,
        "categorical": categorical,
        "signs": signs,
    }
    asked |= {"special": special, "ordered": ordered, "weights": weights, "frequency": frequency}
    options = {key: value for key, value in asked.items() if value is not None}
    cohort = load_cohort(data, validation, target, cards, time, max_rows, seed, options, read)

    names = [*given, *chosen_models(models, cohort.binary)]
    if len(names) < 2:
        raise UsageError("a comparison needs two models; name more in --models")
    measures = list(measures_for(cohort.binary))
    if (metric := metric or measures[0]) not in measures:
        raise UsageError(f"--metric is {metric!r}; for this outcome it must be {' or '.join(measures)}")
    scheme = splitter.scheme(cohort)
    whole = Construction(cohort, np.arange(cohort.own), given, seed)
    for name in (*given, *(["dawes"] if cohort.signed else [])):
        whole.card(name)  # Inside a split, a wrong card or sign would pass for a model that found nothing.

    contest = Contest(cohort, scheme, names, given, metric, seed)
    baseline = next((name for name in ("logistic", "regression", *RIVALS) if name in names), names[-1])
    pairs = contest.pairs()
    differences = pairs.filter(pl.col("against") == baseline).drop("against")
    curve, crossover = learning_curve(cohort, metric, draws, seed)
    same = cards[0].columns if cards else cohort.signed
    return Comparison(
        target=target,
        outcome="binary" if cohort.binary else "numeric",
        event=cohort.event,
        weights=weights,
        scheme=scheme.description,
        seed=seed,
        metric=metric,
        interval=contest.interval,
        baseline=baseline,
        counts=cohort.counts,
        predictors=list(cohort.predictors),
        same_predictors=[name for name in same if name in cohort.predictors] if same else None,
        left_out=cohort.left_out,
        notes=list(notes_on(contest)),
        models=contest.ranking().join(differences, "model", "left", maintain_order="left"),
        pairs=pairs,
        splits=contest.by_split(),
        betas=bouncing.betas(whole, resamples),
        cuts=bouncing.cuts(whole, resamples),
        learning_curve=curve,
        crossover=crossover,
        composites=composites(whole, [name for name in names if name not in RIVALS]),
    )


def _named(cards: Sequence[Card], target: str) -> dict[str, Card]:
    """A fitted card is named after its method unless told otherwise, so such a name is marked."""
    named: dict[str, Card] = {}
    for card in cards:
        name = f"{card.name} (given)" if card.name in (*METHODS, *RIVALS) else card.name
        if name in named:
            raise UsageError(f"two cards are named {card.name!r}; change the `name` of one")
        if target in card.columns:
            raise UsageError(f"card {card.name!r} reads {target!r}, so it cannot forecast it; choose another --target")
        named[name] = card
    return named
