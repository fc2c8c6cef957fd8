"""Noticing an input that was replaced, cut or removed while it was in use."""

from collections.abc import Sequence
from functools import partial

from fastscore.errors import DataError, listed
from fastscore.sources.files import Entry, SourceFile
from fastscore.sources.options import ReadOptions
from fastscore.sources.systems import for_each, system_of

_FILES_NAMED = 3


class Watch:
    def __init__(self, files: Sequence[SourceFile], read: ReadOptions) -> None:
        self._files = [file for file in files if file.size]  # frames and pipes have no size
        self._now = partial(_entry, read)
        # A table's file is stamped by the log, which would not notice a change to the file itself.
        logged = [file for file in self._files if file.format.version]
        self._before: dict[str, Entry | None] = {file.path: Entry(file.path, file.size, file.stamp) for file in files}
        self._before |= zip((file.path for file in logged), for_each(self._now, logged), strict=True)

    def refuse_changes(self) -> None:
        entries = zip(self._files, for_each(self._now, self._files), strict=True)
        if changed := [file.path for file, entry in entries if entry != self._before[file.path]]:
            raise DataError(
                f"{listed(changed, _FILES_NAMED)} changed during the run, so nothing was published. "
                "Run again when its writer has finished."
            ) from None


def _entry(read: ReadOptions, file: SourceFile) -> Entry | None:
    return system_of(file.path, read.get("storage_options")).file(file.path)
