"""Drift: how far the score and each item have moved from a reference, with no labels needed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import polars as pl

from fastscore import sources
from fastscore.card import Card, CardLike, as_card, bound, source_of
from fastscore.card.absence import absence
from fastscore.display import Shown
from fastscore.engine import Workload
from fastscore.errors import CardError, DataError, GateError, UsageError, listed, naming_file
from fastscore.evidence.psi import chance_psi, psi_terms, verdict
from fastscore.evidence.subgroups import GROUP, Subgroups
from fastscore.fitting.counting.counts import Variable, coded_variables, training_counts, variables_of
from fastscore.fitting.counting.spread import place_in, spread_labels
from fastscore.fitting.counting.streaming import BinSums, batches
from fastscore.fitting.data.outcome import Floats
from fastscore.fitting.data.weights import Weighting, times
from fastscore.plan import bins_of
from fastscore.signatures import spelt_out
from fastscore.sources import Data, ReadOptions

MOST_PARTITIONS = 5000
_NAMED_BREACHES = 5


@dataclass(frozen=True, repr=False)
class Drift(Shown):
    """The result of `drift`. In each table, `item` is null on the rows that describe the score."""

    card: str
    rules_hash: str
    reference: str
    """"training" for the card's own counts, else "data"."""
    where: str | None
    by: str | None
    max_psi: float | None
    counts: dict[str, int]
    metrics: dict[str, float | None]
    """`psi` is the score's, and `max_item_psi` the largest of any item."""
    psi: pl.DataFrame
    """`points_shift` is how far the mean score moved, and each item's part in that."""
    bins: pl.DataFrame
    partitions: pl.DataFrame
    """Like `psi`, for each value of `by`."""
    breaches: pl.DataFrame
    """Each PSI above `max_psi`, the furthest beyond chance first."""

    def __repr__(self) -> str:
        return self._brief(self.card, {"rows": self.counts["rows"], **self.metrics})


class DriftError(GateError):
    """A PSI passed `max_psi`. The whole result is in `drift`."""

    drift: Drift


@spelt_out
def drift(
    card: CardLike,
    data: Data,
    reference: Data | None = None,
    *,
    by: str | Sequence[str] | None = None,
    max_psi: float | None = None,
    weights: str | None = None,
    frequency: str | None = None,
    **read: Unpack[ReadOptions],
) -> Drift:
    """Measure how far the score and each item have moved, by the population stability index. It needs no outcome.

    Args:
        card: A card or its file.
        data: A frame, or files, which are streamed.
        reference: The data to compare with. Default: the card's training counts.
        by: One or more columns. Each combination of their values is also compared with the whole reference.
        max_psi: A higher PSI, overall or in any partition, raises a GateError whose `drift` holds the result.
        weights: The column of sampling or survey weights, in whichever of the data and the reference has it.
        frequency: Likewise, the column that says how many rows each row stands for.

    Returns:
        A `Drift`, whose table `psi` also says how many points of the score's shift each item explains.

    Example:
        fs.drift("card.yaml", "lake/", reference="applicants.csv").psi
    """
    sources.check_options(drift, read, data, reference)
    (card,) = bound([as_card(card)], read)
    weights, frequency = (source_of(name, read) for name in (weights, frequency))
    columns = [source_of(name, read) for name in ([by] if isinstance(by, str) else by or ())]
    if max_psi is not None and not 0 <= max_psi < float("inf"):
        raise UsageError(f"--max-psi must be a number of 0 or more, such as 0.25, not {max_psi}.")
    weighting, groups = Weighting(weights, frequency), Subgroups(columns, MOST_PARTITIONS)
    frames = sources.Scans(data, sources.Wanted([card], columns, weighting.columns), read)
    own = _weighting_in(frames, weighting)
    counts, theirs = (_stored_counts(card), own) if reference is None else _counted(card, reference, weighting, read)
    for name in set(weighting.columns) - {*own.columns, *theirs.columns}:
        raise DataError(str(absence("the data", next(iter(frames.values())).collect_schema(), [name])))
    size = counts.get("effective_rows", counts["rows"])
    layouts = [_Layout(variable, variable.entry(counts), size) for variable in variables_of(card)]
    with frames.reading():
        found, means = _count(card, frames, layouts, groups, own)

    overall = [(layout, sums.sum(axis=1, keepdims=True)) for layout, sums in zip(layouts, found, strict=True)]
    psi = pl.concat(layout.psi(sums) for layout, sums in overall)
    shifts = [_shift(card, layout, sums[1, 0], means) for layout, sums in overall]
    order = groups.in_order()
    labels = pl.Series("partition", [label for label, _ in order], pl.String)
    partitions = pl.concat(
        layout.psi(sums[:, [code for _, code in order]]).insert_column(0, labels).with_row_index("place")
        for layout, sums in zip(layouts, found, strict=True)
    )
    partitions = partitions.sort("place", maintain_order=True).drop("place")
    judged = pl.concat([psi.with_columns(overall=True), partitions.with_columns(overall=False)], how="diagonal").filter(
        False if max_psi is None else pl.col("psi") > max_psi
    )
    result = Drift(
        card=card.name,
        rules_hash=card.rules_hash,
        reference="training" if reference is None else "data",
        where=read.get("where"),
        by=groups.column,
        max_psi=max_psi,
        counts={"rows": psi["rows"][0], "reference_rows": counts["rows"], "unscored": int(found[0][0, :, -2:].sum())},
        metrics={"psi": psi["psi"][0], "max_item_psi": max(psi["psi"][1:]), "score_shift": shifts[0]},
        psi=psi.with_columns(points_shift=pl.Series(shifts, dtype=pl.Float64)),
        bins=pl.concat(layout.bins(sums[:, 0]) for layout, sums in overall),
        partitions=partitions,
        breaches=judged.sort(pl.col("psi") / pl.col("chance"), descending=True, maintain_order=True),
    )
    if result.breaches.height:
        raise _gate_error(result)
    return result


