"""A check's verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rich.text import Text

from gcor_cli.gate.results import Finding, Verdict
from gcor_cli.present import findings
from gcor_cli.present.terminal.parts import (
    GAP,
    Unbroken,
    fit,
    footer,
    width_of,
)
from gcor_cli.present.text import counted, printable

NEEDS_NO_LOOK = ("held", "added", "rows", "duplicates", "unjudged")
PASS, FAIL, WARN = ("pass", "green"), ("FAIL", "bold red"), ("warn", "bold yellow")


def view(verdict: Verdict, width: int) -> Iterator[Text]:
    yield from _batches(verdict) if verdict.batches else _rules(verdict)
    yield Text()
    yield Text(findings.verdict_line(verdict), style="bold green" if verdict.passed else "bold red")
    for outcome in verdict.outcomes:
        yield from (Text(printable(line), style="dim") for line in findings.weak_lines(outcome))
    yield from footer(verdict.run)


def _rules(verdict: Verdict) -> Iterator[Text]:
    for outcome in sorted(verdict.outcomes, key=lambda outcome: not outcome.findings):
        title, judged = (
            printable(findings.rule_title(outcome)),
            f"{counted(outcome.judged, outcome.unit)} judged",
        )
        yield Text.assemble(_mark(verdict, outcome.findings), GAP, (title, "bold"), GAP, (judged, "dim"))
        for finding in outcome.findings[: findings.MOST_SHOWN]:
            yield Text.assemble(
                "  ", _warning(verdict, finding, outcome.findings), printable(findings.details(finding))
            )
            if finding.cause not in NEEDS_NO_LOOK:
                yield Unbroken(f"    {printable(findings.explain_command(verdict, finding))}", style="dim")
        if outcome.nearest:
            yield Text(f"  nearest: {printable(findings.details(outcome.nearest))}", style="dim")
        if (rest := len(outcome.findings) - findings.MOST_SHOWN) > 0:
            yield Text(f"  and {rest:,} more; --format json lists them all")


def _batches(verdict: Verdict) -> Iterator[Text]:
    """A line for each, with its first finding."""
    labels = width_of(batch.label for batch in verdict.batches)
    counts = width_of(counted(batch.n, "row") for batch in verdict.batches)
    for batch in verdict.batches:
        cells: list[str | tuple[str, str]] = [
            fit(batch.label, labels),
            GAP,
            (fit(counted(batch.n, "row"), counts, right=True), "dim"),
        ]
        if batch.findings:
            more = f" (and {len(batch.findings) - 1:,} more)" if batch.findings[1:] else ""
            cells += [GAP, printable(findings.labelled(replace(batch.findings[0], batch=None))) + more]
        yield Unbroken.assemble(_mark(verdict, batch.findings), GAP, *cells)


def _mark(verdict: Verdict, found: Sequence[Finding]) -> tuple[str, str]:
    return FAIL if any(map(verdict.fails_on, found)) else WARN if found else PASS


def _warning(verdict: Verdict, finding: Finding, found: Sequence[Finding]) -> tuple[str, str]:
    """Among failures, a mere warning says so."""
    return "warning: " * (_mark(verdict, found) != _mark(verdict, [finding])), "yellow"
