"""A piece is finished work: some input files, and the output files that hold exactly their rows."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from fastscore.batch import hive
from fastscore.batch.destinations.protocol import Part
from fastscore.engine import Tally
from fastscore.sources import SourceFile


class Input(NamedTuple):
    path: str
    size: int
    stamp: str

    @classmethod
    def of(cls, file: SourceFile) -> Self:
        return cls(file.path, file.size, file.stamp)


class Written(NamedTuple):
    name: str  # in staging or, once published, under OUT
    partition: dict[str, str | None]
    rows: int
    size: int = 0
    empty_keys: int = 0  # rows whose key was empty text, which Hive's folders cannot tell from null


@dataclass(frozen=True, slots=True)
class Piece:
    inputs: tuple[Input, ...]
    outputs: tuple[Written, ...]
    counts: Tally
    published: bool = False

    @property
    def rows(self) -> int:
        return sum(output.rows for output in self.outputs)

    def to_dict(self) -> dict[str, Any]:
        return {
            "inputs": [entry._asdict() for entry in self.inputs],
            "outputs": [entry._asdict() for entry in self.outputs],
            "counts": self.counts,
        }

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any], *, published: bool) -> Self:
        inputs = tuple(Input(**entry) for entry in fields["inputs"])
        return cls(inputs, tuple(Written(**entry) for entry in fields["outputs"]), fields["counts"], published)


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
    return [piece for piece in pieces if all(output.name in staged for output in piece.outputs)]


def reusable(pieces: Iterable[Piece], files: Sequence[SourceFile]) -> list[Piece]:
    """The pieces whose inputs are unchanged and still neighbours. No input is in two of them."""
    inputs = tuple(map(Input.of, files))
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


def place(
    pieces: Sequence[Piece], recipe: str, staged: Mapping[str, int], one_name: str | None
) -> tuple[list[Piece], list[Part]]:
    """Name each output so that names sort in row order: the pieces as published, and the parts to commit.

    A name also tells what its part was made from. So a reader that listed the old output and opens its files after
    the swap finds the same rows or no file, and never other rows.
    """
    taken: dict[str, int] = {}
    digits = max(5, len(str(sum(len(piece.outputs) for piece in pieces))))
    placed, parts = [], []
    for piece in pieces:
        outputs = []
        # A frame and standard input have no stamp, but a staged name is as good.
        origin = [recipe, piece.inputs, [file.rows if piece.inputs[0].stamp else file.name for file in piece.outputs]]
        tag = hashlib.sha256(repr(origin).encode()).hexdigest()[:10]
        for output in piece.outputs:
            folder = hive.folder_of(output.partition)
            taken[folder] = number = taken.get(folder, -1) + 1
            name = one_name or f"{folder}/part-{number:0{digits}}.{tag}.parquet".lstrip("/")
            size = output.size if piece.published else staged[output.name]
            outputs.append(output._replace(name=name, size=size))
            parts.append(Part(name, output.name, piece.published, output.partition, output.rows, size))
        placed.append(replace(piece, outputs=tuple(outputs), published=True))
    return placed, parts
