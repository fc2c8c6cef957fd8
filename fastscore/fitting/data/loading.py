"""The caller's data as a frame that `prepare` can read."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager

import polars as pl

from fastscore import sources
from fastscore.card import Card, bound, source_of
from fastscore.engine import column
from fastscore.fitting.data.sample import Frame
from fastscore.sources import Data, ReadOptions
from fastscore.sources.orders import orders_of


@contextmanager
def opened(
    data: Data,
    cards: Sequence[Card],
    columns: Sequence[str | None],
    read: ReadOptions,
    categorical: Collection[str] = (),
) -> Iterator[tuple[Frame, Callable[[], dict[str, list[str]]]]]:
    """Yield a Polars frame as it is, or a scan, and what reads its value labels. A read error inside names its file.

    Levels that have an order come as an Enum, and `rename` has been applied.
    """
    if isinstance(data, pl.DataFrame) and not read:
        yield data, dict
        return
    rename = read.get("rename") or {}
    cards = bound(cards, read)
    needed = [] if sources.is_frame(data) else [source_of(name, read) for name in columns if name is not None]
    wanted = sources.Wanted(cards, [*needed, *rename], "all", True, [source_of(name, read) for name in categorical])
    with sources.Scans(data, wanted, read).reading() as scans:
        orders = orders_of(data, scans)
        enums = [column(name).cast(pl.String).cast(pl.Enum(levels)) for name, levels in orders.items()]
        frame = scans.joined().with_columns(enums)
        if rename:
            frame = frame.drop(pl.selectors.by_name(set(rename.values()) - set(rename), require_all=False)).rename(
                rename
            )
        yield frame, lambda: {rename.get(name, name): labels for name, labels in scans.labels().items()}
