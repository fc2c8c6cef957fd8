"""A result as the command line gives it: text or a page."""

import io
from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Unpack

from rich.console import Console, RenderableType

from fastscore.card import Card
from fastscore.errors import UsageError
from fastscore.evidence.checking import Check
from fastscore.evidence.evaluation import Evaluation, Scales
from fastscore.evidence.review import review
from fastscore.evidence.stability import Drift
from fastscore.report.check import check_report
from fastscore.report.document import document_page
from fastscore.report.drift import drift_page
from fastscore.report.evaluation import evaluation_page
from fastscore.report.fit import fit_sheet
from fastscore.report.html import check_destination, render, write_html
from fastscore.report.page import Page
from fastscore.report.run import run_summary
from fastscore.report.scales import scales_page
from fastscore.report.terminal import printed
from fastscore.report.text import UNBOUNDED, rendered
from fastscore.signatures import spelt_out
from fastscore.sources import Data, ReadOptions


def to_text(result: object) -> str:
    """A card or a result, as its command prints it.

    Args:
        result: A card, or what `run`, `check`, `screen`, `evaluate`, `drift` or `compare` returned.

    Returns:
        Plain text.

    Example:
        print(fs.to_text(fs.load("card.yaml")))
    """
    return rendered(Console(file=io.StringIO(), width=UNBOUNDED, force_jupyter=False), parts_of(result))


@spelt_out
def to_html(
    result: object,
    path: str | PathLike[str] | None = None,
    *,
    data: Data | None = None,
    validation: Data | None = None,
    **read: Unpack[ReadOptions],
) -> str:
    """The page that `--html` writes: a card's model document, or a result's report.

    Args:
        result: A card, or what `screen`, `evaluate`, `drift` or `compare` returned.
        path: A file to write it to.
        data: For a card, the data that it was fitted to. This adds its performance, correlations and VIF.
        validation: For a card, data whose figures stand beside those.

    Returns:
        The page's text. It needs no network and runs no script.

    Example:
        fs.to_html(fs.load("card.yaml"), "model.html", data="applicants.csv")
    """
    if path is not None:
        check_destination(path)
    if isinstance(result, Card):
        page = document_page(review(result, data, validation, read), _paths(data), _paths(validation))
    elif data is not None or validation is not None or read:
        raise UsageError("data, validation and the options of reading are for a card's document; a result has its own")
    else:
        page = page_of(result)
    return render(page) if path is None else write_html(page, path)


def _paths(data: object) -> list[str]:
    return [str(path) for path in (data if isinstance(data, list) else [data]) if isinstance(path, str | PathLike)]


def parts_of(result: object) -> Iterable[RenderableType]:
    from fastscore.batch import Summary

    match result:
        case Card():
            return fit_sheet(result)
        case Check():
            return check_report(result)
        case Summary():
            return [run_summary(result)]
    return printed(page_of(result))


def page_of(result: object, data: Sequence[str] = ()) -> Page:
    match result:
        case Evaluation():
            return evaluation_page(result, data)
        case Scales():
            return scales_page(result, data)
        case Drift():
            return drift_page(result, data)
    from fastscore.evidence.comparison import Comparison  # these bring numba
    from fastscore.evidence.screening import Screening
    from fastscore.report.comparison import comparison_page
    from fastscore.report.screening import screening_page

    if isinstance(result, Comparison | Screening):
        return comparison_page(result, data) if isinstance(result, Comparison) else screening_page(result, data)
    raise UsageError(
        f"a {type(result).__name__} has no such report; pass the result of screen, evaluate, drift or compare"
    )
