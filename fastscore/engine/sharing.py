"""Equal nodes made one, so that items and cards which read a column alike do that work once."""

from collections.abc import Callable
from functools import cache

from fastscore.plan.nodes import Lookup, Node, with_operands


def sharer() -> Callable[[Node], Node]:
    """Gives the same object for all equal nodes that it is shown."""
    known: dict[object, Node] = {}

    @cache
    def shared(node: Node) -> Node:
        node = with_operands(node, shared)
        fields = vars(node) | ({"table": tuple(node.table.items())} if isinstance(node, Lookup) else {})
        return known.setdefault((type(node), *fields.values()), node)

    return shared
