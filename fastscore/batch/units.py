"""A unit of work is some files of one schema, scored by one streaming query."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from fastscore import sources
from fastscore.sources import SourceFile

ROW = "__fastscore_row__"  # numbers the rows of a unit whose files are kept apart

# Planning a query costs as much as scoring many small files, so they go together. The limits bound the work that
# a kill loses, and leave a cluster enough units to share.
MOST_FILES = 500
MOST_ROWS = 1_500_000
MOST_BYTES = 128 << 20


@dataclass(frozen=True)
class Unit:
    files: tuple[SourceFile, ...]
    one_piece: bool  # whether its files' rows may share parts, and so be reused only all together

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    @property
    def pieces(self) -> list[tuple[SourceFile, ...]]:
        """The files of each piece that the unit makes."""
        return [self.files] if self.one_piece else [(file,) for file in self.files]

    @cached_property
    def _ends(self) -> list[int]:
        return [] if self.one_piece else list(accumulate(file.rows or 0 for file in self.files[:-1]))

    def runs(self, first: int, count: int) -> Iterator[tuple[int, int, int]]:
        """The piece, start and length of each run among `count` rows, which follow the unit's `first` rows."""
        start = 0
        while start < count:
            piece = bisect_right(self._ends, first + start)
            end = min(self._ends[piece] - first, count) if piece < len(self._ends) else count
            yield piece, start, end - start
            start = end


def units_of(
    files: Sequence[SourceFile], *, one_file: bool, repartitioned: bool, incremental: bool, filtered: bool
) -> list[Unit]:
    """A host of tiny outputs is slow to write and to read, so files share theirs unless reuse was asked for."""
    if one_file:
        return [Unit(tuple(run), one_piece=True) for run in sources.runs(files)]
    if repartitioned and not incremental:
        return [Unit(batch, one_piece=True) for run in sources.runs(files) for batch in _batches(run)]
    may_share = not incremental and len(files) > MOST_FILES
    if filtered or any(file.rows is None for file in files):  # then nothing tells where one file's rows end
        return [Unit((file,), one_piece=True) for file in files]
    # Each file has its own output, so files of one schema need not be neighbours.
    if not may_share and all(file.schema for file in files):
        schemas: dict[int, str] = {}
        for file in files:
            if id(file.schema) not in schemas:
                schemas[id(file.schema)] = repr(file.schema)
        files = sorted(files, key=lambda file: schemas[id(file.schema)])
    return [
        Unit(batch, len(batch) == 1 or (may_share and len({file.keys for file in batch}) == 1))
        for run in sources.runs(files)
        for batch in _batches(run)
    ]


def is_large(file: SourceFile) -> bool:
    return (file.rows or 0) > MOST_ROWS


def _batches(run: Sequence[SourceFile]) -> Iterator[tuple[SourceFile, ...]]:
    batch: list[SourceFile] = []
    rows = size = 0
    for file in run:
        rows, size = rows + (file.rows or 0), size + file.size
        if batch and (len(batch) == MOST_FILES or rows > MOST_ROWS or size > MOST_BYTES):
            yield tuple(batch)
            batch, rows, size = [], file.rows or 0, file.size
        batch.append(file)
    yield tuple(batch)
