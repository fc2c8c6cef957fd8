"""How each kind of item sorts rows into its bins."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from fastscore.card.axes import Axis
from fastscore.card.model import CasesItem, ConditionItem, CutsItem, Item, LevelsItem, LinearItem, TableItem
from fastscore.plan.bins import Bin, Bins
from fastscore.plan.build import FALSE, add_up, any_of, case, equals, integer_type, is_null, pick, unless
from fastscore.plan.constants import steps
from fastscore.plan.nodes import TEXT, Const, Node, Type, Value
from fastscore.plan.terms import Translator
from fastscore.plan.values import Columns, Reading

Choice = Callable[[Sequence[Value], Type], Node]  # from a value for each bin to the value of a row's bin


@dataclass(frozen=True)
class Sorting:
    """Rows are `invalid`, else `missing`, else in a special bin, else wherever `ordinary` puts them.

    The tests are never null, and at most one is true.
    """

    bins: Bins
    ordinary: Choice
    missing: Node
    invalid: Node
    special: tuple[tuple[Node, int], ...] = ()
    other: Node = FALSE
    unlisted: Node = FALSE
    reading: Reading | None = None  # of a cuts, levels or linear item
    tests: tuple[Node, ...] = ()  # of a condition or cases item
    sorts_all: bool = False  # `ordinary` finds the missing and special bins by itself

    def choose(self, values: Sequence[Value], type: Type) -> Node:
        """The value of each row's bin. To save a pass, an invalid row gets any value."""
        if self.sorts_all:
            return self.ordinary(values, type)
        exceptions = [(self.missing, self.bins.missing_at), *self.special]
        return case([(test, Const(type, values[bin])) for test, bin in exceptions], self.ordinary(values, type))

    @cached_property
    def bin(self) -> Node:
        type = integer_type(len(self.bins))
        return case([(self.invalid, Const(type, self.bins.invalid_at))], self.choose(range(len(self.bins)), type))


def sort_rows(name: str, item: Item, bins: Bins, columns: Columns) -> Sorting:
    translator = Translator(columns)
    if isinstance(item, ConditionItem):
        return _condition(translator.test(item.when), translator.invalid, bins)
    if isinstance(item, CasesItem):
        return _cases(tuple(translator.test(case.when) for case in item.cases), translator.invalid, bins)
    if isinstance(item, TableItem):
        return _table(item, bins, columns)
    reading = translator.reading(item.column or name, item.value, as_number=not isinstance(item, LevelsItem))
    sorting = _with_special_codes(item, reading, bins, codes_are_valid=translator.invalid is FALSE)
    if isinstance(item, CutsItem):
        count = len(item.cuts) + 1
        return replace(
            sorting, ordinary=lambda values, type: steps(reading.value, item.cuts, item.closed, values[:count], type)
        )
    return _levels(item, reading, sorting, bins) if isinstance(item, LevelsItem) else sorting


def _condition(test: Node, invalid: Node, bins: Bins) -> Sorting:
    missing = unless(is_null(test), invalid)

    def ordinary(values: Sequence[Value], type: Type) -> Node:
        false, true, unknown = values[:3]
        apart = FALSE if unknown == false else missing  # an unknown test is passed over, as a false one is
        return case([(apart, Const(type, unknown)), (test, Const(type, true))], Const(type, false))

    return Sorting(bins, ordinary, missing, invalid, tests=(test,), sorts_all=True)


def _cases(tests: tuple[Node, ...], invalid: Node, bins: Bins) -> Sorting:
    type, missing = integer_type(len(bins)), bins.missing_at
    branches: list[tuple[Node, Node]] = []
    for index, test in enumerate(tests):
        branches += [(test, Const(type, index)), (is_null(test), Const(type, missing))]
    bin = case(branches, Const(type, len(tests)))
    sorting = Sorting(
        bins,
        lambda values, type: pick(bin, values[: bins.invalid_at], type),
        unless(equals(bin, missing), invalid),
        invalid,
        tests=tests,
        sorts_all=True,
    )
    return _with_rest(sorting, equals(bin, len(tests)), bins[len(tests)])


