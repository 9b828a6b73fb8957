"""A check's findings, as the page shows them."""

from dataclasses import replace

from gcor_cli.analyses.report import FINDINGS_FOR_EACH_RULE
from gcor_cli.gate.results import Finding, Outcome, Verdict
from gcor_cli.present import findings


def verdict_data(verdict: Verdict, with_values: bool) -> dict[str, object]:
    rules = [_rule(verdict, outcome, with_values) for outcome in verdict.outcomes]
    rules.sort(key=lambda rule: (not rule["fails"], not rule["count"]))
    return {"line": findings.verdict_line(verdict), "time": verdict.time, "rules": rules}


def _rule(verdict: Verdict, outcome: Outcome, with_values: bool) -> dict[str, object]:
    return {
        "title": findings.title_of(outcome.rule, with_values),
        "kind": outcome.rule.kind,
        "fails": any(map(verdict.fails_on, outcome.findings)),
        "count": len(outcome.findings),
        "nearest": outcome.nearest and _finding(verdict, outcome.nearest, with_values),
        "findings": [
            _finding(verdict, finding, with_values) for finding in outcome.findings[:FINDINGS_FOR_EACH_RULE]
        ],
    }


def _finding(verdict: Verdict, finding: Finding, with_values: bool) -> dict[str, object]:
    if not with_values:
        history = None if finding.history and finding.history.tells_values else finding.history
        finding = replace(finding, group=None, history=history, examples=())
    return {
        "fails": verdict.fails_on(finding),
        "x": finding.x,
        "y": finding.y,
        "text": findings.details(finding),
        "history": findings.history_record(finding),
        # The command repeats --where and --null, which may hold values.
        "command": findings.explain_command(verdict, finding) if with_values else None,
    }
