import json
import os
import pickle
import subprocess
import sys

import pytest

from fastscore import DataError, UsageError, sources
from tests.sources.files import listed, put, rows

MARKERS = ["_SUCCESS", "._SUCCESS.crc", ".a.parquet.crc", "_metadata", "_committed_7", "_tmp/a.parquet"]
SIDE_FILES = ["manifest.json", "README", "notes.txt", "b.parquet.tmp", "k=1_$folder$", ".staging/k=1/a.parquet"]


def test_markers_and_side_files_are_passed_over(tmp_path):
    for name in MARKERS + SIDE_FILES:
        put(tmp_path / name, b"not data")
    data = ["000000_0", "_day=1/c.parquet", "a.snappy.parquet", "b.parquet.gzip"]
    for name in data:
        put(tmp_path / name)
    assert listed(tmp_path) == listed(tmp_path, tmp_path / "*") == data
    assert rows(tmp_path).height == 4


def test_a_shell_may_pass_markers_along(tmp_path):
    assert listed(tmp_path, put(tmp_path / "_SUCCESS", b""), put(tmp_path / "_mine.parquet")) == ["_mine.parquet"]


def test_inputs_keep_their_order_and_are_read_once(tmp_path):
    a, b = put(tmp_path / "a.parquet"), put(tmp_path / "b.parquet")
    assert listed(tmp_path, b, tmp_path, a) == ["b.parquet", "a.parquet"]


def test_brackets_and_spaces_are_literal_where_they_exist(tmp_path):
    folder = tmp_path / "lake [1]"
    put(folder / "a [2] *.parquet", {"x": [1]})
    put(tmp_path / "lake 1" / "a 2 b.parquet", {"x": [2]})
    for path in (folder, folder / "a [2] *.parquet", folder / "*.parquet", folder.as_uri()):
        assert rows(path)["x"].to_list() == [1]
    assert rows(tmp_path / "lake [0-9]" / "*")["x"].to_list() == [2]


def test_globs_reach_into_folders(tmp_path):
    for name in ("a.parquet", "p/b.parquet", "p/q/c.parquet"):
        put(tmp_path / name)
    assert listed(tmp_path, tmp_path / "*.parquet") == ["a.parquet"]
    assert listed(tmp_path, tmp_path / "?") == ["p/b.parquet", "p/q/c.parquet"]
    assert listed(tmp_path, tmp_path / "**/*.parquet") == listed(tmp_path, tmp_path / "**") == listed(tmp_path)


def test_a_folder_of_two_formats_needs_a_choice(tmp_path):
    put(tmp_path / "a.parquet")
    put(tmp_path / "a.csv", b"x\n1\n")
    with pytest.raises(DataError, match="--format"):
        listed(tmp_path)
    assert listed(tmp_path, format="csv") == ["a.csv"]
    assert listed(tmp_path, format="parquet") == ["a.parquet"]


def test_a_named_file_without_a_known_suffix_is_told_by_its_start(tmp_path):
    files = sources.list_files([put(tmp_path / "000000_0"), put(tmp_path / "german.data", b"x\n1\n")])
    assert [type(file.format).__name__ for file in files] == ["Parquet", "Text"]


@pytest.mark.parametrize(("name", "fault"), [("gone", "does not exist"), ("*.parquet", "no data"), ("", "no data")])
def test_nothing_to_read_is_an_error(tmp_path, name, fault):
    with pytest.raises(DataError, match=fault):
        listed(tmp_path / name)


@pytest.mark.parametrize("data", [[], "", [1], 7, {"x": [1]}, "https://127.0.0.1/a.parquet"])
def test_what_is_no_input_is_a_bad_call(data):
    with pytest.raises(UsageError):
        sources.scan(data)


def test_links_are_followed_but_not_broken_ones_or_loops(tmp_path):
    put(tmp_path / "far" / "a.parquet")
    (lake := tmp_path / "lake").mkdir()
    (lake / "k=1").symlink_to(tmp_path / "far")
    assert rows(lake).to_dicts() == [{"x": 1, "k": "1"}]
    for target in (tmp_path / "gone", lake):
        (lake / "bad").symlink_to(target)
        with pytest.raises(DataError, match="lake/bad"):
            listed(lake)
        (lake / "bad").unlink()


