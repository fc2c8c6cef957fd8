# ruff: noqa: F811 (the imported fixtures are used as arguments)
import traceback

import polars as pl
import pytest

from fastscore import DataError, UsageError, sources
from fastscore.sources import stores
from tests.sources.files import listed, rows
from tests.sources.s3 import KEY_ID, SECRET, s3, s3_server  # noqa: F401

ONE = pl.DataFrame({"x": [1]})


def test_a_lake_with_markers_and_awkward_keys(s3):
    s3.put("a [1]/k=05/a.parquet", ONE)
    s3.put("a [1]/k=a%20b%2F é#/a.parquet", pl.DataFrame({"x": [2]}))
    s3.put("a [1]2/other.parquet", ONE)
    for name in ("", "k=05/", "_SUCCESS", "_tmp/a.parquet", "k=05/.a.parquet.crc"):
        s3.put(f"a [1]/{name}", b"")
    for path in ("a [1]", "a [1]/", "a [1]/*/a.parquet", "a [1]/**/*.parquet", "a [1]/k=*"):
        assert rows(f"{s3.url}/{path}", storage_options=s3.options).rows() == [(1, "05"), (2, "a b/ é#")]
    assert rows(f"{s3.url}/a [1]/k=05/a.parquet", storage_options=s3.options).rows() == [(1, "05")]


def test_listings_are_paged(s3):
    names = [f"lake/{number:04}.parquet" for number in range(1005)]
    for name in names:
        s3.put(name, b"x")
    assert listed(s3.url, f"{s3.url}/lake", storage_options=s3.options) == names
    assert any("continuation-token" in path for _, path in s3.server.requests)


def test_a_long_footer_and_a_text_file(s3):
    wide = pl.DataFrame({f"column {number}": [number] for number in range(1000)})
    s3.put("wide.parquet", wide)
    s3.put("k=05/a.csv", b"x,y\n007,a\n")
    assert rows(f"{s3.url}/wide.parquet", storage_options=s3.options).equals(wide)
    assert rows(f"{s3.url}/k=05", storage_options=s3.options).rows() == [("007", "a", "05")]


@pytest.mark.parametrize("content", [b"", b"PAR1 cut short"])
def test_a_bad_object_is_named(s3, content):
    s3.put("lake/a.parquet", ONE)
    s3.put("lake/b.parquet", content)
    with pytest.raises(DataError, match=r"lake/b\.parquet"):
        sources.Scans(f"{s3.url}/lake", read={"storage_options": s3.options})


def test_an_empty_object_is_not_taken_for_a_folder(s3):
    s3.put("lake/000000_0", ONE)
    for folder in ("lake/", "lake/later/", "lake/t.parquet/"):
        s3.put(folder, b"")
    assert rows(f"{s3.url}/lake", storage_options=s3.options).equals(ONE)
    s3.put("lake/000001_0", b"")
    with pytest.raises(DataError, match="000001_0 is empty"):
        rows(f"{s3.url}/lake", storage_options=s3.options)


@pytest.mark.parametrize("path", ["", "/table/data", "/table/data/a.parquet"])
@pytest.mark.parametrize("marker", ["_delta_log/0.json", "metadata/v1.metadata.json"])
def test_a_table_is_never_scanned_as_loose_files(s3, path, marker):
    s3.put("table/data/a.parquet", ONE)
    s3.put(f"table/{marker}", b"{}")
    with pytest.raises(DataError, match="table, whose files"):
        sources.list_files(s3.url + path, read={"storage_options": s3.options})


def test_options_of_the_connection_are_text_like_the_others(s3):
    s3.put("a.parquet", ONE)
    assert rows(s3.url, storage_options={**s3.options, "timeout": "60s", "max_retries": "3"}).equals(ONE)


def test_credentials_from_the_environment(s3):
    s3.put("a.parquet", ONE)
    assert rows(s3.url).equals(ONE)


def test_credentials_from_a_profile(s3, tmp_path):
    s3.put("a.parquet", ONE)
    keys = "aws_access_key_id = PROFILEKEY\naws_secret_access_key = profile-secret\n"
    (tmp_path / "aws-credentials").write_text(f"[nightly]\n{keys}")
    options = {"profile": "nightly", "endpoint": s3.server.endpoint, "region": "us-east-1"}
    assert stores.settings(s3.url, options)["aws_access_key_id"] == "PROFILEKEY"
    assert rows(s3.url, storage_options=options).equals(ONE)
    with pytest.raises(UsageError, match="daily"):
        rows(s3.url, storage_options={**options, "profile": "daily"})


def test_a_policy_may_allow_just_the_input(s3):
    s3.put("team/lake/a.parquet", ONE)
    s3.server.refuses = lambda method, path: "lake" not in path
    assert rows(f"{s3.url}/team/lake", storage_options=s3.options).equals(ONE)


@pytest.mark.parametrize("refused", ["lake", "list-type", "a.parquet"])
def test_a_refusal_shows_no_secret(s3, refused):
    s3.put("lake/a.parquet", ONE)
    s3.server.refuses = lambda method, path: refused in path
    with pytest.raises(DataError, match="lake") as caught:
        rows(f"{s3.url}/lake", storage_options=s3.options)
    shown = "".join(traceback.format_exception(caught.value))
    assert SECRET not in shown
    assert KEY_ID not in shown


@pytest.mark.parametrize("url", ["s3://me:hun/ter2@bucket/a", "s3://bucket/a?X-Amz-Signature=hun/ter2"])
def test_an_address_with_credentials_is_refused_unprinted(s3, url):
    with pytest.raises(UsageError, match="holds credentials") as caught:
        sources.list_files(url, read={"storage_options": s3.options})
    assert "ter2" not in str(caught.value)


def test_an_unknown_option_or_bucket_is_named(s3):
    with pytest.raises(UsageError, match="colour"):
        sources.list_files(s3.url, read={"storage_options": {**s3.options, "colour": "red"}})
    with pytest.raises(DataError, match="NoSuchBucket"):
        sources.list_files("s3://no-such-bucket/lake", read={"storage_options": s3.options})
