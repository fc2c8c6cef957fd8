"""Constant points, added straight into one total of 32 bits. Items that read the same values share a pass."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, cast

import numpy as np

from fastscore.engine.compiled import loops
from fastscore.engine.compiled.arrays import Array, Batch, Compute, loop_type
from fastscore.plan.nodes import Pick, Steps, Value

Pass = Callable[[Batch, Array], object]  # adds to the total


@dataclass
class _Stairs:
    """`base` and the rise of each cut that a value has passed, or `instead` in the rows that are `apart`."""

    values: Compute
    dtype: np.dtype[Any]
    closed_left: bool
    apart: Compute | None
    base: int = 0
    instead: int = 0
    rises: Counter[Value] = field(default_factory=Counter)

    def passes(self) -> Iterator[Pass]:
        cuts = list(self.rises)
        yield self._pass(cuts[: loops.CUTS_AT_ONCE], self.base, self.instead)
        for first in range(loops.CUTS_AT_ONCE, len(cuts), loops.CUTS_AT_ONCE):
            yield self._pass(cuts[first : first + loops.CUTS_AT_ONCE], 0, 0)

    def _pass(self, some: list[Value], base: int, instead: int) -> Pass:
        padding = [0] * (loops.CUTS_AT_ONCE - len(some))
        cuts = np.array([*some, *padding], self.dtype)
        rises = np.array([*(self.rises[cut] for cut in some), *padding]).astype(np.int32)  # a wrap here is undone later

        def add(batch: Batch, total: Array) -> None:
            values, apart = self.values(batch).astype(self.dtype, copy=False), self.apart and self.apart(batch)
            loops.add_steps(values, cuts, self.closed_left, rises, base, batch.filled(apart), instead, total)

        return add


class Sum:
    """Give it all its terms, then call it on each batch."""

    def __init__(self) -> None:
        self._stairs: dict[object, _Stairs] = {}
        self._picks: dict[tuple[Compute, int], Array] = {}
        self._others: list[Compute] = []

    def add_steps(self, node: Steps, values: Compute, apart: Compute | None, instead: int) -> None:
        blank = _Stairs(values, loop_type(node.of.type), node.closed == "left", apart)
        stairs, results = self._stairs.setdefault((values, node.closed, apart), blank), cast(list[int], node.results)
        stairs.base += results[0]
        stairs.instead += instead
        stairs.rises.update({cut: high - low for cut, (low, high) in zip(node.cuts, pairwise(results), strict=True)})

    def add_pick(self, node: Pick, positions: Compute) -> None:
        results = np.array(node.results, np.int32)
        self._picks[positions, len(results)] = self._picks.get((positions, len(results)), 0) + results

    def add(self, values: Compute) -> None:
        self._others.append(values)

    def __call__(self, batch: Batch) -> Array:
        total = np.zeros(batch.height, np.int32)
        for add in self._passes:
            add(batch, total)
        for (positions, _), results in self._picks.items():
            found = positions(batch)
            loops.add_picked(found if found.dtype == np.int8 else found.astype(np.int32, copy=False), results, total)
        for values in self._others:
            total += values(batch)
        return total

    @cached_property
    def _passes(self) -> list[Pass]:
        return [each for stairs in self._stairs.values() for each in stairs.passes()]
