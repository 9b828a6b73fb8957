"""A check's verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rich.text import Text

from gcor_cli.core.result import counted
from gcor_cli.gate.results import Finding, Verdict
from gcor_cli.present import findings
from gcor_cli.present.terminal.parts import (
    GAP,
    Unbroken,
    fit,
    footer,
    width_of,
)
from gcor_cli.present.text import printable

NEEDS_NO_LOOK = ("held", "added", "rows", "duplicates", "unjudged")
PASS, FAIL, WARN = ("pass", "green"), ("FAIL", "bold red"), ("warn", "bold yellow")
OVER, ERROR = ("over", "green"), ("STOP", "bold red")


def view(verdict: Verdict, width: int) -> Iterator[Text]:
    for table in verdict.parts:
        if table.baseline:
            yield from _watched(table, with_name=bool(verdict.tables))
        elif not table.error:
            yield from _batches(table) if table.batches else _rules(table)
            yield Text()
    names = width_of(table.table or "" for table in verdict.tables)
    for table in verdict.tables:
        mark = ERROR if table.error else _mark(table, table.findings)
        line = findings.verdict_line(table).partition(": ")[2] + "; still learning" * bool(table.learning)
        yield Unbroken.assemble(mark, GAP, (fit(table.table or "", names), "bold"), GAP, printable(line))
    yield Text(
        printable(findings.verdict_line(verdict)), style="bold green" if verdict.passed else "bold red"
    )
    yield from (Text(printable(line), style="dim") for line in findings.remarks(verdict))
    if verdict.run.n:
        yield from footer(verdict.run)


def _watched(verdict: Verdict, with_name: bool) -> Iterator[Text]:
    shown = [*verdict.findings[: 3 * findings.MOST_SHOWN], *verdict.resolved]
    if shown and with_name:
        yield Text(printable(verdict.table or ""), style="bold")
    for finding in shown:
        is_over = finding.state in ("resolved", "accepted")
        when = {"new": f"new in {finding.since}", "ongoing": f"ongoing since {finding.since}"}.get(
            finding.state or "", f"{finding.state}, last seen in {finding.batch}"
        )
        rule = "" if finding.rule.kind == "drift" else f"{findings.title_of(finding.rule)}: "
        mark = OVER if is_over else _mark(verdict, [finding])
        yield Text.assemble(
            mark,
            GAP,
            printable(rule + findings.labelled(replace(finding, batch=None))),
            GAP,
            (printable(f"({when})"), "dim"),
        )
        show = findings.explain_command(verdict, finding) if verdict.run.n or verdict.sources else None
        for title, command in (("show", show), ("accept", findings.accept_command(verdict, finding))):
            if command and not is_over:
                yield Unbroken(f"      {title + ':':8}{printable(command)}", style="dim")
    if (rest := len(verdict.findings) + len(verdict.resolved) - len(shown)) > 0:
        yield Text(f"and {rest:,} more; --format json lists them all")
    if shown:
        yield Text()


def _rules(verdict: Verdict) -> Iterator[Text]:
    for outcome in sorted(verdict.outcomes, key=lambda outcome: not outcome.findings):
        title, judged = (
            printable(findings.title_of(outcome.rule)),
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
