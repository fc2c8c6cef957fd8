"""A result as the command line gives it: text or a page."""

import io
from collections.abc import Iterable
from os import PathLike
from typing import TYPE_CHECKING

from rich.console import Console, RenderableType

from fastscore.card import Card
from fastscore.errors import UsageError
from fastscore.evidence.checking import Check
from fastscore.evidence.evaluation import Evaluation
from fastscore.evidence.stability import Drift
from fastscore.report.check import check_report
from fastscore.report.drift import drift_page
from fastscore.report.evaluation import evaluation_page
from fastscore.report.fit import fit_sheet
from fastscore.report.html import write_html
from fastscore.report.page import Page
from fastscore.report.run import run_summary
from fastscore.report.terminal import printed
from fastscore.report.text import UNBOUNDED, rendered

if TYPE_CHECKING:
    from fastscore.evidence.comparison import Comparison


def to_text(result: object) -> str:
    """A card, or the result of `run`, `check`, `evaluate`, `drift` or `compare`, as its command prints it."""
    return rendered(Console(file=io.StringIO(), width=UNBOUNDED, force_jupyter=False), _parts(result))


def to_html(result: "Evaluation | Drift | Comparison", path: str | PathLike[str]) -> None:
    """Write the page that `--html` writes for the result of `evaluate`, `drift` or `compare`."""
    write_html(_page(result), path)


def _parts(result: object) -> Iterable[RenderableType]:
    from fastscore.batch import Summary

    match result:
        case Card():
            return fit_sheet(result)
        case Check():
            return check_report(result)
        case Summary():
            return [run_summary(result)]
    return printed(_page(result))


def _page(result: object) -> Page:
    match result:
        case Evaluation():
            return evaluation_page(result)
        case Drift():
            return drift_page(result)
    from fastscore.evidence.comparison import Comparison  # brings scikit-learn
    from fastscore.report.comparison import comparison_page

    if isinstance(result, Comparison):
        return comparison_page(result)
    raise UsageError(f"a {type(result).__name__} has no such report; pass the result of evaluate, drift or compare")
