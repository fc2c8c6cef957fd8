"""What every format's reader gives: a header, and batches of cells whose columns are named by position."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from fastscore.errors import DataError
from fastscore.sources.text.source import Source

LINE = "line"
"""Every batch has this column: where in the file each row is."""
AS_CSV = "as CSV"
"""Where a grid `has_lines`, this column is each whole row as a line of our own CSV."""

Row = tuple[int, Sequence[str]]
Types = Mapping[str, type[pl.DataType]]


@dataclass(frozen=True)
class Grid:
    place: str
    """What a message says before a line's number."""
    header: Row
    sample: pl.DataFrame
    """The first rows, as text."""
    batches: Callable[[Callable[[], Types]], Iterator[pl.DataFrame]]
    """Asks before each batch which columns are wanted. One wanted as a number may still come as text."""
    stored: Collection[str] = ()
    """The positions in which the format stores fractions as numbers, so that 1.234 there may be one."""
    doubtful_point: bool = False
    """Whether the format alone suggests that the point in 1.234 might group thousands."""
    source: Source | None = None
    """The file, if its encoding had to be told."""
    has_lines: bool = False

    def error(self, line: int, message: str) -> DataError:
        return DataError(f"{self.place} {line}: {message}")


def is_blank(cells: Iterable[str]) -> bool:
    return not "".join(cells).strip()


def frame_of(rows: Sequence[Row], positions: Iterable[str]) -> pl.DataFrame:
    """Some columns of the rows; an empty or absent cell is null."""
    columns = {LINE: pl.Series([line for line, _ in rows], dtype=pl.Int64)}
    for position in positions:
        at = int(position)
        texts = [(cells[at] or None) if at < len(cells) else None for _, cells in rows]
        columns[position] = pl.Series(texts, dtype=pl.String)
    return pl.DataFrame(columns)


def positions(width: int) -> list[str]:
    return [str(at) for at in range(width)]
