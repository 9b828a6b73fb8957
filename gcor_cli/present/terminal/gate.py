"""A check's verdict, and the changes between two tables."""

from collections.abc import Iterator

from rich.table import Table
from rich.text import Text

from gcor_cli.core.options import TOP_PAIRS
from gcor_cli.gate.results import Change, Diff, Verdict
from gcor_cli.present import findings
from gcor_cli.present.terminal.parts import (
    GAP,
    Unbroken,
    footer,
    heading,
    score,
    table,
)
from gcor_cli.present.text import counted, printable


def verdict_view(verdict: Verdict, width: int) -> Iterator[Text]:
    for outcome in sorted(verdict.outcomes, key=lambda outcome: not outcome.findings):
        if not outcome.findings:
            mark = "pass", "green"
        else:
            mark = ("FAIL", "bold red") if verdict.fails_on(outcome.findings[0]) else ("warn", "bold yellow")
        title = printable(findings.rule_title(outcome))
        yield Text.assemble(
            mark, GAP, (title, "bold"), GAP, (f"{counted(outcome.judged, 'pair')} judged", "dim")
        )
        for finding in outcome.findings[: findings.MOST_SHOWN]:
            yield Text(f"  {printable(findings.details(finding))}")
            yield Unbroken(f"    {printable(findings.explain_command(verdict, finding))}", style="dim")
        if outcome.nearest:
            yield Text(f"  nearest: {printable(findings.details(outcome.nearest))}", style="dim")
        if (rest := len(outcome.findings) - findings.MOST_SHOWN) > 0:
            yield Text(f"  and {rest:,} more; --format json lists them all")
    yield Text()
    yield Text(findings.verdict_line(verdict), style="bold green" if verdict.passed else "bold red")
    yield from footer(verdict.run)


def diff_view(diff: Diff, width: int) -> Iterator[Text | Table]:
    yield from map(heading, findings.diff_summary(diff))
    yield from (Text(f"{printable(change.message)}.") for change in diff.changes if change.y is None)
    pairs = [change for change in diff.changes if change.y is not None]
    if shown := pairs[:TOP_PAIRS]:
        yield Text()
        yield table(
            ["x", "y", "before", "after", "change"], map(_row, shown), lambda title: title not in "xy"
        )
    if len(pairs) > len(shown):
        yield Text(f"and {len(pairs) - len(shown):,} more; --format csv lists them all")
    yield from footer(diff.run)


def _row(change: Change) -> list[str]:
    assert change.y is not None and change.before is not None and change.after is not None
    what = f"{change.after - change.before:+.2f}" if change.kind == "moved" else change.kind
    return [change.x, change.y, score(change.before), score(change.after), what]
