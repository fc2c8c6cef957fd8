"""Finding and reading card files."""

from collections.abc import Iterable
from os import PathLike, fspath
from pathlib import Path

from fastscore.card.base import card_error
from fastscore.card.document import Unreadable
from fastscore.card.fields import first_repeat, shown
from fastscore.card.limits import MAX_BYTES
from fastscore.card.model import Card
from fastscore.card.setting import linked
from fastscore.card.typed import decode
from fastscore.card.validation import validate
from fastscore.errors import CardError, UsageError

CardLike = Card | str | PathLike[str]
Cards = CardLike | Iterable[CardLike]


def load(path: str | PathLike[str]) -> Card:
    """Read one card from a YAML or JSON file.

    Args:
        path: The file. `FILE:NAME` picks a card from several.

    Returns:
        The card. A CardError lists all its faults.

    Example:
        fs.load("card.yaml")
    """
    return as_card(path)


def load_all(path: str | PathLike[str]) -> list[Card]:
    """Read every card of a file.

    Args:
        path: The file.

    Returns:
        The cards, in order.

    Example:
        fs.load_all("card.yaml")
    """
    file, name = _split(fspath(path))
    cards = _read(file)
    if name is None:
        return cards
    if picked := [card for card in cards if card.name == name]:
        return picked
    raise CardError(f"{file} has no card named {name!r}; it holds {_names(cards)}")


def as_cards(source: Cards) -> tuple[Card, ...]:
    """The cards meant by a Card, a path, FILE:NAME or a sequence of these."""
    several = isinstance(source, Iterable) and not isinstance(source, Card | str | dict)
    cards = tuple(card for one in (source if several else [source]) for card in _cards_of(one))  # type: ignore[union-attr]
    if not cards:
        raise UsageError("no card was given")
    if (twice := first_repeat(card.name for card in cards)) is not None:
        raise CardError(f"two cards are named {twice!r}, so their columns would clash; rename one")
    return cards if len(cards) == 1 else linked(cards)


def as_card(source: Cards) -> Card:
    """The same, where only one card will do: the only one, or the last if it depends on all the others."""
    first, *_ = cards = as_cards(source)
    if {card.name for card in cards} <= {card.name for card in cards[-1].lineage}:
        return cards[-1]
    if isinstance(source, str | PathLike):
        file = fspath(source)
        raise CardError(f"{file} holds {len(cards)} cards ({_names(cards)}); pick one, as in {file}:{first.name}")
    raise UsageError(f"expected one card, found {len(cards)}: {_names(cards)}")


def _cards_of(source: object) -> list[Card]:
    if isinstance(source, Card):
        return [source]
    if isinstance(source, str | PathLike):
        return load_all(source)
    raise UsageError(f"expected a Card or a card file's path, found {type(source).__name__}; see Card.from_dict")


def _names(cards: Iterable[Card]) -> str:
    return ", ".join(card.name for card in cards)


def _split(spec: str) -> tuple[Path, str | None]:
    """Both a path and a card's name may hold colons, so the longest prefix that exists is the file."""
    file = spec
    try:
        while not Path(file).expanduser().exists() and ":" in file:
            file = file.rpartition(":")[0]
        if file and (path := Path(file).expanduser()).exists():
            return path, None if file == spec else spec[len(file) + 1 :]
    except (OSError, RuntimeError) as error:
        raise CardError(f"cannot read the card file {shown(spec)}: {getattr(error, 'strerror', error)}") from None
    raise CardError(f"the card file {spec} does not exist")


def _read(file: Path) -> list[Card]:
    try:
        with file.open("rb") as stream:
            raw = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise CardError(f"cannot read the card file {file}: {error.strerror}") from None
    if raw.startswith((b"PAR1", b"PK\x03\x04")):
        raise CardError(f"{file} is a data file, not a card; the card comes first, then the data")
    if len(raw) > MAX_BYTES:
        raise CardError(f"{file} is past the limit of {MAX_BYTES >> 20} MiB for a card file; is it the data?")
    try:
        cards, faults, _ = validate(decode(raw))
    except Unreadable as error:
        cards, faults = [], [(error.line, error.cause)]
    if faults:
        raise card_error(str(file), [f"line {line}: {message}" for line, message in faults])
    if not cards:
        raise CardError(f"{file} holds no card; a card needs version, name and items")
    return cards
