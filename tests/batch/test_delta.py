# ruff: noqa: F811 (the imported fixtures are used as arguments)
import json
from datetime import datetime, time

import polars as pl
import pytest

import fastscore as fs
from tests.batch.lakes import CARD, OTHER_CARD, contents, expected, people, put, record_of, write_lake
from tests.sources.s3 import SECRET, s3, s3_server  # noqa: F401

deltalake = pytest.importorskip("deltalake")

from fastscore.batch.destinations.delta import Delta  # noqa: E402

pytestmark = pytest.mark.usefixtures("either_way")
SCORES = expected(people(0, 40))


@pytest.fixture
def lake(tmp_path):
    return write_lake(tmp_path / "lake", zones=("05", "a%20b%25%2F"))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "the scores"


def read(out, version=None):
    table = deltalake.DeltaTable(out, version)
    return pl.DataFrame(table.scan().read_all()).sort("id")


def test_each_run_is_one_transaction(lake, out):
    fs.run(CARD, lake, out, delta=True)
    assert read(out)["zone"].to_list() == ["05"] * 20 + ["a b%/"] * 20
    assert pl.read_delta(out).sort("id")["score"].to_list() == SCORES
    with pytest.raises(fs.UsageError, match="--overwrite"):
        fs.run(CARD, lake, out)
    fs.run(OTHER_CARD, lake, out, overwrite=True, keep=["id"], points=True)
    assert read(out)["score"].to_list() == expected(people(0, 40), 100)
    assert "points_age" in read(out)
    assert read(out, version=0)["score"].to_list() == SCORES
    history = list(deltalake.DeltaTable(out).history())
    assert [json.loads(commit["fastscore"])["cards"][0]["hash"] for commit in history] == [
        OTHER_CARD.rules_hash,
        CARD.rules_hash,
    ]
    assert sorted(path.name for path in out.parent.iterdir()) == ["lake", out.name]


def test_overwrite_may_change_the_partitions(lake, out):
    fs.run(CARD, lake, out, delta=True)
    fs.run(CARD, lake, out, overwrite=True, partition_by=["age"])
    assert deltalake.DeltaTable(out).metadata().partition_columns == ["age"]
    assert read(out)["age"].equals(people(0, 40)["age"])
    fs.run(CARD, people(0), out, overwrite=True)
    assert read(out)["score"].to_list() == SCORES[:10]


def test_incremental_from_table_to_table(tmp_path, out):
    table = tmp_path / "table"
    deltalake.write_deltalake(table, people(0, 20).to_arrow(), partition_by=["home"])
    fs.run(CARD, table, out, delta=True, incremental=True)
    assert fs.run(CARD, table, out, incremental=True).files_scored == 0
    assert deltalake.DeltaTable(out).version() == 0
    deltalake.write_deltalake(table, people(20, 20).to_arrow(), mode="append")
    assert fs.run(CARD, table, out, incremental=True).files_scored == 2
    assert read(out)["score"].to_list() == SCORES
    deltalake.DeltaTable(table).delete("id < 20")
    assert fs.run(CARD, table, out, incremental=True).files_scored == 0
    assert read(out)["score"].to_list() == SCORES[20:]
    assert deltalake.DeltaTable(out).version() == 2


def test_incremental_removes_files_in_awkward_partitions(lake, out):
    fs.run(CARD, lake, out, delta=True, incremental=True)
    max(lake.glob("*/*.parquet")).unlink()
    fs.run(CARD, lake, out, incremental=True)
    assert read(out)["score"].to_list() == SCORES[:30]


