"""A table must stay like its baseline."""

import os
from dataclasses import dataclass, field

from gcor_cli.core.options import MAX_DRIFT
from gcor_cli.gate.case import Case
from gcor_cli.gate.changes import column_changes, comparable_pairs, pair_changes
from gcor_cli.gate.results import Finding, Outcome
from gcor_cli.gate.rules.rule import Rule
from gcor_cli.gate.survey import Survey


@dataclass(frozen=True)
class Drift(Rule):
    """No pair may move from the file `baseline` by more than both `limit` and sampling noise."""

    kind = "drift"
    baseline: str | os.PathLike[str]
    limit: float = field(default=MAX_DRIFT, kw_only=True)

    def judge(self, case: Case) -> Outcome:
        assert case.baseline
        survey, run = Survey.of(case.paired, case.baseline), case.paired.run
        old, new = case.baseline.selected_by(run.reading), survey.as_baseline()
        findings = [
            Finding(self, change.x, None, None, run.n, change.message)
            for change in column_changes(old, new)
            if change.kind != "added"
        ]
        for group in pair_changes(old, new, self.limit, case.unexempt):
            worst = group[0]
            lead = f"{worst.x!r} changed against {len(group):,} columns; most of all, " * (len(group) > 1)
            assert worst.y is not None
            at = tuple(map(survey.binned.names.index, (worst.x, worst.y)))
            n, method = int(survey.n[at]), {"k": int(survey.k[at])}
            findings.append(
                Finding(self, worst.x, worst.y, worst.size, n, lead + worst.message, method, group)
            )
        return Outcome(self, comparable_pairs(old, new, case.unexempt), findings)
