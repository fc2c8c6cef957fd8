"""The tables of an evaluation, with their headings and formats."""

from dataclasses import dataclass

import polars as pl

from fastscore.evidence.evaluation import Evaluation
from fastscore.fitting.counting.spread import spell_apart
from fastscore.report.page import NO_VALUE, Table

_CONFUSION_COUNTS = {"True +": "{tp:n}", "False +": "{fp:n}", "False -": "{fn:n}", "True -": "{tn:n}"}
_SUBGROUP_METRICS = {
    "binary": {
        "Event rate": "{rate:.1%}",
        "Predicted": "{mean_prediction:.1%}",
        "AUC": "{auc:.3f}",
        "95% interval": "{auc_low:.3f} to {auc_high:.3f}",
        "KS": "{ks:.3f}",
        "Brier": "{brier:.4f}",
        "Calibration gap": "{calibration_error:.1%}",
    },
    "numeric": {
        "Mean outcome": "{mean:n}",
        "Predicted": "{mean_prediction:n}",
        "r": "{r:.3f}",
        "95% interval": "{r_low:.3f} to {r_high:.3f}",
        "MAE": "{mae:n}",
        "Calibration gap": "{calibration_error:n}",
    },
    None: {"Mean score": "{score_mean:n}", "SD": "{score_sd:n}", "Alpha": "{alpha:.3f}"},
}


@dataclass(frozen=True)
class Wording:
    """The outcome's column in the tables, its heading and its format."""

    level: str
    heading: str
    spec: str
    weighted: bool

    def counts(self, columns: dict[str, str]) -> dict[str, str]:
        """Beside the plain count of rows, a sum of weights must say that it is one."""
        return {heading + " (weighted)" * self.weighted: text for heading, text in columns.items()}

    @property
    def column(self) -> dict[str, str]:
        return {self.heading: f"{{{self.level}:{self.spec}}}"} if self.level else {}


def wording_of(result: Evaluation) -> Wording:
    wordings = {"binary": ("rate", "Event rate", ".1%"), "numeric": ("mean", "Mean outcome", "n"), None: ("", "", "")}
    return Wording(*wordings[result.outcome], weighted=result.weights is not None)


def named_groups(result: Evaluation) -> pl.DataFrame:
    return result.subgroups.with_columns(pl.col("group").fill_null(NO_VALUE))


def stacked(result: Evaluation, table: str) -> pl.DataFrame:
    """One table of every subgroup, with a column `group`."""
    names = named_groups(result)["group"]
    parts: list[tuple[str, pl.DataFrame]] = [
        (name, getattr(group, table)) for name, group in zip(names, result.groups, strict=True)
    ]
    return pl.concat(
        [part.with_columns(group=pl.lit(name)) for name, part in parts if part.width], how="vertical_relaxed"
    )


def score_ranges(table: pl.DataFrame) -> pl.DataFrame:
    """With the text column `scores`, such as "3" or "10 to 19"."""
    ends = spell_apart([*table["score"], *table["score_to"]])
    pairs = zip(ends[: table.height], ends[table.height :], strict=True)
    return table.with_columns(scores=pl.Series([a if a == b else f"{a} to {b}" for a, b in pairs], dtype=pl.String))


def outcome_table(table: pl.DataFrame, words: Wording, *, detail: bool = False) -> Table:
    columns = {"Score": "{scores}", "Rows": "{rows:,}"} | words.counts(
        {"Events": "{events:n}"} if "events" in table else {}
    )
    columns |= words.column | {"95% interval": f"{{low:{words.spec}}} to {{high:{words.spec}}}"}
    columns |= {"Predicted": f"{{predicted:{words.spec}}}"} if "predicted" in table else {}
    return Table(score_ranges(table), columns, detail=detail)


def band_tables(result: Evaluation, words: Wording) -> list[Table]:
    columns = {"Band": "{band}", "Rows": "{rows:,}", "Share": "{share:.1%}"}
    columns |= words.counts(
        {"Events": "{events:n}", "Non-events": "{non_events:n}"} if result.outcome == "binary" else {}
    )
    rates = {"Sensitivity": "{sensitivity:.1%}", "Specificity": "{specificity:.1%}", "Precision": "{precision:.1%}"}
    return [
        Table(result.bands.with_columns(pl.col("band").fill_null("(no band)")), columns | words.column),
        Table(result.confusion, {"Flagged": "{flagged}", **_CONFUSION_COUNTS, **rates}, "Confusion table"),
    ]


def subgroup_tables(result: Evaluation) -> list[Table]:
    group = {"Subgroup": "{group}"}
    columns = group | {"Rows": "{rows:,}", "Unscored": "{unscored:,}"} | _SUBGROUP_METRICS[result.outcome]
    tables = [Table(named_groups(result), columns)]
    if result.confusion.height:
        rates = {
            name.replace("_", " ").capitalize(): f"{{{name}:.1%}} ({{{name}_low:.1%}} to {{{name}_high:.1%}})"
            for name in ("false_positive_rate", "false_negative_rate", "precision")
        }
        flagged = pl.col("flagged").cast(pl.Enum(result.confusion["flagged"]))
        errors = stacked(result, "confusion").sort(flagged, maintain_order=True)
        tables.append(
            Table(
                errors, {"Flagged": "{flagged}", **group, **rates}, "Error rates, with 95% intervals", merge_first=True
            )
        )
    return tables


def item_tables(result: Evaluation, words: Wording) -> list[Table]:
    items = {"Item": "{item}", "Missing": "{missing:,}", "Invalid": "{invalid:,}"}
    items |= {"r with score": "{r_score:.3f}", "r with rest": "{r_rest:.3f}"}
    items |= {} if result.outcome else {"Alpha without it": "{alpha_without:.3f}"}
    bins = {"Item": "{item}", "Bin": "{bin}", "Points": "{points:.10g}", "Rows": "{rows:,}", "Share": "{share:.1%}"}
    return [Table(result.items, items), Table(result.bins, bins | words.column, "Bins", merge_first=True)]
