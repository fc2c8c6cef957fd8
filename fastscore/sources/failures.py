"""A library's read error becomes a message that names the file."""

import polars as pl

from fastscore.errors import DataError
from fastscore.parquet.structs import MalformedError
from fastscore.sources.files import SourceFile
from fastscore.sources.options import ReadOptions
from fastscore.sources.secrets import cause_of

READ_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, MalformedError)


def unreadable(file: SourceFile, error: BaseException, read: ReadOptions) -> DataError:
    cause = cause_of(error, read.get("storage_options"))
    return DataError(
        f"{file.path} cannot be read as Parquet: {cause}. "
        "If it is damaged, write it again or remove it; if it has another format, name that with --format."
    )
