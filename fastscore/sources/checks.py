"""Refusing the keywords that a call would otherwise ignore."""

import inspect
from collections.abc import Callable
from typing import Any, cast

from fastscore.card.base import suggestion
from fastscore.errors import UsageError
from fastscore.flags import flag_of
from fastscore.sources.files import Paths
from fastscore.sources.frames import Data, is_frame
from fastscore.sources.listing import list_files
from fastscore.sources.options import ReadOptions
from fastscore.sources.text import Text

_FORMS = {"html": "; write a page with fs.to_html(result, path)", "json": "; call fs.to_json(result)"}
_REMEDIES = {
    "missing": "list the codes under the card's `missing_values`, or replace them with nulls",
    "footer_rows": "remove those rows",
}
_FOR_ANY_DATA = ("rename", "constants")
_FOR_ANY_FILE = ("where", "format", "storage_options")


def check_options(function: Callable[..., Any], read: ReadOptions, *inputs: Data | None) -> None:
    """`read` is what the function's `**read` caught, and `inputs` all that those options could apply to."""
    for key in read:
        if key not in ReadOptions.__annotations__:
            hint = _FORMS.get(key) or suggestion(key, inspect.signature(function).parameters)
            raise UsageError(f"{function.__name__} has no option {key!r}{hint}")
    paths = [cast(Paths, data) for data in inputs if data is not None and not is_frame(data)]
    given = [
        key for key, value in read.items() if (value or value == 0) and value is not False and key not in _FOR_ANY_DATA
    ]
    if given and not paths and given[0] not in _REMEDIES:
        remedy = "filter a frame before you pass it" if given[0] == "where" else "drop it"
        raise UsageError(f"{flag_of(given[0])} is for files; {remedy}")
    for key in (key for key in given if key not in _FOR_ANY_FILE):
        if not any(file.format == Text() for data in paths for file in list_files(data, read)):
            remedy = _REMEDIES.get(key, "drop it")
            raise UsageError(f"{flag_of(key)} is for CSV, Excel and JSON Lines files, and the data is none; {remedy}")
