"""A binning as a card's item, and the evidence for it."""

from collections.abc import Sequence

import numpy as np

from fastscore.fitting.additive.binning import Binning
from fastscore.fitting.coding import row_counts
from fastscore.fitting.data.sample import Sample
from fastscore.fitting.draft import Entry
from fastscore.fitting.readable import rounded


def item_of(binning: Binning, points: list[int], baseline: str) -> Entry:
    prebins, bin_of = binning.curve.prebins, binning.bin_of
    item: Entry
    if prebins.levels is None:
        cuts = [cut for code, cut in enumerate(prebins.cuts) if bin_of[code] != bin_of[code + 1]]
        item = {"cuts": cuts, "points": points[: binning.ordinary]}
    else:
        groups: list[list[str]] = [[] for _ in range(binning.ordinary)]
        for code, levels in enumerate(prebins.levels):
            groups[bin_of[code]] += levels
        listed = [{"values": group, "points": points[index]} for index, group in enumerate(groups) if group]
        item = {"levels": listed, "other_points": points[bin_of[prebins.other]]}
    if prebins.special:
        item["special"] = {text: points[bin_of[code]] for text, code in prebins.special_codes.items()}
    item["missing_points"] = points[bin_of[prebins.missing]]
    if binning.counts[bin_of[prebins.missing]]:
        item["missing_reason"] = f"{prebins.name} is missing"
    if prebins.special:
        item["special_reasons"] = {text: f"{prebins.name} is {text}" for text in prebins.special}
    if baseline == "mean":
        item["baseline"] = round(float(np.average(points, weights=binning.rows)), 2) + 0.0
    elif binning.ordinary == 1 or prebins.other == 0:
        item["baseline"] = max(points)  # The default, the best listed bin, would have no rival here.
    return item


def listed_bins(binning: Binning) -> list[int]:
    """In a card's order."""
    prebins = binning.curve.prebins
    other = [] if prebins.levels is None else [binning.bin_of[prebins.other]]
    ordinary = range(prebins.ordinary)
    listed = sorted({binning.bin_of[code] for code in ordinary if prebins.levels is None or prebins.levels[code]})
    return [*listed, *other, *binning.bin_of[[*prebins.special_codes.values(), prebins.missing]]]


def statistics_of(binning: Binning, sample: Sample, bins: Sequence[int]) -> Entry:
    """A list entry for each of these bins."""
    prebins, events, bins = binning.curve.prebins, binning.events, list(bins)
    if sample.counts is not None:
        events = binning.totals(prebins.totals(sample.counts * sample.require_outcome().values))
    columns = [("events", events, 12), ("woe", binning.woe, 6), ("bin_iv", binning.iv, 6)]
    if sample.counts is not None:
        columns.insert(1, ("means", binning.events / np.where(binning.rows > 0, binning.rows, np.nan), 6))
    per_bin = {key: [rounded(value, digits) for value in values[bins]] for key, values, digits in columns}
    iv = rounded(binning.iv[bins].sum())
    return {"iv": iv, **row_counts(sample, binning.counts[bins], binning.rows[bins]), **per_bin}
