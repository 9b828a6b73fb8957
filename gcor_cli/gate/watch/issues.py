"""Following findings from batch to batch, and showing those that a baseline remembers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from gcor_cli.gate.baseline.model import SETTLED, WHOLE, Baseline
from gcor_cli.gate.baseline.state import Issue
from gcor_cli.gate.results import BatchVerdict, Finding, Outcome, Stated, Verdict
from gcor_cli.gate.statistics import STATISTICS
from gcor_cli.gate.tracks import batch_names, history_of, past_points, rows_of


@dataclass(frozen=True)
class Remembered(Stated):
    """A rule that is known only from a baseline's file."""

    words: Sequence[str]

    @property
    def kind(self) -> str:  # type: ignore[override]
        return self.words[0]

    @property
    def subject(self) -> tuple[str, ...]:
        return tuple(self.words)


def issue_of(finding: Finding, batch: str, baseline: Baseline, is_strict: bool) -> Issue:
    history = finding.history
    return Issue(
        rule=finding.rule.public_subject,
        rule_name=finding.rule.name,
        cause=finding.cause,
        x=finding.x,
        y=finding.y,
        group=finding.group_digest
        or (None if finding.group is None else baseline.group_digest(finding.group)),
        # An error may quote a value.
        message="not judged" if finding.cause == "unjudged" else finding.message,
        severity="error" if is_strict else finding.severity,
        since=batch,
        until=batch,
        rows=finding.n,
        value=history.value if history and not history.tells_values else None if history else finding.value,
        low=history.low if history else None,
        high=history.high if history else finding.limit,
        columns=finding.blamed,
        keys=finding.keys,
        scope=finding.scope if finding.group is None else None,
    )


class Ledger:
    """What is open, and what happened to each finding in this run."""

    def __init__(self, issues: Sequence[Issue]) -> None:
        self.open = [replace(own, state="ongoing") if own.state == "new" else own for own in issues]
        self.closed: list[Issue] = []
        self.findings: dict[int, Finding] = {}
        """By the id of the issue: the finding as it was last made, with what the file may not hold."""

    def update(self, found: Sequence[tuple[Issue, Finding]], was_judged: Callable[[Issue], bool]) -> None:
        before, self.open = self.open, []
        for issue, finding in found:
            if old := next((own for own in before if own.is_like(issue)), None):
                before.remove(old)
                issue = replace(issue, since=old.since, state=old.state)
            self.open.append(issue)
            self.findings[id(issue)] = finding
        for issue in before:
            (self.closed if was_judged(issue) else self.open).append(issue)

    @property
    def reported(self) -> list[Issue]:
        """One that came and went within this run is both new and resolved."""
        brief = [own for own in self.closed if own.state == "new"]
        ended = [replace(own, state="resolved") for own in self.closed if own.state != "accepted"]
        return [*brief, *(own for own in self.open if own.state != "accepted"), *ended]


def with_issues(
    verdict: Verdict, baseline: Baseline, issues: Sequence[Issue], made: dict[int, Finding]
) -> Verdict:
    """The verdict's outcomes give the rules, and how much each judged."""
    outcomes = {
        (own.rule.public_subject, own.rule.name): replace(own, findings=[]) for own in verdict.outcomes
    }
    resolved = []
    for issue in issues:
        key = tuple(issue.rule), issue.rule_name
        rule = (
            outcomes[key].rule if key in outcomes else Remembered(issue.rule, name=issue.rule_name, limit=0)
        )
        finding = made.get(id(issue)) or _finding(issue, rule, baseline)
        is_open = replace(issue, state="resolved") not in issues
        finding = replace(finding, is_open=is_open, state=issue.state, since=issue.since, batch=issue.until)
        if issue.state == "resolved":
            resolved.append(finding)
        else:
            own = outcomes.get(key) or Outcome(rule, 0, [])
            outcomes[key] = replace(own, findings=[*own.findings, finding], nearest=None)
    learned = baseline.real_batches
    past = zip(batch_names(baseline), rows_of(baseline.records[WHOLE]), baseline.batches, strict=True)
    return replace(
        verdict,
        outcomes=list(outcomes.values()),
        resolved=resolved,
        past=[
            BatchVerdict(name, rows, not own.has_failed, []) for name, rows, own in past if not own.is_part
        ],
        learning=f"Still learning: {learned} of {SETTLED} batches, so its limits are wide"
        if learned < SETTLED
        else None,
    )


def _finding(issue: Issue, rule: Stated, baseline: Baseline) -> Finding:
    record, history = baseline.records.get(issue.group or WHOLE), None
    if record and issue.keys and issue.cause == STATISTICS[(key := issue.keys[0]).statistic].cause:
        points = past_points(key, record, baseline)
        if values := [own.value for own in points if own.is_failed and own.value is not None]:
            history = history_of(key, record, issue.low, issue.high, values[-1], points)
    return Finding(
        rule,
        issue.x,
        issue.y,
        history.value if history else issue.value,
        issue.rows,
        issue.message,
        is_warning=issue.severity != "error",
        cause=issue.cause,
        history=history,
        scope=issue.scope,
        group=issue.group and baseline.labels.get(issue.group, f"({issue.group})"),
    )