class _Layout:
    """A variable's bins for drift: those of its spread, if it has one, in place of its ordinary bin."""

    def __init__(self, variable: Variable, entry: Mapping[str, Any], size: float) -> None:
        self.size, self.variable, self.entry = size, variable, entry
        self.item = pl.lit(variable.item, pl.String)
        self.column = variable.bin_column
        self.code = pl.col(self.column)
        bins = list(zip(variable.labels, variable.kinds, entry["rows"], strict=True))
        if variable.number_column:
            spread, at = entry["spread"], variable.ordinary
            prefix = "" if variable.item is None else "points "
            ranges = zip(spread_labels(spread), spread["rows"], strict=True)
            bins[at : at + 1] = [(prefix + label, "ordinary", rows) for label, rows in ranges]
            place = place_in(spread, pl.col(variable.number_column))
            shift = (
                pl.when(self.code == at)
                .then(place)
                .otherwise((self.code > at) * pl.lit(len(spread["rows"]) - 1, pl.Int16))
            )
            self.code = self.code + shift
        self.labels, self.kinds, rows = zip(*bins, strict=True)
        self.expected = np.array(rows, float)

    def psi(self, sums: Floats) -> pl.DataFrame:
        """A row for each sample. `sums` holds real rows, weights and squared weights, by sample and bin."""
        rows, weights, squares = sums.sum(axis=2)
        actual = sums[1] * (rows / weights)[:, None]
        gains = actual / actual.sum(axis=1, keepdims=True) - self.expected / self.expected.sum()
        frame = pl.DataFrame(
            {
                "rows": rows.astype(np.int64),
                "psi": psi_terms(self.expected, actual).sum(axis=1),
                "chance": chance_psi(self.expected, actual, self.size, weights**2 / squares),
                "most_grown": pl.Series(self.labels).gather(gains.argmax(axis=1)),
            }
        )
        grown = pl.when(pl.Series(gains.max(axis=1) > 1e-12)).then("most_grown")
        return frame.select(self.item.alias("item"), "rows", "psi", "chance", verdict().alias("shift"), grown)

    def bins(self, sums: Floats) -> pl.DataFrame:
        rows, actual = sums[0], sums[1] * (sums[0].sum() / sums[1].sum())
        frame = pl.DataFrame(
            {
                "bin": self.labels,
                "kind": self.kinds,
                "reference_rows": self.expected.round().astype(np.int64),
                "rows": rows.astype(np.int64),
                "reference_share": self.expected / self.expected.sum(),
                "share": actual / actual.sum(),
                "psi": psi_terms(self.expected, actual[None])[0],
            }
        )
        return frame.select(self.item.alias("item"), pl.all()).filter(pl.col("rows") + pl.col("reference_share") > 0)


