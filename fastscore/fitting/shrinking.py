"""Small bins are drawn toward neutral, so that no one row decides their points."""

from typing import Any

import numpy as np

_LEAST_INFORMATION = 6  # One row then moves a bin's log-odds by a sixth at most.


def padding(size: Any, rate: float) -> Any:
    """The rows at the overall event `rate` that a bin of this size is topped up with."""
    lacking = np.maximum(_LEAST_INFORMATION / max(rate * (1 - rate), 1e-12) - size, 0)
    # More for a row or two, whose WoE would otherwise pass a large bin's by chance, and take on its points.
    return lacking * (1 + 1 / np.maximum(size, 1) ** 2)
