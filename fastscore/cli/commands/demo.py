"""fastscore demo"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from fastscore.cli.output import print_message, print_result

_NEXT = """\
fastscore check card.yaml lake/
fastscore run card.yaml applicants.csv -o scored.csv --points --reasons 2
fastscore evaluate card.yaml lake/ --target defaulted
fastscore fit applicants.csv --target defaulted --method points -o fitted.yaml
fastscore drift fitted.yaml lake/"""


def command(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to put the files.")] = Path("fastscore-demo"),
) -> None:
    """Make a small synthetic lake and a card, score it, and fit a second card.

    The folder gets card.yaml, lake/, applicants.csv and scores/. The demo can be run again, and never writes over a
    file of yours.

    Examples:
      fastscore demo
      fastscore demo /tmp/try-fastscore
    """
    import polars as pl

    from fastscore.cli.demo.folder import fill
    from fastscore.report.card import card_sheet
    from fastscore.report.run import run_summary
    from fastscore.report.text import line, table

    folder = folder.expanduser()
    fill(folder)
    from fastscore.batch import run
    from fastscore.card import load
    from fastscore.fitting import fit

    card, scores = load(folder / "card.yaml"), folder / "scores"
    print_result(line(f"1. A card: {folder / 'card.yaml'}\n", "bold"), *card_sheet(card))

    # An incremental run refuses a folder that any other run or program wrote, and has nothing to do a second time.
    summary = run(card, folder / "lake", scores, keep=["id"], reasons=2, incremental=True)
    first = pl.scan_parquet(scores, glob=False).sort("id").head(5).drop("unscored").collect()
    print_result(line(f"2. The scores of {folder / 'lake'}\n", "bold"), run_summary(summary), table(first))

    print_message("Fitting. The first fit after an install compiles the search for cuts, which takes a moment.")
    predictors = ["age", "debt", "late_payments", "housing"]
    kerby = fit(folder / "applicants.csv", target="defaulted", method="kerby", columns=predictors)
    print_result(line(f"3. A Kerby card, fitted to {folder / 'applicants.csv'}\n", "bold"), *card_sheet(kerby))

    print_result(line("Try next:", "bold"))
    print("\n".join(f"  {step}" for step in (f"cd {shlex.quote(str(folder))}", *_NEXT.splitlines())))
