"""Access to object stores. obstore, Polars and deltalake all get the same settings from here."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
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
    options = {
        name: int(value) if name == "max_retries" else value for name, value in settings(url, storage_options).items()
    }
    return {"storage_options": options, "credential_provider": None}


def store_of(url: str, storage_options: StorageOptions) -> ObjectStore:
    """A client for the whole bucket of `url`."""
    bucket, _ = split(url)
    failure = library("obstore", "cloud").exceptions.BaseError
    try:
        return _client(bucket, frozenset(settings(url, storage_options).items()), cloud_variables())
    except (failure, ValueError) as error:
        raise UsageError(f"{bucket}: {cause_of(error, storage_options)}. Check --storage-options.") from None


@contextmanager
def store_errors(url: str, action: str, storage_options: StorageOptions) -> Iterator[None]:
    """Turn a store's refusal into a message that holds no secret."""
    try:
        yield
    except (library("obstore", "cloud").exceptions.BaseError, OSError, ValueError) as error:
        remedy = " Check the address, the credentials and --storage-options." if is_url(url) else ""
        raise DataError(f"{url} cannot be {action}: {cause_of(error, storage_options)}.{remedy}") from None


@contextmanager
def uploading(url: str, storage_options: StorageOptions) -> Iterator[Callable[[bytes], object]]:
    """Writes an object, which appears only if the block ends well."""
    with store_errors(url, "written", storage_options):
        store, key = store_of(url, storage_options), split(url)[1]
        writer = library("obstore", "cloud").open_writer(store, key, buffer_size=_UPLOAD_BYTES, max_concurrency=4)
        yield writer.write
        writer.close()


@lru_cache(maxsize=8)
def _client(bucket: str, options: frozenset[tuple[str, str]], _environment: Hashable) -> ObjectStore:
    """Kept, with its connections, for as long as its settings and the environment stay the same."""
    config = dict(options)
    client = {name: config.pop(name) for name in _CLIENT_KEYS & config.keys()}
    retries = {"max_retries": int(config.pop("max_retries", 10))}
    stores = library("obstore.store", "cloud")
    store: ObjectStore = stores.from_url(bucket, config=config, client_options=client, retry_config=retries)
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
