"""The record that each output carries, and what it lets a later run do with that output."""

import hashlib
import json
import posixpath
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from fastscore import __version__
from fastscore.batch.destinations.protocol import Existing
from fastscore.batch.job import Job
from fastscore.batch.layout import Layout
from fastscore.batch.overlap import resolved
from fastscore.batch.pieces import Piece
from fastscore.engine import total
from fastscore.errors import UsageError

FORMAT = 1

Fields = dict[str, Any]


def request_of(job: Job, inputs: Sequence[str]) -> Fields:
    """What was asked for. Credentials and gates shape no row, so they are no part of it."""
    read = {name: value for name, value in job.read.items() if value and name != "storage_options"}
    options = {"keep": job.keep, **job.extras._asdict(), "partition_by": job.partition_by}
    request = {
        "cards": [{"name": card.name, "hash": card.rules_hash} for card in job.cards],
        "options": {**options, **read},
        "input": [resolved(path) for path in inputs],
    }
    return dict(json.loads(json.dumps(request)))  # tuples become lists, as in a record read back


def recipe_of(request: Fields, layout: Layout) -> str:
    """A hash of everything but its input that decides what a part holds."""
    text = json.dumps([__version__, request, repr(layout.schema), repr(layout.keys)], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


def write(request: Fields, recipe: str, pieces: Sequence[Piece]) -> str:
    first = next(output for piece in pieces for output in piece.outputs)
    record = {
        "format": FORMAT,
        "version": __version__,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        **request,
        "recipe": recipe,
        "folder": posixpath.dirname(first.name),
        "counts": total(piece.counts for piece in pieces),
        "pieces": [piece.to_dict() for piece in pieces],
    }
    return json.dumps(record, separators=(",", ":"))


def admit(
    out: str, existing: Existing | None, request: Fields, *, one_file: bool, overwrite: bool, incremental: bool
) -> Fields | None:
    """Refuse an OUT that this run may not replace. Return its record if the run is to build on it."""
    if existing is None:
        return None
    if not one_file and existing.files and existing.record is None:
        raise UsageError(
            f"{out} exists, and fastscore did not write it, so not even --overwrite replaces it. "
            "Choose another OUT, or remove this one."
        )
    if not (overwrite or incremental):
        update = "" if one_file else ", or --incremental to bring it up to date"
        raise UsageError(f"{out} exists. Pass --overwrite to replace it{update}.")
    if overwrite or existing.record is None:
        return None
    record: Fields = json.loads(existing.record)
    if difference := _difference(record, request):
        raise UsageError(f"--incremental cannot update {out}: {difference}. Pass --overwrite in its place, once.")
    return record


def intact(record: Fields, existing: Existing) -> list[Piece]:
    """The record's pieces whose files are all still there, at their sizes."""
    pieces = [Piece.from_dict(fields, published=True) for fields in record["pieces"]]
    return [piece for piece in pieces if all(existing.files.get(file.name) == file.size for file in piece.outputs)]


def _difference(record: Fields, request: Fields) -> str | None:
    if record["format"] != FORMAT:
        return f"its record has format {record['format']}, and this version reads format {FORMAT}"
    if record["cards"] != request["cards"]:
        old, new = (", ".join(f"{c['name']} {c['hash'][:12]}" for c in of["cards"]) for of in (record, request))
        return f"it was scored with another card ({old}; now {new})"
    if record["input"] != request["input"]:
        return f"it was scored from another INPUT ({', '.join(record['input'][:3]) or 'a frame'})"
    for name in {**record["options"], **request["options"]}:
        old, new = record["options"].get(name), request["options"].get(name)
        if old != new:
            return f"it was written with other options (--{name.replace('_', '-')} was {old!r}; now {new!r})"
    return None
