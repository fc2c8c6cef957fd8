"""Public functions as an editor and `help` show them."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar, get_args, get_type_hints

F = TypeVar("F", bound=Callable[..., Any])


def spelt_out(function: F) -> F:
    """Put each key of the function's `**options: Unpack[...]` in its signature and, with its help, in its docstring."""
    *own, rest = inspect.signature(function).parameters.values()
    (options,) = get_args(rest.annotation)
    hints = {key: get_args(hint) for key, hint in get_type_hints(options, include_extras=True).items()}
    keywords = [
        inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=hint)
        for key, (hint, _) in hints.items()
    ]
    function.__signature__ = inspect.signature(function).replace(parameters=[*own, *keywords])  # type: ignore[attr-defined]
    described = "".join(f"    {key}: {flag.help.removesuffix(' Repeatable.')}\n" for key, (_, flag) in hints.items())
    function.__doc__ = (inspect.getdoc(function) or "").replace("\nReturns:", f"{described}\nReturns:", 1)
    return function
