"""Where a query's rows come from, which decides the fastest way to match their text."""

import math
from enum import Enum


class Origin(Enum):
    UNKNOWN = "a query that may run in another process"
    PARQUET = "text that is still in its dictionaries"
    DECODED = "long batches of text"
    FEW_ROWS = "a short frame"

    @property
    def hash_from(self) -> float:
        """The fewest keys that are looked up by their hashes, which hold for this process alone.

        Past some thousands of levels, a Parquet scan spells its text out anyway.
        """
        return {Origin.UNKNOWN: math.inf, Origin.PARQUET: 2000}.get(self, 0)
