"""Where no folder can be swapped, each run tags the names of its parts, so that it overwrites no older part."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass

from fastscore.batch.destinations.prefix import Copy, Prefix
from fastscore.batch.destinations.protocol import Output

_TAG = re.compile(r"-[0-9a-f]{16}(?=\.parquet$)")


@dataclass(frozen=True)
class Placement:
    tag: str
    stored: dict[str, str]  # the stored name of each part, by its name in the record
    copies: list[Copy]  # of the parts that are not in place yet


def untagged(name: str) -> str:
    """The record's name for a stored name."""
    return _TAG.sub("", name)


def placement_of(output: Output, present: Iterable[str], out: Prefix, work: Prefix) -> Placement:
    """A kept part stays where it is unless its number has changed, for names must sort in row order."""
    tag = os.urandom(8).hex()
    old = {untagged(name): name for name in present}
    stored, copies = {}, []
    for name, part in output.parts.items():
        is_kept = part.name in output.kept
        if is_kept and part.name not in old:  # compacted
            continue
        if is_kept and part.name == name:
            stored[name] = old[name]
            continue
        stored[name] = f"{name.removesuffix('.parquet')}-{tag}.parquet"
        copies.append(Copy(out.key(old[part.name]) if is_kept else work.key(part.name), stored[name], part.size))
    return Placement(tag, stored, copies)
