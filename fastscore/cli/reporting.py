"""The three forms of a report: text, --json and --html."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer

from fastscore.cli.output import print_json, print_message, print_result

if TYPE_CHECKING:
    from fastscore.report.page import Page

Html = Annotated[str | None, typer.Option(metavar="FILE", help="Also write a self-contained page with charts.")]


@dataclass(frozen=True)
class Reporter:
    """Make it before the work starts, so that a page that cannot be written is refused at once."""

    html: str | None
    json: bool

    def __post_init__(self) -> None:
        from fastscore.report.html import check_destination

        if self.html is not None:
            check_destination(self.html)

    def show(self, result: object, page: "Page") -> None:
        from fastscore.report.terminal import printed

        if self.json:
            print_json(result)
        else:
            print_result(*printed(page))
        self.write(page)

    def write(self, page: "Page") -> None:
        from fastscore.report.html import write_html

        if self.html is not None:
            write_html(page, self.html)
            print_message(f"Wrote {self.html}")
