"""One run's claim on an OUT in a bucket: an object that is made and renewed by conditional writes."""

import json
import os
import socket
import threading
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from obstore.exceptions import AlreadyExistsError, PreconditionError

from fastscore.batch.destinations.prefix import Prefix
from fastscore.errors import DataError, FastscoreError

LAPSES_AFTER = timedelta(minutes=2)
_RENEWAL_SECONDS = 20


class Lease:
    def __init__(self, home: Prefix, out: str) -> None:
        self._home = home
        self._key = home.key("lock")
        self._out = out
        self._turn = threading.Lock()
        self._released = threading.Event()

    def take(self) -> None:
        with self._home.errors("written"):
            try:
                held = self._home.store.get(self._key)
            except FileNotFoundError:
                self._write("create")
            else:
                meta = held.meta
                if datetime.now(UTC) - meta["last_modified"] < LAPSES_AFTER and _may_live(bytes(held.bytes())):
                    raise self._refusal()
                self._write(_version_of(meta))
        threading.Thread(target=self._keep_renewing, daemon=True).start()

    def renew(self) -> None:
        """Raises DataError if another run has taken over."""
        with self._turn, self._home.errors("written"):
            self._write(self._version)

    def release(self) -> None:
        self._released.set()
        with self._turn:
            self._home.delete(["lock"])

    def _keep_renewing(self) -> None:
        while not self._released.wait(_RENEWAL_SECONDS):
            with suppress(FastscoreError):  # the run finds out when it renews before it commits
                self.renew()

    def _write(self, condition: Any) -> None:
        # An ETag is a hash of the content, so each write must differ from the last.
        holder = {"host": socket.gethostname(), "process": os.getpid(), "nonce": os.urandom(8).hex()}
        content = json.dumps(holder).encode()
        try:
            self._version = _version_of(self._home.store.put(self._key, content, mode=condition))
        except (AlreadyExistsError, PreconditionError, FileNotFoundError):
            # A write that took effect but was answered with an error is tried again, and then meets itself.
            with suppress(FileNotFoundError):
                held = self._home.store.get(self._key)
                version = _version_of(held.meta)
                if bytes(held.bytes()) == content:
                    self._version = version
                    return
            raise self._refusal() from None

    def _refusal(self) -> DataError:
        return DataError(
            f"Another run is writing {self._out}. Wait for it to end, or choose another OUT. "
            "The claim of a run that died on another machine lapses after two minutes."
        )


def _version_of(stored: Mapping[str, Any]) -> dict[str, str]:
    return {name: stored[name] for name in ("e_tag", "version") if stored[name]}


def _may_live(lock: bytes) -> bool:
    holder = json.loads(lock)
    if holder["host"] != socket.gethostname() or not hasattr(os, "getpgid"):
        return True
    try:
        os.getpgid(holder["process"])
    except ProcessLookupError:
        return False
    return True
