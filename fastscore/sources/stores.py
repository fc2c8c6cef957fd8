"""Access to object stores. obstore, Polars and deltalake all get the same settings from here."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeAlias

from fastscore.errors import DataError, UsageError
from fastscore.sources.files import is_url
from fastscore.sources.secrets import cause_of, cloud_variables, refuse_credentials

if TYPE_CHECKING:
    from obstore.store import ObjectStore

StorageOptions: TypeAlias = Mapping[str, str] | None

PARALLEL_REQUESTS = 16
_UPLOAD_BYTES = 16 << 20  # S3 takes 10,000 of these for an object
_LONGEST_REQUEST = "1h"
_TEMPORARY, _TRUSTED_SECONDS = ("access_key_id", "secret_access_key", "session_token"), 60
_S3 = ("s3", "s3a")
_SCHEMES = (*_S3, "gs", "az", "azure", "abfs", "abfss", "adl")
_OWN_LOGIN = {"access_key_id", "skip_signature", "web_identity_token_file"}
_CLIENT_KEYS = {
    "allow_http",
    "allow_invalid_certificates",
    "connect_timeout",
    "http1_only",
    "http2_only",
    "pool_idle_timeout",
    "pool_max_idle_per_host",
    "proxy_ca_certificate",
    "proxy_excludes",
    "proxy_url",
    "read_timeout",
    "timeout",
    "user_agent",
}


def library(name: str, extra: str) -> ModuleType:
    try:
        return import_module(name)
    except ImportError:
        raise UsageError(f'This needs {name}. In the fastscore checkout, run: pip install ".[{extra}]"') from None


def split(url: str) -> tuple[str, str]:
    """The bucket's URL and the key. The key is taken as it is: `%20` in it is three characters."""
    refuse_credentials(url)
    scheme, _, rest = url.partition("://")
    if scheme not in _SCHEMES:
        raise UsageError(f"{scheme}:// addresses are not supported. Use a local path, s3://, gs:// or az://.")
    bucket, _, key = rest.partition("/")
    return f"{scheme}://{bucket}", key.strip("/")


