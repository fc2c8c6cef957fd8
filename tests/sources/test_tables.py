import json
from datetime import UTC, date, datetime
from decimal import Decimal

import polars as pl
import pytest

from fastscore import DataError, sources
from tests.sources.files import put, rows

deltalake = pytest.importorskip("deltalake")


def write(path, columns, **options):
    deltalake.write_deltalake(path, pl.DataFrame(columns).to_arrow(), **options)


def test_only_the_latest_version_is_read(tmp_path):
    write(tmp_path, {"x": [1, 2]})
    write(tmp_path, {"x": [3, 4]}, mode="overwrite")
    write(tmp_path, {"x": [5], "new": ["a"]}, mode="append", schema_mode="merge")
    deltalake.DeltaTable(tmp_path).delete("x = 4")
    put(tmp_path / "uncommitted.parquet", {"x": [6]})
    assert rows(tmp_path).sort("x").rows() == [(3, None), (5, "a")]


def test_partition_columns_have_the_tables_types(tmp_path):
    frame = pl.DataFrame(
        {
            "x": [1, 2],
            "text": ["05 %/é", None],
            "flag": [True, False],
            "year": [2024, None],
            "day": [date(2024, 2, 29), None],
            "time": [datetime(2024, 2, 29, 1, 2, 3, 4, tzinfo=UTC), None],
            "price": [Decimal("1.50"), None],
        }
    )
    write(tmp_path / "a table", frame, partition_by=frame.columns[1:])
    found = rows(tmp_path / "a table").sort("x")
    assert (found.schema, found.rows()) == (frame.schema, frame.rows())
    assert rows(tmp_path / "a table", where="year = 2024")["x"].to_list() == [1]


def test_deletion_vectors_are_honoured(tmp_path):
    write(tmp_path, {"x": range(30)}, configuration={"delta.enableDeletionVectors": "true"})
    log = [json.loads(line) for line in next(tmp_path.glob("_delta_log/*.json")).read_text().splitlines()]
    add = next(action["add"] for action in log if "add" in action)
    # A portable Roaring bitmap of the rows 3 and 4, in Z85, as the Delta protocol lays it out.
    bitmap = bytes.fromhex("d1d33964 0100000000000000 00000000 3a300000 01000000 00000100 10000000 03000400")
    digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
    words = [int.from_bytes(bitmap[start : start + 4]) for start in range(0, len(bitmap), 4)]
    inline = "".join(digits[word // 85**power % 85] for word in words for power in range(4, -1, -1))
    vector = {"storageType": "i", "pathOrInlineDv": inline, "sizeInBytes": len(bitmap), "cardinality": 2}
    actions = [{"remove": {"path": add["path"], "dataChange": True}}, {"add": {**add, "deletionVector": vector}}]
    (tmp_path / "_delta_log" / f"{1:020}.json").write_text("\n".join(map(json.dumps, actions)))
    assert rows(tmp_path)["x"].to_list() == [x for x in range(30) if x not in (3, 4)]
    assert sources.Scans(tmp_path).rows == 28


def test_an_emptied_table_has_columns_and_no_rows(tmp_path):
    write(tmp_path, {"x": [1]})
    deltalake.DeltaTable(tmp_path).delete()
    assert rows(tmp_path).shape == (0, 1)


def test_a_lost_file_and_a_damaged_log_are_named(tmp_path):
    write(tmp_path, {"x": [1]})
    (file := next(tmp_path.glob("*.parquet"))).unlink()
    with pytest.raises(DataError, match=file.name):
        sources.Scans(tmp_path)
    next(tmp_path.glob("_delta_log/*.json")).write_text("{")
    with pytest.raises(DataError, match="Delta table"):
        sources.Scans(tmp_path)


@pytest.mark.parametrize("path", ["", "table/k=1", "table/*/*.parquet", "table/k=1/a.parquet"])
@pytest.mark.parametrize(
    ("marker", "name"),
    [("_delta_log/0.json", "Delta"), ("metadata/v1.metadata.json", "Iceberg"), (".hoodie/a", "Hudi")],
)
def test_a_table_is_never_scanned_as_loose_files(tmp_path, path, marker, name):
    put(tmp_path / "table" / "k=1" / "a.parquet")
    put(tmp_path / "table" / marker, b"{}")
    with pytest.raises(DataError, match=f"table is an? {name} table"):
        sources.list_files(tmp_path / path)


def hand_written(folder, fields, file, mode=None):
    """A table of one file, whose log is laid out as in the Delta protocol."""
    size = put(folder / "p.parquet", file).stat().st_size
    metadata = {
        "id": "11111111-1111-1111-1111-111111111111",
        "format": {"provider": "parquet", "options": {}},
        "schemaString": json.dumps({"type": "struct", "fields": fields}),
        "partitionColumns": [],
        "configuration": {"delta.columnMapping.mode": mode, "delta.columnMapping.maxColumnId": "9"} if mode else {},
    }
    add = {"path": f"file:{folder}/p.parquet", "partitionValues": {}, "size": size, "modificationTime": 1}
    actions = [
        {"protocol": {"minReaderVersion": 2 if mode else 1, "minWriterVersion": 5 if mode else 2}},
        {"metaData": metadata},
        {"add": add | {"dataChange": True}},
    ]
    put(folder / f"_delta_log/{0:020}.json", "\n".join(map(json.dumps, actions)).encode())
    return folder


def field(name, type, number=None):
    mapped = {"delta.columnMapping.id": number, "delta.columnMapping.physicalName": f"col-{number}"}
    return {"name": name, "type": type, "nullable": True, "metadata": mapped if number else {}}


def test_a_file_may_spell_a_column_in_another_case_or_keep_milliseconds(tmp_path):
    at = datetime(2027, 1, 2, tzinfo=UTC)
    file = {"AGE": [7], "at": pl.Series([at], dtype=pl.Datetime("ms", "UTC"))}
    table = hand_written(tmp_path, [field("age", "long"), field("at", "timestamp")], file)
    assert rows(table).to_dicts() == [{"age": 7, "at": at}]


def test_column_mapping(tmp_path):
    person = {"type": "struct", "fields": [field("age", "long", 3)]}
    people = {"type": "array", "elementType": person, "containsNull": True}
    file = {"col-1": [1, 2], "col-2": [[{"col-3": 30}, None], None], "col-4": ["dropped", "dropped"]}
    table = hand_written(
        tmp_path, [field("x", "long", 1), field("people", people, 2), field("new", "long", 5)], file, "name"
    )
    assert rows(table).rows() == [(1, [{"age": 30}, None], None), (2, None, None)]


def test_column_mapping_with_partitions(shared):
    assert rows(shared / "faults/column_mapping.delta").to_dicts() == [{"x": 1, "batch": "b1"}, {"x": 2, "batch": "b1"}]


def test_enabling_deletion_vectors_costs_no_partitions(tmp_path):
    write(tmp_path, {"x": [1, 2], "k": [1, 2]}, partition_by="k", configuration={"delta.enableDeletionVectors": "true"})
    assert rows(tmp_path, where="k = 2").rows() == [(2, 2)]
