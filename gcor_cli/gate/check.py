"""Holding a table, or each of its batches, to its rules. Whatever cannot be judged is never a pass."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gcor_cli.core.errors import GcorError, NoRowsError, first_line
from gcor_cli.core.limits import MAX_GROUPS
from gcor_cli.core.options import grouped
from gcor_cli.engine.dataset import Dataset
from gcor_cli.engine.run import Run
from gcor_cli.execute.budget import Budget
from gcor_cli.gate.baseline.file import load
from gcor_cli.gate.baseline.model import Baseline
from gcor_cli.gate.batches import Batches, by_values, cut
from gcor_cli.gate.calendar import PERIODS
from gcor_cli.gate.case import Exemptions, NamePair, prepare
from gcor_cli.gate.results import BatchVerdict, Finding, Outcome, Verdict, all_of, no_run
from gcor_cli.gate.rules.exact import bad_rows
from gcor_cli.gate.rules.rule import Attempt, Rule, Trial
from gcor_cli.read.rows import without_sample


class Judged(NamedTuple):
    """One batch."""

    label: str
    rows: int
    outcomes: Sequence[Outcome]


class Checklist:
    def __init__(self, rules: Sequence[Rule], allow: Sequence[NamePair], strict: bool) -> None:
        if not rules:
            raise GcorError("No rules to check. Give one, such as `Redundant`.")
        self.paths = {rule.baseline_file for rule in rules if rule.baseline_file is not None}
        if len(self.paths) > 1:
            raise GcorError("One run can use only one baseline, since it pins the settings.")
        self.rules, self.allow, self.strict = rules, allow, strict
        self.baseline: Baseline | None = None

    def pin(self, dataset: Dataset) -> Dataset:
        for path in self.paths:
            self.baseline = load(path, dataset.table.executor.budget)
        return self.baseline.pin(dataset) if self.baseline else dataset

    def on_no_rows(self, error: NoRowsError, sources: Sequence[str], options: Mapping[str, Any]) -> Verdict:
        """A baseline says that rows were due. Without one, there is just nothing to judge."""
        reading, method, resources = grouped(options)
        for path in self.paths:
            load(path, Budget.of(resources))
        if not (due := [rule for rule in self.rules if rule.baseline_file is not None]):
            raise error
        outcomes = [
            Outcome(rule, 1, [replace(no_rows(rule), detail=first_line(error))], unit="statistic")
            for rule in due
        ]
        return Verdict(no_run(reading, method), sources, outcomes, self.strict)

    def judge(
        self, dataset: Dataset, batch: str | None = None, by: str | None = None, with_rows: bool = False
    ) -> Verdict:
        """`dataset` comes from `pin`."""
        is_exact = any(rule.is_exact for rule in self.rules)
        if batch and is_exact:
            # An exact rule needs every row, and all the rules share the batches.
            dataset = replace(dataset, table=without_sample(dataset.table))
        table = dataset.table
        if with_rows and not is_exact:
            raise GcorError("`bad_rows` needs a rule that points to rows, such as `Unique`.")
        if self.baseline:
            self.baseline.require_grouped_by(by)
        trial = self.trial(dataset, _weighed(cut(table, batch), dataset))
        run, attempts = self.attempts(trial, by)
        for own in attempts:
            if isinstance(own[0], GcorError) and all(isinstance(attempt, GcorError) for attempt in own):
                raise own[0]
        verdict = Verdict(run, table.sheet.sources, [], self.strict, table=Path(table.sheet.label).name)
        verdict = replace(
            verdict, doubt=table.sheet.doubt, are_batches_values=trial.batches.column is not None
        )
        if batch:
            by_batch = [self.of_batch(trial, at, own) for at, own in enumerate(zip(*attempts, strict=True))]
            verdict = with_batches(verdict, self._with_absent(trial, by_batch))
        else:
            # Each rule has one attempt, and that is now known to be an outcome.
            verdict = replace(verdict, outcomes=[own for [own] in attempts if isinstance(own, Outcome)])
        return replace(verdict, bad_rows=bad_rows(table, verdict.findings)) if with_rows else verdict

    def trial(self, dataset: Dataset, batches: Batches) -> Trial:
        known = [*dataset.table.sheet.names, *(self.baseline.known if self.baseline else ())]
        return Trial(dataset, batches, Exemptions.of(self.allow, known), self.baseline)

    def of_batch(self, trial: Trial, at: int, attempts: Sequence[Attempt]) -> Judged:
        outcomes = [
            _within(rule, own, trial.batches, at, "batch")
            for rule, own in zip(self.rules, attempts, strict=True)
        ]
        return Judged(trial.batches.labels[at], int(trial.batches.sizes[at]), outcomes)

    def of_absent(self, label: str) -> Judged:
        found = [
            [replace(no_rows(rule), batch=label)] * (rule.baseline_file is not None) for rule in self.rules
        ]
        return Judged(label, 0, [Outcome(rule, 0, own) for rule, own in zip(self.rules, found, strict=True)])

    def _with_absent(self, trial: Trial, by_batch: Sequence[Judged]) -> Sequence[Judged]:
        """With the periods between the batches that have no rows, where the baseline expects some."""
        batches = trial.batches
        if not self.baseline or batches.times is None or batches.period is None:
            return by_batch
        period = PERIODS[batches.period]
        absent = period.absent(batches.times, self.baseline.recent_times(batches.period))
        both = [*by_batch, *(self.of_absent(period.label(time)) for time in absent.tolist())]
        return [
            both[at]
            for at in np.argsort(np.nan_to_num(np.append(batches.times, absent), nan=-np.inf)).tolist()
        ]

    def attempts(
        self, trial: Trial, by: str | None, rules: Sequence[Rule] | None = None, may_fail: bool = False
    ) -> tuple[Run, list[list[Attempt]]]:
        """For each rule, and within that for each batch. A lone batch raises, unless it `may_fail`."""
        rules, dataset = self.rules if rules is None else rules, trial.dataset
        at_once = [rule.judge_batches(trial) for rule in rules]
        others = [rule for rule, own in zip(rules, at_once, strict=True) if own is None]
        done = [None if own is None else list(map(_if_judged, own)) for own in at_once]
        if len(trial.batches) == 1 and not may_fail:
            run, outcomes = self._outcomes(dataset, others, by, trial.exemptions)
            by_batch: list[Sequence[Attempt]] = [outcomes]
        else:
            batches = range(len(trial.batches) if others else 0)
            run, by_batch = (
                dataset.binned([]).run,
                [self._tried(trial.rows_of(at), others, by, trial.exemptions) for at in batches],
            )
        by_rule = map(list, zip(*by_batch, strict=True))
        return run, [own or next(by_rule) for own in done]

    def _tried(
        self, dataset: Dataset, rules: Sequence[Rule], by: str | None, exemptions: Exemptions
    ) -> Sequence[Attempt]:
        try:
            return self._outcomes(dataset, rules, by, exemptions)[1]
        except GcorError as error:
            if len(rules) == 1:
                return [error]
        # One rule that cannot judge these rows must not hide what the others find.
        return [attempt for rule in rules for attempt in self._tried(dataset, [rule], by, exemptions)]

    def _outcomes(
        self, dataset: Dataset, rules: Sequence[Rule], by: str | None, exemptions: Exemptions
    ) -> tuple[Run, list[Outcome]]:
        case = prepare(
            dataset, [rule.needs(dataset) for rule in rules], exemptions, self.baseline is not None
        )
        outcomes = [rule.judge(case) for rule in rules]
        for attempt in map(_if_judged, outcomes):
            if isinstance(attempt, GcorError):
                raise attempt
        if by is None or not rules:
            return case.paired.run, outcomes
        dataset = dataset.for_groups(dataset.find(by, "`by`"))
        groups = _weighed(by_values(dataset.table, by, "`by`", MAX_GROUPS), dataset)
        parts = [list[Outcome]() for _ in rules]
        # An exact rule that holds in the whole holds in each part, and its finding points to the rows.
        scored = [at for at, rule in enumerate(rules) if not rule.is_exact]
        for group in range(len(groups) if scored else 0):
            rows = dataset.where(groups.rows_of(group))
            for at, attempt in zip(
                scored, self._tried(rows, [rules[at] for at in scored], None, exemptions), strict=True
            ):
                parts[at].append(_within(rules[at], attempt, groups, group, "group"))
        return case.paired.run, list(map(_with_groups, outcomes, parts, strict=True))


def _weighed(parts: Batches, dataset: Dataset) -> Batches:
    """With the sizes that the rows stand for."""
    if not dataset.weights:
        return parts
    return replace(parts, sizes=np.array([dataset.where(parts.rows_of(at)).n for at in range(len(parts))]))


def _with_groups(whole: Outcome, groups: Sequence[Outcome]) -> Outcome:
    """What is found in the whole and in every group singles out none of them, so it is said once."""
    key = attrgetter("x", "y", "is_warning")
    everywhere = set(map(key, whole.findings)).intersection(*(map(key, own.findings) for own in groups))
    rest = (
        replace(own, findings=[found for found in own.findings if key(found) not in everywhere])
        for own in groups
    )
    return _together([whole, *rest])


def _if_judged(attempt: Attempt) -> Attempt:
    """An outcome that neither judged nor failed anything is no pass."""
    if (
        isinstance(attempt, GcorError)
        or attempt.judged
        or not all(own.is_warning for own in attempt.findings)
    ):
        return attempt
    return GcorError(
        f"{attempt.rule.role} has no {attempt.unit} to judge: "
        "each is constant, allowed, or has too few rows that vary."
    )


def _within(rule: Rule, attempt: Attempt, parts: Batches, at: int, noun: str) -> Outcome:
    """With its findings marked as those of one batch or group."""
    if isinstance(attempt, GcorError):
        message = f"not judged. {str(attempt).rstrip('.')}"
        warning = Finding(
            rule, None, None, None, int(parts.sizes[at]), message, is_warning=True, cause="unjudged"
        )
        attempt = Outcome(rule, 0, [warning])
    findings = []
    for finding in attempt.findings:
        finding = replace(finding, scope=all_of(parts.conditions[at], finding.scope))
        if noun == "group":
            findings.append(replace(finding, group=parts.labels[at]))
        else:
            file = parts.files[at] if parts.files else None
            findings.append(replace(finding, batch=parts.labels[at], file=file))
    return replace(attempt, findings=findings, nearest=None)


def _together(outcomes: Sequence[Outcome]) -> Outcome:
    findings = [finding for outcome in outcomes for finding in outcome.findings]
    first = next((outcome for outcome in outcomes if outcome.judged), outcomes[0])
    judged = sum(outcome.judged for outcome in outcomes)
    findings.sort(key=lambda finding: finding.is_warning)
    return replace(first, judged=judged, findings=findings, nearest=None if findings else first.nearest)


def no_rows(rule: Rule) -> Finding:
    return Finding(rule, None, None, 0, 0, "no rows", cause="rows")


def with_batches(verdict: Verdict, batches: Sequence[Judged]) -> Verdict:
    verdicts = []
    for label, rows, outcomes in batches:
        part = replace(verdict, outcomes=outcomes)
        is_unjudged = part.passed and any(own.cause == "unjudged" and not own.group for own in part.findings)
        verdicts.append(BatchVerdict(label, rows, None if is_unjudged else part.passed, part.findings))
    by_rule = zip(*(batch.outcomes for batch in batches), strict=True)
    return replace(verdict, outcomes=list(map(_together, by_rule)), batches=verdicts)
