"""The report of `compare`."""

from collections.abc import Iterator, Sequence

import polars as pl

from fastscore.errors import listed
from fastscore.evidence.comparison import Comparison
from fastscore.report.comparison_weights import METRICS, crossover_figure, weight_sections
from fastscore.report.page import Chart, Figure, Page, Section, Table, fill

_MODELS = {
    "burgess": "One point for the riskier side of each predictor",
    "kerby": "One point for each significant CART cut",
    "zscore": "The sum of signed z-scores",
    "dawes": "Weights of +1 or -1: the declared signs over SDs, or else learnt signs over ranges",
    "checklist": "A few conditions, chosen together, of one point each",
    "points": "A scorecard with whole points for each bin",
    "regression_same": "Least squares on the predictors of the given card, else of --signs, else of kerby",
    "regression": "Least squares on all predictors",
    "logistic_same": "Logistic regression on the same predictors as regression_same",
    "logistic": "Logistic regression on all predictors",
    "attribute_tree": "A chi-square tree on Burgess's binary items",
    "forest": "A random forest on all predictors",
}
_INTERVALS = {
    "corrected t": "The 95% intervals come from the spread over splits, widened because splits share rows.",
    "bootstrap": "The 95% intervals come from resampling the validation rows.",
}


def comparison_page(result: Comparison, data: Sequence[str] = (), validation: Sequence[str] = ()) -> Page:
    """`data` and `validation` name the files that were read."""
    facts = {
        "Data": listed(data),
        "Outcome": result.target + (f" = {result.event}" if result.event else ""),
        "Weights": result.weights,
        "Validation": listed(validation) or result.scheme,
        "Seed": str(result.seed),
    }
    return Page(
        f"Models of {result.target} compared",
        facts=[(label, text) for label, text in facts.items() if text],
        figures=list(_figures(result)),
        notes=result.notes,
        sections=[_ranking(result), _shrinkage(result), *weight_sections(result), _key(result)],
    )


def _figures(result: Comparison) -> Iterator[Figure]:
    models, label = result.models, METRICS[result.metric]
    unit = models.filter(pl.col("kind") == "card", pl.col("model") != "points")
    leaders = {"Best": models, "Best unit-weighted": unit, "Given card's": models.filter(kind="given")}
    for title, table in leaders.items():
        for row in table.head(1).iter_rows(named=True):
            share = "" if table is models else fill(", {percent_of_best:.0f}% of the best", row, "")
            yield Figure(f"{title} {label}", f"{row[result.metric]:.3f}", row["model"] + share)
    if result.crossover:
        yield crossover_figure(result.crossover)
    yield Figure("Rows", f"{result.counts['used']:,}", f"{len(result.predictors):,} predictors")


def _ranking(result: Comparison) -> Section:
    models, metric, label = result.models, result.metric, METRICS[result.metric]
    columns = {"Model": "{model}", label: f"{{{metric}:.3f}}", "95% interval": "{low:.3f} to {high:.3f}"}
    columns |= {METRICS[other]: f"{{{other}:.3f}}" for other in METRICS if other in models.columns}
    columns |= {"Of the best": "{percent_of_best:.1f}%", f"Against {result.baseline}": "{difference:+.3f}"}
    columns["Paired interval"] = "{difference_low:+.3f} to {difference_high:+.3f}"
    paired = ("difference_low", "difference_high")
    return Section(
        "On rows not seen in fitting",
        f"Each model, cuts included, was built anew in each split. {'Lower' if metric == 'mae' else 'Higher'} is "
        f"better. {_INTERVALS[result.interval]} Where a paired interval holds 0, these data do not tell the model from "
        f"{result.baseline}.",
        [
            Chart("dots", models, metric, "model", f"{label} in validation", interval=("low", "high")),
            Chart("dots", models, "difference", "model", f"Against {result.baseline}", interval=paired, rules=[0]),
        ],
        [Table(models, columns)],
    )


def _shrinkage(result: Comparison) -> Section:
    models, metric = result.models, result.metric
    both = models.select("model", Construction="construction", Validation=metric).unpivot(index="model")
    columns = {"Model": "{model}", "Construction": "{construction:.3f}", "Validation": f"{{{metric}:.3f}}"}
    return Section(
        f"Shrinkage of {METRICS[metric]}",
        "A model looks better on the rows that built it. Shrinkage is how much of that it loses on new rows.",
        [Chart("dots", both, "value", "model", "From construction to validation", series="variable")],
        [Table(models, columns | {"Shrinkage": "{shrinkage:.3f}"})],
    )


def _key(result: Comparison) -> Section:
    given = "A given card; only its prediction is refitted"
    models = result.models.select("model", what=pl.col("model").replace_strict(_MODELS, default=given))
    left_out = pl.DataFrame(list(result.left_out.items()), {"column": pl.String, "why": pl.String}, orient="row")
    same = "those that Kerby's method keeps in each split"
    return Section(
        "Models and predictors",
        f"All predictors: {', '.join(result.predictors)}. "
        f"The same predictors: {same if result.same_predictors is None else ', '.join(result.same_predictors)}.",
        tables=[
            Table(models, {"Model": "{model}", "What it is": "{what}"}),
            Table(left_out, {"Column": "{column}", "Why": "{why}"}, "Columns left out"),
        ],
    )
