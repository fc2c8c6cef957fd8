"""`score`: add a card's outputs to a frame, and give it back in kind."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Protocol, TypeVar, Unpack, overload

import polars as pl

from fastscore import sources
from fastscore.card import Card, Cards, as_cards, bound
from fastscore.engine import Extras, Workload, collect_scores, kept_names, with_scores
from fastscore.errors import naming_file
from fastscore.flags import Flag
from fastscore.signatures import spelt_out
from fastscore.sources.files import Paths
from fastscore.sources.frames import ArrowStream
from fastscore.sources.options import ReadOptions
from fastscore.sources.records import Record, are_records, as_frame


class ScoreOptions(ReadOptions, total=False):
    points: Annotated[bool, Flag("Add what each item earned.")]
    reasons: Annotated[int, Flag("Add so many main reasons.")]
    keep: Annotated[str | Sequence[str] | None, Flag("The input columns to keep. Default: all.")]
    prefix: Annotated[str, Flag("Start the new columns' names with this.")]


class _PandasFrame(Protocol):
    @property
    def iloc(self) -> Any: ...


class _ArrowTable(Protocol):
    def append_column(self, field_: Any, column: Any) -> Any: ...


InKind = TypeVar("InKind", bound=pl.DataFrame | pl.LazyFrame | _PandasFrame | _ArrowTable)


@overload
def score(card: Cards, frame: InKind, **options: Unpack[ScoreOptions]) -> InKind: ...
@overload
def score(card: Cards, frame: Record, **options: Unpack[ScoreOptions]) -> dict[str, Any]: ...
@overload
def score(card: Cards, frame: Paths | ArrowStream, **options: Unpack[ScoreOptions]) -> pl.DataFrame: ...
@overload
def score(card: Cards, frame: Sequence[Record], **options: Unpack[ScoreOptions]) -> list[dict[str, Any]]: ...
@spelt_out
def score(card: Cards, frame: Any, **options: Unpack[ScoreOptions]) -> Any:
    """Add the outputs of one or more cards to some rows.

    Args:
        card: A card, its file, or a list of these.
        frame: A Polars, pandas or Arrow frame; a dict or a list of dicts; an Arrow stream; or files.

    Returns:
        The same kind of thing, and for a stream or files a Polars DataFrame. A LazyFrame stays lazy. No value raises:
        a row that cannot be scored has a null `score`, and `unscored` says why.

    Example:
        fs.score("card.yaml", "applicants.csv", reasons=2)
    """
    if hasattr(frame, "iloc") and frame.ndim == 1:  # one row of a pandas frame
        return type(frame)(score(card, dict(frame), **options), name=frame.name)
    read: Any = dict(options)
    extras = Extras(read.pop("points", False), read.pop("reasons", 0) or 0, read.pop("prefix", "") or "")
    keep = [keep] if isinstance(keep := read.pop("keep", None), str) else keep
    is_records = isinstance(frame, Mapping) or are_records(frame)
    sources.check_options(score, read, None if is_records else frame)
    cards = bound(as_cards(card), read)
    if isinstance(frame, Mapping):
        return _scored_records(cards, [frame], extras, keep)[0]
    if is_records:
        return _scored_records(cards, frame, extras, keep) if frame else []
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


def _scored_records(
    cards: tuple[Card, ...], records: Sequence[Record], extras: Extras, keep: Sequence[str] | None
) -> list[dict[str, Any]]:
    outputs = collect_scores(cards, as_frame(records, cards), extras, ())
    kept = kept_names(dict.fromkeys(key for record in records for key in record), keep, outputs.columns)
    pairs = zip(records, outputs.iter_rows(named=True), strict=True)
    return [{key: record[key] for key in kept if key in record} | added for record, added in pairs]


def _in_one_schema(parts: Mapping[str, pl.LazyFrame]) -> Iterator[pl.LazyFrame]:
    schemas = {path: part.collect_schema() for path, part in parts.items()}
    wide = sources.widen(schemas)
    for path, part in parts.items():
        yield part.select(sources.widened(name, schemas[path].get(name), type) for name, type in wide.items())
