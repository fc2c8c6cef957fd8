"""Files, folders, globs, tables and URLs become a list of input files."""

import os
import re
from collections.abc import Iterable
from urllib.parse import unquote

from fastscore.errors import DataError, UsageError
from fastscore.sources import hive, names
from fastscore.sources.files import STDIN, Entry, FileSystem, Paths, SourceFile, is_catalog_address, is_url, parent
from fastscore.sources.local import link_follower, starts_as_parquet
from fastscore.sources.options import DEFAULTS, ReadOptions
from fastscore.sources.parquet import Parquet
from fastscore.sources.stores import split
from fastscore.sources.systems import system_of
from fastscore.sources.tables import DELTA_LOG, committed
from fastscore.sources.text import Text
from fastscore.sources.where import where_of

_WILDCARD = re.compile(r"[*?\[]")


def list_files(paths: Paths, read: ReadOptions = DEFAULTS) -> list[SourceFile]:
    """The input files, each once: in the order of `paths`, and by name within a folder or glob."""
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    if not listed or not all(isinstance(path, str | os.PathLike) and os.fspath(path) for path in listed):
        raise UsageError("The input must be a file, a folder, a glob, or a list of those.")
    given = [os.fspath(path) for path in listed]
    files: list[SourceFile] = []
    plain: set[str] = set()
    for path in [path for path in given if not names.is_marker(path)] or given:
        try:
            files += _list(path, read, plain)
        except OSError as error:
            raise DataError(f"{error.filename or path} cannot be listed: {error.strerror or error}.") from None
    if not files:
        raise DataError(f"{given[0]} has no data files: a Spark stream wrote there, and has committed none of them.")
    if condition := read.get("where"):
        files = where_of(condition).files(files)
    return _each_once(files)


def _list(given: str, read: ReadOptions, plain: set[str]) -> list[SourceFile]:
    if given == STDIN:
        return [SourceFile(STDIN, 0, "", Text())]
    if is_catalog_address(given) or given.endswith(".metadata.json"):
        from fastscore.sources import iceberg

        return iceberg.live_files(given if is_url(given) else _absolute(given), read)
    path = _absolute(given)
    system = system_of(path, read.get("storage_options"))
    if entry := system.file(path):
        folder, found = parent(path), [entry]
    elif system.holds(path, DELTA_LOG):
        from fastscore.sources.delta import live_files

        return live_files(path, read)
    elif system.is_folder(path):
        folder, found = path, system.walk(path)
    elif _WILDCARD.search(given):
        folder = _fixed_part(system, path)
        found = system.glob(folder, path[len(folder) + 1 :])
    else:
        raise DataError(f"{given} does not exist.")

    def head(entry: Entry) -> bytes:
        with system.open(entry.path, entry.size) as file:
            return file.read(0, names.HEAD_BYTES)

    loose = committed(system, found, plain)
    if found and not loose:
        return []
    format, root = read.get("format"), hive.key_root(folder)
    if entry and not is_url(path) and not names.named_format(path, format):
        format = "parquet" if starts_as_parquet(path) else "csv"
    data = loose if entry else names.data_files(given, loose, format, head)
    if not data:
        raise DataError(f"{given} has no data files. Names that start with _ or . are passed over.")
    parquet, text = Parquet(), Text()
    return [
        SourceFile(
            *each, parquet if names.is_parquet(each.path, format) else text, hive.keys_of(parent(each.path), root)
        )
        for each in data
    ]


def _each_once(files: Iterable[SourceFile]) -> list[SourceFile]:
    """Of the paths that lead to one file, the one with the most keys stays, or else the one that is no link."""
    followed = link_follower()
    chosen: dict[str, SourceFile] = {}
    for file in files:
        real = file.path if is_url(file.path) or file.path == STDIN else followed(file.path)
        rival = chosen.setdefault(real, file)
        if rival.path == file.path:
            continue
        if not ({*rival.keys} <= {*file.keys} or {*file.keys} <= {*rival.keys}):
            raise DataError(
                f"{rival.path} and {file.path} are one file in two partitions, so its rows would count twice. "
                "Remove the link, or leave one partition out with --where."
            )
        if (len(file.keys), file.path == real) > (len(rival.keys), rival.path == real):
            del chosen[real]
            chosen[real] = file
    return list(chosen.values())


def _absolute(given: str) -> str:
    if given.startswith("file://"):
        given = unquote(given.removeprefix("file://"))
    if is_url(given):
        return "/".join(split(given)).rstrip("/")
    # Links are not resolved, since it is a link's own name that may be a Hive key.
    return os.path.abspath(os.path.expanduser(given)).replace(os.sep, "/")  # noqa: PTH100, PTH111


def _fixed_part(system: FileSystem, pattern: str) -> str:
    """The folder in which a glob starts. A folder that exists is taken as it is, brackets and all."""
    folder = parent(pattern)
    while _WILDCARD.search(folder) and not system.is_folder(folder):
        folder = parent(folder)
    return folder
