"""Iceberg through a SQL catalog, held against pyiceberg's own scan."""

from datetime import UTC, datetime

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fastscore as fs
from tests.batch.lakes import CARD, expected, people, put, read
from tests.batch.tables import arrow

pytest.importorskip("pyiceberg")
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat, ManifestContent, ManifestWriterV2
from pyiceberg.transforms import BucketTransform, DayTransform, HourTransform, MonthTransform, YearTransform
from pyiceberg.types import StringType

ADDRESS = "iceberg://lake/risk.people"


@pytest.fixture
def table(catalog):
    made = catalog.create_table("risk.people", arrow(people(0)).schema)
    with made.update_spec() as spec:
        spec.add_identity("home")
    made.append(arrow(people(0, 20)))
    return made


def test_by_name_or_metadata_file_with_where_and_incremental(table, out):
    for data in (ADDRESS, table.metadata_location):
        assert fs.score(CARD, data).sort("id")["score"].to_list() == expected(people(0, 20))
    assert fs.score(CARD, ADDRESS, where="home = 'rent' and id < 7")["id"].to_list() == [0, 3, 6]
    fs.run(CARD, ADDRESS, out, incremental=True)
    table.append(arrow(people(20)))
    table.delete("id = 4")
    assert fs.run(CARD, ADDRESS, out, incremental=True).files_scored == 3
    assert read(out)["id"].sort().to_list() == [id for id in range(30) if id != 4]
    for scored in (4, 2):
        assert fs.run(CARD, table.metadata_location, out.with_name("by_file"), incremental=True).files_scored == scored
        table.append(arrow(people(50)))
    with pytest.raises(fs.DataError, match="iceberg://CATALOG"):
        fs.score(CARD, table.location())


def test_a_column_is_its_field_id(table, out):
    with table.update_schema() as schema:
        schema.rename_column("id", "old_id")
    with table.update_schema() as schema:
        schema.add_column("id", StringType())
    fs.run(CARD, ADDRESS, out)
    assert (read(out)["old_id"].sort().to_list(), read(out)["id"].null_count()) == (list(range(20)), 20)


def test_rows_that_a_delete_file_names_are_gone(table, out, tmp_path, monkeypatch):
    fs.run(CARD, ADDRESS, out, incremental=True)
    (task,) = table.scan("home = 'rent'").plan_files()
    pq.write_table(
        pa.table({"file_path": [task.file.file_path] * 2, "pos": [0, 2]}), path := tmp_path / "deletes.parquet"
    )
    deletes = DataFile.from_args(
        content=DataFileContent.POSITION_DELETES, file_path=str(path), file_format=FileFormat.PARQUET,
        partition=task.file.partition, record_count=2, file_size_in_bytes=path.stat().st_size,
    )  # fmt: skip
    # pyiceberg reads such files but does not write them, so its manifest is relabelled.
    monkeypatch.setattr(ManifestWriterV2, "content", lambda _: ManifestContent.DELETES)
    with table.transaction() as transaction, transaction.update_snapshot().fast_append() as snapshot:
        snapshot.append_data_file(deletes)
    assert fs.run(CARD, ADDRESS, out, incremental=True).rows == 18
    assert read(out)["id"].sort().to_list() == [id for id in range(20) if id not in (0, 6)]


@pytest.mark.parametrize("transform", [YearTransform(), MonthTransform(), DayTransform(), HourTransform()], ids=str)
def test_partitions_that_follow_from_a_time(catalog, tmp_path, transform):
    times = [datetime(1969, 12, 31, 23, 30, tzinfo=UTC), datetime(2027, 3, 4, 5, tzinfo=UTC)]
    rows = people(0, 2).with_columns(at=pl.Series(times), tags=pl.Series([[{"n": 1}], []]))
    made = catalog.create_table("risk.scores", arrow(fs.score(CARD, rows)).schema)
    with made.update_spec() as spec:
        spec.add_field("at", transform, "period")
    for some in (rows, rows.tail(1)):
        fs.run(
            CARD, put(tmp_path / f"{len(some)}.parquet", some), "iceberg://lake/risk.scores", replace_partitions=True
        )
    made.refresh()
    period = transform.transform(made.schema().find_type("at"))
    assert sorted(task.file.partition[0] for task in made.scan().plan_files()) == [
        period(at) for at in rows["at"].to_physical()
    ]
    assert pl.DataFrame(made.scan().to_arrow()).sort("id").equals(fs.score(CARD, rows))
    assert pl.scan_iceberg(made).collect().sort("id").equals(fs.score(CARD, rows))


def test_from_table_to_table_with_other_ids(table, catalog):
    columns = ["band", "age", "unscored", "score", "id", "home"]
    made = catalog.create_table("risk.scores", arrow(fs.score(CARD, people(0))[columns]).schema)
    with made.update_spec() as spec:
        spec.add_identity("home")
    fs.run(CARD, ADDRESS, "iceberg://lake/risk.scores", append=True)
    assert pl.DataFrame(made.refresh().scan().to_arrow()).sort("id").equals(fs.score(CARD, people(0, 20))[columns])


def test_what_the_table_demands(catalog):
    schema = arrow(fs.score(CARD, people(0))).schema
    made = catalog.create_table("risk.scores", schema.set(1, schema.field("age").with_nullable(False)))
    with pytest.raises(fs.DataError, match=r"'age' .* is required"):
        fs.run(CARD, people(0), "iceberg://lake/risk.scores", append=True)
    with made.update_spec() as spec:
        spec.add_field("id", BucketTransform(4), "shard")
    with pytest.raises(fs.UsageError, match=r"bucket\[4\] of id"):
        fs.run(CARD, people(0), "iceberg://lake/risk.scores", append=True)
    with pytest.raises(fs.DataError, match=r"risk.absent cannot be read"):
        fs.score(CARD, "iceberg://lake/risk.absent")
