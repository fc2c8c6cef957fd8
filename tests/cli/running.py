"""Run the program in this process, as a shell would."""

import contextlib
import io
import json
import signal
from typing import NamedTuple

import pytest

from fastscore.cli.app import invoke


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


def fastscore(*args):
    out, err = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True) for _ in range(2))
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err), pytest.raises(SystemExit) as stop:
        handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            invoke([str(arg) for arg in args])
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
    return Outcome(stop.value.code or 0, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())
