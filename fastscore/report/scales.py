"""The report of `evaluate` for several cards."""

from collections.abc import Sequence
from dataclasses import replace

from fastscore.errors import listed
from fastscore.evidence.evaluation import Scales
from fastscore.report.evaluation_tables import item_tables, wording_of
from fastscore.report.page import Chart, Page, Section, Table


def scales_page(result: Scales, data: Sequence[str] = ()) -> Page:
    columns = {
        "Scale": "{scale}",
        "Items": "{items:,}",
        "Scored": "{scored:,}",
        "Mean": "{score_mean:n}",
        "SD": "{score_sd:n}",
    }
    columns |= {"Alpha": "{alpha:.3f}", "95% interval": "{alpha_low:.3f} to {alpha_high:.3f}", "SEM": "{sem:n}"}
    columns |= {
        key.upper() if key == "auc" else key: f"{{{key}:.3f}}" for key in ("auc", "r") if key in result.scales.columns
    }
    pairs = {
        "Scale": "{scale}",
        "With": "{other}",
        "Rows": "{rows:,}",
        "r": "{r:.3f}",
        "95% interval": "{r_low:.3f} to {r_high:.3f}",
    }
    chart = Chart(
        "dots",
        result.scales.drop_nulls("alpha"),
        "alpha",
        "scale",
        "Cronbach's alpha",
        interval=("alpha_low", "alpha_high"),
    )
    sections = [
        Section("Reliability", "SEM is the standard error of measurement.", [chart], [Table(result.scales, columns)]),
        Section("Correlations between scales", tables=[Table(result.correlations, pairs, merge_first=True)]),
    ]
    for name, each in result.evaluations.items():
        sections.append(
            Section(f"Items of {name}", tables=[replace(item_tables(each, wording_of(each))[0], detail=True)])
        )
    notes = [f"{name}: {note}" for name, each in result.evaluations.items() for note in each.notes]
    return Page(
        f"Evaluation of {len(result.evaluations)} scales",
        [("Data", listed(data))] * bool(data),
        notes=notes,
        sections=sections,
    )
