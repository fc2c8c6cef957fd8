"""A batch of Polars columns as NumPy arrays, and back. No number is copied."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import nanoarrow as na
import numpy as np
import polars as pl

from fastscore.plan.nodes import BOOLEAN, Node, Type

Array: TypeAlias = np.ndarray[Any, Any]
Mask: TypeAlias = Array | None  # None is false in every row, as most checks are, and costs nothing to combine
Compute: TypeAlias = Callable[["Batch"], Any]  # gives an Array or, for a test, a Mask

NARROW = (pl.Int8(), pl.Int16(), pl.Int32())


def working_type(type: Type) -> Type:
    """Narrow integers are all computed in 32 bits, so that few loops serve them."""
    return pl.Int32() if type in NARROW else type


def numpy_type(type: Type) -> np.dtype[Any]:
    return np.dtype("bool" if type == BOOLEAN else str(type).lower())


def loop_type(type: Type) -> np.dtype[Any]:
    """The narrowest that the loops take, and that holds every value."""
    return numpy_type(type) if type.is_float() else np.promote_types(numpy_type(type), np.int32)


class Batch:
    """The rows of the `given` nodes, which are the frame's columns, and whatever has been `computed` from them."""

    def __init__(self, frame: pl.DataFrame, given: Mapping[Node, int]) -> None:
        self.frame, self.height = frame, frame.height
        self.computed: dict[object, Any] = {}
        arrow, *more = na.c_array_stream(frame)
        if more:
            (arrow,) = na.c_array_stream(frame.rechunk())
        self._arrow = arrow  # the views do not keep alive what Polars copied for the export
        self._views, self._given = list(arrow.view().children), given

    @cached_property
    def no_rows(self) -> Array:
        return np.zeros(self.height, bool)

    def filled(self, mask: Mask) -> Array:
        return self.no_rows if mask is None else mask

    def column(self, node: Node) -> pl.Series:
        return self.frame.to_series(self._given[node])

    def numbers(self, node: Node, dtype: np.dtype[Any]) -> Array:
        view = self._view(node)
        return np.frombuffer(view.buffer(1), dtype, self.height, view.offset * dtype.itemsize)

    def nulls(self, node: Node) -> Mask:
        view = self._view(node)
        return self._unpacked(~_bytes(view.buffer(0)), view.offset) if view.null_count else None

    def truths(self, node: Node) -> Mask:
        """A null counts as false."""
        view = self._view(node)
        values = _bytes(view.buffer(1))
        return self._unpacked(values & _bytes(view.buffer(0)) if view.null_count else values, view.offset)

    def texts(self, node: Node) -> tuple[Array, list[Any]]:
        """Two words for each row, and the buffers that hold the long texts."""
        view = self._view(node)
        _, views, *buffers, _ = view.buffers
        return np.frombuffer(views, np.uint64, 2 * self.height, 16 * view.offset), buffers

    def _view(self, node: Node) -> Any:
        return self._views[self._given[node]]

    def _unpacked(self, bits: Array, offset: int) -> Array:
        skipped = offset % 8
        return np.unpackbits(bits[offset // 8 :], count=skipped + self.height, bitorder="little")[skipped:].view(bool)


def frame_of(schema: Any, columns: Sequence[tuple[Array, Mask]]) -> pl.DataFrame:
    """Each column is its values and its nulls. `schema` is Arrow's."""
    height = len(columns[0][0])
    children = [
        na.c_array_from_buffers(field, height, [None if nulls is None else ~_packed(nulls), _packed(values)])
        for field, (values, nulls) in zip(schema.children, columns, strict=True)
    ]
    return pl.DataFrame(na.c_array_from_buffers(schema, height, [None], children=children, move=True))


def _bytes(buffer: Any) -> Array:
    return np.frombuffer(buffer, np.uint8)


def _packed(values: Array) -> Array:
    return np.packbits(values, bitorder="little") if values.dtype == bool else values
