"""`fit`: prepare the data, let a method draft the items, then calibrate the card and record how it was made."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any, Unpack, cast, get_args

import polars as pl

from fastscore import sources
from fastscore.card import Card, CardLike, as_card, bound
from fastscore.card.base import suggestion
from fastscore.card.model import Fit
from fastscore.engine import applicable
from fastscore.errors import DataError, NoPredictorError, UsageError, listed
from fastscore.fitting import calibration
from fastscore.fitting.counting.counts import training_counts
from fastscore.fitting.data.loading import opened
from fastscore.fitting.data.sample import Sample, names_of, prepare, without_data
from fastscore.fitting.data.signs import read_signs
from fastscore.fitting.doubts import doubts
from fastscore.fitting.draft import Draft, Entry
from fastscore.fitting.missing_codes import with_missing_codes
from fastscore.fitting.odds import KEYS as SCALE_KEYS
from fastscore.fitting.options import FitOptions, Method, MethodOptions, SampleOptions
from fastscore.fitting.revising.rescaling import moved_counts
from fastscore.fitting.revising.revising import Revision, revised
from fastscore.flags import flag_of
from fastscore.signatures import spelt_out
from fastscore.sources import Data, ReadOptions, check_options
from fastscore.sources.options import missing_codes

METHODS: tuple[str, ...] = get_args(Method)
_OF_THE_ROWS = ("event", "weights", "frequency", "ordered")


@spelt_out
def fit(
    data: Data | None = None,
    target: str | None = None,
    method: Method | str | None = None,
    *,
    card: CardLike | None = None,
    refit: bool = False,
    base_rate: float | None = None,
    name: str | None = None,
    intercept: bool = False,
    common_weight: bool = True,
    counts: bool = True,
    **options: Unpack[FitOptions],
) -> Card:
    """Fit a card by `method`, or work on a given `card`.

    Args:
        data: A frame, or files. Only `dawes`, and rescaling a card, can do without.
        target: The outcome's column.
        method: burgess, kerby, zscore, dawes, checklist or points.
        card: In place of a method. By itself, its items stay and only its prediction is fitted.
        refit: Keep the card's items and bins, and fit their points anew.
        base_rate: Recalibrate the card to a population with this event rate.
        name: The card's name. Default: the method.
        intercept: Move the score to the outcome's mean, or so that `score >= 0` means yes.
        common_weight: Fit the prediction's slope. If false, it is 1.
        counts: Store the training distribution that `drift` needs.

    Returns:
        The card. `card.fit` holds its notes, what was chosen, and what was left out and why.

    Example:
        card = fs.fit("applicants.csv", target="defaulted", method="points", pdo=40)
    """
    sampling, tuning, read = _sorted_out(options)
    check_options(fit, read, data)
    if (card is None) == (method is None):
        raise UsageError(f"give either --method ({', '.join(METHODS)}) or a --card to calibrate")
    if target is None and (intercept or not common_weight):
        raise UsageError("calibrating needs an outcome: name its column with --target")
    if card is not None:
        if extra := [key for key in (*tuning, *sampling) if key not in (*_OF_THE_ROWS, *SCALE_KEYS)]:
            raise UsageError(f"{flag_of(extra[0])} chooses or codes items, which --card leaves alone; edit the card")
        revision = Revision(refit, base_rate, tuning, intercept, common_weight)
        return _revised(as_card(card), data, target, revision, name, sampling, read, counts=counts)
    if refit or base_rate is not None:
        raise UsageError("--refit and --base-rate work on a --card; fit one first")
    bound([], {"constants": read.get("constants")})  # refuses them: no card is there to read one
    draft_of, settings = _method(str(method), tuning)
    if "signs" in sampling:
        sampling["signs"] = read_signs(sampling["signs"])

    if data is None:
        if method != "dawes" or target is not None or set(sampling) - {"signs"}:
            raise UsageError("give the data to fit; only dawes, with just --signs and --ranges, needs none")
        sample = without_data(sampling.get("signs", {}))
        draft = draft_of(sample)
        return _recorded(_assembled(draft, sample, name or method), method, sample, draft, settings, counts=False)

    named = [
        *map(sampling.get, ("weights", "frequency")),
        *names_of(sampling.get("columns", ())),
        *sampling.get("signs", ()),
    ]
    with opened(data, [], [target, *named], read, names_of(sampling.get("categorical", ()))) as (frame, read_labels):
        sample = prepare(frame, target, **sampling)
        draft, labels = draft_of(sample), read_labels()
        for item in (item for item in draft.items if item in labels):
            draft.statistics.setdefault(item, {})["labels"] = labels[item]
        fitted = _assembled(draft, sample, name or str(method))
        fitted = with_missing_codes(fitted, missing_codes(read), frame.collect_schema())
        if "prediction" in draft.keys:
            if intercept or not common_weight:
                raise UsageError(f"{method} sets its own scale; drop --intercept and --no-common-weight")
            settings |= calibration.event_rate(sample)
        elif sample.outcome:
            fitted, more = calibration.calibrated(fitted, sample, intercept, common_weight)
            settings |= more
        settings |= _data_settings(sample, fitted, sampling) | {"percent": read.get("percent")}
        draft = replace(draft, notes=list(doubts(fitted, sample, learnt=method != "dawes")))
        return _recorded(fitted, str(method), sample, draft, settings, counts=counts)


def bare_fit(frame: pl.DataFrame, target: str, method: str, **options: Any) -> tuple[Card, Sample]:
    """The method's card alone, with no calibration, notes or record: for those who fit many and keep none."""
    sampling, tuning, _ = _sorted_out(cast(FitOptions, options))
    if "signs" in sampling:
        sampling["signs"] = read_signs(sampling["signs"])
    sample = prepare(frame, target, **sampling)
    return _assembled(_method(method, tuning)[0](sample), sample, method), sample


