"""The quality gates, judged on the counts of the whole output before it is published."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from fastscore import engine
from fastscore.batch.job import Job
from fastscore.batch.pieces import Piece
from fastscore.batch.summary import Counts, Summary
from fastscore.card import Card
from fastscore.errors import GateError, UsageError
from fastscore.sources import SourceFile
from fastscore.sources.text import originals

_ENOUGH_ROWS = 100  # to take "no row scored" for a fault rather than for chance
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

    def __post_init__(self) -> None:
        for flag, share in (("--max-invalid", self.max_invalid), ("--max-missing", self.max_missing)):
            if share is not None and not 0 <= share <= 1:
                raise UsageError(f"{flag} is a share from 0 to 1, such as 0.05, and not {share}.")

    def judge(self, job: Job, summary: Summary, pieces: Sequence[Piece], files: Sequence[SourceFile]) -> None:
        lines: list[str] = []
        for card in job.cards:
            found = summary.cards[card.name]
            if found.rows and found.invalid / found.rows > self.max_invalid:
                lines += self._invalid(job, card, found, pieces, files)
            elif found.rows:
                lines += self._missing(card, found)
        if lines:
            error = RunStopped("\n".join([*lines, "Nothing was published."]))
            error.summary = summary
            raise error

    def _invalid(
        self, job: Job, card: Card, found: Counts, pieces: Sequence[Piece], files: Sequence[SourceFile]
    ) -> Iterator[str]:
        yield (
            f"{card.name}: {found.invalid:,} of {found.rows:,} rows ({_percent(found.invalid, found)}) "
            f"hold invalid values, and --max-invalid is {self.max_invalid:g}."
        )
        by_path = {file.path: file for file in files}
        items = _worst({name: item.invalid for name, item in found.items.items()})
        for item, count in items[:_ITEMS_SHOWN]:
            yield f"  item {item}: {_rows(count)}"
            suspects = [
                by_path[entry.path]
                for piece in pieces
                if piece.counts.get(card.name, {}).get("items", {}).get(item, {}).get("invalid")
                for entry in piece.inputs
            ]
            for lines in islice(filter(None, (_values(job, card, item, file) for file in suspects)), _FILES_SHOWN):
                yield from lines
        if len(items) > _ITEMS_SHOWN:
            yield f"  and {len(items) - _ITEMS_SHOWN:,} more items"
        yield (
            "Mend the data or the card (a code for a missing value goes in its `missing_values`), "
            "or raise --max-invalid to write such rows without a score."
        )

    def _missing(self, card: Card, found: Counts) -> Iterator[str]:
        items = _worst({name: item.missing for name, item in found.items.items()})
        if self.max_missing is not None:
            items = [(name, count) for name, count in items if count / found.rows > self.max_missing]
            if not items:
                return
            yield f"{card.name}: too many values are missing, as --max-missing is {self.max_missing:g}."
        elif found.rows >= _ENOUGH_ROWS and not found.scored:
            yield f"{card.name}: none of the {found.rows:,} rows could be scored."
        else:
            return
        for name, count in items[:_ITEMS_SHOWN]:
            columns = ", ".join(card.item_columns(name))
            yield f"  item {name} (column {columns}) is missing in {_rows(count)} ({_percent(count, found)})"
        if len(items) > _ITEMS_SHOWN:
            yield f"  and {len(items) - _ITEMS_SHOWN:,} more items"
        yield "Mend the data, or allow it with a higher --max-missing (1 allows any share)."


def _values(job: Job, card: Card, item: str, file: SourceFile) -> list[str]:
    lazy = job.scan([file])
    values = engine.invalid_values(card, item, lazy, originals=originals(lazy.collect_schema()))
    return [
        f"    {file.path}: column {column}, value {_short(value)} in {_rows(count)}"
        for column, value, count in values.head(_VALUES_SHOWN).iter_rows()
    ]


def _worst(counts: Mapping[str, int]) -> list[tuple[str, int]]:
    return sorted(((name, count) for name, count in counts.items() if count), key=lambda pair: -pair[1])


def _short(value: object) -> str:
    text = repr(value)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def _percent(count: int, found: Counts) -> str:
    return f"{100 * count / found.rows:.3g}%"
