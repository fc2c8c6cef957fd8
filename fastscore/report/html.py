"""Write a Page as one HTML file that needs no network and runs no script."""

import re
from importlib.util import find_spec
from os import PathLike
from pathlib import Path

from fastscore.errors import UsageError
from fastscore.report.page import Page
from fastscore.report.safe import printable
from fastscore.saving import write_file
from fastscore.version import __version__


def check_destination(path: str | PathLike[str]) -> None:
    """Refuse a page that could not be written. Commands call this before they read any data."""
    _require_extra()
    # A slip such as `--html data.csv` must not cost the user a file.
    if Path(path).suffix.lower() not in (".html", ".htm") or Path(path).is_dir():
        raise UsageError(f"{path}: --html takes the name of a file that ends in .html, such as report.html.")


def _require_extra() -> None:
    if not all(map(find_spec, ("altair", "vl_convert", "jinja2"))):
        raise UsageError('A page needs the report extra. In the checkout, run: pip install ".[report]"')


def render(page: Page) -> str:
    _require_extra()
    from jinja2 import Environment, PackageLoader, StrictUndefined
    from markupsafe import Markup, escape

    from fastscore.report.charts import svg

    def with_code(text: str) -> Markup:
        return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", escape(printable(text))))

    templates = Environment(
        loader=PackageLoader("fastscore.report"),
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("page.html").render(page=page, svg=svg, with_code=with_code, version=__version__)


def write_html(page: Page, path: str | PathLike[str]) -> str:
    check_destination(path)
    text = render(page)
    write_file(path, text.encode(errors="replace"), overwrite=True)
    return text
