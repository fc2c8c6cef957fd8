"""fastscore run"""

import json
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer
from typer import Option

from fastscore.cli.options import CardPath, Json, comma_list, reads_data
from fastscore.cli.output import console, print_json, print_message, print_result
from fastscore.errors import FastscoreError


class Interrupted(FastscoreError):
    def __init__(self, exit_status: int) -> None:
        super().__init__("Interrupted.")
        self.exit_status = exit_status


@reads_data
def command(
    card: CardPath,
    data: Annotated[
        list[str], typer.Argument(metavar="INPUT...", help="Files, folders, globs or URLs; - is standard input.")
    ],
    out: Annotated[
        str,
        Option(
            "--out",
            "-o",
            metavar="OUT",
            help="A directory, a .parquet, .csv or .xlsx file, a table, or - for standard output.",
        ),
    ],
    keep: Annotated[list[str] | None, Option(metavar="COL,...", help="Input columns to keep. Default: all.")] = None,
    points: Annotated[bool, Option("--points", help="Add what each item earned.")] = False,
    reasons: Annotated[int, Option(metavar="K", help="Add the K main reasons.")] = 0,
    prefix: Annotated[str, Option(metavar="TEXT", help="Put this before the name of each new column.")] = "",
    max_invalid: Annotated[
        float, Option(metavar="SHARE", help="Stop if a larger share of the rows holds an invalid value.")
    ] = 0.0,
    max_missing: Annotated[
        float | None, Option(metavar="SHARE", help="Stop if any item is missing in a larger share of the rows.")
    ] = None,
    max_jump: Annotated[
        float, Option(metavar="SHARE", help="Stop if an item's share of missing or of other values rises by more.")
    ] = 0.5,
    max_shrink: Annotated[
        float, Option(metavar="SHARE", help="Stop if OUT, made from the same INPUT, would lose more of its rows.")
    ] = 0.5,
    partition_by: Annotated[
        list[str] | None, Option(metavar="COL,...", help="Partition OUT by these columns, not by the input's keys.")
    ] = None,
    replace_partitions: Annotated[
        bool, Option("--replace-partitions", help="Replace the partitions that this run produces, and leave the rest.")
    ] = False,
    append: Annotated[bool, Option("--append", help="Add rows, unless OUT has taken these files before.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace all of an existing OUT.")] = False,
    incremental: Annotated[
        bool,
        Option("--incremental", help="Score only new and changed files, drop the rows of deleted ones, and resume."),
    ] = False,
    rejects: Annotated[
        str | None, Option(metavar="PATH", help="Write unscored rows here, with all their columns, and not to OUT.")
    ] = None,
    stamp: Annotated[
        bool, Option("--stamp", help="Add the card's hash, the run's id and the time as columns.")
    ] = False,
    delta: Annotated[bool, Option("--delta", help="Write OUT as a Delta table.")] = False,
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler; local starts one.")
    ] = None,
    as_json: Json = False,
    **read: Any,
) -> None:
    """Score files, and publish the output when it is complete and has passed the gates.

    Examples:
      fastscore run card.yaml lake/ -o scored/ --keep id
      fastscore run card.yaml lake/ -o nightly/ --incremental --json
      fastscore run card.yaml lake/region=north -o by_region/ --replace-partitions --stamp
      fastscore run card.yaml applicants.csv -o scored.csv --points
    """

    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy's idle threads would spin on the cores that a run needs
    from fastscore.batch import run

    with _stoppable(), _progress() as progress:
        summary = run(
            card,
            data,
            out,
            keep=comma_list(keep),
            points=points,
            reasons=reasons,
            prefix=prefix,
            max_invalid=max_invalid,
            max_missing=max_missing,
            max_jump=max_jump,
            max_shrink=max_shrink,
            partition_by=comma_list(partition_by),
            overwrite=overwrite,
            incremental=incremental,
            replace_partitions=replace_partitions,
            append=append,
            rejects=rejects,
            stamp=stamp,
            delta=delta,
            cluster=cluster,
            progress=progress if out != "-" else None,
            on_publish=_ignore_signals,
            **read,
        )
    if as_json:
        result = {"status": "ok", **summary.to_dict()}
        print_message(json.dumps(result)) if out == "-" else print_json(result)  # standard output may hold the rows
    else:
        from fastscore.report.run import run_summary

        (console(stderr=True).print if out == "-" else print_result)(run_summary(summary))


@contextmanager
def _stoppable() -> Iterator[None]:
    """Make SIGTERM do what Ctrl-C does: stop the queries, which listen for SIGINT alone, and clean up."""
    status = 128 + signal.SIGINT

    def stop(number: int, _: object) -> None:
        nonlocal status
        status = 128 + number
        signal.signal(number, signal.SIG_IGN)  # a second one would cut the clean-up short
        signal.raise_signal(signal.SIGINT)
        raise KeyboardInterrupt  # a shell starts its background jobs with SIGINT ignored

    signal.signal(signal.SIGTERM, stop)
    try:
        yield
    except KeyboardInterrupt:
        raise Interrupted(status) from None


def _ignore_signals() -> None:
    """From the publish on, the run is as good as done, and its exit status must say so."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)


@contextmanager
def _progress() -> Iterator[Callable[[int, int], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    columns = ("Scoring", BarColumn(), "{task.percentage:>3.0f}%", TimeElapsedColumn())
    bar = Progress(*columns, console=console(stderr=True), transient=True)
    task = bar.add_task("Scoring", total=None)

    def show(done: int, whole: int) -> None:
        bar.start()
        bar.update(task, completed=done, total=whole if done else None)

    try:
        yield show
    finally:
        bar.stop()
