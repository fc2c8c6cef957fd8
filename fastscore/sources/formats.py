"""Which format a file is in."""

from os import PathLike

from fastscore.errors import UsageError

STATISTICS = ("sav", "dta", "sas7bdat", "xpt")
_PLAIN = {".csv": "csv", ".tsv": "csv", ".tab": "csv", ".psv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl"}
SUFFIXES = {
    **_PLAIN,
    **{f"{suffix}.gz": name for suffix, name in _PLAIN.items()},
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "xlsx"),
    **dict.fromkeys((".arrow", ".arrows", ".ipc", ".feather"), "ipc"),
    **{f".{name}": name for name in STATISTICS},
    ".zsav": "sav",
}
_KNOWN = {**SUFFIXES, ".parquet": "parquet", ".parq": "parquet", ".pq": "parquet"}


def format_of(path: str | PathLike[str], format: str | None = None) -> str | None:
    """The format that was asked for, else the one that the suffix stands for, if any."""
    if format is None:
        return next((name for suffix, name in _KNOWN.items() if str(path).lower().endswith(suffix)), None)
    if name := _KNOWN.get(f".{format.lower()}"):
        return name
    raise UsageError(f"--format must be parquet, csv, xlsx, ipc, jsonl, sav, dta, sas7bdat or xpt, not {format!r}")
