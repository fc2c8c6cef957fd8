"""The summary of a run, for the terminal."""

from typing import TYPE_CHECKING

from rich.console import Group, RenderableType

from fastscore.report.text import line, table

if TYPE_CHECKING:
    from fastscore.batch import Summary

_ITEMS_SHOWN = 20


def run_summary(summary: "Summary") -> RenderableType:
    files = f"{summary.files:,} file{'s' * (summary.files != 1)}"
    if summary.files_reused or summary.files_removed:
        files += (
            f" ({summary.files_scored:,} scored, {summary.files_reused:,} reused, {summary.files_removed:,} removed)"
        )
    out = "standard output" if summary.out == "-" else summary.out
    cards = [
        {"card": name, "scored": of.scored, "missing": of.missing, "invalid": of.invalid, "other": of.other}
        | ({"not applicable": of.not_applicable} if of.not_applicable else {})
        for name, of in summary.cards.items()
    ]
    items = [
        {"card": card, "item": name, "missing": item.missing, "invalid": item.invalid, "other": item.other}
        for card, counts in summary.cards.items()
        for name, item in counts.items.items()
        if item.missing or item.invalid or item.other
    ]
    parts = [line(f"{out}: {summary.rows:,} rows from {files} in {summary.seconds:.2f} s\n", "bold"), table(cards)]
    if items:
        parts.append(table(items[:_ITEMS_SHOWN], "Rows with a missing, invalid or other value, by item"))
    if len(items) > _ITEMS_SHOWN:
        parts.append(line(f"{len(items) - _ITEMS_SHOWN:,} more items have such rows; --json lists them all."))
    if summary.rejected:
        parts.append(line(f"{summary.rejected:,} unscored rows went to the table of rejects."))
    if summary.empty_keys:
        parts.append(line(f"{summary.empty_keys:,} rows have empty text for a key, and are in its null partition."))
    return Group(*parts)
