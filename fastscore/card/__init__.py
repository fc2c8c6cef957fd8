"""The card: its model, and reading and writing it."""

from fastscore.card.model import Card
from fastscore.card.reading import CardLike, Cards, as_card, as_cards, load, load_all
from fastscore.card.setting import bound, source_of

__all__ = ["Card", "CardLike", "Cards", "as_card", "as_cards", "bound", "load", "load_all", "source_of"]