def test_comments_and_added_columns_cost_no_rows(lake, out):
    fs.run(CARD, lake, out, delta=True, incremental=True)
    table = deltalake.DeltaTable(out)
    table.alter.set_column_metadata("score", {"comment": "points"})
    table.alter.add_columns(deltalake.Field("reviewer", "string"))
    put(lake / "zone=z/a.parquet", people(40))
    summary = fs.run(CARD, lake, out, incremental=True)
    assert (summary.files_scored, summary.rows) == (1, 50)
    assert read(out)["score"].to_list() == expected(people(0, 50))
    put(lake / "zone=z/b.parquet", people(50).with_columns(seen=datetime(2027, 1, 2)))  # the schema widens
    assert fs.run(CARD, lake, out, incremental=True).rows == read(out).height == 60
    assert read(out)["reviewer"].null_count() == 60
    fs.run(CARD, lake, out, overwrite=True, keep=["id"], partition_by=["band"])
    latest = deltalake.DeltaTable(out)
    assert (latest.metadata().id, latest.metadata().partition_columns) == (table.metadata().id, ["band"])
    assert {field.name: field.metadata for field in latest.schema().fields}["score"] == {"comment": "points"}
    assert read(out)["score"].to_list() == expected(people(0, 60))
    assert fs.run(CARD, lake, out, incremental=True, keep=["id"], partition_by=["band"]).files_scored == 0


@pytest.mark.parametrize("change", ["DELETE", "UPDATE", "WRITE"])
def test_incremental_stops_where_others_have_changed_the_rows(lake, out, change):
    fs.run(CARD, lake, out, delta=True, incremental=True)
    table = deltalake.DeltaTable(out)
    match change:
        case "DELETE":
            table.delete("id = 3")
        case "UPDATE":
            table.update({"score": "0"}, predicate="id = 4")
        case "WRITE":
            deltalake.write_deltalake(table, read(out).head(1).to_arrow(), mode="append")
    table.optimize.compact()
    before = contents(out)
    with pytest.raises(fs.DataError, match=rf"commit 1 \({change}\)"):
        fs.run(CARD, lake, out, incremental=True)
    assert contents(out) == before
    fs.run(CARD, lake, out, overwrite=True)
    assert read(out)["score"].to_list() == SCORES


def test_compaction_is_no_change(lake, out):
    fs.run(CARD, lake, out, delta=True, incremental=True)
    deltalake.DeltaTable(out).optimize.compact()
    assert fs.run(CARD, lake, out, incremental=True).files_scored == 0
    assert deltalake.DeltaTable(out).version() == 1
    put(lake / "zone=05/a.parquet", people(40))
    assert fs.run(CARD, lake, out, incremental=True).files_scored == 1
    assert read(out)["score"].to_list() == expected(people(0, 50))
    (lake / "zone=05/f0000.parquet").unlink()
    assert fs.run(CARD, lake, out, incremental=True).rows == 40
    assert read(out)["score"].to_list() == expected(people(10, 40))


def test_a_zeroed_part_is_written_again(lake, out):
    fs.run(CARD, lake, out, delta=True, incremental=True)
    path = next(out.rglob("part-*"))
    path.write_bytes(bytes(path.stat().st_size))
    assert fs.run(CARD, lake, out, incremental=True).files_scored == 1
    assert read(out)["score"].to_list() == SCORES


def test_the_constraints_of_the_table_hold(lake, out):
    fs.run(CARD, lake, out, delta=True, incremental=True)
    deltalake.DeltaTable(out).alter.add_constraint({"small_ids": "id < 55 and zone is not null"})
    put(lake / "zone=z/a.parquet", people(40))
    fs.run(CARD, lake, out, incremental=True)
    put(lake / "zone=z/b.parquet", people(50))
    with pytest.raises(fs.DataError, match="5 of the new rows break the constraint small_ids"):
        fs.run(CARD, lake, out, incremental=True)
    assert read(out).height == 50


@pytest.mark.parametrize("inside", ["day=7", "a/b/more.parquet", "nested.delta"])
def test_an_out_inside_a_table_is_refused(lake, out, tmp_path, inside):
    fs.run(CARD, lake, out, delta=True)
    (tmp_path / "link").symlink_to(out)
    put(tmp_path / "berg/metadata/v1.metadata.json", people(0))
    before = contents(tmp_path)
    for table, kind in ((out, "a Delta"), (tmp_path / "link", "a Delta"), (tmp_path / "berg", "an Iceberg")):
        with pytest.raises(fs.UsageError, match=f"lies inside .* {kind} table"):
            fs.run(CARD, people(0), table / inside)
    assert contents(tmp_path) == before


