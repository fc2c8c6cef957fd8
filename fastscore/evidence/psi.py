"""The population stability index, from rows per bin. `actual` has a row for each sample that is compared."""

import numpy as np
import polars as pl

from fastscore.fitting.data.outcome import Floats

MODERATE, LARGE = 0.1, 0.25
_EMPTY_BIN_ROWS = 0.5
_Z_ONE_SIDED_95 = 1.6448536269514722


def psi_terms(expected: Floats, actual: Floats) -> Floats:
    """Each bin's (a - e) * ln(a / e), where a and e are shares.

    A bin that is empty on one side counts there as half a row, but never as more than its share on the other side:
    a small sample is not blamed for lacking a rare value.
    """
    old_rows, new_rows = expected.sum(), actual.sum(axis=1, keepdims=True)
    old, new = np.broadcast_arrays(expected / old_rows, actual / new_rows)
    old, new = (
        np.where(old > 0, old, np.minimum(_EMPTY_BIN_ROWS / old_rows, new)),
        np.where(new > 0, new, np.minimum(_EMPTY_BIN_ROWS / new_rows, old)),
    )
    return np.asarray((new - old) * np.log(np.divide(new, old, out=np.ones_like(new), where=old > 0)))


def chance_psi(expected: Floats, actual: Floats, old_size: float, new_sizes: Floats) -> Floats:
    """The PSI that two samples of one population pass about one time in twenty.

    Without drift, PSI / (1/n + 1/m) is nearly chi-square with one degree of freedom fewer than the bins in use,
    where n and m are the effective sizes. The quantile is Wilson and Hilferty's approximation.
    """
    freedom = np.count_nonzero(expected + actual, axis=1) - 1
    variance = 2 / (9 * np.maximum(freedom, 1))
    quantile = freedom * (1 - variance + _Z_ONE_SIDED_95 * np.sqrt(variance)) ** 3
    return np.asarray(quantile * (1 / old_size + 1 / new_sizes))


def verdict() -> pl.Expr:
    """The customary name for the size of the column `psi`, unless the column `chance` can explain it."""
    psi = pl.col("psi")
    size = pl.when(psi <= MODERATE).then(pl.lit("small")).when(psi <= pl.col("chance")).then(pl.lit("uncertain"))
    return size.when(psi <= LARGE).then(pl.lit("moderate")).otherwise(pl.lit("large"))
