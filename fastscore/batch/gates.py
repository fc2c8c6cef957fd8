"""The quality gates, judged before the output is published: on all its rows, and on those that have just arrived."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import chain, islice

from fastscore import engine, sources
from fastscore.batch.job import Job
from fastscore.batch.pieces import Piece
from fastscore.batch.record import Fields, Record
from fastscore.batch.summary import Counts, ItemCounts, Summary, card_counts
from fastscore.card import Card
from fastscore.errors import GateError, UsageError, listed
from fastscore.flags import flag_of
from fastscore.plan import bins_of
from fastscore.sources import SourceFile
from fastscore.sources.files import STDIN

_ENOUGH_ROWS = 100  # to take a share for a fault rather than for chance
_ITEMS_SHOWN = 5
_FILES_SHOWN = 3
_VALUES_SHOWN = 3
_LONGEST_VALUE = 60


class RunStopped(GateError):
    """`summary` counts the output that was not published."""

    summary: Summary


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

    def judge(
        self,
        job: Job,
        summary: Summary,
        pieces: Sequence[Piece],
        arrived: Sequence[Piece],
        files: Sequence[SourceFile],
        previous: Record | None,
        request: Fields,
    ) -> None:
        lines = list(self._shrunk(summary, previous, request)) if previous else []
        fresh = engine.total(piece.counts for piece in arrived)
        for card in job.cards:
            whole, new = summary.cards[card.name], card_counts(card, fresh.get(card.name, {}))
            rows = "rows" if len(arrived) == len(pieces) else "new rows"
            faults = (
                self._invalid(job, card, new, rows, arrived, files),
                self._invalid(job, card, whole, "rows", pieces, files),
                self._missing(card, new, rows),
                self._missing(card, whole, "rows"),
                self._jumped(card, new, rows, previous),
            )
            lines += next(filter(None, map(list, faults)), [])
        if lines:
            error = RunStopped("\n".join([*lines, "Nothing was published."]))
            error.summary = summary
            raise error

    def _shrunk(self, summary: Summary, previous: Record, request: Fields) -> Iterator[str]:
        is_named = request["input"] and STDIN not in request["input"]
        lost = previous.rows - summary.rows
        if is_named and lost > self.max_shrink * previous.rows and not previous.difference(request, of_cards=False):
            yield (
                f"{summary.out} would go from {previous.rows:,} rows to {summary.rows:,}, a loss of "
                f"{_percent(lost, previous.rows)}, and --max-shrink is {self.max_shrink:g}."
            )
            yield "Check that the input is complete, or allow it with a higher --max-shrink (1 allows any loss)."

    def _invalid(
        self, job: Job, card: Card, found: Counts, rows: str, pieces: Sequence[Piece], files: Sequence[SourceFile]
    ) -> Iterator[str]:
        if not found.rows or found.invalid / found.rows <= self.max_invalid:
            return
        yield (
            f"{card.name}: {found.invalid:,} of {found.rows:,} {rows} ({_percent(found.invalid, found.rows)}) "
            f"hold invalid values, and --max-invalid is {self.max_invalid:g}."
        )
        by_path = {file.path: file for file in files}

        def examples(item: str) -> Iterator[str]:
            guilty = (piece for piece in pieces if card_counts(card, piece.counts[card.name]).items[item].invalid)
            values = (_values(job, card, item, by_path[entry.path]) for piece in guilty for entry in piece.inputs)
            return chain.from_iterable(islice(filter(None, values), _FILES_SHOWN))

        items = _worst({name: item.invalid for name, item in found.items.items()})
        yield _item_lines(
            [
                "\n".join([f"item {item}: {_rows(count)}", *(examples(item) if place < _ITEMS_SHOWN else ())])
                for place, (item, count) in enumerate(items)
            ]
        )
        yield (
            "Mend the data or the card (a code for a missing value goes in its `missing_values`), "
            "or raise --max-invalid to write such rows without a score."
        )

    def _missing(self, card: Card, found: Counts, rows: str) -> Iterator[str]:
        items = _worst({name: item.missing for name, item in found.items.items()})
        if self.max_missing is not None:
            items = [(name, count) for name, count in items if count / found.rows > self.max_missing]
            if not items:
                return
            yield f"{card.name}: too many values are missing in the {rows}, as --max-missing is {self.max_missing:g}."
        elif found.rows >= _ENOUGH_ROWS and not found.scored:
            yield f"{card.name}: none of the {found.rows:,} {rows} could be scored."
        else:
            return
        yield _item_lines(
            [f"{_named(card, name)} is missing in {_rows(n)} ({_percent(n, found.rows)})" for name, n in items]
        )
        yield "Mend the data, or allow it with a higher --max-missing (1 allows any share)."

    def _jumped(self, card: Card, found: Counts, rows: str, previous: Record | None) -> Iterator[str]:
        if found.rows < _ENOUGH_ROWS:
            return
        usual, source = card_counts(card, (previous and previous.counts_of(card)) or {}), "OUT's earlier rows"
        if not usual.rows:
            usual, source = _training_counts(card), "the training data"
        jumps = []
        for name in usual.items if usual.rows else ():
            for kind, what in (("missing", "is missing"), ("other", "falls to other_points")):
                now, before = getattr(found.items[name], kind), getattr(usual.items[name], kind)
                if now * usual.rows - before * found.rows > self.max_jump * found.rows * usual.rows:
                    shares = f"{_percent(now, found.rows)}, against {_percent(before, usual.rows)}"
                    jumps.append(f"{_named(card, name)} {what} in {shares}")
        if jumps:
            yield f"{card.name}: the {found.rows:,} {rows} are unlike {source}, and --max-jump is {self.max_jump:g}."
            yield _item_lines(jumps)
            yield "Check what changed upstream, or allow it with a higher --max-jump (1 allows any rise)."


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


def _values(job: Job, card: Card, item: str, file: SourceFile) -> list[str]:
    lazy = job.scan(sources.describe([file], job.wanted, job.read))
    values = engine.invalid_values(card, item, lazy, originals=sources.originals(lazy.collect_schema()))
    return [
        f"    {file.path}: column {column}, value {_short(value)} in {_rows(count)}"
        for column, value, count in values.head(_VALUES_SHOWN).iter_rows()
    ]


def _worst(counts: Mapping[str, int]) -> list[tuple[str, int]]:
    return sorted(((name, count) for name, count in counts.items() if count), key=lambda pair: -pair[1])


def _item_lines(lines: Sequence[str]) -> str:
    return "  " + listed(lines, _ITEMS_SHOWN, "\n  ")


def _named(card: Card, item: str) -> str:
    return f"item {item} (column {', '.join(card.item_columns(item))})"


def _short(value: object) -> str:
    text = repr(value)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def _percent(count: int, rows: int) -> str:
    return f"{100 * count / rows:.3g}%"
