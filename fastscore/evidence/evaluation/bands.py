"""The outcome in each of the card's bands, and the errors made by acting on them."""

import numpy as np
import polars as pl

from fastscore.card.model import Card, CutBands
from fastscore.evidence.evaluation.rates import error_rates
from fastscore.evidence.evaluation.totals import Sums


def band_order(card: Card, sums: Sums) -> list[int]:
    """The bands from low scores to high. Bands made by cases have no order of their own, so mean scores give one."""
    places = list(range(len(card.band_labels)))
    if card.bands is None or isinstance(card.bands, CutBands):
        return places
    score, weight = sums.bins["band"]["score"], sums.bins["band"]["scored"]
    return sorted(places, key=lambda place: score[place] / weight[place] if weight[place] else np.inf)


def band_table(card: Card, sums: Sums, order: list[int], outcome: str | None) -> pl.DataFrame:
    """A row for each band, and a last one with a null `band` if any rows have none."""
    if card.bands is None:
        return pl.DataFrame()
    table = pl.DataFrame({"band": [*card.band_labels, None], **sums.bins["band"]})[[*order, len(order)]]
    columns = {"rows": pl.col("rows").cast(pl.Int64), "share": pl.col("weight") / pl.col("weight").sum()}
    if outcome == "rate":
        columns |= {"events": pl.col("y"), "non_events": (pl.col("known") - pl.col("y")).clip(0)}
    if outcome:
        columns[outcome] = pl.col("y") / pl.col("known") + sums.origin
    return table.select("band", **columns).fill_nan(None).filter(pl.col("band").is_not_null() | (pl.col("rows") > 0))


def confusion_table(card: Card, sums: Sums, order: list[int], rising: bool) -> pl.DataFrame:
    """A row for each boundary between bands. Those on its riskier side are `flagged` as predicting the event."""
    if card.bands is None:
        return pl.DataFrame()
    order = order[::-1] if rising else order
    labels = [card.band_labels[place] for place in order]
    flagged = pl.Series("flagged", [", ".join(labels[: place + 1]) for place in range(len(labels))])
    return error_rates(pl.DataFrame(sums.bins["band"])[order]).insert_column(0, flagged).head(-1)
