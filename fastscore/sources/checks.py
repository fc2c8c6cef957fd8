"""Refusing the keywords that a call would otherwise ignore."""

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
# The others only say how to find the table in a file. Without these two, the numbers would be other numbers.
_CHANGE_VALUES = {
    "missing": "list the codes under the card's `missing_values`, or replace them with nulls",
    "footer_rows": "remove those rows",
}


def check_options(function: Callable[..., Any], read: ReadOptions, *inputs: Data | None) -> None:
    """`read` is what the function's `**read` caught, and `inputs` all that those options could apply to."""
    for key in read:
        if key not in ReadOptions.__annotations__:
            hint = _FORMS.get(key) or suggestion(key, [*function.__annotations__, *ReadOptions.__annotations__])
            raise UsageError(f"{function.__name__} has no option {key!r}{hint}")
    paths = [cast(Paths, data) for data in inputs if data is not None and not is_frame(data)]
    if read.get("where") and not paths:
        raise UsageError("--where is for files; filter a frame before you pass it")
    for key, remedy in _CHANGE_VALUES.items():
        if read.get(key) and not any(file.format == Text() for data in paths for file in list_files(data, read)):
            raise UsageError(f"{flag_of(key)} is for CSV, Excel and JSON Lines files, and the data is none; {remedy}")
