"""What a run returns."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from fastscore.batch.pieces import Piece
from fastscore.card import Card
from fastscore.display import Shown
from fastscore.engine import total


@dataclass(frozen=True)
class ItemCounts:
    """Rows in which one item was missing (with or without points), was invalid, or fell to `other_points`."""

    missing: int = 0
    invalid: int = 0
    other: int = 0


@dataclass(frozen=True)
class Counts:
    """Each row is scored, missing, invalid or not applicable. `other` counts those with an item at `other_points`."""

    rows: int = 0
    scored: int = 0
    missing: int = 0
    invalid: int = 0
    other: int = 0
    items: dict[str, ItemCounts] = field(default_factory=dict)
    not_applicable: int = 0


@dataclass(frozen=True, repr=False)
class Summary(Shown):
    """What `run` returns. It counts this run's rows, with those that an incremental run did not score again."""

    out: str
    rows: int
    scored: int  # this and the next three add up over the cards
    missing: int
    invalid: int
    other: int
    cards: Mapping[str, Counts]
    rejected: int  # unscored rows that went to `rejects`, and are not among `rows`
    empty_keys: int  # rows put in the null partition because a `partition_by` column held empty text
    files: int
    files_scored: int
    files_reused: int
    files_removed: int
    seconds: float
    run_id: str

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __repr__(self) -> str:
        return self._brief(self.out, {key: getattr(self, key) for key in ("rows", "scored", "missing", "invalid")})


def summarise(
    out: str, cards: Sequence[Card], pieces: Sequence[Piece], reused: int, removed: int, seconds: float, run_id: str
) -> Summary:
    tally = total(piece.counts for piece in pieces)
    counts = {card.name: card_counts(card, tally.get(card.name, {})) for card in cards}
    files = sum(len(piece.inputs) for piece in pieces)
    return Summary(
        out=out,
        rows=(rows := sum(piece.rows for piece in pieces)),
        rejected=counts[cards[0].name].rows - rows,
        scored=sum(card.scored for card in counts.values()),
        missing=sum(card.missing for card in counts.values()),
        invalid=sum(card.invalid for card in counts.values()),
        other=sum(card.other for card in counts.values()),
        cards=counts,
        empty_keys=sum(part.empty_keys for piece in pieces for part in piece.parts),
        files=files,
        files_scored=files - reused,
        files_reused=reused,
        files_removed=removed,
        seconds=seconds,
        run_id=run_id,
    )


def card_counts(card: Card, found: Mapping[str, Any]) -> Counts:
    """One card's part of a tally, with the zeros put back."""
    items = {item: ItemCounts(**found.get("items", {}).get(item, {})) for item in card.items}
    return Counts(**{**found, "items": items})
