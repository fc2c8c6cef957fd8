"""The parts of the report of `compare` that say why weights matter, or do not."""

from collections.abc import Iterator

import polars as pl

from fastscore.evidence.comparison import Comparison
from fastscore.evidence.comparison.curve import Crossover
from fastscore.report.page import Chart, Figure, Section, Table

METRICS = {"gini": "Gini", "r": "r", "mae": "MAE"}
_MOST_TERMS = 15


def weight_sections(result: Comparison) -> Iterator[Section]:
    if result.crossover:
        yield _curve(result, result.crossover)
    if result.composites.height:
        yield _composites(result.composites)
    if result.betas.height:
        yield _betas(result.betas)
    if result.cuts.height:
        yield _cuts(result.cuts)


def crossover_figure(crossover: Crossover) -> Figure:
    rows, model = f"{crossover.rows:,}", crossover.unit_model
    value, detail = {
        "always": (f"by {rows}", "rows, the fewest that were tried"),
        "at": (f"near {rows}", "rows"),
        "never": (f"not by {rows}", "rows, the most that were tried"),
    }[crossover.overtakes]
    return Figure(f"Regression overtakes {model}", value, detail)


def _curve(result: Comparison, crossover: Crossover) -> Section:
    curve, unit, label = result.learning_curve, crossover.unit_model, METRICS[result.metric]
    lines = curve.select("rows", pl.col("unit").alias(unit), "regression").unpivot(index="rows")
    columns = {"Rows": "{rows:,}", unit: "{unit:.3f}", "regression": "{regression:.3f}"}
    titles = ("Validation by size of sample", "Rows in the construction sample", label)
    return Section(
        f"Learning curve of {label}",
        "Regression must estimate every weight, so it needs rows before it can beat weights that need no estimate "
        "(Schmidt). Both models read the same predictors and are fitted on the same random rows. Where the curves run "
        "close together, their crossing is uncertain.",
        [Chart("lines", lines, "rows", "value", *titles, series="variable", log_x=True)],
        [Table(curve, columns | {"Regression wins": "{regression_wins:.0%}"})],
    )


def _composites(table: pl.DataFrame) -> Section:
    columns = {"Model": "{model}", "Items": "{items:,}", "r of composites": "{r_composites:.3f}"}
    columns |= {"R² card": "{r2_card:.3f}", "R² optimal": "{r2_optimal:.3f}", "Lost": "{variance_lost:.3f}"}
    return Section(
        "The card's weights against optimal ones",
        "Each card's items are reweighted by least squares on all the construction data. The two composites correlate "
        "highly when items are many and agree (Wilks). The explained variance lost (Wainer) is measured on the rows "
        "that chose the optimal weights, which flatters them; the adjusted loss allows for their number.",
        tables=[Table(table, columns | {"Adjusted": "{variance_lost_adjusted:.3f}"})],
    )


def _betas(table: pl.DataFrame) -> Section:
    top, more = table.head(_MOST_TERMS), table.height > _MOST_TERMS
    columns = {"Term": "{term}", "Beta": "{beta:+.3f}", "95% of betas": "{beta_low:+.2f} to {beta_high:+.2f}"}
    columns |= {"Sign flips": "{beta_flips:.0%}", "Structure": "{structure:+.3f}"}
    columns |= {"95% of these": "{structure_low:+.2f} to {structure_high:+.2f}", "Flips": "{structure_flips:.0%}"}
    charts = [
        Chart("dots", top, name, "term", title, interval=(f"{name}_low", f"{name}_high"), rules=[0])
        for name, title in (("beta", "Standardised weights"), ("structure", "Structure coefficients"))
    ]
    return Section(
        "Bouncing betas",
        "Least-squares weights over bootstrap resamples. A structure coefficient is a term's correlation with the "
        "fitted values. A term with a strong one and a weight that flips is useful, but shares its credit with others.",
        charts,
        [
            Table(top, columns, f"Bouncing betas: the {_MOST_TERMS} strongest of {table.height} terms" if more else ""),
            Table(table[_MOST_TERMS:], columns, "The other terms", detail=True),
        ],
    )


def _cuts(table: pl.DataFrame) -> Section:
    columns = {"Predictor": "{predictor}", "First cut": "{cut:n}", "95% of cuts": "{low:n} to {high:n}"}
    return Section(
        "Bouncing cuts",
        "Cuts are estimates too. This is the first cut of each number that Kerby's method keeps, over the same "
        "resamples.",
        tables=[Table(table, columns | {"SD": "{sd:n}", "In SDs of the predictor": "{relative_sd:.2f}"})],
    )