def _revised(
    card: Card,
    data: Data | None,
    target: str | None,
    revision: Revision,
    name: str | None,
    sampling: Entry,
    read: ReadOptions,
    *,
    counts: bool,
) -> Card:
    old = card.fit or Fit(method="calibration")
    (given,) = bound([card.model_copy(update={"name": name or card.name})], {"constants": read.get("constants")})
    if data is None:
        if revision.refit or not revision.rescales or target or sampling:
            raise UsageError("give the data; only --base-rate, --pdo, --base-score and --base-odds need none")
        moved, draft = revised(given, None, revision)
        record = {
            "settings": draft.settings,
            "items": draft.statistics,
            "notes": draft.notes,
            "counts": moved_counts(given, moved),
        }
        return moved.model_copy(update={"fit": old.to_dict() | record | {"rules_hash": moved.rules_hash}}).within(
            card.setting
        )
    wanted = [target, *map(sampling.get, ("weights", "frequency"))]
    with opened(data, [given], wanted, read) as (frame, _):
        schema = frame.collect_schema()
        if target is None and old.target in schema and (revision.refit or revision.base_rate):
            target = old.target
        if target is not None and target == old.target:
            order = {target: levels} if (levels := old.settings.get("ordered", {}).get(target)) else None
            sampling = {"event": old.event, "ordered": order} | sampling
        sample = prepare(applicable(given, frame.lazy()) if given.applies else frame, target, **sampling)
        given = with_missing_codes(given, missing_codes(read), schema)
        fitted, draft = revised(given, sample, revision)
        settings = _data_settings(sample, fitted, sampling) | {
            "percent": read.get("percent") or old.settings.get("percent")
        }
        recorded = _recorded(
            fitted, "refit" if revision.refit else "calibration", sample, draft, settings, counts=counts
        )
    if recorded.fit and not sample.outcome:  # The prediction stays, and so does what it predicts.
        recorded = recorded.model_copy(
            update={"fit": recorded.fit.to_dict() | {"target": old.target, "event": old.event}}
        )
    return recorded.within(card.setting)


