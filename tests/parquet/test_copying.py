"""Kept columns reach the output as the bytes that they were."""

import json
import uuid
from datetime import UTC, datetime

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from polars.testing import assert_frame_equal

import fastscore as fs
from fastscore.batch import kept
from fastscore.parquet.footer import Footer, InMemory, ending, footer_bytes
from fastscore.parquet.structs import FOOTER
from tests.batch.lakes import put
from tests.cases import card_from
from tests.conftest import SHARED
from tests.parquet.files import CARD, pages, parts_of, stored_types, varied

CONSTANT = card_from("items: {key: {levels: {a: 7}}}")
PUBLIC = sorted(path.name for path in SHARED.glob("data/parquet/*.parquet"))


def write_lake(folder, files=3, **options):
    folder.mkdir()
    for number in range(files):
        pq.write_table(varied(100, 100 * number), folder / f"{number}.parquet", row_group_size=40, **options)
    return sorted(folder.iterdir())


def edit_footer(path, edit):
    whole = path.read_bytes()
    footer = Footer(footer_bytes(InMemory(whole)))
    edit(footer.fields)
    path.write_bytes(whole[: -footer.length - 8] + ending(footer.fields, footer.key_values))


@pytest.mark.parametrize("out", ["out", "out.parquet"])
@pytest.mark.parametrize("name", PUBLIC or [None])
def test_every_public_file_goes_through_untouched(shared, tmp_path, name, out):
    path, out = tmp_path / "key=a" / name, tmp_path / out
    path.parent.mkdir()
    path.write_bytes((shared / "data/parquet" / name).read_bytes())
    summary = fs.run(CONSTANT, path.parent, out, prefix="new_")
    (part,) = parts_of(out)
    before, after = pq.read_table(path, partitioning=None), pq.read_table(part, partitioning=None)
    assert after["new_score"].to_pylist() == [7] * before.num_rows == [7] * summary.rows
    assert stored_types(path).items() <= stored_types(part).items()
    assert all(pages(part)[leaf] == stored for leaf, stored in pages(path).items())
    for column in before.column_names:
        assert after[column].cast(before[column].type).to_string() == before[column].to_string()
    for read in (pl.read_parquet, lambda file: duckdb.read_parquet(str(file), hive_partitioning=False).pl()):
        try:
            expected = read(path).drop(pl.selectors.datetime())  # Polars by itself cuts the years of INT96
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, duckdb.Error):
            continue
        assert all(column.equals(read(part)[column.name], check_dtypes=True) for column in expected)


@pytest.mark.parametrize(
    ("out", "options"),
    [
        ("out", {}),
        ("out.parquet", {}),
        ("out", {"incremental": True}),
        ("out.delta", {}),
        ("out", {"keep": ["person", "id"]}),
    ],
)
def test_copying_and_rewriting_give_one_table(tmp_path, monkeypatch, out, options):
    files = write_lake(tmp_path / "lake", compression="gzip")
    copied, rewritten = tmp_path / out, tmp_path / f"other_{out}"
    first = fs.run(CARD, files, copied, points=True, **options)
    monkeypatch.setattr(kept, "copyable", lambda *_, **__: {})
    second = fs.run(CARD, files, rewritten, points=True, **options)
    read = pl.read_delta if out.endswith("delta") else pl.read_parquet
    assert_frame_equal(read(copied).sort("id"), read(rewritten).sort("id"))
    assert first.cards == second.cards
    for leaf, stored in pages(*files).items():
        if leaf.partition(".")[0] in options.get("keep", varied(1).column_names):
            assert pages(*parts_of(copied))[leaf] == stored != pages(*parts_of(rewritten))[leaf]


@pytest.mark.parametrize("out", ["out", "out.parquet"])
def test_only_the_columns_that_differ_are_rewritten(tmp_path, out):
    first = pl.DataFrame({"x": [1, 2], "same": ["a", "b"], "n": pl.Series([1, 2], dtype=pl.Int8)})
    second = pl.DataFrame({"late": [True], "n": [2**40], "same": ["c"], "x": [3]})
    files = [
        put(tmp_path / f"lake/{name}.parquet", frame) for name, frame in (("a", first), ("b", first[:0]), ("c", second))
    ]
    fs.run(CARD, files, tmp_path / out)
    assert pl.read_parquet(tmp_path / out).drop("unscored").rows() == [
        (1, "a", 1, None, 0),
        (2, "b", 2, None, 1),
        (3, "c", 2**40, True, 1),
    ]
    assert pages(*parts_of(tmp_path / out))["same"] == pages(*files)["same"]


def test_a_host_of_tiny_row_groups_is_rewritten(tmp_path):
    pq.write_table(varied(1000), tmp_path / "in.parquet", row_group_size=10)
    fs.run(CARD, tmp_path / "in.parquet", tmp_path / "out.parquet")
    assert pq.read_metadata(tmp_path / "out.parquet").num_row_groups == 1


@pytest.fixture
def exotic(tmp_path):
    columns = (
        "range as x, uuid() as key, json_object('n', range) as doc, to_days(range::int) as span, "
        "range::variant as anything, 'POINT(1 2)'::geometry as place, time '01:02:03' as clock"
    )
    duckdb.sql(f"select {columns} from range(4)").write_parquet(str(path := tmp_path / "in.parquet"))
    return path


@pytest.mark.parametrize("out", ["out", "out.parquet"])
def test_types_that_polars_lacks_are_kept(exotic, tmp_path, out, caplog):
    fs.run(CARD, exotic, tmp_path / out)
    before, after = duckdb.read_parquet(str(exotic)), duckdb.read_parquet(str(tmp_path / out))
    assert list(map(str, after.types[:7])) == list(map(str, before.types))
    assert [row[:8] for row in after.fetchall()] == [(*row, row[0] >= 2) for row in before.fetchall()]
    assert not caplog.text