def settings(url: str, storage_options: StorageOptions) -> dict[str, str]:
    """The user's options, completed with the credentials that the AWS tools would use."""
    if not is_url(url):
        return {}
    options = {name.lower(): str(value) for name, value in (storage_options or {}).items()}
    if url.partition("://")[0] not in _S3:
        return options
    options = {name.removeprefix("aws_"): value for name, value in options.items()}
    profile = options.pop("profile", None)
    if profile or not (_OWN_LOGIN & options.keys() or any(f"AWS_{name.upper()}" in os.environ for name in _OWN_LOGIN)):
        options = _aws_login(profile or os.environ.get("AWS_PROFILE")) | options
    # The libraries know the endpoint by several names, and rank them differently.
    given = [options.pop(name, None) for name in ("endpoint_url_s3", "endpoint", "endpoint_url")]
    variables = [os.environ.get(name) for name in ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")]
    if endpoint := next(filter(None, given + variables), None):
        options = {"endpoint_url": endpoint, "allow_http": str(endpoint.startswith("http://")).lower()} | options
    return {name if name in {*_CLIENT_KEYS, "max_retries"} else f"aws_{name}": value for name, value in options.items()}


def polars_access(url: str, storage_options: StorageOptions) -> dict[str, Any]:
    """The keywords with which Polars scans or sinks `url`."""
    if not is_url(url):
        return {}
    found, renew = _renewable(url, storage_options)
    options = {name: int(value) if name == "max_retries" else value for name, value in found.items()}
    return {"storage_options": options, "credential_provider": renew and renew.for_polars}


def store_of(url: str, storage_options: StorageOptions, *, patient: bool = False) -> ObjectStore:
    """A client for the whole bucket of `url`. A `patient` one waits for a request that moves gigabytes."""
    bucket, _ = split(url)
    failure = library("obstore", "cloud").exceptions.BaseError
    try:
        options, renew = _renewable(url, storage_options)
        options = ({"timeout": _LONGEST_REQUEST} if patient else {}) | options
        return _client(bucket, frozenset(options.items()), renew, cloud_variables())
    except (failure, ValueError) as error:
        raise UsageError(f"{bucket}: {cause_of(error, storage_options)}. Check --storage-options.") from None


@dataclass(frozen=True)
class _Renewal:
    """Gives a client fresh keys during its work. botocore renews them at least ten minutes before they expire."""

    profile: str | None

    def for_polars(self) -> tuple[dict[str, str], int]:
        keys = _aws_login(self.profile)
        return {f"aws_{name}": keys[name] for name in _TEMPORARY}, int(time.time()) + _TRUSTED_SECONDS

    def for_obstore(self) -> dict[str, Any]:
        keys = _aws_login(self.profile)
        # obstore asks again five minutes before the time that it is given.
        until = datetime.now(UTC) + timedelta(minutes=5, seconds=_TRUSTED_SECONDS)
        return {name.removeprefix("session_"): keys[name] for name in _TEMPORARY} | {"expires_at": until}


def _renewable(url: str, storage_options: StorageOptions) -> tuple[dict[str, str], _Renewal | None]:
    """The settings, less any temporary keys that botocore found, and what renews those."""
    options, given = (
        settings(url, storage_options),
        {name.lower().removeprefix("aws_") for name in storage_options or ()},
    )
    if "aws_session_token" not in options or "session_token" in given:
        return options, None
    profile = next((value for name, value in (storage_options or {}).items() if name.lower().endswith("profile")), None)
    rest = {name: value for name, value in options.items() if name.removeprefix("aws_") not in _TEMPORARY}
    return rest, _Renewal(profile or os.environ.get("AWS_PROFILE"))


@contextmanager
def store_errors(url: str, action: str, storage_options: StorageOptions) -> Iterator[None]:
    """Turn a store's refusal into a message that holds no secret."""
    try:
        yield
    except (library("obstore", "cloud").exceptions.BaseError, OSError, ValueError) as error:
        remedy = " Check the address, the credentials and --storage-options." if is_url(url) else ""
        raise DataError(f"{url} cannot be {action}: {cause_of(error, storage_options)}.{remedy}") from None


def list_objects(url: str, storage_options: StorageOptions) -> list[dict[str, Any]]:
    """Every object under a folder, with its key as `path`."""
    bucket, prefix = split(url)
    try:
        return list(store_of(url, storage_options).list(prefix, chunk_size=1000).collect())  # type: ignore[arg-type]
    except library("obstore", "cloud").exceptions.InvalidPathError:  # one key such as a//b, which obstore cannot spell
        if bucket.partition("://")[0] not in _S3:
            raise
    options = settings(url, storage_options)
    keys = {f"aws_{name}": options.get(f"aws_{name}") for name in _TEMPORARY}
    unsigned = {"signature_version": library("botocore", "cloud").UNSIGNED} if "aws_skip_signature" in options else {}
    client = _aws_session(None).create_client(
        "s3",
        options.get("aws_region"),
        endpoint_url=options.get("aws_endpoint_url"),
        config=library("botocore.config", "cloud").Config(**unsigned),
        **keys,
    )
    pages = client.get_paginator("list_objects_v2").paginate(
        Bucket=bucket.partition("://")[2], Prefix=f"{prefix}/".lstrip("/")
    )
    return [
        {"path": each["Key"], "size": each["Size"], "e_tag": each["ETag"], "last_modified": each["LastModified"]}
        for page in pages
        for each in page.get("Contents", ())
        if each["Size"] or not each["Key"].endswith("/")
    ]


@contextmanager
def uploading(url: str, storage_options: StorageOptions) -> Iterator[Callable[[bytes], object]]:
    """Writes an object, which appears only if the block ends well."""
    with store_errors(url, "written", storage_options):
        store, key = store_of(url, storage_options, patient=True), split(url)[1]
        writer = library("obstore", "cloud").open_writer(store, key, buffer_size=_UPLOAD_BYTES, max_concurrency=4)
        yield writer.write
        writer.close()


@lru_cache(maxsize=8)
def _client(
    bucket: str, options: frozenset[tuple[str, str]], renew: _Renewal | None, _environment: Hashable
) -> ObjectStore:
    """Kept, with its connections, for as long as its settings and the environment stay the same."""
    config = dict(options)
    client = {name: config.pop(name) for name in _CLIENT_KEYS & config.keys()}
    retries = {"max_retries": int(config.pop("max_retries", 10))}
    provider = {"credential_provider": renew.for_obstore} if renew else {}
    stores = library("obstore.store", "cloud")
    store: ObjectStore = stores.from_url(bucket, config=config, client_options=client, retry_config=retries, **provider)
    return store


def _aws_login(profile: str | None) -> dict[str, str]:
    """Profiles, SSO and roles, which only botocore reads. It renews temporary keys, so ask before each use."""
    failures = library("botocore.exceptions", "cloud")
    try:
        session = _aws_session(profile)
        credentials = session.get_credentials()
        if credentials is None:
            raise failures.NoCredentialsError
        keys = credentials.get_frozen_credentials()
    except (failures.BotoCoreError, failures.ClientError) as error:
        raise UsageError(
            f"No AWS credentials: {cause_of(error, None)}. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or "
            "AWS_PROFILE; for a public bucket, pass --storage-options skip_signature=true."
        ) from None
    found = {
        "access_key_id": keys.access_key,
        "secret_access_key": keys.secret_key,
        "session_token": keys.token,
        "region": os.environ.get("AWS_REGION", session.get_config_variable("region")),
        "endpoint_url": session.get_scoped_config().get("endpoint_url"),
    }
    return {name: value for name, value in found.items() if value}


@cache
def _aws_session(profile: str | None) -> Any:
    return library("botocore.session", "cloud").Session(profile=profile)
