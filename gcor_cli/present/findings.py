"""The words and fields of a check's findings, which its formats share."""

import shlex
from dataclasses import fields

import polars as pl

from gcor_cli.present.text import counted
from gcor_cli.results import Change, Diff, Finding, Outcome, Verdict
from gcor_cli.rules import Leak, PairRule
from gcor_cli.settings import Settings

# For people, each rule's first findings stand for the rest.
MOST_SHOWN = 10
NOT_FOR_EXPLAIN = ("k", "engine", "threads", "memory", "scheduler", "estimator", "columns", "exclude")


def verdict_line(verdict: Verdict) -> str:
    errors = sum(map(verdict.fails_on, verdict.findings))
    counts = [
        counted(count, noun)
        for count, noun in ((errors, "error"), (len(verdict.findings) - errors, "warning"))
        if count
    ]
    rules = counted(len(verdict.outcomes), "rule")
    return f"{'Passed' if verdict.passed else 'Failed'}: {', '.join(counts) or 'no findings'} from {rules}"


def rule_title(outcome: Outcome) -> str:
    rule = outcome.rule
    subject = " ".join((rule.kind, rule.x, rule.y) if isinstance(rule, PairRule) else rule.subject)
    return subject if rule.name is None else f"{rule.name} ({subject})"


def details(finding: Finding) -> str:
    limit = f", limit {finding.rule.limit:g}" if finding.changes else ""
    return f"{finding.message} (n = {finding.n:,}{limit})"


def explain_command(verdict: Verdict, finding: Finding) -> str:
    """The command that shows why, with the options that read the table the same way."""
    settings, is_leak = verdict.run.settings, isinstance(finding.rule, Leak)
    options = [] if finding.k is None else ["-k", str(finding.k)]
    for setting in fields(Settings):
        name, value = setting.name.replace("_", "-"), getattr(settings, setting.name)
        if value == setting.default or name in NOT_FOR_EXPLAIN or (is_leak and name == "missing"):
            continue
        if isinstance(value, bool):
            options.append(f"--{name}" if value else f"--no-{name}")
        else:
            options += [f"--{name}={item}" for item in (value if setting.default == () else [value])]
    sources = list(verdict.sources) or ["FILE"]
    command, operands = (
        ("columns", sources) if finding.y is None else ("explain", [*sources, finding.x, finding.y])
    )
    if any(operand.startswith("-") and operand != "-" for operand in operands):
        return shlex.join(["gcor", command, *options, "--", *operands])
    return shlex.join(["gcor", command, *operands, *options])


def finding_record(verdict: Verdict, finding: Finding) -> dict[str, object]:
    rule = finding.rule
    return {
        "rule": rule.kind,
        "name": rule.name,
        "severity": rule.severity,
        "x": finding.x,
        "y": finding.y,
        "value": finding.value,
        "limit": rule.limit,
        "n": finding.n,
        "message": finding.message,
        "explain": explain_command(verdict, finding),
    }


def change_record(change: Change) -> dict[str, object]:
    delta = None if change.before is None or change.after is None else change.after - change.before
    scores = {"before": change.before, "after": change.after, "delta": delta}
    return {"change": change.kind, "x": change.x, "y": change.y, **scores, "message": change.message}


def findings_table(verdict: Verdict) -> pl.DataFrame:
    texts = dict.fromkeys(("rule", "name", "severity", "x", "y"), pl.String)
    schema = {
        **texts,
        "value": pl.Float64,
        "limit": pl.Float64,
        "n": pl.Int64,
        "message": pl.String,
        "explain": pl.String,
    }
    return pl.DataFrame([finding_record(verdict, finding) for finding in verdict.findings], schema=schema)


def changes_table(diff: Diff) -> pl.DataFrame:
    texts, scores = (
        dict.fromkeys(("change", "x", "y"), pl.String),
        dict.fromkeys(("before", "after", "delta"), pl.Float64),
    )
    return pl.DataFrame(
        [change_record(change) for change in diff.changes], schema={**texts, **scores, "message": pl.String}
    )


def diff_summary(diff: Diff) -> list[str]:
    lines = [
        f"{name!r} changed against {count:,} columns."
        for name, count in list(diff.suspects.items())[:MOST_SHOWN]
    ]
    return [
        *lines,
        f"{counted(len(diff.changes), 'change')} beyond {diff.limit:g} and sampling noise, in "
        f"{counted(diff.compared, 'pair')} compared, from {diff.old_n:,} rows to {diff.run.n:,}.",
    ]
