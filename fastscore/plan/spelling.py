"""How text matches a card's: exactly, or else despite letter case and outer spaces if just one of its texts fits."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

import polars as pl

from fastscore.plan.build import is_in
from fastscore.plan.nodes import TEXT, Cast, In, Lookup, Node, Type, Value

SPACES = (
    "".join(map(chr, (*range(9, 14), 32, 0x85, 0xA0, 0x1680, *range(0x2000, 0x200B))))
    + "\u2028\u2029\u202f\u205f\u3000"
)
FINAL_SIGMA, SIGMA = "\u03c2", "\u03c3"  # one capital has both


def folded(text: str) -> str:
    return text.strip(SPACES).lower().replace(FINAL_SIGMA, SIGMA)


@dataclass(frozen=True)
class Spellings:
    """All the texts that a card matches one value against. None if it matches exactly."""

    texts: Collection[str] | None = None

    def among(self, value: Node, keys: Iterable[Value]) -> Node:
        table, loose = self._resolved(value, dict.fromkeys(keys))
        test = is_in(value, table)
        return replace(test, loose=loose) if isinstance(test, In) else test

    def lookup(self, type: Type, value: Node, table: Mapping[Value, Value], default: Value) -> Lookup:
        table, loose = self._resolved(value, table)
        return Lookup(type, value, table, default, loose)

    def _resolved(self, value: Node, table: Mapping[Value, Value]) -> tuple[dict[Value, Value], tuple[str, ...]]:
        if self.texts is None or value.type != TEXT:
            return dict(table), ()
        keys = [key for key in table if isinstance(key, str)]
        rivals = Counter(map(folded, {*self.texts, *keys}))
        loose = {folded(key): key for key in keys if rivals[folded(key)] == 1}
        if isinstance(value, Cast) and isinstance(value.of.type, pl.Enum):  # all its spellings are known now
            found = {text: table[loose[folded(text)]] for text in value.of.type.categories if folded(text) in loose}
            return {**found, **table}, ()
        return dict(table), tuple(loose.values())
