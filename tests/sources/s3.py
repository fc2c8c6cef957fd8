"""A real S3 server on loopback. Every client gets its endpoint, a region and dummy credentials."""

import io
import logging
import os
import threading
import uuid
from dataclasses import dataclass, field

import polars as pl
import pytest

KEY_ID, SECRET = "AKIDUMMYFORTESTS", "dummy-secret-for-tests"


class Server:
    """moto, behind a gate that lets a test watch requests and refuse them."""

    def __init__(self):
        from moto.server import create_backend_app
        from werkzeug.serving import make_server

        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self.refuses = lambda method, path: False
        self.intercept = None  # given a request and what would answer it, it may answer in its place
        self.requests = []
        self._app, self._turn = create_backend_app("s3"), threading.Lock()
        self.http = make_server("127.0.0.1", 0, self._answer, threaded=True)
        self.endpoint = f"http://127.0.0.1:{self.http.port}"
        threading.Thread(target=self.http.serve_forever, daemon=True).start()

    def _answer(self, request, respond):
        method, path = request["REQUEST_METHOD"], f"{request['PATH_INFO']}?{request['QUERY_STRING']}"
        if self.intercept and (answer := self.intercept(request, lambda: list(self._app(request, lambda *_: None)))):
            respond(answer, [("Content-Length", "0")])
            return []
        with self._turn:
            self.requests.append((method, path))
            if not self.refuses(method, path):
                return self._app(request, respond)
        respond("403 Forbidden", [("Content-Type", "application/xml")])
        # Like S3, it echoes credentials in its refusals.
        return [f"<Error><Code>AccessDenied</Code><Message>No for {KEY_ID} {SECRET}</Message></Error>".encode()]


@dataclass
class Bucket:
    server: Server
    name: str = field(default_factory=lambda: f"bucket-{uuid.uuid4().hex[:8]}")

    def __post_init__(self):
        from moto.core import DEFAULT_ACCOUNT_ID
        from moto.s3.models import s3_backends

        # Tests look at the server's own state, which no code under test can colour.
        self._backend = s3_backends[DEFAULT_ACCOUNT_ID]["aws"]
        self._objects = self._backend.create_bucket(self.name, "us-east-1").keys
        self.url = f"s3://{self.name}"
        self.options = {
            "aws_endpoint_url": self.server.endpoint,
            "aws_region": "us-east-1",
            "aws_access_key_id": KEY_ID,
            "aws_secret_access_key": SECRET,
        }

    def put(self, key, content):
        if isinstance(content, pl.DataFrame):
            content.write_parquet(buffer := io.BytesIO())
            content = buffer.getvalue()
        self._backend.put_object(self.name, key, content)

    def restore(self, contents):
        for key in list(self._objects):
            self._backend.delete_object(self.name, key)
        for key, content in contents.items():
            self.put(key, content)

    def contents(self, prefix=""):
        return {key: self._objects[key].value for key in sorted(self._objects) if key.startswith(prefix)}


@pytest.fixture(scope="session")
def s3_server():
    pytest.importorskip("moto")
    pytest.importorskip("obstore")
    server = Server()
    yield server
    server.http.shutdown()


@pytest.fixture
def s3(s3_server, monkeypatch, tmp_path):
    """An empty bucket. The environment holds the same settings, so no client is left to look for others."""
    bucket = Bucket(s3_server)
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in bucket.options.items():
        monkeypatch.setenv(name.upper(), value)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_METADATA_ENDPOINT", s3_server.endpoint)
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "aws-config"))
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "aws-credentials"))
    s3_server.refuses = lambda method, path: False
    s3_server.intercept = None
    s3_server.requests.clear()
    return bucket
