"""Real runs in their own processes, that meet a signal or a full disk."""

import glob
import itertools
import os
import resource
import signal
import sys
import tempfile
import threading
import time

import fastscore.batch
import fastscore.report.run  # noqa: F401 (loaded once, by the fork server)
from fastscore.cli.app import invoke

STEPS = {"open", "os.mkdir", "os.rename", "os.link", "os.remove", "os.rmdir", "os.chmod", "fcntl.flock"}


def signalled_at_step(args, folder, number, step):
    """Send the signal just before the run's `step`-th change to the file system."""
    count = itertools.count()

    def watch(event, details):
        ours = event != "open" or str(details[0]).startswith(folder)
        if event in STEPS and ours and next(count) == step:
            os.kill(os.getpid(), number)

    sys.addaudithook(watch)
    _run(args)


def signalled_while_writing(args, staging, number):
    def watch():
        while not glob.glob("work/*", root_dir=staging):  # noqa: PTH207 (Path.glob fails if the folder goes)
            time.sleep(0.001)
        os.kill(os.getpid(), number)

    threading.Thread(target=watch, daemon=True).start()
    _run(args)


def with_room_for(args, size, scratch=None):
    tempfile.tempdir = scratch and str(scratch)
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    _run(args)


def _run(args):
    sys.dont_write_bytecode = True
    sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115, PTH123
    try:
        invoke([str(arg) for arg in args])
    except Exception:  # Python's status for a traceback is 1, like that of an error that is explained
        sys.exit(99)
