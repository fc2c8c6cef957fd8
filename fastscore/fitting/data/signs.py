"""The directions that a user declares, such as `sex=female,-age`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fastscore.errors import UsageError
from fastscore.fitting.data.outcome import as_text

Signs = str | Sequence[str] | Mapping[str, int | str | Sequence[str]]


@dataclass(frozen=True)
class Sign:
    """+1: high values (or these `levels`) go with the outcome; -1: against it; 0: leave the column out."""

    direction: int
    levels: tuple[str, ...] = ()

    def spelt(self, column: str) -> str:
        prefix = next(prefix for prefix, direction in _DIRECTIONS.items() if direction == self.direction)
        return prefix + column + (f"={'|'.join(self.levels)}" if self.levels else "")


def read_signs(signs: Signs | None) -> dict[str, Sign]:
    """Read `age`, `+age`, `-age`, `0:age` and `job=self|sales`, or a mapping to 1, -1, 0 or levels."""
    if isinstance(signs, Mapping):
        return {name: _from_value(name, value) for name, value in signs.items()}
    terms = signs.split(",") if isinstance(signs, str) else signs or ()
    read: dict[str, Sign] = {}
    for term in map(str.strip, terms):
        prefix = next(prefix for prefix in _DIRECTIONS if term.startswith(prefix))
        name, equals, levels = (part.strip() for part in term.removeprefix(prefix).partition("="))
        if not name or (equals and not levels):
            raise UsageError(f"cannot read {term!r} in --signs; write it like sex=female,-age,+income")
        if name in read:
            raise UsageError(f"--signs names {name!r} twice; join several levels like {name}=a|b")
        read[name] = Sign(_DIRECTIONS[prefix], tuple(levels.split("|")) if equals else ())
    return read


_DIRECTIONS = {"+": 1, "-": -1, "0:": 0, "": 1}


def _from_value(name: str, value: int | str | Sequence[str]) -> Sign:
    if isinstance(value, str | bool):
        return Sign(_DIRECTIONS[value]) if value in ("+", "-") else Sign(1, (as_text(value),))
    if isinstance(value, Sequence):
        return Sign(1, tuple(map(as_text, value)))
    if value not in (1, -1, 0):
        raise UsageError(f"the sign of {name!r} is {value!r}; it must be 1, -1, 0 or a level")
    return Sign(int(value))
