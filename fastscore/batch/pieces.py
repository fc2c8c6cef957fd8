"""A piece is finished work: some input files, and the parts that hold exactly their rows."""

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from fastscore.batch import hive
from fastscore.engine import Tally
from fastscore.sources import SourceFile
from fastscore.sources.files import Entry

Partition = tuple[tuple[str, str | None], ...]


def partition_key(values: Mapping[str, str | None]) -> Partition:
    return tuple(values.items())


class Part(NamedTuple):
    """One data file of the output."""

    name: str  # in staging or, once published, under OUT
    partition: dict[str, str | None]  # the keys that its folders spell; the file itself does not hold them
    rows: int
    size: int = 0
    empty_keys: int = 0  # rows whose key was empty text, which Hive's folders cannot tell from null


@dataclass(frozen=True, slots=True)
class Piece:
    inputs: tuple[Entry, ...]
    parts: tuple[Part, ...]
    counts: Tally
    published: bool = False

    @property
    def rows(self) -> int:
        return sum(part.rows for part in self.parts)

    def to_dict(self) -> dict[str, Any]:
        return {
            "inputs": [entry._asdict() for entry in self.inputs],
            "outputs": [part._asdict() for part in self.parts],
            "counts": self.counts,
        }

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any], *, published: bool) -> Self:
        inputs = tuple(Entry(**entry) for entry in fields["inputs"])
        return cls(inputs, tuple(Part(**entry) for entry in fields["outputs"]), fields["counts"], published)


def entry_of(file: SourceFile) -> Entry:
    return Entry(file.path, file.size, file.stamp)


def as_note(recipe: str, pieces: Iterable[Piece]) -> str:
    return json.dumps({"recipe": recipe, "pieces": [piece.to_dict() for piece in pieces]})


def from_notes(recipe: str, notes: Iterable[str], staged: Mapping[str, int]) -> list[Piece]:
    """The work that an interrupted run finished to the same recipe."""
    pieces = []
    for line in notes:
        try:
            note = json.loads(line)
        except ValueError:  # cut short by the kill
            continue
        if note["recipe"] == recipe:
            pieces += [Piece.from_dict(fields, published=False) for fields in note["pieces"]]
    return [piece for piece in pieces if all(staged.get(part.name) == part.size for part in piece.parts)]


def reusable(pieces: Iterable[Piece], files: Sequence[SourceFile]) -> list[Piece]:
    """The pieces whose inputs are unchanged and still neighbours. No input is in two of them."""
    inputs = tuple(map(entry_of, files))
    by_first = {piece.inputs[0]: piece for piece in pieces}
    found = []
    index = 0
    while index < len(inputs):
        piece = by_first.get(inputs[index])
        if piece and piece.inputs == inputs[index : index + len(piece.inputs)]:
            found.append(piece)
            index += len(piece.inputs)
        else:
            index += 1
    return found


def without_split_compaction(pieces: Sequence[Piece], compacted: Collection[str]) -> list[Piece]:
    """Parts that a compaction has merged can stay only all together."""
    if {part.name for piece in pieces for part in piece.parts}.issuperset(compacted):
        return list(pieces)
    return [piece for piece in pieces if not any(part.name in compacted for part in piece.parts)]


def new_names(pieces: Sequence[Piece], recipe: str) -> dict[str, str]:
    """Each part's name under OUT, by its present one. Names sort in row order.

    A name also tells what its part was made from. So a reader that listed the old output and opens its files after
    the swap finds the same rows or no file, and never other rows.
    """
    taken: dict[str, int] = {}
    digits = max(5, len(str(sum(len(piece.parts) for piece in pieces))))
    names = {}
    for piece in pieces:
        # A frame and standard input have no stamp, but a staged name is as good.
        origin = [recipe, piece.inputs, [part.rows if piece.inputs[0].stamp else part.name for part in piece.parts]]
        tag = hashlib.sha256(repr(origin).encode()).hexdigest()[:10]
        for part in piece.parts:
            folder = hive.folder_of(part.partition)
            taken[folder] = number = taken.get(folder, -1) + 1
            names[part.name] = f"{folder}/part-{number:0{digits}}.{tag}.parquet".lstrip("/")
    return names


def with_parts(piece: Piece, parts: Iterable[Part]) -> Piece:
    return replace(piece, parts=tuple(parts))
