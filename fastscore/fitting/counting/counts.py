"""The distribution of the score and of each item: what a fitted card remembers, and what drift compares with."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from fastscore import engine
from fastscore.card.model import Card, LinearItem
from fastscore.errors import naming_file
from fastscore.fitting.counting.spread import ValueCounts
from fastscore.fitting.counting.streaming import BinSums, batches, floats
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


def training_counts(card: Card, frames: Scans) -> dict[str, Any]:
    """Count in one streaming pass. The score and each item get `rows` for each bin, and numbers a `spread` too."""
    variables = variables_of(card)
    bins = BinSums({variable.bin_column: len(variable.labels) for variable in variables})
    numbers = {variable.number_column: ValueCounts() for variable in variables if variable.number_column}
    rows, work = 0, engine.Workload(frames.rows)
    for path, lazy in frames.items():
        with naming_file(path):
            coded = coded_variables(card, lazy, work)
        for batch in batches(coded.select(*bins.sizes, *numbers)):
            rows += batch.height
            bins.add(batch, None, 1, {"rows": None})
            for variable in variables:
                if column := variable.number_column:
                    numbers[column].add(floats(batch[column].filter(batch[variable.bin_column] == variable.ordinary)))

    def entry(variable: Variable) -> dict[str, Any]:
        counted = bins.sums[variable.bin_column]["rows"][0] if rows else [0] * len(variable.labels)
        spread = {"spread": numbers[variable.number_column].spread()} if variable.number_column else {}
        return {"rows": [int(count) for count in counted], **spread}

    items = {item.item: entry(item) for item in variables[1:]}
    return {"rows": rows, "score": entry(variables[0]), "items": items, "score_hash": card.score_hash}
