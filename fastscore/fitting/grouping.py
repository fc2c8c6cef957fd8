"""A categorical predictor as two groups of levels, chosen without a search."""

import numpy as np

from fastscore.errors import UsageError
from fastscore.fitting.cuts.cells import SUM, WEIGHT, totals
from fastscore.fitting.cuts.search import level_cells
from fastscore.fitting.data.predictor import Predictor, Unusable
from fastscore.fitting.data.sample import Sample

_MANY_LEVELS = 20
_ROWS_PER_LEVEL = 5


def two_groups(sample: Sample, predictor: Predictor) -> tuple[list[str], list[str]]:
    """The other levels, and the marked ones: those named in the sign, or else those above the base rate."""
    if predictor.name in sample.signs:
        marked = signed_levels(sample, predictor)
        rest = sorted(set(predictor.coded[0]) - set(marked))
    elif sample.outcome is None:
        raise Unusable("has no sign; give it one with --signs, or give a --target")
    else:
        levels, cells = level_cells(predictor, sample.outcome, sample.weights)
        require_few_levels(sample, predictor, len(levels))
        if not levels:
            raise Unusable("holds special codes only")
        _, mean, squares = totals(cells)
        # The margin keeps rounding from lifting a level that lies exactly at the base rate.
        above = cells[:, SUM] / cells[:, WEIGHT] - mean > 1e-9 * np.sqrt(squares / sample.size)
        marked, rest = (sorted(levels[i] for i in np.flatnonzero(side)) for side in (above, ~above))
    if not marked or not rest:
        raise Unusable("its levels do not fall into two groups")
    return rest, marked


def require_few_levels(sample: Sample, predictor: Predictor, levels: int) -> None:
    """Grouping many rare levels by their outcomes only memorises the rows."""
    rows = (len(predictor.values) - predictor.values.null_count()) * sample.real_rows / sample.rows
    if (
        not sample.listed
        and predictor.name not in sample.required
        and levels > max(_MANY_LEVELS, rows / _ROWS_PER_LEVEL)
    ):
        raise Unusable(f"{levels:,} levels are too many for {rows:,.0f} rows; name it in --columns to use it")


def signed_levels(sample: Sample, predictor: Predictor) -> list[str]:
    """The levels that the predictor's sign names, which must all occur."""
    name, named = predictor.name, sample.signs[predictor.name].levels or ([predictor.flag] if predictor.flag else [])
    levels = predictor.whole.drop_nulls().unique().sort().to_list()
    listed = ", ".join(map(repr, levels[:8])) + (", ..." if len(levels) > 8 else "")
    if not named:
        raise UsageError(f"{name!r} holds levels ({listed}), so its sign must name one: --signs {name}={levels[0]}")
    if absent := [level for level in named if level not in levels]:
        raise UsageError(f"--signs names {absent[0]!r}, which {name!r} never holds; it holds {listed}")
    return sorted(set(named) - set(predictor.special))
