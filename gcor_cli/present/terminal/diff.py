"""The changes between two tables."""

from collections.abc import Iterator

from rich.table import Table
from rich.text import Text

from gcor_cli.core.options import TOP_PAIRS
from gcor_cli.gate.results import Change, Diff
from gcor_cli.present import findings
from gcor_cli.present.terminal.parts import (
    footer,
    heading,
    score,
    table,
)
from gcor_cli.present.text import printable


def view(diff: Diff, width: int) -> Iterator[Text | Table]:
    yield from map(heading, findings.diff_summary(diff))
    yield from (
        Text(f"{printable(findings.with_examples(own))}.") for own in diff.changes if not own.is_of_a_score
    )
    pairs = [change for change in diff.changes if change.is_of_a_score]
    if shown := pairs[:TOP_PAIRS]:
        yield Text()
        yield table(
            ["x", "y", "before", "after", "change"], map(_row, shown), lambda title: title not in ("x", "y")
        )
    if len(pairs) > len(shown):
        yield Text(f"and {len(pairs) - len(shown):,} more; --format csv lists them all")
    yield from footer(diff.run)


def _row(change: Change) -> list[str]:
    assert change.x and change.y and change.before is not None and change.after is not None
    what = f"{change.after - change.before:+.2f}" if change.kind == "moved" else change.kind
    return [change.x, change.y, score(change.before), score(change.after), what]
