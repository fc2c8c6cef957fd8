"""Fitting a run's rows to a table that exists, so that its partitions stay readable together."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from fastscore.batch.job import Job
from fastscore.engine import column
from fastscore.errors import DataError, UsageError
from fastscore.sources import SourceFile


@dataclass(frozen=True)
class Shape:
    """A table's columns and its partitions."""

    out: str
    schema: pl.Schema
    keys: tuple[str, ...]
    derived: Mapping[str, tuple[str, pl.Expr]] = field(default_factory=dict)  # a key's column, and how it follows

    def suit(self, job: Job, input_keys: Collection[str]) -> Job:
        """The job that partitions as the table does."""
        columns = tuple(self.derived[key][0] if key in self.derived else key for key in self.keys)
        if job.partition_by and set(job.partition_by) != set(columns):
            own = ", ".join(self.keys) or "nothing"
            raise UsageError(f"{self.out} is partitioned by {own}, which --partition-by would change. Drop it.")
        follows_input = not job.partition_by and not self.derived and set(columns) <= set(input_keys)
        return job if follows_input else replace(job, partition_by=columns)

    def check(self, found: Mapping[str, pl.DataType], outputs: Collection[str]) -> None:
        """Refuse what cannot fit, whatever the values. Each value is checked as it is cast."""
        for name, dtype in found.items():
            if name not in self.schema:
                remedy = "drop the option that adds it" if name in outputs else "leave it out with --keep"
                raise DataError(f"{self.out} has no column {name!r}. Add it to the table, or {remedy}.")
            wanted = self.schema[name]
            if name in outputs and dtype.is_float() and wanted.is_integer():
                raise DataError(
                    f"The column {name!r} is {wanted} in {self.out}, but this card makes it {dtype}. Put "
                    "`total: {round: 0}` in the card to keep the score whole, or use a table that has it as a float."
                )
            if not (_may_fit(dtype, wanted) or (name in self.keys and wanted == pl.String)):
                raise DataError(
                    f"The column {name!r} is {wanted} in {self.out}, and {dtype} here. Cast it in the input."
                )


def shared_keys(files: Sequence[SourceFile]) -> list[str]:
    """A key that only some files have becomes an ordinary column, as readers want folders of one depth."""
    shapes = {file.key_names for file in files}
    return [name for name in files[0].key_names if all(name in shape for shape in shapes)]


def key_type(name: str, files: Sequence[SourceFile], wanted: pl.DataType | None, *, must: bool) -> pl.DataType:
    """The table's type for a Hive key if its values fit, or else a type in which none loses its spelling."""
    values = pl.Series(list({dict(file.keys)[name] or None for file in files}), dtype=pl.String).drop_nulls()
    if wanted is not None and not (wanted.is_integer() or wanted == pl.Date):
        return wanted if must else pl.String()
    for dtype in [wanted] if wanted else [pl.Int64(), pl.Date()]:
        typed = values.str.to_date("%F", strict=False) if dtype == pl.Date else values.cast(dtype, strict=False)
        is_number = must and dtype.is_integer()  # the table has settled that 05 is 5
        misfits = values.filter(typed.is_null() if is_number else typed.cast(pl.String).ne_missing(values))
        if misfits.is_empty() and (wanted or len(values)):
            return dtype
        if must:
            raise DataError(f"The key {name!r} is {wanted} in the table, which cannot hold {misfits[0]!r}.")
    return pl.String()


def _may_fit(found: pl.DataType, wanted: pl.DataType) -> bool:
    if found in (wanted, pl.Null, pl.String):
        return True
    if found in (pl.Categorical, pl.Enum):
        return wanted in (pl.String, pl.Categorical, pl.Enum)
    if isinstance(found, pl.Datetime) and isinstance(wanted, pl.Datetime):
        return (found.time_zone is None) == (wanted.time_zone is None)
    if found.is_nested() and wanted.is_nested():
        try:
            pl.DataFrame(schema={"x": found}).select(column("x").cast(wanted).cast(found))
        except pl.exceptions.PolarsError:
            return False
        return True
    return found.is_numeric() and wanted.is_numeric()