def test_a_rewrite_names_the_types_that_it_loses(exotic, tmp_path, caplog):
    fs.run(CARD, exotic, tmp_path / "out", partition_by=["score"])
    assert all(lost in caplog.text for lost in ("key (UUID) as Binary", "doc (JSON) as", "span (INTERVAL) as"))
    keys = pl.read_parquet(tmp_path / "out").sort("x")["key"]
    assert [(uuid.UUID(bytes=key),) for key in keys] == duckdb.sql(f"select key from '{exotic}'").fetchall()


def test_an_incremental_run_never_mixes_stored_types(tmp_path):
    required = pa.schema([pa.field("x", pa.int64(), nullable=False)])
    (tmp_path / "lake").mkdir()
    pq.write_table(pa.table({"x": [1]}, required), tmp_path / "lake/a.parquet")
    fs.run(CARD, tmp_path / "lake", tmp_path / "out", incremental=True)
    pq.write_table(pa.table({"x": [None, 3]}), tmp_path / "lake/b.parquet")
    fs.run(CARD, tmp_path / "lake", tmp_path / "out", incremental=True)
    assert all(pq.read_schema(path).field("x").nullable for path in (tmp_path / "out").iterdir())


def test_arrow_types_and_field_ids_survive(tmp_path):
    fields = [
        pa.field("x", pa.int64(), metadata={"PARQUET:field_id": "41", "unit": "m"}),
        pa.field("level", pa.dictionary(pa.int8(), pa.string())),
        pa.field("at", pa.timestamp("ms", "Asia/Tokyo")),
        pa.field("span", pa.duration("s")),
        pa.field("pair", pa.list_(pa.int32(), 2)),
    ]
    table = pa.table([[1], ["a"], [datetime(2020, 1, 1, tzinfo=UTC)], [5], [[1, 2]]], pa.schema(fields))
    pq.write_table(table, path := tmp_path / "in.parquet")
    fs.run(CARD, path, tmp_path / "out.parquet")
    found = pq.read_table(tmp_path / "out.parquet")
    assert found.select(table.column_names).equals(pq.read_table(path))
    assert found.schema.field("x").metadata == fields[0].metadata
    assert_frame_equal(pl.read_parquet(tmp_path / "out.parquet")[table.column_names], pl.read_parquet(path))


@pytest.mark.parametrize("out", ["out", "out.parquet", "out.delta"])
def test_nothing_of_a_column_that_is_left_out_remains(tmp_path, out):
    frame = pl.DataFrame({"id": [1, 2], "diagnosis": ["classified"] * 2, "x": [1, 3]}).to_pandas()
    table = pa.table(frame)
    table = table.replace_schema_metadata({**table.schema.metadata, "notes": "diagnosis is classified"})
    sorting = [pq.SortingColumn(1)]
    pq.write_table(table, tmp_path / "in.parquet", compression="none", write_page_index=True, sorting_columns=sorting)
    fs.run(CARD, tmp_path / "in.parquet", tmp_path / out, keep=["id", "x"])
    for path in [tmp_path / out] if out.endswith("parquet") else (tmp_path / out).glob("*.parquet"):
        assert b"classified" not in path.read_bytes()
        assert b"diagnosis" not in path.read_bytes() + pq.read_schema(path).serialize().to_pybytes()
        assert pq.read_table(path).to_pandas().columns.tolist() == ["id", "x", "score", "unscored"]


def test_entries_and_fields_that_we_do_not_know_pass_through(tmp_path):
    pq.write_table(pa.table({"x": [1]}, metadata={"lineage": "job 7"}), path := tmp_path / "in.parquet")
    whole = path.read_bytes()
    footer = footer_bytes(InMemory(whole))
    longer = footer[:-1] + b"\x08\xc6\x01\x06future\x00"  # field 99, of type binary
    path.write_bytes(whole[: -len(footer) - 8] + longer + len(longer).to_bytes(4, "little") + b"PAR1")
    fs.run(CARD, path, out := tmp_path / "out.parquet")
    written = footer_bytes(InMemory(out.read_bytes()))
    assert FOOTER.including(written).read(written)[0].field_99 == b"future"
    assert pq.read_metadata(out).metadata[b"lineage"] == b"job 7"


def test_geoparquet_describes_the_columns_that_remain(exotic, tmp_path):
    fs.run(CARD, exotic, tmp_path / "with.parquet", keep=["place"])
    fs.run(CARD, exotic, tmp_path / "without.parquet", keep=["x"])
    assert json.loads(pq.read_metadata(tmp_path / "with.parquet").metadata[b"geo"])["primary_column"] == "place"
    assert b"place" not in (tmp_path / "without.parquet").read_bytes()


@pytest.mark.parametrize(
    "damage",
    [{"data_page_offset": 10**9}, {"compressed_size": 10**9}, {"compressed_size": -1}, {"data_page_offset": 0}],
)
def test_a_chunk_that_lies_outside_its_file_is_refused(tmp_path, damage):
    (path,) = write_lake(tmp_path / "lake", files=1, use_dictionary=False)
    edit_footer(path, lambda fields: vars(fields.row_groups[1].chunks[2].metadata).update(damage))
    with pytest.raises(fs.DataError, match=r"0\.parquet cannot be read"):
        fs.run(CARD, path, tmp_path / "out")
    assert not (tmp_path / "out").exists()