def _count(
    card: Card, frames: sources.Scans, layouts: list[_Layout], groups: Subgroups, weighting: Weighting
) -> tuple[list[Floats], dict[str, float]]:
    """Each layout's sums, and the weighted total of each number that has a spread."""
    numbers = {layout.column: column for layout in layouts if (column := layout.variable.number_column)}
    totals = dict.fromkeys(numbers.values(), 0.0)
    ordinary = {layout.column: pl.col(layout.column) == layout.variable.ordinary for layout in layouts}
    values = [pl.when(ordinary[bins]).then(column).otherwise(0).alias(column) for bins, column in numbers.items()]
    sums, copies = BinSums({layout.column: len(layout.labels) for layout in layouts}), weighting.copies
    kept, work = [*copies, *([GROUP] if groups.column else [])], Workload(frames.rows)
    for path, lazy in frames.items():
        with naming_file(path):
            coded = coded_variables(card, groups.marked(lazy).with_columns(**copies), work, kept)
        for batch in batches(coded.select(*kept, *values, *(layout.code.alias(layout.column) for layout in layouts))):
            rows, relative = weighting.read(batch)
            if (weight := times(rows, relative)) is not None and not weight.all():
                batch = batch.filter(weight > 0)
                rows, relative = weighting.read(batch)
                weight = times(rows, relative)
            if batch.height:
                measures = {"rows": rows, "weight": weight, "squares": times(weight, relative)}
                sums.add(batch, groups.code(batch), groups.count, measures)
                for column in totals:
                    totals[column] += float(
                        batch[column].cast(pl.Float64).sum() if weight is None else weight @ batch[column].to_numpy()
                    )
    if not all(sums.sums.values()):
        raise DataError("The data has no rows, so drift cannot be measured.")
    return [np.array([sums.sums[layout.column][name] for name in measures]) for layout in layouts], totals


def _shift(card: Card, layout: _Layout, weights: Floats, totals: Mapping[str, float]) -> float | None:
    """The change in the mean of the score, or of an item's points over the rows in which it earns any."""
    variable, now, before = layout.variable, weights, np.array(layout.entry["rows"], float)
    worths = [None] * 3 if variable.item is None else [bin.points for bin in bins_of(card, variable.item)]
    old, new = (np.array(worths, float) for _ in range(2))
    if column := variable.number_column:
        at, width = variable.ordinary, len(weights) - len(before) + 1
        now = np.concatenate([weights[:at], [weights[at : at + width].sum()], weights[at + width :]])
        if layout.entry.get("mean") is None or not now[at]:
            return None
        old[at], new[at] = layout.entry["mean"], totals[column] / now[at]
    earns = ~np.isnan(old)
    if not (now[earns].sum() and before[earns].sum()):
        return None
    shift = np.average(new[earns], weights=now[earns]) - np.average(old[earns], weights=before[earns])
    return float(shift / (len(card.items) if variable.item and card.total.method == "mean" else 1))


def _weighting_in(frames: sources.Scans, weighting: Weighting) -> Weighting:
    return weighting.among(next(iter(frames.values())).collect_schema()) if weighting.columns else weighting


def _counted(
    card: Card, reference: Data, weighting: Weighting, read: ReadOptions
) -> tuple[Mapping[str, Any], Weighting]:
    # `where` picks the partitions under test; the reference is read whole.
    wanted = sources.Wanted([card], typed=weighting.columns)
    with sources.Scans(reference, wanted, read | {"where": None}).reading() as frames:
        weighting = _weighting_in(frames, weighting)
        counts = training_counts(card, frames, weighting)
    if not counts["rows"]:
        raise DataError("The reference has no rows. Give --reference the data to compare with.")
    return counts, weighting


def _stored_counts(card: Card) -> Mapping[str, Any]:
    remedy = "Give the data to compare with as --reference, or fit the card again."
    if card.fit is None or not card.fit.counts:
        raise UsageError(f"Card {card.name!r} holds no training counts. Give the data to compare with as --reference.")
    if card.training_counts is None:
        raise CardError(
            f"Card {card.name!r} was edited after it was fitted, so its training counts are stale. {remedy}"
        )
    try:
        tallies = [_Layout(variable, variable.entry(card.fit.counts), 1).expected for variable in variables_of(card)]
        rows = card.fit.counts["rows"]
        sound = all(tally.min() >= 0 and abs(tally.sum() - rows) <= rows * 1e-7 for tally in tallies) and rows > 0
    except (LookupError, TypeError, ValueError):
        sound = False
    if not sound:
        raise CardError(f"Card {card.name!r}: fit.counts does not match the card's bins. {remedy}")
    return card.fit.counts


def _gate_error(result: Drift) -> DriftError:
    lines = []
    for row in result.breaches.iter_rows(named=True):
        what = "the score" if row["item"] is None else f"item {row['item']!r}"
        value = "is missing" if row["partition"] is None else f"= {row['partition']!r}"
        where = "" if row["overall"] else f" where {result.by} {value}"
        cause = (
            f"bin {row['most_grown']!r} grew most" if row["psi"] > row["chance"] else "so few could do that by chance"
        )
        lines.append(f"{what}{where}: PSI {row['psi']:.3g} in {row['rows']:,} rows; {cause}")
    breaches = listed(lines, _NAMED_BREACHES, "\n  ")
    error = DriftError(
        f"Drift is above --max-psi {result.max_psi:g}:\n  {breaches}\n"
        "Check what changed upstream, or raise --max-psi if this is expected."
    )
    error.drift = result
    return error
