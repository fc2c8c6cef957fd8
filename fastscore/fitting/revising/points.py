"""An item with other points in the same bins."""

from collections.abc import Sequence

from fastscore.card.model import CasesItem, ConditionItem, CutsItem, Item, LevelsItem, TableItem
from fastscore.fitting.draft import Entry
from fastscore.fitting.readable import Number


def with_points(item: Item, points: Sequence[Number | None]) -> Entry:
    """`points` are those of `bins_of`, after the weight. A bin that earned nothing still does."""
    entry: Entry = item.to_dict() | {"weight": 1}
    rest = iter(points)
    match item:
        case ConditionItem():
            _, entry["points"] = next(rest), next(rest)
        case CutsItem():
            entry["points"] = [next(rest) for _ in item.bin_points]
        case LevelsItem(levels=tuple()) | CasesItem():
            key = "cases" if isinstance(item, CasesItem) else "levels"
            entry[key] = [part | {"points": next(rest)} for part in entry[key]]
        case LevelsItem():
            entry["levels"] = {level: next(rest) for level in entry["levels"]}
        case TableItem():

            def filled(grid: object) -> object:
                return list(map(filled, grid)) if isinstance(grid, tuple) else next(rest)

            entry["points"] = filled(item.points)
    keys = ["other_points"] * isinstance(item, LevelsItem | CasesItem | TableItem)
    entry |= {key: earned for key, earned in zip(keys, rest, strict=False) if key in entry}
    if "special" in entry:
        entry["special"] = {code: next(rest) for code in entry["special"]}
    return entry | ({"missing_points": next(rest)} if "missing_points" in entry else {})