def test_an_emptied_table_does_not_empty_its_scores(tmp_path, out):
    deltalake.write_deltalake(tmp_path / "table", people(0).to_arrow())
    fs.run(CARD, tmp_path / "table", out, delta=True)
    deltalake.DeltaTable(tmp_path / "table").delete()
    with pytest.raises(fs.GateError, match="from 10 rows to 0"):
        fs.run(CARD, tmp_path / "table", out, incremental=True)
    assert fs.run(CARD, tmp_path / "table", out, incremental=True, max_shrink=1).rows == read(out).height == 0


def test_nanoseconds_are_never_cut(out):
    frame = people(0, 1).with_columns(at=pl.lit(1_001).cast(pl.Datetime("ns")))
    with pytest.raises(fs.DataError, match=r"'at'.*exactly"):
        fs.run(CARD, frame, out, delta=True)


def test_types_that_delta_lacks(tmp_path, out):
    frame = people(0, 1).with_columns(
        level=pl.lit("a", pl.Enum(["a"])),
        byte=pl.lit(200, pl.UInt8),
        large=pl.lit(2**64 - 1, pl.UInt64),
        nothing=None,
        when=pl.lit(datetime(2024, 1, 2), pl.Datetime("ns")),
        zoned=pl.lit(datetime(2024, 1, 2)).dt.replace_time_zone("Europe/Paris"),
        bytes=pl.lit([200], pl.List(pl.UInt8)),
    )
    fs.run(CARD, people(0), out, delta=True)
    deltalake.DeltaTable(out).alter.set_table_properties({"delta.logRetentionDuration": "interval 90 days"})
    fs.run(CARD, frame, out, overwrite=True)
    assert "timestampNtz" in deltalake.DeltaTable(out).protocol().reader_features
    assert deltalake.DeltaTable(out).metadata().configuration["delta.logRetentionDuration"] == "interval 90 days"
    assert read(out).select(frame.columns).rows() == pl.read_delta(out).select(frame.columns).rows() == frame.rows()
    with pytest.raises(fs.UsageError, match=r"'clock'.*--keep"):
        fs.run(CARD, frame.with_columns(clock=time(1)), out, overwrite=True)


def test_an_empty_key_is_never_left_for_readers_to_guess(tmp_path, out):
    put(tmp_path / "lake" / "zone=" / "a.parquet", people(0))
    fs.run(CARD, tmp_path / "lake", out, delta=True)
    assert read(out)["zone"].to_list() == pl.read_delta(out)["zone"].to_list() == [None] * 10


def test_brackets_in_the_path(lake, tmp_path):
    fs.run(CARD, lake, tmp_path / "out [1]", delta=True)
    fs.run(CARD, tmp_path / "out [1]", tmp_path / "again.parquet", keep=["id"])
    assert pl.read_parquet(tmp_path / "again.parquet")["score"].to_list() == SCORES


def test_what_others_wrote_is_never_replaced(lake, out, tmp_path):
    deltalake.write_deltalake(out, people(0).to_arrow())
    put(tmp_path / "plain" / "a.parquet", people(0))
    before = contents(tmp_path)
    for place in (out, tmp_path / "plain"):
        with pytest.raises(fs.UsageError, match="hoose another OUT"):
            fs.run(CARD, lake, place, delta=True, overwrite=True)
    assert contents(tmp_path) == before


def test_another_writer_in_mid_run_wins(lake, out):
    fs.run(CARD, lake, out, delta=True)
    parts = set(out.rglob("part-*"))

    def interfere(done, _):
        if done == 0:
            deltalake.DeltaTable(out).delete("zone = '05'")

    with pytest.raises(fs.DataError, match="cannot be written"):
        fs.run(OTHER_CARD, lake, out, overwrite=True, progress=interfere)
    assert read(out)["score"].to_list() == SCORES[20:]
    assert set(out.rglob("part-*")) == parts


def test_the_files_of_a_first_run_that_died_are_cleared(lake, out, monkeypatch):
    with monkeypatch.context() as dead:
        dead.setattr(Delta, "_transact", lambda *_: None)
        dead.setattr(Delta, "_flush_log", lambda _: None)
        dead.setattr(Delta, "_settle", lambda _: None)
        fs.run(CARD, lake, out, delta=True)
    fs.run(CARD, lake, out, delta=True)
    assert len(list(out.rglob("part-*"))) == 4


