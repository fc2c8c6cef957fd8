"""Does a card hold together, and how does it meet some data?"""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import polars as pl

from fastscore import engine, sources
from fastscore.card import Card, Cards, as_cards, bound
from fastscore.card.model import CasesItem, ConditionItem
from fastscore.display import Shown
from fastscore.errors import CardError, DataError, listed, naming_file
from fastscore.fitting.counting.streaming import batches
from fastscore.plan import Bin, Plan, bins_of, plan_card
from fastscore.signatures import spelt_out
from fastscore.sources import Data, ReadOptions

_MOST_NAMED = 5
_MOST_SEARCHED = 20  # Finding an item's invalid values takes another pass over the data.
_PLACE = {"card": pl.String, "item": pl.String}
_OUTCOMES = dict.fromkeys(("rows", "scored", "missing", "invalid"), pl.Int64)
_CARDS: dict[str, Any] = {"card": pl.String, "items": pl.Int64, "columns": pl.List(pl.String)} | _OUTCOMES
_BINS = _PLACE | {"bin": pl.String, "kind": pl.String, "points": pl.Float64, "rows": pl.Int64, "share": pl.Float64}
_FLAGS = _PLACE | {"flag": pl.String, "detail": pl.String}


@dataclass(frozen=True, repr=False)
class Check(Shown):
    """What `check` returns. Without data, the counts are null and `bins` is empty."""

    cards: pl.DataFrame  # card, items, columns, rows, scored, missing, invalid
    bins: pl.DataFrame  # card, item, bin, kind, points, rows, share
    flags: pl.DataFrame  # card, item, flag, detail

    def __repr__(self) -> str:
        return self._brief(
            ", ".join(self.cards["card"][:5]), {"rows": self.cards["rows"][0], "flags": self.flags.height}
        )


@spelt_out
def check(card: Cards, data: Data | None = None, **read: Unpack[ReadOptions]) -> Check:
    """Validate one or more cards. With data, count the rows in each bin and flag items that never fire.

    Args:
        card: A card, its file, or a list of these.
        data: A frame, or files.

    Returns:
        A `Check`. A faulty card raises CardError; what is legal but doubtful is a row of `flags`.

    Example:
        fs.check("card.yaml", "applicants.csv").flags
    """
    sources.check_options(check, read, data)
    cards = bound(as_cards(card), read)
    summaries: list[dict[str, Any]] = []
    bins: list[tuple[Any, ...]] = []
    flags: list[tuple[Any, ...]] = []
    for each in cards:
        plan_without_data(each)
        summaries.append({"card": each.name, "items": len(each.items), "columns": list(each.columns)})
        flags += [(each.name, *flag) for flag in _card_flags(each)]
    if data is not None:
        with sources.Scans(data, sources.Wanted(cards), read).reading() as parts:
            for each, summary in zip(cards, summaries, strict=True):
                outcomes, counts, bands = _count(each, parts)
                summary |= outcomes
                bins += _bin_rows(each, counts, outcomes["rows"])
                flags += [(each.name, *flag) for flag in _data_flags(each, counts, parts)]
                if outcomes["scored"] and (empty := [label for label in each.band_labels if label not in bands]):
                    flags.append((each.name, None, "empty bands", "; ".join(empty)))
    return Check(
        pl.DataFrame(summaries, _CARDS),
        pl.DataFrame(bins, _BINS, orient="row"),
        pl.DataFrame(flags, _FLAGS, orient="row"),
    )


def plan_without_data(card: Card) -> Plan:
    """Text can be read in every way, so whatever stops this plan is the card's own fault."""
    try:
        return plan_card(card, pl.Schema(dict.fromkeys(card.columns, pl.String)))
    except DataError as error:
        raise CardError(f"card {card.name!r}: {error}") from None


Counts = dict[str, list[tuple[Bin, int]]]
Flag = tuple[str | None, str, str]


