"""A check's findings, as the page shows them."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from gcor_cli.analyses.report import FINDINGS_FOR_EACH_RULE
from gcor_cli.gate.results import Finding, Outcome, Verdict
from gcor_cli.present import findings


def verdict_data(verdict: Verdict, with_values: bool, groups: Mapping[str, str]) -> dict[str, object]:
    """Without values, a group goes by its title in `groups`."""
    rules = [_rule(verdict, outcome, with_values, groups) for outcome in verdict.outcomes]
    rules.sort(key=lambda rule: (not rule["fails"], not rule["count"]))
    return {"line": findings.verdict_line(verdict), "time": verdict.time, "rules": rules}


def _rule(
    verdict: Verdict, outcome: Outcome, with_values: bool, groups: Mapping[str, str]
) -> dict[str, object]:
    shown = partial(_finding, verdict, with_values, groups)
    return {
        "title": findings.title_of(outcome.rule, with_values),
        "kind": outcome.rule.kind,
        "fails": any(map(verdict.fails_on, outcome.findings)),
        "count": len(outcome.findings),
        "nearest": outcome.nearest and shown(outcome.nearest),
        "findings": list(map(shown, outcome.findings[:FINDINGS_FOR_EACH_RULE])),
    }


def _finding(
    verdict: Verdict, with_values: bool, groups: Mapping[str, str], finding: Finding
) -> dict[str, object]:
    place = ""
    if not with_values:
        place = "" if finding.group is None else f"{groups.get(finding.group, 'another group')}: "
        history = None if finding.history and finding.history.tells_values else finding.history
        finding = replace(finding, group=None, history=history, examples=(), detail=None)
    return {
        "fails": verdict.fails_on(finding),
        "x": finding.x,
        "y": finding.y,
        "text": place + findings.details(finding),
        "history": findings.history_record(finding),
        # The command repeats --where and --null, which may hold values.
        "command": findings.explain_command(verdict, finding) if with_values else None,
    }
