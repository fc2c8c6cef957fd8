"""The record that each output carries: what was asked for, and the pieces that it was made of."""

import hashlib
import json
import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from fastscore.batch.job import SHARING, Job
from fastscore.batch.layout import Layout
from fastscore.batch.overlap import resolved
from fastscore.batch.pieces import Part, Piece
from fastscore.card import Card
from fastscore.engine import total
from fastscore.flags import flag_of
from fastscore.version import __version__

FORMAT = 1
KEY = "fastscore"  # under which a footer or a commit holds it

Fields = dict[str, Any]


@dataclass(frozen=True)
class Record:
    fields: Fields

    @classmethod
    def parse(cls, text: str | bytes | None) -> Self | None:
        try:
            fields = json.loads(text or "")
        except ValueError:
            return None
        return cls(fields) if isinstance(fields, dict) and "format" in fields else None

    @cached_property
    def pieces(self) -> list[Piece]:
        return [Piece.from_dict(fields, published=True) for fields in self.fields["pieces"]]

    @cached_property
    def parts(self) -> dict[str, Part]:
        return {part.name: part for piece in self.pieces for part in piece.parts}

    def stamp_of(self, part: str) -> str | None:
        return self.fields.get("stamps", {}).get(part)  # type: ignore[no-any-return]

    @property
    def rows(self) -> int:
        return sum(piece.rows for piece in self.pieces)

    def counts_of(self, card: Card) -> Fields | None:
        """Those of the card that had these rules, under any name."""
        names = [entry["name"] for entry in self.fields["cards"] if entry["hash"] == card.rules_hash]
        return self.fields["counts"].get(names[0]) if names else None

    @property
    def mode(self) -> str:
        return str(self.fields.get("mode", "create"))

    def is_of_the_same_rows(self, request: Fields) -> bool:
        """Whether the request would score all of this output's rows again."""
        old, new = ((of["input"], of["options"].get("where")) for of in (self.fields, request))
        return old == new and self.mode not in SHARING

    def difference(self, request: Fields, *, of_cards: bool = True) -> str | None:
        """How the request differs from the one that made this output."""
        old = self.fields
        if of_cards and self.mode in SHARING:
            return f"it was last written with {flag_of(self.mode)}"
        if of_cards and old["cards"] != request["cards"]:
            was, now = (", ".join(f"{c['name']} {c['hash'][:12]}" for c in of["cards"]) for of in (old, request))
            return f"it was scored with another card ({was}; now {now})"
        if old["input"] != request["input"]:
            return f"it was scored from another INPUT ({', '.join(old['input'][:3]) or 'a frame'})"
        for name in {**old["options"], **request["options"]}:
            was, now = old["options"].get(name), request["options"].get(name)
            if was != now:
                return f"it was written with other options ({flag_of(name)} was {was!r}; now {now!r})"
        return None


def request_of(job: Job, inputs: Sequence[str]) -> Fields:
    """What was asked for. Credentials and gates shape no row, so they are no part of it."""
    read = {name: value for name, value in job.read.items() if value and name != "storage_options"}
    options = {"keep": job.keep, **job.extras._asdict(), "partition_by": job.partition_by}
    options |= {name: value for name, value in (("stamp", bool(job.stamp)), ("only", job.only)) if value}
    request = {
        "cards": [{"name": card.name, "hash": card.rules_hash} for card in job.cards],
        "options": {**options, **read},
        "input": [_lasting_name(resolved(path)) for path in inputs],
    }
    return dict(json.loads(json.dumps(request, default=str)))  # tuples become lists, as in a record read back


def _lasting_name(path: str) -> str:
    """Each snapshot of an Iceberg table has another metadata file."""
    return posixpath.dirname(path) if path.endswith(".metadata.json") else path


def recipe_of(request: Fields, layout: Layout) -> str:
    """A hash of everything but its input that decides what a part holds."""
    stored = {name: type.encoded.hex() for name, type in layout.copied.items()}
    text = json.dumps([__version__, request, repr(layout.schema), repr(layout.keys), stored], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


def write(facts: Fields, pieces: Sequence[Piece], stamps: Mapping[str, str]) -> str:
    """`facts` are the request, and all else that is known of the run before its commit."""
    first = next((part.name for piece in pieces for part in piece.parts), "")
    record = {
        "format": FORMAT,
        "version": __version__,
        "folder": posixpath.dirname(first),
        **facts,
        "counts": total(piece.counts for piece in pieces),
        "pieces": [piece.to_dict() for piece in pieces],
        "stamps": stamps,
    }
    return json.dumps(record, separators=(",", ":"))
