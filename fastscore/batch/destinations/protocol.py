"""What a run asks of the place that it writes to."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import polars as pl

from fastscore.batch import record
from fastscore.batch.layout import Storage
from fastscore.batch.pieces import Part, Partition, Piece, with_parts
from fastscore.batch.record import Fields, Record
from fastscore.batch.shape import Shape


@dataclass(frozen=True)
class Output:
    """A finished run that has passed its gates."""

    pieces: Sequence[Piece]  # in row order; unless OUT is shared, with at least one part among them
    names: Mapping[str, str]  # each part's name under OUT, by its present one
    schema: pl.Schema  # of every part
    keys: Mapping[str, pl.DataType]  # the partition columns, outermost first
    facts: Fields  # for the record
    computed: Collection[str]  # the cards' columns
    partitions: Collection[Partition] = ()  # those that --replace-partitions clears, whether or not they get rows

    @cached_property
    def parts(self) -> dict[str, Part]:
        """By their new names, in row order."""
        return {self.names[part.name]: part for piece in self.pieces for part in piece.parts}

    @cached_property
    def kept(self) -> set[str]:
        """The present names of the parts that lie in OUT already. The others are in staging."""
        return {part.name for piece in self.pieces if piece.published for part in piece.parts}

    @property
    def inputs(self) -> list[tuple[str, int]]:
        return [(entry.path, entry.size) for piece in self.pieces for entry in piece.inputs]

    @property
    def rows(self) -> int:
        return sum(piece.rows for piece in self.pieces)

    def record(self, stamps: Mapping[str, str] = {}, **more: object) -> str:
        """The record, given the stamp of each part by its new name."""
        pieces = [
            with_parts(piece, (part._replace(name=self.names[part.name]) for part in piece.parts))
            for piece in self.pieces
        ]
        return record.write(self.facts | more, pieces, stamps)


class Existing(NamedTuple):
    """What lies at OUT before the run."""

    record: Record | None
    foreign: bool = False  # a directory or table that holds something, and that fastscore did not make
    shape: Shape | None = None


class Survey(NamedTuple):
    """The parts of OUT's record, by name."""

    intact: Collection[str]
    compacted: Collection[str] = ()  # those of them whose rows another program has since moved to its own files


class Destination(Storage, Protocol):
    """Called in this order: open, existing, survey or history, resume or reset, note, staged, commit, close."""

    fixed_shape: bool
    """Whether even a run that replaces every row must fit the table."""

    @property
    def staging(self) -> str:
        """The folder or URL in which workers create files, out of readers' sight."""

    def open(self) -> None:
        """Claim OUT, or raise DataError if another run holds it."""

    def existing(self) -> Existing | None:
        """None if there is no OUT."""

    def survey(self, record: Record) -> Survey:
        """Raises DataError if others have changed the rows."""

    def history(self, partitions: Collection[Partition] | None = None) -> Iterator[Record]:
        """The records of the runs whose rows a shared OUT has taken, roughly from the latest back.

        With `partitions`, those that wrote to none of them, or had another INPUT, may be left out.
        """

    def resume(self) -> list[str]:
        """The notes of earlier runs that never finished."""

    def reset(self) -> None:
        """Remove the notes and staged files of earlier runs."""

    def note(self, line: str) -> None:
        """Keep one line of text for `resume`."""

    def staged(self) -> Mapping[str, int]:
        """The size of each file in staging, by name."""

    def commit(self, output: Output, on_publish: Callable[[], None]) -> None:
        """Make these parts OUT's rows. `on_publish` is called just before the step that cannot be undone."""

    def close(self, *, keep_work: bool) -> None:
        """Give up the claim, if it is held, and remove staging and notes unless `keep_work`."""
