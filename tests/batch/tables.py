"""One kind of table that a platform owns, made and read with that kind's own library."""

import polars as pl
import pyarrow.dataset as ds
import pytest

from tests.batch.lakes import people, put

KINDS = ["folder", "bucket", "delta", "iceberg"]


def day(lake, number, start, rows=10, name="a"):
    return put(lake / f"day=2027-01-{number:02}" / f"{name}.parquet", people(start, rows)).parent


def arrow(frame):
    return frame.to_arrow(compat_level=pl.CompatLevel.oldest())


class Table:
    def __init__(self, kind, request, name="scores"):
        self.kind, self.name, self.folder = kind, name, request.getfixturevalue("tmp_path")
        self.out = str(self.folder / (f"{name}.delta" if kind == "delta" else name))
        if kind == "bucket":
            self.bucket = request.getfixturevalue("s3")
            self.out = f"{self.bucket.url}/{name}"
        if kind == "iceberg":
            self.catalog, self.out = request.getfixturevalue("catalog"), f"iceberg://lake/risk.{name}"

    def create(self, frame, keys=("day",)):
        if self.kind == "delta":
            pytest.importorskip("deltalake").write_deltalake(self.out, arrow(frame), partition_by=list(keys))
        elif self.kind == "iceberg":
            table = self.catalog.create_table(f"risk.{self.name}", arrow(frame).schema)
            with table.update_spec() as spec:
                for key in keys:
                    spec.add_identity(key)
            table.append(arrow(frame))
        else:
            local = self.folder / ("upload" if self.kind == "bucket" else self.name)
            ds.write_dataset(arrow(frame), local, format="parquet", partitioning=list(keys), partitioning_flavor="hive")
            for path in local.rglob("*.parquet") if self.kind == "bucket" else ():
                self.bucket.put(f"{self.name}/{path.relative_to(local)}", path.read_bytes())

    def read(self):
        if self.kind == "delta":
            return pl.read_delta(self.out).sort("id")
        if self.kind == "iceberg":
            return pl.DataFrame(self.catalog.load_table(f"risk.{self.name}").scan().to_arrow()).sort("id")
        access = {"storage_options": self.bucket.options, "credential_provider": None} if self.kind == "bucket" else {}
        return pl.read_parquet(f"{self.out}/", **access).sort("id")
