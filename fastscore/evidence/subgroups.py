"""The subgroups of `--by`, found while the rows stream past."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from fastscore import engine
from fastscore.errors import UsageError
from fastscore.fitting.counting.streaming import Codes

GROUP = "fastscore:group"
"""The column's private name: its own could clash with an output, as `band` does."""
_JOINT = " / "


class Subgroups:
    """Numbers the values of some columns in the order they are met. Without any, all rows are subgroup 0."""

    def __init__(self, columns: Sequence[str], limit: int) -> None:
        self.columns, self.column, self.limit = columns, _JOINT.join(columns) or None, limit
        self.codes: dict[str | None, int] = {}

    @property
    def count(self) -> int:
        return max(1, len(self.codes))

    def marked(self, lazy: pl.LazyFrame) -> pl.LazyFrame:
        if len(self.columns) < 2:
            return lazy.with_columns(engine.column(self.column).alias(GROUP)) if self.column else lazy
        schema = lazy.collect_schema()
        for name in self.columns:
            _require_labels(name, schema.get(name, pl.Null()))
        values = [engine.column(name) for name in self.columns]
        labels = [
            value.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
            if schema.get(name, pl.Null()).is_float()
            else value.cast(pl.String)
            for name, value in zip(self.columns, values, strict=True)
        ]
        return lazy.with_columns(
            pl.concat_str([label.fill_null("(missing)") for label in labels], separator=_JOINT).alias(GROUP)
        )

    def code(self, batch: pl.DataFrame) -> Codes | None:
        if not self.column:
            return None
        values = batch[GROUP].ext.storage()
        _require_labels(self.column, values.dtype)
        values = values.fill_nan(None) if values.dtype.is_float() else values
        distinct = values.unique()
        labels = distinct.head(self.limit + 1).cast(pl.String)
        if values.dtype.is_float():
            labels = labels.str.strip_suffix(".0")  # One file may hold 7 where the next holds 7.0.
        codes = [self.codes.setdefault(label, len(self.codes)) for label in labels]
        if len(self.codes) > self.limit:
            raise UsageError(
                f"Column {self.column!r} has more than {self.limit:,} values. Give --by a column with fewer."
            )
        if len(codes) == 1:
            return np.full(len(values), codes[0], np.uint16)
        return values.replace_strict(distinct, codes, return_dtype=pl.UInt16).to_numpy()

    def in_order(self) -> list[tuple[str | None, int]]:
        """Labels with their codes: numbers by value, then text, then the missing label."""
        frame = pl.DataFrame({"label": list(self.codes)}, {"label": pl.String})
        labels = frame.sort(pl.col("label").cast(pl.Float64, strict=False), "label", nulls_last=True)["label"]
        return [(label, self.codes[label]) for label in labels]


def _require_labels(name: str, type: pl.DataType) -> None:
    if type.is_nested() or type in (pl.Binary, pl.Object, pl.Duration):
        raise UsageError(f"Column {name!r} is {type}. Give --by a column of labels, numbers or dates.")
