import subprocess
import sys

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.batch.lakes import CARD

PEAK = """
import sys, fastscore
fastscore.run(*sys.argv[1:4], partition_by=sys.argv[4:])
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_slow_sink_does_not_make_rows_pile_up_in_memory(tmp_path, monkeypatch):
    monkeypatch.setenv("POLARS_MAX_THREADS", "2")
    CARD.save(tmp_path / "card.yaml")
    ages = pl.LazyFrame().select(age=pl.int_range(12_000_000) % 90)
    ages.with_columns(home=pl.lit("own")).sink_parquet(tmp_path / "in.parquet")
    call = [sys.executable, "-c", PEAK, "card.yaml", "in.parquet", "out.csv"]
    kilobytes = int(subprocess.run(call, cwd=tmp_path, capture_output=True, check=True).stdout)
    (tmp_path / "out.csv").unlink()
    assert kilobytes < 300_000  # the scored rows take 770 MB


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("way", [["out"], ["out", "band"], ["out.csv"]], ids=["copied", "partitioned", "csv"])
def test_wide_rows_do_not_fill_the_memory(tmp_path, monkeypatch, way):
    monkeypatch.setenv("POLARS_MAX_THREADS", "2")
    CARD.save(tmp_path / "card.yaml")
    rows = 50_000
    notes = pa.array((f"{row:020}" * 1000 for row in range(rows)), pa.large_string())  # 1 GB
    pq.write_table(
        pa.table({"age": np.arange(rows) % 90, "home": ["own"] * rows, "notes": notes}), tmp_path / "in.parquet"
    )
    call = [sys.executable, "-c", PEAK, "card.yaml", "in.parquet", *way]
    kilobytes = int(subprocess.run(call, cwd=tmp_path, capture_output=True, check=True).stdout)
    (tmp_path / "out.csv").unlink(missing_ok=True)
    assert kilobytes < 800_000