def _count(card: Card, parts: sources.Scans) -> tuple[dict[str, int], Counts, set[str]]:
    """The rows of each outcome and of each bin, and the bands that occur."""
    bins = {name: bins_of(card, name) for name in card.items}
    totals = {name: np.zeros(len(bins[name]), np.int64) for name in card.items}
    outcomes = dict.fromkeys(_OUTCOMES, 0)
    bands: set[str] = set()
    work = engine.Workload(parts.rows)
    for path, part in parts.items():
        with naming_file(path):
            wanted = engine.coded(card, part, work=work).select(pl.selectors.matches("^(unscored$|band$|bin_)"))
        for batch in batches(wanted):
            bands.update(batch["band"].unique() if card.bands else ())
            outcomes["rows"] += batch.height
            for cause, rows in batch["unscored"].value_counts().iter_rows():
                outcomes["scored" if cause is None else cause.partition(":")[0]] += rows
            for name, total in totals.items():
                total += np.bincount(batch[f"bin_{name}"].to_numpy(), minlength=len(total))
    return outcomes, {name: list(zip(bins[name], totals[name].tolist(), strict=True)) for name in card.items}, bands


def _bin_rows(card: Card, counts: Counts, size: int) -> Iterator[tuple[Any, ...]]:
    for name, bins in counts.items():
        for bin, rows in bins:
            points = None if bin.worth is None else float(bin.worth)
            yield card.name, name, bin.label, bin.kind, points, rows, rows / size if size else None


def _card_flags(card: Card) -> Iterator[Flag]:
    if card.edited:
        yield None, "edited", "the rules have changed since the fit, so its statistics may no longer hold"
    for name, item in card.items.items():
        if item.weight == 0:
            yield name, "no weight", "its weight is 0, so it can only leave a row unscored"


def _data_flags(card: Card, counts: Counts, parts: Mapping[str, pl.LazyFrame]) -> Iterator[Flag]:
    if not any(rows for bins in counts.values() for _, rows in bins):
        yield None, "no rows", "the data holds no rows"
        return
    searched = 0
    for name, bins in counts.items():
        if invalid := sum(rows for bin, rows in bins if bin.kind in ("invalid", "unlisted")):
            searched += 1
            culprits = f": {_culprits(card, name, parts)}" if searched <= _MOST_SEARCHED else ""
            yield name, "invalid values", f"in {invalid:,} of the rows{culprits}"
        yield from _idle(card, name, bins)


def _idle(card: Card, name: str, bins: list[tuple[Bin, int]]) -> Iterator[Flag]:
    item = card.items[name]
    ordinary = [(bin.label, rows) for bin, rows in bins if bin.kind == "ordinary"]
    used = [bin for bin, rows in bins if rows and bin.kind in ("ordinary", "other", "special")]
    if not used:
        yield name, "never fires", "every row is missing or invalid"
    elif isinstance(item, ConditionItem) and len(used) == 1:
        fires = used[0].label == "true"
        yield name, "always fires" if fires else "never fires", f"{item.when} is never {'false' if fires else 'true'}"
    elif not any(rows for _, rows in ordinary):
        yield name, "never fires", f"no row meets any of its {'cases' if isinstance(item, CasesItem) else 'bins'}"
    elif len(used) == 1 and len(ordinary) > 1:
        yield name, "never varies", f"every answered row is in the bin {used[0].label}"
    elif empty := [label for label, rows in ordinary if not rows]:
        yield name, "empty bins", listed(empty, _MOST_NAMED, "; ")


def _culprits(card: Card, name: str, parts: Mapping[str, pl.LazyFrame]) -> str:
    found: Counter[tuple[str, str]] = Counter()
    for part in parts.values():
        values = engine.invalid_values(card, name, part, originals=sources.originals(part.collect_schema()))
        for column, value, rows in values.iter_rows():
            found[column, value] += rows
    return ", ".join(f"{column} = {value!r} ({rows:,})" for (column, value), rows in found.most_common(_MOST_NAMED))