def _with_special_codes(
    item: CutsItem | LevelsItem | LinearItem, reading: Reading, bins: Bins, codes_are_valid: bool
) -> Sorting:
    """A column's code may lie outside its range; but a calculation on an invalid value is invalid, come what may."""
    reading.distinct_keys(item.special)
    ruled_out = reading.missing if codes_are_valid else any_of(reading.missing, reading.invalid)
    first = bins.missing_at - len(item.special)
    special = tuple((unless(reading.among([code]), ruled_out), bin) for bin, code in enumerate(item.special, first))
    invalid = unless(reading.invalid, any_of(*(test for test, _ in special)))
    return Sorting(
        bins, lambda values, type: Const(type, values[0]), reading.missing, invalid, special, reading=reading
    )


def _levels(item: LevelsItem, reading: Reading, sorting: Sorting, bins: Bins) -> Sorting:
    rest, missing, type = len(item.groups), bins.missing_at, integer_type(len(bins))
    group_of = {level: index for index, group in enumerate(item.groups) for level in group.values}
    table: dict[Value, Value] = {key: group_of[level] for key, level in reading.distinct_keys(group_of).items()}
    # Text is the dearest thing to read, so where one look-up can tell everything, nothing else touches the column.
    alone = reading.value.type == TEXT and reading.null_where_missing and not sorting.special
    bin = reading.spellings.lookup(type, reading.value, table | {None: missing} if alone else table, rest)
    sorting = replace(sorting, ordinary=lambda values, type: pick(bin, values[: bins.invalid_at], type))
    if alone:
        sorting = replace(sorting, missing=unless(equals(bin, missing), sorting.invalid), sorts_all=True)
        return _with_rest(sorting, equals(bin, rest), bins[rest])
    placed = any_of(sorting.missing, *(test for test, _ in sorting.special))
    return _with_rest(sorting, unless(equals(bin, rest), placed), bins[rest])


def _table(item: TableItem, bins: Bins, columns: Columns) -> Sorting:
    rest, type = len(item.cells), integer_type(len(bins))
    places, gaps, strays, faults, stride = [], [], [], [], rest
    for name, axis in item.table.items():
        reading = Translator(columns).reading(name, axis.value, as_number=axis.levels is None)
        stride //= axis.size
        place, stray = _along(axis, reading, stride, type)
        last = Const(type, (axis.size - 1) * stride)
        places.append(case([(reading.missing, last)], place))  # which keeps the sum in range
        gaps.append(FALSE if axis.missing else reading.missing)
        strays.append(unless(stray, reading.missing))
        faults.append(reading.invalid)
    invalid, unmatched = any_of(*faults), any_of(*strays)
    missing, cell = unless(any_of(*gaps), invalid), add_up(places)

    def ordinary(values: Sequence[Value], type: Type) -> Node:
        return case([(unmatched, Const(type, values[rest]))], pick(cell, values[:rest], type))

    return _with_rest(Sorting(bins, ordinary, missing, invalid), unless(unmatched, missing), bins[rest])


def _along(axis: Axis, reading: Reading, stride: int, type: Type) -> tuple[Node, Node]:
    """A row's bin on one axis times the stride, and whether its level is unlisted."""
    if axis.levels is None:
        cuts = axis.cuts or ()
        return steps(reading.value, cuts, axis.closed, [at * stride for at in range(len(cuts) + 1)], type), FALSE
    group_of = {level: index for index, group in enumerate(axis.levels) for level in group}
    table: dict[Value, Value] = {key: group_of[level] for key, level in reading.distinct_keys(group_of).items()}
    group = reading.spellings.lookup(integer_type(axis.size), reading.value, table, len(axis.levels))
    return pick(group, [*(at * stride for at in range(len(axis.levels))), 0], type), equals(group, len(axis.levels))


def _with_rest(sorting: Sorting, unmatched: Node, rest: Bin) -> Sorting:
    unmatched = unless(unmatched, sorting.invalid)
    return replace(sorting, other=unmatched) if rest.kind == "other" else replace(sorting, unlisted=unmatched)
