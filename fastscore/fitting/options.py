"""The options of `fit` beyond data, target and method."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal, TypedDict

from fastscore.flags import Flag
from fastscore.sources.options import ReadOptions

Method = Literal["burgess", "kerby", "zscore", "dawes", "checklist", "points"]


class PredictorOptions(TypedDict, total=False):
    """Which columns are fitted, and what is known of them. `compare` takes these too."""

    event: Annotated[
        str | int | float | bool | None, Flag("The outcome that counts as yes. Default: 1 or true.", "VALUE")
    ]
    columns: Annotated[Sequence[str] | None, Flag("The predictors. Default: every other column.", "COL,...", "names")]
    exclude: Annotated[Sequence[str] | None, Flag("Columns that are no predictors.", "COL,...", "names")]
    categorical: Annotated[Sequence[str] | None, Flag("Columns whose numbers are category codes.", "COL,...", "names")]
    signs: Annotated[
        str | Sequence[str] | Mapping[str, int | str | Sequence[str]] | None,
        Flag(
            "What goes with (+) or against (-) the outcome, like sex=female,-age,+income,job=a|b,0:height. "
            "Every method keeps to them.",
            "SIGN,...",
            "names",
        ),
    ]
    special: Annotated[
        Mapping[str, Sequence[str | int | float]] | Sequence[str | int | float] | None,
        Flag(
            "Codes that get points of their own; without COL, in every column. Repeatable.", "[COL=]CODE,...", "codes"
        ),
    ]
    ordered: Annotated[
        Mapping[str, Sequence[str | int | float]] | None,
        Flag("A column's levels from lowest to highest. Repeatable.", "COL=LEVEL,...", "lists"),
    ]
    weights: Annotated[str | None, Flag("The column of sampling or survey weights. They are relative.", "COL")]
    frequency: Annotated[str | None, Flag("The column that says how many rows each row stands for.", "COL")]


class SampleOptions(PredictorOptions, total=False):
    """Every method takes these."""

    score_unseen: Annotated[bool, Flag("Also score missing values and levels that the data never showed.")]
    require: Annotated[Sequence[str] | None, Flag("Predictors that stay, however weak.", "COL,...", "names")]


class MethodOptions(TypedDict, total=False):
    """Each reaches the methods whose `fit` has a parameter of its name. None means that parameter's default."""

    cuts: Annotated[
        Mapping[str, float | Sequence[float]] | None,
        Flag("burgess, points: your own cut-offs. Repeatable.", "COL=CUT,...", "numbers"),
    ]
    alpha: Annotated[
        float | None,
        Flag("The adjusted p-value that a predictor or a cut needs; 1 keeps all. Default: 0.05."),
    ]
    max_cuts: Annotated[int | None, Flag("kerby: the most cuts of one predictor. Default: 2.")]
    min_leaf: Annotated[int | None, Flag("kerby, checklist: the fewest rows on a side of a cut.")]
    scale: Annotated[str | None, Flag("dawes: what divides a predictor. Default: sd.", "sd|range")]
    ranges: Annotated[
        Mapping[str, Sequence[float]] | None, Flag("dawes: a declared range. Repeatable.", "COL=MIN,MAX", "numbers")
    ]
    max_items: Annotated[int | None, Flag("checklist, points: the most items.")]
    max_points: Annotated[int | None, Flag("checklist: the most points of one condition. Default: 1.")]
    pairs: Annotated[int | None, Flag("points: the most two-way tables, added where they help. Default: 0.")]
    max_bins: Annotated[int | None, Flag("points: the most bins of one item. Default: 6.")]
    min_bin_share: Annotated[float | None, Flag("points: the least share of rows in a bin.")]
    monotonic: Annotated[
        str | None, Flag("points: all makes every item only rise or fall. For one, use --signs.", "auto|all")
    ]
    base_score: Annotated[float | None, Flag("points, --card: the score at the base odds. Default: 600.")]
    base_odds: Annotated[float | None, Flag("points, --card: the odds, good to bad, at the base score. Default: 50.")]
    pdo: Annotated[float | None, Flag("points, --card: the points that double the odds. Default: 20.")]
    baseline: Annotated[str | None, Flag("points: what reasons are measured from.", "best|mean")]


class FitOptions(SampleOptions, MethodOptions, ReadOptions, total=False):
    """All of them, with those for reading files."""
