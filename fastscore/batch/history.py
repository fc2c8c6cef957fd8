"""What a shared table's earlier runs tell: which inputs it has taken, and what a partition held."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import partial

from fastscore.batch.pieces import Partition, partition_key
from fastscore.batch.record import Fields, Record
from fastscore.errors import DataError, listed
from fastscore.sources import ReadOptions, SourceFile
from fastscore.sources.systems import for_each, open_stored

_ENDS = 64 << 10  # bytes; a Parquet file's footer, with its statistics, lies there


def digests(files: Sequence[SourceFile], read: ReadOptions) -> dict[str, str]:
    """Marks of the files' content, which a new download or a `touch` does not change."""
    loose = [file for file in files if file.size and not file.format.version]  # a table never reuses a name
    return dict(zip((file.path for file in loose), for_each(partial(_digest, read), loose), strict=True))


def refuse_taken(out: str, history: Iterable[Record], facts: Fields, files: Sequence[tuple[str, int]]) -> None:
    """`files` are paths and sizes."""
    wanted, where = {file for file in files if file[1]}, facts["options"].get("where")
    for record in history:
        earlier_where, marks = record.fields["options"].get("where"), record.fields.get("digests", {})
        if where and earlier_where and where != earlier_where and record.fields.get("filtered"):
            continue  # other rows of the same files
        taken = {(entry.path, entry.size) for piece in record.pieces for entry in piece.inputs} & wanted
        if paths := sorted(path for path, _ in taken if marks.get(path) in (None, facts["digests"].get(path))):
            raise DataError(
                f"{out} took {listed(paths)} on {record.fields['created']}, so --append would double those rows. "
                "Nothing was changed. Name only new files, or redo their partitions with --replace-partitions."
            )


def rows_last_written(history: Iterable[Record], request: Fields, partitions: Collection[Partition]) -> int:
    """The rows in those of these partitions that were last written from this INPUT, with these options."""
    rows: dict[Partition, int] = {}
    for record in history:
        own = Counter[Partition]()
        for part in record.parts.values():
            own[partition_key(part.partition)] += part.rows
        is_same = not record.difference(request, of_cards=False)
        rows = {partition: own[partition] * is_same for partition in partitions if partition in own} | rows
        if len(rows) == len(partitions):
            break
    return sum(rows.values())


def _digest(read: ReadOptions, file: SourceFile) -> str:
    with open_stored(file.path, file.size, read.get("storage_options")) as stored:
        ends = stored.read(0, _ENDS) + stored.read(max(file.size - _ENDS, 0), _ENDS)
    return hashlib.sha256(ends).hexdigest()[:16]
