"""The quality gates, judged before the output is published: on all its rows, and on those that have just arrived."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain, islice
from typing import NamedTuple

from fastscore import engine, sources
from fastscore.batch.job import Job
from fastscore.batch.pieces import Piece
from fastscore.batch.record import Record
from fastscore.batch.summary import Counts, ItemCounts, Summary, card_counts
from fastscore.card import Card
from fastscore.errors import GateError, UsageError, listed
from fastscore.flags import flag_of
from fastscore.plan import bins_of
from fastscore.sources import SourceFile

_ENOUGH_ROWS = 100  # to take a share for a fault rather than for chance
_ITEMS_SHOWN = 5
_FILES_SHOWN = 3
_VALUES_SHOWN = 3
_LONGEST_VALUE = 60


class RunStopped(GateError):
    """`summary` counts the output that was not published."""

    summary: Summary


class Scored(NamedTuple):
    pieces: Sequence[Piece]
    arrived: Sequence[Piece]  # those whose inputs are new
    files: Sequence[SourceFile]


class Earlier(NamedTuple):
    records: Sequence[Record]  # of OUT's latest rows
    rows: int  # that this run replaces, and that came from the same INPUT with the same options


@dataclass(frozen=True)
class _Rows:
    """Some of the output's rows, as one card found them."""

    job: Job
    card: Card
    name: str
    counts: Counts
    pieces: Sequence[Piece]
    files: Sequence[SourceFile]

    def shown(self, faults: Sequence[tuple[str, str, str]]) -> str:
        """Each fault is an item, a kind and a line. The first few get examples."""
        lines = [
            "\n".join([line, *(self._examples(item, kind) if place < _ITEMS_SHOWN else ())])
            for place, (item, kind, line) in enumerate(faults)
        ]
        return "  " + listed(lines, _ITEMS_SHOWN, "\n  ")

    def _examples(self, item: str, kind: str) -> Iterator[str]:
        by_path = {file.path: file for file in self.files}
        counts = ((piece, piece.counts[self.card.name]["items"].get(item, {})) for piece in self.pieces)
        guilty = (by_path[entry.path] for piece, found in counts if found.get(kind) for entry in piece.inputs)
        lines = (self._examples_in(file, item, kind) for file in guilty)
        return chain.from_iterable(islice(filter(None, lines), _FILES_SHOWN))

    def _examples_in(self, file: SourceFile, item: str, kind: str) -> list[str]:
        job = self.job
        (file,) = sources.describe([file], job.wanted, job.read)
        lazy, lines = job.scan([file]), []
        if kind == "invalid":
            values = engine.invalid_values(self.card, item, lazy, originals=sources.originals(lazy.collect_schema()))
            lines = [
                f"    {file.path}: column {column}, value {_short(value)} in {_rows(count)}"
                for column, value, count in values.head(_VALUES_SHOWN).iter_rows()
            ]
        if numbers := engine.first_rows(self.card, item, kind, lazy, _VALUES_SHOWN):
            among = " of those that pass --where" if sources.is_filtered(file, job.read) else ""
            lines.append(f"    {file.path}: first in row {', '.join(map(str, numbers))}{among}")
        return lines


