"""The places that a run can write to."""

from pathlib import Path

from fastscore.batch.destinations.local import File, Folder, StandardOutput
from fastscore.batch.destinations.protocol import Destination
from fastscore.batch.overlap import resolved
from fastscore.errors import UsageError
from fastscore.sources.files import parent
from fastscore.sources.names import named_format
from fastscore.sources.systems import system_of
from fastscore.sources.tables import tables_around

_WRITTEN = ("parquet", "csv", "xlsx")


def file_format(out: str) -> str | None:
    """The format of an OUT that is one file, or None for a directory."""
    return "csv" if out == "-" else next((name for name in _WRITTEN if out.lower().endswith(f".{name}")), None)


def destination_of(out: str, *, delta: bool, storage_options: dict[str, str] | None) -> Destination:
    if not file_format(out) and Path(out).suffix and named_format(out) and not Path(out).is_dir():
        raise UsageError(f"{out} names a format that is not written. End it in .parquet, .csv or .xlsx, or in /.")
    if file_format(out) == "xlsx" and "://" in out:
        raise UsageError("A workbook is written to a local disk only. Give a local OUT, or write CSV.")
    if delta and file_format(out):
        raise UsageError("A Delta table is a directory: drop --delta, or give an OUT that is not one file.")
    if out == "-":
        return StandardOutput()
    _refuse_inside_table(out, storage_options)
    if delta or out.rstrip("/").endswith(".delta") or Path(out, "_delta_log").is_dir():
        from fastscore.batch.destinations.delta import Delta

        return Delta(out, storage_options)
    if "://" in out:
        from fastscore.batch.destinations.bucket import Bucket

        return Bucket(out, storage_options)
    return File(Path(out)) if file_format(out) else Folder(Path(out))


def _refuse_inside_table(out: str, storage_options: dict[str, str] | None) -> None:
    for folder, kind in tables_around(system_of(out, storage_options), [parent(resolved(out))], set()):
        raise UsageError(
            f"OUT {out} lies inside {folder}, which is {kind}. Its readers go by its log, and would never see the "
            "rows. Choose an OUT outside it."
        )
