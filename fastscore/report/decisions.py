"""The parts of an evaluation's page that bear on acting: cut-offs, and a rival card."""

import polars as pl

from fastscore.evidence.evaluation import Evaluation
from fastscore.report.page import Chart, Section, Table, fill

_LISTED = 15


def cut_offs(result: Evaluation) -> Section:
    table = result.thresholds.with_columns(flagged=1 - pl.col("accepted"))
    side = "above" if result.rising else "below"

    def curves(title: str, x: str, x_title: str, rows: pl.DataFrame, **names: str) -> Chart:
        frame = rows.select(x, **{label.replace("_", " "): column for label, column in names.items()}).unpivot(index=x)
        return Chart(
            "lines", frame, x, "value", title, x_title, series="variable", percent=["value", "accepted", "risk"]
        )

    useful = table.filter(pl.col("net_benefit") > 0).with_columns(
        pl.when(pl.col("net_benefit_of_all") > 0).then("net_benefit_of_all")
    )
    charts = [
        curves(
            "Errors at each threshold",
            "threshold",
            "Threshold",
            table,
            Sensitivity="sensitivity",
            Specificity="specificity",
            Precision="precision",
        ),
        Chart(
            "lines",
            table,
            "accepted",
            "accepted_rate",
            "Event rate among the accepted",
            "Share accepted",
            percent=["accepted", "accepted_rate"],
        ),
        curves(
            "Net benefit",
            "risk",
            "Risk at the threshold",
            useful,
            The_card="net_benefit",
            Flagging_all="net_benefit_of_all",
        ),
    ]
    step = (pl.col("accepted") * _LISTED).floor()
    listed = table if table.height <= 2 * _LISTED else table.filter(step.is_first_distinct())
    columns = {
        "Threshold": "{threshold:.6g}",
        "Sensitivity": "{sensitivity:.1%} ({sensitivity_low:.0%}-{sensitivity_high:.0%})",
        "Specificity": "{specificity:.1%} ({specificity_low:.0%}-{specificity_high:.0%})",
        "PPV": "{precision:.1%}",
        "NPV": "{negative_predictive_value:.1%}",
        "LR+": "{positive_likelihood_ratio:.2f}",
        "LR-": "{negative_likelihood_ratio:.2f}",
        "Accepted": "{accepted:.1%}",
        "Their rate": "{accepted_rate:.1%}",
        "Lift": "{lift:.2f}",
    }
    text = f"Rows at or {side} a threshold are flagged, and the rest are accepted. Intervals are 95%."
    return Section("Thresholds", text, charts, [Table(listed, columns, f"Thresholds (flagging at or {side})")])


def rival(result: Evaluation) -> Section:
    assert result.versus
    figures = pl.DataFrame([result.versus])
    columns = {
        "Rows": "{rows:,}",
        "AUC": "{auc:.3f}",
        "Its AUC": "{auc_against:.3f}",
        "Difference": "{auc_difference:+.3f}",
    }
    columns |= {"95% interval": "{auc_difference_low:+.3f} to {auc_difference_high:+.3f}", "p": "{p_value:.2g}"}
    swaps = {
        "Its band": "{band_against}",
        "This band": "{band}",
        "Rows": "{rows:,}",
        "Share": "{share:.1%}",
        "Event rate": "{rate:.1%}",
    }
    text = "DeLong's paired test, on the rows that both cards score."
    tables = [Table(figures, columns), Table(result.swaps, swaps, "Who changes band", merge_first=True)]
    return Section(fill("Against {against}", result.versus), text, tables=tables)