def test_a_file_that_links_lead_to_twice_is_read_once(tmp_path):
    put(tmp_path / "2027-01-01/a.parquet")
    put(tmp_path / "day=2/a.parquet")
    (tmp_path / "latest").symlink_to("2027-01-01")
    (tmp_path / "0.parquet").symlink_to("2027-01-01/a.parquet")
    (tmp_path / "current").symlink_to("day=2")
    assert (
        listed(tmp_path) == listed(tmp_path, *sorted(tmp_path.iterdir())) == ["2027-01-01/a.parquet", "day=2/a.parquet"]
    )
    assert listed(tmp_path, tmp_path / "latest") == ["latest/a.parquet"]
    (tmp_path / "day=latest").symlink_to("day=2")
    with pytest.raises(DataError, match="one file in two partitions"):
        listed(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_table_saved_as_txt_is_data_and_other_text_is_mentioned(tmp_path, caplog, encoding):
    put(tmp_path / "a.csv", b"x,y\n1,2\n")
    put(tmp_path / "b.TXT", 'Export of May\r\n\r\nx\ty\r\n3\t"a\tb"\r\n'.encode(encoding))
    put(tmp_path / "c.json", b'{"x": 5, "y": 6}\n{"x": 7}\n')
    put(tmp_path / "notes.txt", b"Made in May, by hand.\nAsk the data team.\n")
    put(tmp_path / "manifest.json", b'{\n "files": 2,\n "by": "x"\n}\n')
    assert listed(tmp_path) == ["a.csv", "b.TXT", "c.json"]
    assert "notes.txt" in caplog.text
    assert "manifest.json" in caplog.text


def test_only_what_a_spark_stream_has_committed_is_read(tmp_path):
    def log(name, *files):
        lines = [json.dumps({"path": f"file:///moved/k=1/{file}.parquet", "action": "add"}) for file in files]
        put(tmp_path / "_spark_metadata" / name, "\n".join(["v1", *lines]).encode())

    for name in ("a", "b", "c", "orphan"):
        put(tmp_path / f"k=1/{name}.parquet")
    log("8", "b"), log("9.compact", "a", "b"), log("10", "c"), log(".11.tmp", "orphan")
    for paths in ([tmp_path], [tmp_path / "k=1"], [tmp_path / "*/*.parquet"], sorted(tmp_path.glob("k=1/*"))):
        assert listed(tmp_path, *paths) == ["k=1/a.parquet", "k=1/b.parquet", "k=1/c.parquet"]
    put(tmp_path / "_spark_metadata/11", b"v1\n{")
    with pytest.raises(DataError, match="_spark_metadata/11 is damaged"):
        listed(tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf8_is_refused(tmp_path):
    put(tmp_path / os.fsdecode(b"\xff.parquet"), b"")
    with pytest.raises(DataError, match="Rename"):
        listed(tmp_path)


def test_the_stamp_notices_a_rewrite_that_hides_its_time(tmp_path):
    path = put(tmp_path / "a.parquet", {"x": [1]})
    (before,), status = sources.list_files(path), path.stat()
    while path.stat().st_ctime_ns == status.st_ctime_ns:  # the kernel's clock is coarse
        put(path, {"x": [2]})
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    (after,) = sources.list_files(path)
    assert after.size == before.size
    assert after.stamp != before.stamp


def test_described_files_can_be_sent_to_workers(tmp_path):
    files = sources.describe(sources.list_files(put(tmp_path / "k=1" / "a.parquet")))
    assert pickle.loads(pickle.dumps(files)) == files


def test_local_parquet_loads_no_other_library(tmp_path):
    put(tmp_path / "k=1" / "a.parquet")
    code = "import sys; from fastscore import sources; sources.scan(sys.argv[1]).collect(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code, tmp_path], capture_output=True, text=True, check=True).stdout
    assert not {"pyarrow", "pandas", "obstore", "deltalake", "boto3"} & set(loaded.split())
