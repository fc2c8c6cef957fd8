"""The places that a run can write to."""

from pathlib import Path

from fastscore.batch.destinations.local import File, Folder, SharedFolder, StandardOutput
from fastscore.batch.destinations.protocol import Destination
from fastscore.batch.job import SHARING, Mode
from fastscore.batch.layout import format_of_out
from fastscore.batch.overlap import resolved
from fastscore.errors import UsageError
from fastscore.sources.files import is_catalog_address, parent
from fastscore.sources.names import named_format
from fastscore.sources.stores import StorageOptions
from fastscore.sources.systems import system_of
from fastscore.sources.tables import tables_around


def destination_of(out: str, mode: Mode, claim: str, *, delta: bool, storage_options: StorageOptions) -> Destination:
    """Runs that share a table may overlap, unless they have the same `claim`."""
    file_format, is_shared = format_of_out(out), mode in SHARING
    claim = f".{claim}" if is_shared else ""
    if is_catalog_address(out):
        from fastscore.batch.destinations.iceberg import Iceberg

        return Iceberg(out, mode, claim, storage_options)
    if not file_format and Path(out).suffix and named_format(out) and not Path(out).is_dir():
        raise UsageError(f"{out} names a format that is not written. End it in .parquet, .csv or .xlsx, or in /.")
    if file_format == "xlsx" and "://" in out:
        raise UsageError("A workbook is written to a local disk only. Give a local OUT, or write CSV.")
    if delta and file_format:
        raise UsageError("A Delta table is a directory: drop --delta, or give an OUT that is not one file.")
    if out == "-":
        return StandardOutput()
    _refuse_inside_table(out, storage_options)
    if delta or out.rstrip("/").endswith(".delta") or Path(out, "_delta_log").is_dir():
        from fastscore.batch.destinations.delta import Delta
        from fastscore.batch.destinations.shared_delta import SharedDelta

        return SharedDelta(out, storage_options, claim) if is_shared else Delta(out, storage_options)
    if "://" in out:
        from fastscore.batch.destinations.bucket import Bucket, SharedBucket

        return (SharedBucket if is_shared else Bucket)(out, storage_options)
    return (File if file_format else SharedFolder if is_shared else Folder)(Path(out))


def _refuse_inside_table(out: str, storage_options: StorageOptions) -> None:
    for folder, kind in tables_around(system_of(out, storage_options), [parent(resolved(out))], set()):
        raise UsageError(
            f"OUT {out} lies inside {folder}, which is {kind}. Its readers go by its log, and would never see the "
            "rows. Name the table itself, with --replace-partitions or --append."
        )