@dataclass(frozen=True)
class Gates:
    max_invalid: float
    max_missing: float | None
    max_jump: float
    max_shrink: float

    def __post_init__(self) -> None:
        for name, share in asdict(self).items():
            if share is not None and not 0 <= share <= 1:
                raise UsageError(f"{flag_of(name)} is a share from 0 to 1, such as 0.05, and not {share}.")

    def judge(self, job: Job, summary: Summary, scored: Scored, earlier: Earlier) -> None:
        lines = list(self._shrunk(summary, earlier.rows))
        fresh = engine.total(piece.counts for piece in scored.arrived)
        for card in job.cards:
            rows = "rows" if len(scored.arrived) == len(scored.pieces) else "new rows"
            new = _Rows(
                job, card, rows, _own(card_counts(card, fresh.get(card.name, {}))), scored.arrived, scored.files
            )
            whole = _Rows(job, card, "rows", _own(summary.cards[card.name]), scored.pieces, scored.files)
            faults = (
                self._invalid(new),
                self._invalid(whole),
                self._missing(new),
                self._missing(whole),
                self._jumped(new, earlier.records),
            )
            lines += next(filter(None, map(list, faults)), [])
        if lines:
            error = RunStopped("\n".join([*lines, "Nothing was published."]))
            error.summary = summary
            raise error

    def _shrunk(self, summary: Summary, before: int) -> Iterator[str]:
        if (lost := before - summary.rows) > self.max_shrink * before:
            yield (
                f"{summary.out} would go from {before:,} rows to {summary.rows:,}, a loss of "
                f"{_percent(lost, before)}, and --max-shrink is {self.max_shrink:g}."
            )
            yield "Check that the input is complete, or allow it with a higher --max-shrink (1 allows any loss)."

    def _invalid(self, rows: _Rows) -> Iterator[str]:
        found = rows.counts
        if not found.rows or found.invalid / found.rows <= self.max_invalid:
            return
        yield (
            f"{rows.card.name}: {found.invalid:,} of {found.rows:,} {rows.name} "
            f"({_percent(found.invalid, found.rows)}) hold invalid values, and --max-invalid is {self.max_invalid:g}."
        )
        items = _worst({name: item.invalid for name, item in found.items.items()})
        yield (
            rows.shown([(item, "invalid", f"item {item}: {_rows(count)}") for item, count in items])
            if items
            else "  They are in a column that `applies` or a band reads."
        )
        yield (
            "Mend the data or the card (a code for a missing value goes in its `missing_values`), "
            "or raise --max-invalid to write such rows without a score."
        )

    def _missing(self, rows: _Rows) -> Iterator[str]:
        card, found = rows.card, rows.counts
        items = _worst({name: item.missing for name, item in found.items.items()})
        if self.max_missing is not None:
            items = [(name, count) for name, count in items if count / found.rows > self.max_missing]
            if not items:
                return
            gate = f"--max-missing is {self.max_missing:g}"
            yield f"{card.name}: too many values are missing in the {rows.name}, as {gate}."
        elif found.rows >= _ENOUGH_ROWS and not found.scored:
            yield f"{card.name}: none of the {found.rows:,} {rows.name} could be scored."
        else:
            return
        yield rows.shown(
            [
                (name, "missing", f"{_named(card, name)} is missing in {_rows(n)} ({_percent(n, found.rows)})")
                for name, n in items
            ]
        )
        yield "Mend the data, or allow it with a higher --max-missing (1 allows any share)."

    def _jumped(self, rows: _Rows, records: Sequence[Record]) -> Iterator[str]:
        card, found = rows.card, rows.counts
        if found.rows < _ENOUGH_ROWS:
            return
        earlier = engine.total(record.counts_of(card) or {} for record in records)
        usual, source = _own(card_counts(card, earlier)), "OUT's earlier rows"
        if not usual.rows:
            usual, source = _training_counts(card), "the training data"
        jumps = []
        for name in usual.items if usual.rows else ():
            for kind, what in (("missing", "is missing"), ("other", "falls to other_points")):
                now, before = getattr(found.items[name], kind), getattr(usual.items[name], kind)
                if now * usual.rows - before * found.rows > self.max_jump * found.rows * usual.rows:
                    shares = f"{_percent(now, found.rows)}, against {_percent(before, usual.rows)}"
                    jumps.append((name, kind, f"{_named(card, name)} {what} in {shares}"))
        if jumps:
            gate = f"--max-jump is {self.max_jump:g}"
            yield f"{card.name}: the {found.rows:,} {rows.name} are unlike {source}, and {gate}."
            yield rows.shown(jumps)
            yield "Check what changed upstream, or allow it with a higher --max-jump (1 allows any rise)."


def _own(counts: Counts) -> Counts:
    """Of the rows that the card applies to."""
    return replace(counts, rows=counts.rows - counts.not_applicable, not_applicable=0)


def _training_counts(card: Card) -> Counts:
    """No rows if the card has none, or was edited since."""
    stored = card.training_counts
    if stored is None:
        return Counts()
    try:
        items = {}
        for name in card.items:
            bins = zip(bins_of(card, name), stored["items"][name]["rows"], strict=True)
            by_kind = {bin.kind: int(rows) for bin, rows in bins}
            items[name] = ItemCounts(missing=by_kind["missing"], other=by_kind.get("other", 0))
        return Counts(int(stored["rows"]), items=items)
    except (LookupError, TypeError, ValueError):
        return Counts()


def _worst(counts: Mapping[str, int]) -> list[tuple[str, int]]:
    return sorted(((name, count) for name, count in counts.items() if count), key=lambda pair: -pair[1])


def _named(card: Card, item: str) -> str:
    return f"item {item} (column {', '.join(card.item_columns(item))})"


def _short(value: object) -> str:
    text = repr(value)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def _percent(count: int, rows: int) -> str:
    return f"{100 * count / rows:.3g}%"
