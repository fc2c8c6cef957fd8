"""An option is declared once, as a key of a TypedDict. The command line makes its flag from that."""

from typing import Literal, NamedTuple


class Flag(NamedTuple):
    help: str
    metavar: str | None = None
    form: Literal["value", "names", "pairs", "lists", "numbers", "codes"] = "value"
    """How it is typed: as its own type, as a,b, or repeated as KEY=VALUE, KEY=a,b, KEY=1,2 or [KEY=]a,b."""


def flag_of(key: str) -> str:
    """How the command line, and so every message, spells a keyword."""
    return "--constant" if key == "constants" else f"--{key.replace('_', '-')}"
