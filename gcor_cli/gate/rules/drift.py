"""A table must stay like its baseline."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from gcor_cli.core.errors import GcorError
from gcor_cli.core.options import MAX_DRIFT
from gcor_cli.engine.dataset import Dataset
from gcor_cli.gate.case import Case, Exemptions
from gcor_cli.gate.changes import column_changes, comparable_pairs, pair_changes
from gcor_cli.gate.learned.batches import Batches
from gcor_cli.gate.learned.judge import Judge, Ruling
from gcor_cli.gate.learned.past import Past
from gcor_cli.gate.learned.series import FEWEST_ROWS
from gcor_cli.gate.learned.wording import TITLES, Cause
from gcor_cli.gate.results import Finding, History, Outcome
from gcor_cli.gate.rules.rule import Rule
from gcor_cli.gate.snapshot import Snapshot
from gcor_cli.gate.survey import Survey, survey_like


@dataclass(frozen=True)
class Drift(Rule):
    """Nothing may break that held in the batches of the file `baseline`.

    With a `limit`, no pair may move by more than both that and sampling noise. A file of format 1 has no
    batches, so it always has a limit.
    """

    kind = "drift"
    reads_values = True
    baseline: str | os.PathLike[str]
    limit: float | None = field(default=None, kw_only=True)  # type: ignore[assignment]

    def judge(self, case: Case) -> Outcome:
        """Against a file of format 1."""
        assert case.baseline
        rule = replace(self, limit=MAX_DRIFT) if self.limit is None else self
        survey = Survey.of(case.paired, case.baseline.snapshot)
        old, n = case.baseline.snapshot.selected_by(case.paired.run.reading), case.paired.run.n
        findings = [
            Finding(rule, change.x, None, None, n, change.message, cause=change.kind)
            for change in column_changes(old, survey.snapshot)
            if change.kind != "added"
        ]
        moves = rule._moves(old, survey, case.exemptions)
        return replace(moves, findings=[*findings, *moves.findings])

    def judge_batches(
        self, dataset: Dataset, batches: Batches, past: Past, scores: Snapshot, exemptions: Exemptions
    ) -> Iterator[Outcome | GcorError]:
        """For each batch, its outcome or why it has none."""
        if not past.parts:
            scores = scores.only(lambda name: name in past.columns and past.columns[name].role == "steady")
        for batch, rulings in enumerate(Judge(dataset, past, exemptions.covers).rulings(batches)):
            findings = [self._finding(cause, ruling, past) for ruling in rulings for cause in ruling.causes]
            findings.sort(key=lambda finding: finding.is_warning)
            outcome = Outcome(self, sum(ruling.judged for ruling in rulings), findings, unit="statistic")
            is_failed = not all(finding.is_warning for finding in findings)
            if (rows := rulings[0].rows) < FEWEST_ROWS:
                yield (
                    outcome
                    if is_failed
                    else GcorError(f"Too few rows to judge: {rows}, where {FEWEST_ROWS} are needed.")
                )
            elif self.limit is None or any(finding.cause == "rows" for finding in findings):
                yield outcome
            else:
                own = dataset if len(batches) == 1 else dataset.where(batches.rows_of(batch))
                try:
                    yield self._with_moves(outcome, own, scores, exemptions)
                except GcorError as error:
                    yield error

    def _with_moves(
        self, outcome: Outcome, dataset: Dataset, old: Snapshot, exemptions: Exemptions
    ) -> Outcome:
        """Those of the columns that have no finding yet."""
        blamed = {finding.x for finding in outcome.findings if not finding.is_warning}
        old = old.selected_by(dataset.table.reading).only(lambda name: name not in blamed)
        moves = self._moves(old, survey_like(dataset, old), exemptions)
        findings = sorted([*outcome.findings, *moves.findings], key=lambda finding: finding.is_warning)
        return replace(outcome, judged=outcome.judged + moves.judged, findings=findings)

    def _moves(self, old: Snapshot, survey: Survey, exemptions: Exemptions) -> Outcome:
        assert self.limit is not None
        findings = []
        for group in pair_changes(old, survey.snapshot, self.limit, exemptions.unexempt):
            worst = group[0]
            lead = f"{worst.x!r} changed against {len(group):,} columns; most of all, " * (len(group) > 1)
            assert worst.y is not None
            at = tuple(map(survey.binned.names.index, (worst.x, worst.y)))
            n, method = int(survey.n[at]), {"k": int(survey.k[at])}
            findings.append(
                Finding(
                    self, worst.x, worst.y, worst.size, n, lead + worst.message, method, group, cause="moved"
                )
            )
        return Outcome(self, comparable_pairs(old, survey.snapshot, exemptions.unexempt), findings)

    def _finding(self, cause: Cause, ruling: Ruling, past: Past) -> Finding:
        history = None
        if breach := cause.breach:
            low, high, *values = (
                number if np.isfinite(number) else None
                for number in (breach.low, breach.high, *breach.past.tolist())
            )
            history = History(TITLES[breach.key.statistic], values, low, high, breach.value)
        return Finding(
            self,
            cause.x,
            cause.y,
            history.value if history else None,
            ruling.rows,
            cause.message,
            {
                "categorical": [
                    name for name in (cause.x, cause.y) if cause.y and name and past.could_be_identifier(name)
                ]
            },
            scope=ruling.scope,
            is_warning=cause.is_warning,
            cause=cause.name,
            history=history,
            group=ruling.group,
        )
