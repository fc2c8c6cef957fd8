"""OUT may not be, hold or lie inside an input, whatever links lead there."""

import os
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from fastscore.errors import UsageError
from fastscore.sources.local import link_follower


def resolved(path: str) -> str:
    """One spelling for each place."""
    if path == "-":
        return path
    return path.rstrip("/") if "://" in path else Path(os.path.realpath(path)).as_posix()


def check_apart(outs: Sequence[str]) -> None:
    if len(outs) > 1 and (outs[1] in ("", "-") or _on_one_branch(*(resolved(out).split("/") for out in outs))):
        raise UsageError(f"--rejects needs a place of its own, apart from OUT, and not {outs[1]!r}.")


def check_inputs(out: str, inputs: Iterable[str]) -> None:
    """Judge INPUT as it was given, a glob by all that it could come to match."""
    target = resolved(out).split("/")
    for given in inputs:
        if "-" not in (out, given) and _on_one_branch(target, resolved(given).split("/")):
            raise _overlap(out, given)


def check_files(out: str, inputs: Sequence[str], files: Iterable[str]) -> None:
    """Judge the files that were found, since a link inside an input folder can lead anywhere."""
    if out == "-" or "://" in out:
        return
    target = resolved(out) + "/"
    roots = tuple(
        f"{Path(spell(given)).as_posix()}/" for given in inputs for spell in (os.path.abspath, os.path.realpath)
    )
    followed = link_follower()

    def clashes(path: str) -> bool:
        real = followed(path) + "/"
        return real.startswith(target) or target.startswith(real)

    for file in files:
        if "://" in file:
            continue
        path = Path(file).absolute().as_posix()
        while True:
            if clashes(path):
                raise _overlap(out, file)
            path = path.rpartition("/")[0]
            if not path.startswith(roots):
                break


def _on_one_branch(target: Sequence[str], pattern: Sequence[str]) -> bool:
    for name, wanted in zip(target, pattern, strict=False):
        if wanted == "**":
            break
        if name != wanted and not fnmatchcase(name, wanted):
            return False
    return True


def _overlap(out: str, given: str) -> UsageError:
    return UsageError(f"OUT {out} is, holds or lies inside the input {given}. Choose an OUT apart from the inputs.")
