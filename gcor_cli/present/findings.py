"""The words and fields of a check's findings, which its formats share."""

import re
import shlex
from collections import Counter

import polars as pl

from gcor_cli.core.names import listed
from gcor_cli.core.options import DEFAULTS
from gcor_cli.core.result import counted
from gcor_cli.gate.results import BatchVerdict, Change, Diff, Finding, Stated, Verdict, all_of
from gcor_cli.present.text import flag_for, in_flags

# For people, each rule's first findings stand for the rest.
MOST_SHOWN = 10
MOST_ROWS = 100
NOT_FOR_EXPLAIN = ("estimator", "columns", "exclude")
OF_THE_STRUCTURE = ("formula", "together")
FINDING_FIELDS = (
    "rule name severity x y value limit n message explain cause batch group table state since accept"
)
CHANGE_FIELDS = "change x y before after delta message"


def verdict_line(verdict: Verdict) -> str:
    if verdict.error:
        return f"Could not run: {verdict.error}"
    if verdict.tables:
        broken = sum(own.error is not None for own in verdict.tables)
        failed, tables = (
            sum(not own.passed for own in verdict.tables) - broken,
            counted(len(verdict.tables), "table"),
        )
        word = "Failed" if failed else "Could not run" if broken else "Passed"
        return f"{word}: {failed:,} of {tables} failed" + f", and {broken:,} could not be checked" * (
            broken > 0
        )
    errors = sum(map(verdict.fails_on, verdict.findings))
    counts = [
        counted(count, noun)
        for count, noun in ((errors, "error"), (len(verdict.findings) - errors, "warning"))
        if count
    ]
    rules = counted(len(verdict.outcomes), "rule")
    line = f"{'Passed' if verdict.passed else 'Failed'}: {', '.join(counts) or 'no findings'} from {rules}"
    if verdict.baseline:
        states = Counter(own.state for own in (*verdict.findings, *verdict.resolved))
        changes = ", ".join(f"{count:,} {state}" for state, count in states.items()) or "no findings"
        count = sum(batch.n > 0 for batch in verdict.batches)
        judged = f"; {count:,} batches judged" * (count > 1)
        return f"{'Passed' if verdict.passed else 'Failed'}: {changes}{judged}"
    if not verdict.batches:
        return line
    passes = [batch.passed for batch in verdict.batches]
    unjudged = f", and {passes.count(None):,} could not be judged" * (None in passes)
    return f"{line}; {passes.count(False):,} of {len(passes):,} batches failed{unjudged}"


def remarks(verdict: Verdict) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for name, reason in (weak for outcome in verdict.outcomes for weak in outcome.weak.items()):
        by_reason.setdefault(reason, []).append(name)
    lines = [f"Guarded only weakly ({reason}): {listed(names)}." for reason, names in by_reason.items()]
    if verdict.baseline and not verdict.batches and verdict.past:
        lines.append(f"No batch was judged now. The last was {verdict.past[-1].label}.")
    return [*lines, f"{verdict.learning}."] if verdict.learning else lines


def title_of(rule: Stated, with_values: bool = True) -> str:
    subject = " ".join(rule.subject if with_values else rule.public_subject)
    return subject if rule.name is None else f"{rule.name} ({subject})"


def labelled(finding: Finding) -> str:
    """Its message, after the batch and the group that it was found in."""
    group = None if finding.group is None else f"group {finding.group!r}"
    return ": ".join(filter(None, (finding.batch, group, _message(finding))))


def _message(finding: Finding) -> str:
    """A batch or a group that was not judged quotes the library's error, which names parameters."""
    rule = finding.rule
    if finding.detail:
        return f"{finding.message}. {in_flags(finding.detail)}"
    is_an_error = finding.cause == "unjudged"
    return (
        in_flags(finding.message, {type(rule).__name__: rule.kind}) if is_an_error else with_examples(finding)
    )


def with_examples(own: Finding | Change) -> str:
    return f"{own.message}; such as {listed(own.examples)}" if own.examples else own.message


def details(finding: Finding) -> str:
    if finding.rows is not None or finding.cause in ("rows", "unjudged", "late", "error"):
        return labelled(finding)
    limit = f", limit {finding.limit:g}" if finding.changes else ""
    return f"{labelled(finding)} (n = {finding.n:,}{limit})"


def explain_command(verdict: Verdict, finding: Finding) -> str:
    """The command that shows why, with the options that read the table the same way."""
    run, options, baseline = verdict.run, [], verdict.baseline or finding.rule.baseline_file
    if verdict.baseline and (
        finding.cause in ("stale", "late", "error") or not verdict.sources or not finding.n
    ):
        return _for_a_shell(["gcor", "status", f"--baseline={baseline}"])
    given = {**vars(run.method), "k": None, **vars(run.reading), **finding.method}
    given["categorical"] = (*run.reading.categorical, *finding.method.get("categorical", ()))
    given["where"] = all_of(given["where"], finding.scope)
    for name, value in given.items():
        flag = flag_for(name)
        is_unused = finding.cause in OF_THE_STRUCTURE and name in vars(run.method)
        if value == DEFAULTS[name] or name in NOT_FOR_EXPLAIN or is_unused:
            continue
        if name == "k" or isinstance(value, bool):
            options += [flag, str(value)] if name == "k" else [flag if value else f"--no-{name}"]
        else:
            options += [f"{flag}={item}" for item in (value if DEFAULTS[name] == () else [value])]
    command, operands = "columns", [finding.file] if finding.file else list(verdict.sources) or ["FILE"]
    if finding.rule.is_exact:
        command, options = (
            "check",
            [flag_for(finding.rule.kind), *finding.rule.subject[1:], *options, "--bad-rows=bad.csv"],
        )
    elif finding.cause in OF_THE_STRUCTURE:
        command, options = "structure", [*options, *["--bad-rows=bad.csv"] * (finding.cause == "formula")]
    elif finding.x is not None and finding.y is not None:
        command, operands = "explain", [*operands, finding.x, finding.y]
    elif finding.x is not None and finding.cause != "vanished" and finding.rule.kind == "drift":
        options.append(f"--columns={finding.x}")
    elif finding.cause in ("rows", "duplicates"):
        command, options = "check", [f"--baseline={baseline}", *options]
    if any(operand.startswith("-") and operand != "-" for operand in operands):
        return _for_a_shell(["gcor", command, *options, "--", *operands])
    return _for_a_shell(["gcor", command, *operands, *options])


