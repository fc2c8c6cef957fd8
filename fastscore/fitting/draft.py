"""What a method hands back."""

from dataclasses import dataclass, field
from typing import Any, Self

Entry = dict[str, Any]


@dataclass(frozen=True)
class Draft:
    """A card's items as they are written in YAML, and the evidence for them."""

    items: dict[str, Entry]
    statistics: dict[str, Entry] = field(default_factory=dict)
    """Plain numbers and text for each item. A `note` tells the reader how it was chosen."""
    left_out: dict[str, str] = field(default_factory=dict)
    keys: Entry = field(default_factory=dict)
    """Further keys of the card, such as `intercept` or `reasons`. Without `prediction`, one is fitted."""
    settings: Entry = field(default_factory=dict)
    """Options whose value the method worked out from the data."""
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, fitted: dict[str, tuple[Entry, Entry]]) -> Self:
        """From each predictor's item and statistics."""
        return cls({name: pair[0] for name, pair in fitted.items()}, {name: pair[1] for name, pair in fitted.items()})