def test_in_a_bucket(lake, s3, tmp_path):
    out, access = f"{s3.url}/out.delta", {"storage_options": {**s3.options, "allow_http": "true"}}
    fs.run(CARD, lake, out, **access)
    with pytest.raises(fs.UsageError, match="lies inside"):
        fs.run(CARD, people(0), f"{out}/day=7", storage_options=s3.options)
    before = s3.contents()
    s3.server.refuses = lambda method, path: method == "PUT" and "_delta_log" in path
    with pytest.raises(fs.DataError) as caught:
        fs.run(OTHER_CARD, lake, out, overwrite=True, **access)
    assert SECRET not in str(caught.value)
    assert s3.contents() == before
    assert pl.read_delta(out, credential_provider=None, **access).sort("id")["score"].to_list() == SCORES
    fs.run(CARD, out, tmp_path / "again.parquet", keep=["id"], storage_options=s3.options)
    assert pl.read_parquet(tmp_path / "again.parquet")["score"].to_list() == SCORES


def clean_up_the_log(out):
    table = deltalake.DeltaTable(out)
    for value in "abc":
        table.alter.set_table_description(value)
    table.create_checkpoint()
    for commit in sorted((out / "_delta_log").glob("0*.json"))[:-1]:
        commit.unlink()
    deltalake.DeltaTable(out).vacuum(0, dry_run=False, enforce_retention_duration=False, full=True)


def test_ownership_and_history_outlive_the_log(lake, out):
    fs.run(CARD, lake, out, delta=True, incremental=True)
    clean_up_the_log(out)
    put(lake / "zone=z/a.parquet", people(40))
    assert fs.run(CARD, lake, out, incremental=True).files_scored == 1
    deltalake.write_deltalake(out, read(out).head(1).to_arrow(), mode="append")
    clean_up_the_log(out)
    with pytest.raises(fs.DataError, match="no longer holds"):
        fs.run(CARD, lake, out, incremental=True)
    with pytest.raises(fs.DataError, match="took"):
        fs.run(CARD, lake / "zone=z", out, append=True)


def test_statistics_and_typed_keys(tmp_path, out):
    put(tmp_path / "in/year=2027/day=2027-01-02/zone=05/a.parquet", people(0).with_columns(x=float("nan")))
    fs.run(CARD, tmp_path / "in", out, delta=True)
    assert read(out).select("year", "day", "zone").dtypes == [pl.Int64, pl.Date, pl.String]
    (file,) = pl.DataFrame(deltalake.DeltaTable(out).get_add_actions(flatten=True)).to_dicts()
    assert [file[name] for name in ("min.id", "max.score", "null_count.age", "min.home", "max.x")] == [
        0,
        14,
        1,
        "own",
        None,
    ]


@pytest.mark.parametrize("mode", ["incremental", "replace_partitions"])
def test_the_change_data_feed_stays_readable(lake, out, mode):
    fs.run(CARD, lake, out, delta=True, incremental=True)
    deltalake.DeltaTable(out).alter.set_table_properties({"delta.enableChangeDataFeed": "true"})
    put(lake / "zone=05/f0000.parquet", people(100))
    fs.run(CARD, lake if mode == "incremental" else lake / "zone=05", out, **{mode: True})
    changes = pl.DataFrame(deltalake.DeltaTable(out).load_cdf(starting_version=2).read_all())
    net = changes.group_by("id", "zone").agg((2 * (pl.col("_change_type") == "insert").cast(int) - 1).sum()).sort("id")
    assert [row for row in net.rows() if row[2]] == [
        (id, "05", 1 if id > 9 else -1) for id in (*range(10), *range(100, 110))
    ]


def test_the_record_names_the_version_that_was_read(tmp_path):
    for start in (0, 10):
        deltalake.write_deltalake(tmp_path / "table", people(start).to_arrow(), mode="append")
    fs.run(CARD, tmp_path / "table", tmp_path / "out")
    assert record_of(tmp_path / "out")["input_versions"] == {str(tmp_path / "table"): 1}
