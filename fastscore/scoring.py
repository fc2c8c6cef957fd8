"""`score`: add a card's outputs to a frame, and give it back in kind."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Unpack

import polars as pl

from fastscore import sources
from fastscore.card import Cards, as_cards, bound
from fastscore.engine import Extras, Workload, collect_scores, kept_names, with_scores
from fastscore.errors import naming_file
from fastscore.sources.options import ReadOptions


def score(
    card: Cards,
    frame: Any,
    *,
    points: bool = False,
    reasons: int = 0,
    keep: str | Sequence[str] | None = None,
    prefix: str = "",
    **read: Unpack[ReadOptions],
) -> Any:
    """The frame's columns (all, or those in `keep`), then the outputs of each card.

    A LazyFrame stays lazy. A Polars DataFrame, an Arrow table and a pandas frame come back in kind, and paths or any
    other Arrow stream as a Polars DataFrame. No value raises: a row that cannot be scored has a null `score`, and
    `unscored` says why.
    """
    sources.check_options(score, read, frame)
    cards = bound(as_cards(card), read)
    keep = [keep] if isinstance(keep, str) else keep
    extras = Extras(points, reasons, prefix)
    if isinstance(frame, pl.LazyFrame):
        return with_scores(cards, frame, extras, keep=keep)
    if sources.is_frame(frame) and not (hasattr(frame, "append_column") or hasattr(frame, "iloc")):
        table = frame if isinstance(frame, pl.DataFrame) else sources.as_lazy(frame).collect()
        return collect_scores(cards, table, extras, keep)
    if not sources.is_frame(frame):
        parts, scans = {}, sources.Scans(frame, sources.Wanted(cards, keep or (), rest=keep is None), read)
        work = Workload(scans.rows)
        for path, scan in scans.items():
            with naming_file(path):
                originals = sources.originals(scan.collect_schema())
                parts[path] = with_scores(cards, scan, extras, keep=keep, originals=originals, work=work)
        with scans.reading():
            return pl.concat(_in_one_schema(parts)).collect()

    # Only what the cards read is converted, so the other columns come back untouched.
    is_arrow = hasattr(frame, "append_column")
    names = list(frame.column_names if is_arrow else frame.columns)
    needed = {column for each in cards for column in each.columns}
    rows = sources.as_lazy(frame, list(needed) if needed <= set(names) else None)
    outputs = collect_scores(cards, rows.collect(), extras, ())
    kept = kept_names(names, keep, outputs.columns)
    added = outputs.to_arrow()
    if is_arrow:
        table = frame if keep is None else frame.select(kept)
        for name, values in zip(added.column_names, added.columns, strict=True):
            table = table.append_column(name, values if hasattr(table, "to_batches") else values.combine_chunks())
        return table

    import pandas as pd
    import pyarrow as pa

    # pandas' own int64 has no null, and would turn whole scores into floats.
    new = added.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get).set_axis(frame.index)
    return pd.concat([frame if keep is None else frame[kept], new], axis=1)


def _in_one_schema(parts: Mapping[str, pl.LazyFrame]) -> Iterator[pl.LazyFrame]:
    schemas = {path: part.collect_schema() for path, part in parts.items()}
    wide = sources.widen(schemas)
    for path, part in parts.items():
        yield part.select(sources.widened(name, schemas[path].get(name), type) for name, type in wide.items())
