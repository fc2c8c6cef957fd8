"""The real SQL engines, each as a function from (query, frame) jobs to their rows. A job's table is `table_INDEX`."""

import contextlib
import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import polars as pl
import pytest

DIALECTS = [
    "duckdb",
    "sqlite",
    pytest.param("postgres", marks=pytest.mark.xdist_group("postgres")),
    pytest.param("spark", marks=pytest.mark.xdist_group("spark")),
]


def close_to(values, **tolerance):
    return [None if value is None else pytest.approx(value, **tolerance) for value in values]


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def rows_of(cursor):
    return [dict(zip((column[0] for column in cursor.description), row, strict=True)) for row in cursor.fetchall()]


def run_duckdb(jobs):
    import duckdb

    with duckdb.connect(config={"threads": 1}) as connection:
        for index, (query, frame) in enumerate(jobs):
            connection.from_arrow(frame.to_arrow()).create(f"table_{index}")
            yield rows_of(connection.execute(query))


def run_sqlite(jobs):
    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        for index, (query, frame) in enumerate(jobs):
            connection.execute(f"CREATE TABLE table_{index} ({', '.join(map(quoted, frame.columns))})")
            rows = [
                [float(v) if hasattr(v, "quantize") else str(v) if hasattr(v, "year") else v for v in row]
                for row in frame.rows()
            ]
            connection.executemany(f"INSERT INTO table_{index} VALUES ({', '.join('?' * frame.width)})", rows)
            yield rows_of(connection.execute(query))


def run_postgres(connection, jobs):
    names = {pl.Float32: "real", pl.Float64: "float8", pl.Boolean: "boolean", pl.Int8: "smallint", pl.Int32: "integer"}
    names |= {pl.Date: "date", pl.Datetime: "timestamp"}

    def type_name(type):
        if getattr(type, "time_zone", None):
            return "timestamptz"
        return names.get(
            type.base_type(), "bigint" if type.is_integer() else "numeric" if type.is_decimal() else "text"
        )

    for index, (query, frame) in enumerate(jobs):
        with connection.transaction(force_rollback=True):
            columns = ", ".join(f"{quoted(name)} {type_name(type)}" for name, type in frame.schema.items())
            connection.execute(f"CREATE TEMP TABLE table_{index} ({columns})")
            with connection.cursor().copy(f"COPY table_{index} FROM STDIN") as copy:
                for row in frame.rows():
                    copy.write_row(row)
            rows = rows_of(connection.execute(query))
        yield rows


def run_spark(spark, jobs):
    from pyspark.sql.pandas.types import from_arrow_schema

    for index, (query, frame) in enumerate(jobs):
        table = frame.cast({pl.UInt32: pl.Int64}).to_arrow(compat_level=pl.CompatLevel.oldest())
        spark.createDataFrame(
            table, from_arrow_schema(table.schema, prefer_timestamp_ntz=True)
        ).createOrReplaceTempView(f"table_{index}")
        yield [row.asDict() for row in spark.sql(query).collect()]


@contextlib.contextmanager
def postgres_server():
    psycopg = pytest.importorskip("psycopg")
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not found:
        pytest.skip("PostgreSQL is not installed")
    user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        if user:
            shutil.chown(folder, user)

        def run(program, *args):
            subprocess.run(
                [found[-1].with_name(program), "-D", f"{folder}/data", *args],
                user=user,
                cwd=folder,
                check=True,
                stdout=subprocess.DEVNULL,
            )

        password = os.urandom(16).hex()
        Path(folder, "password").write_text(password)
        run(
            "initdb",
            "-U",
            "tester",
            "-A",
            "scram-sha-256",
            "--pwfile=password",
            "-E",
            "UTF8",
            "--locale=C",
            "--no-sync",
        )
        options = f"-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c fsync=off -c jit=off"
        run("pg_ctl", "-w", "-l", f"{folder}/log", "-o", options, "start")
        try:
            with psycopg.connect(
                host="127.0.0.1", port=port, user="tester", password=password, dbname="postgres"
            ) as connection:
                yield connection
        finally:
            run("pg_ctl", "-w", "-m", "immediate", "stop")


@contextlib.contextmanager
def spark_session(folder):
    sql = pytest.importorskip("pyspark.sql")
    if not shutil.which("java"):
        pytest.skip("Java is not installed")
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",  # short runs start sooner
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.warehouse.dir": str(folder),
        "spark.sql.codegen.wholeStage": "false",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        spark = sql.SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    try:
        yield spark
    finally:
        spark.stop()
