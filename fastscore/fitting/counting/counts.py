"""The distribution of the score and of each item: what a fitted card remembers, and what drift compares with."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from fastscore import engine
from fastscore.card.model import Card, LinearItem
from fastscore.errors import naming_file
from fastscore.fitting.counting.spread import ValueCounts
from fastscore.fitting.counting.streaming import BinSums, batches, floats
from fastscore.fitting.data.weights import Weighting, times
from fastscore.fitting.readable import Number, rounded
from fastscore.plan import bins_of
from fastscore.sources import Scans


@dataclass(frozen=True)
class Variable:
    """The score or an item, as columns of `coded_variables`."""

    item: str | None
    """None for the score."""
    bin_column: str
    labels: list[str]
    kinds: list[str]
    number_column: str | None
    """Set where the one ordinary bin holds a number, whose spread must be counted as well."""

    @property
    def ordinary(self) -> int:
        return self.kinds.index("ordinary")

    def entry(self, counts: Any) -> Any:
        """This variable's part of the result of `training_counts`."""
        return counts["score"] if self.item is None else counts["items"][self.item]


def variables_of(card: Card) -> list[Variable]:
    states = ["scored", "unscored: missing", "unscored: invalid"]
    variables = [Variable(None, "score_bin", states, ["ordinary", "missing", "invalid"], "score")]
    for name, item in card.items.items():
        bins = bins_of(card, name)
        number = f"points_{name}" if isinstance(item, LinearItem) else None
        variables.append(Variable(name, f"bin_{name}", [b.label for b in bins], [b.kind for b in bins], number))
    return variables


def coded_variables(card: Card, lazy: pl.LazyFrame, work: engine.Workload, keep: Sequence[str] = ()) -> pl.LazyFrame:
    """The scorer's own coding."""
    linear = {name for name, item in card.items.items() if isinstance(item, LinearItem)}
    return engine.coded(card, lazy, keep, linear, work)


def training_counts(card: Card, frames: Scans, weighting: Weighting) -> dict[str, Any]:
    """Count in one streaming pass. The score and each item get `rows` for each bin, and numbers a `spread` too.

    Weighted counts are scaled to add up to the real rows.
    """
    variables = variables_of(card)
    bins = BinSums({variable.bin_column: len(variable.labels) for variable in variables})
    numbers = {variable.number_column: ValueCounts() for variable in variables if variable.number_column}
    rows = total = squares = 0.0
    work, copies = engine.Workload(frames.rows), weighting.copies
    for path, lazy in frames.items():
        with naming_file(path):
            coded = coded_variables(card, lazy.with_columns(**copies), work, list(copies))
        for batch in batches(coded.select(*copies, *bins.sizes, *numbers)):
            frequency, relative = weighting.read(batch)
            weights = times(frequency, relative)
            rows, total, squares = (
                before + (batch.height if more is None else float(more.sum()))
                for before, more in ((rows, frequency), (total, weights), (squares, times(weights, relative)))
            )
            bins.add(batch, None, 1, {"rows": weights})
            for variable in variables:
                if column := variable.number_column:
                    ordinary = batch[variable.bin_column] == variable.ordinary
                    own = None if weights is None else weights[ordinary.to_numpy()]
                    numbers[column].add(floats(batch[column].filter(ordinary)), own)

    def as_rows(weights: Iterable[float]) -> list[Number]:
        return [
            rounded(weight * rows / total, 9) if weighting.weights and total else round(weight) for weight in weights
        ]

    def entry(variable: Variable) -> dict[str, Any]:
        counted = {"rows": as_rows(bins.sums[variable.bin_column]["rows"][0] if rows else [0] * len(variable.labels))}
        if not variable.number_column:
            return counted
        spread = numbers[variable.number_column].spread()
        mean = numbers[variable.number_column].mean
        return counted | {
            "spread": spread | {"rows": as_rows(spread["rows"])},
            "mean": mean and rounded(round(mean, 9), 10),
        }

    items = {item.item: entry(item) for item in variables[1:]}
    size = {"rows": round(rows)} | (
        {"effective_rows": rounded(total**2 / squares)} if weighting.weights and total else {}
    )
    return size | {"score": entry(variables[0]), "items": items, "score_hash": card.score_hash}