def _data_settings(sample: Sample, card: Card, sampling: Entry) -> Entry:
    """What the user said of the data, so that the fit can be repeated."""
    target = sample.outcome and not sample.outcome.binary and sample.outcome.name
    lists = {key: names_of(sampling.get(key, ())) for key in ("columns", "exclude", "categorical", "require")}
    settings = {key: sampling.get(key) for key in ("weights", "frequency", "score_unseen")} | lists
    settings["special"] = {name or "*": codes for name, codes in sample.special.items()}
    settings["ordered"] = {name: order for name, order in sample.orders.items() if name in (target, *card.columns)}
    settings["signs"] = [sign.spelt(column) for column, sign in sample.signs.items()]
    return {key: value or None for key, value in settings.items()}


def _sorted_out(options: FitOptions) -> tuple[Any, Any, Any]:
    """The given options for the sample, for the method, and for reading."""
    for key in options:
        if key not in FitOptions.__annotations__:
            raise UsageError(f"fit has no option {key!r}{suggestion(key, list(FitOptions.__annotations__))}")
    given = {key: value for key, value in options.items() if value is not None and value is not False}
    for key in ("cuts", "ranges", "ordered"):
        if not isinstance(given.get(key, {}), Mapping):
            raise UsageError(f"{key} takes a dict of each column's values, such as {key}={{'age': [25, 40]}}")
    sampling, tuning, read = (
        {key: value for key, value in given.items() if key in kind.__annotations__}
        for kind in (SampleOptions, MethodOptions, ReadOptions)
    )
    if options.get("event") is False:
        sampling["event"] = False
    return sampling, tuning, read


def _method(method: str, tuning: Entry) -> tuple[Callable[[Sample], Draft], Entry]:
    """The method with its options, and the value of each option, defaults included."""
    if method not in METHODS:
        raise UsageError(f"unknown --method {method!r}; choose from {', '.join(METHODS)}")
    function = import_module(f"fastscore.fitting.methods.{method}").fit
    _, *parameters = inspect.signature(function).parameters.values()
    defaults = {parameter.name: parameter.default for parameter in parameters}
    if foreign := [key for key in tuning if key not in defaults]:
        own = f"its own are {', '.join(map(flag_of, defaults))}" if defaults else "drop it"
        raise UsageError(f"{flag_of(foreign[0])} is not an option of {method}; {own}")
    return lambda sample: function(sample, **tuning), defaults | tuning


def _assembled(draft: Draft, sample: Sample, name: str) -> Card:
    if not draft.items:
        reasons = [f"{column}: {reason}" for column, reason in (sample.left_out | draft.left_out).items()]
        why = "\n  " + listed(reasons, 30, "\n  ") if reasons else " there is no column to fit"
        raise NoPredictorError(f"no usable predictor:{why}")
    if lost := [column for column in sample.required if column in sample.left_out | draft.left_out]:
        raise DataError(
            f"--require names {lost[0]!r}, which is left out: {(sample.left_out | draft.left_out)[lost[0]]}"
        )
    return Card.from_dict({"version": 1, "name": name, "items": draft.items} | draft.keys)


def _recorded(card: Card, method: str, sample: Sample, draft: Draft, settings: Entry, *, counts: bool) -> Card:
    record = {
        "method": method,
        "target": sample.outcome and sample.outcome.name,
        "event": sample.outcome and sample.outcome.event,
        "rows": round(sample.real_rows) or None,
        "notes": draft.notes,
        "settings": {key: value for key, value in (settings | draft.settings).items() if value is not None},
        "items": draft.statistics,
        "left_out": sample.left_out | draft.left_out,
        "counts": training_counts(card, sources.Scans(sample.frame), sample.weighting) if counts else None,
        "rules_hash": card.rules_hash,
    }
    return card.model_copy(update={"fit": record})
