"""How every kernel is compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile without the GIL or fast-math, and keep the machine code on disk if there is anywhere to keep it."""
    compiled = njit(function, nogil=True, error_model="numpy")
    # numba tries the package's folder, then the user's cache, and raises if it can write to neither.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return cast(F, compiled)


def loop(*signatures: str) -> Callable[[F], F]:
    """A kernel that is compiled at once, for these types and no others. `<T>` is an array that is only read."""

    def compiled(function: F) -> F:
        dispatcher: Any = kernel(function)
        for signature in signatures:
            dispatcher.compile(signature.replace("<", "Array(").replace(">", ", 1, 'C', True)"))
        dispatcher.disable_compile()
        return cast(F, dispatcher)

    return compiled