def _for_a_shell(words: list[str]) -> str:
    """SQL is full of single quotes, which read better within double ones."""
    return " ".join(
        '"' + word.replace('"', '\\"') + '"'
        if "'" in word and not re.search(r"[$`\\!]", word)
        else shlex.quote(word)
        for word in words
    )


def accept_command(verdict: Verdict, finding: Finding) -> str | None:
    if not finding.is_open or finding.cause == "error":
        return None
    # A stated rule's columns may have findings of their own.
    column = [f"--column={finding.x}"] * (finding.x is not None)
    cause = [f"--cause={finding.cause or finding.rule.kind}"] * (not column or finding.rule.kind != "drift")
    return _for_a_shell(["gcor", "accept", f"--baseline={verdict.baseline}", *column, *cause])


def commands(verdict: Verdict, finding: Finding) -> list[str]:
    return list(filter(None, (explain_command(verdict, finding), accept_command(verdict, finding))))


def finding_record(verdict: Verdict, finding: Finding) -> dict[str, object]:
    rule = finding.rule
    return {
        "rule": rule.kind,
        "name": rule.name,
        "severity": finding.severity,
        "x": finding.x,
        "y": finding.y,
        "value": finding.value,
        "limit": finding.limit,
        "n": finding.n,
        "message": _message(finding),
        "explain": explain_command(verdict, finding),
        "cause": finding.cause,
        "batch": finding.batch,
        "group": finding.group,
        "table": verdict.table,
        "state": finding.state,
        "since": finding.since,
        "accept": accept_command(verdict, finding),
    }


def finding_document(verdict: Verdict, finding: Finding) -> dict[str, object]:
    """Its record, and what a flat table has no place for."""
    return finding_record(verdict, finding) | {
        "changes": [change_record(change) for change in finding.changes],
        "history": history_record(finding),
        "rows": None if finding.rows is None else finding.rows[:MOST_ROWS].tolist(),
    }


def history_record(finding: Finding) -> dict[str, object] | None:
    fields = ("statistic", "values", "low", "high", "value")
    return None if finding.history is None else {name: getattr(finding.history, name) for name in fields}


def batch_record(batch: BatchVerdict) -> dict[str, object]:
    return {"batch": batch.label, "n": batch.n, "passed": batch.passed, "findings": len(batch.findings)}


def change_record(change: Change) -> dict[str, object]:
    delta = None if change.before is None or change.after is None else change.after - change.before
    scores = {"before": change.before, "after": change.after, "delta": delta}
    return {"change": change.kind, "x": change.x, "y": change.y, **scores, "message": with_examples(change)}


def members(result: Verdict | Diff) -> dict[str, object]:
    """Those of its JSON, beside the settings."""
    if isinstance(result, Diff):
        counts = {"old_n": result.old_n, "max_drift": result.limit, "compared": result.compared}
        return counts | {"suspects": result.suspects, "changes": list(map(change_record, result.changes))}
    rules = [
        {
            "rule": outcome.rule.kind,
            "name": outcome.rule.name,
            "judged": outcome.judged,
            "findings": len(outcome.findings),
            "weak": dict(outcome.weak),
            "nearest": outcome.nearest and finding_record(table, outcome.nearest),
        }
        for table in result.parts
        for outcome in table.outcomes
    ]
    return {
        "passed": result.passed,
        "table": result.table,
        "time": result.time,
        "error": result.error,
        "tables": [
            {"table": own.table, "passed": own.passed, "error": own.error, "n": own.run.n}
            for own in result.tables
        ],
        "rules": rules,
        "findings": [finding_document(table, own) for table in result.parts for own in table.findings],
        "resolved": [finding_document(table, own) for table in result.parts for own in table.resolved],
        "batches": [
            batch_record(batch) | {"table": table.table} for table in result.parts for batch in table.batches
        ],
    }


def as_frame(result: Verdict | Diff) -> pl.DataFrame:
    if isinstance(result, Verdict):
        errors = [
            {"rule": "error", "severity": "error", "message": verdict_line(own), "table": own.table}
            for own in result.parts
            if own.error
        ]
        found = [
            finding_record(table, own) for table in result.parts for own in (*table.findings, *table.resolved)
        ]
        records, fields = [*errors, *found], FINDING_FIELDS
    else:
        records, fields = [change_record(change) for change in result.changes], CHANGE_FIELDS
    types = {"n": int} | dict.fromkeys(("value", "limit", "before", "after", "delta"), float)
    return pl.DataFrame(records, {name: types.get(name, str) for name in fields.split()})


def diff_summary(diff: Diff) -> list[str]:
    lines = [
        f"{name!r} changed against {count:,} columns."
        for name, count in list(diff.suspects.items())[:MOST_SHOWN]
    ]
    return [
        *lines,
        f"{counted(len(diff.changes), 'change')}, from {diff.old_n:,} rows to {diff.run.n:,}. Of "
        f"{counted(diff.compared, 'pair')} compared, {sum(own.is_of_a_score for own in diff.changes):,} "
        f"moved beyond {diff.limit:g} and sampling noise.",
    ]
