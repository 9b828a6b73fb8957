"""Holding a table, or each of its batches, to its rules. Whatever cannot be judged is never a pass."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter

import numpy as np

from gcor_cli.core.errors import GcorError
from gcor_cli.core.limits import MAX_GROUPS
from gcor_cli.engine.dataset import Dataset
from gcor_cli.engine.run import Run
from gcor_cli.gate.baseline import Baseline, load
from gcor_cli.gate.case import Exemptions, NamePair, prepare
from gcor_cli.gate.learned.batches import Batches, by_values, cut
from gcor_cli.gate.results import BatchVerdict, Finding, Outcome, Verdict, all_of
from gcor_cli.gate.rules.drift import Drift
from gcor_cli.gate.rules.exact import ExactRule, bad_rows
from gcor_cli.gate.rules.rule import Rule

Attempt = Outcome | GcorError
"""A rule's outcome on some rows, or why it has none."""


class Checklist:
    def __init__(self, rules: Sequence[Rule], allow: Sequence[NamePair], strict: bool) -> None:
        if not rules:
            raise GcorError("No rules to check. Give one, such as `Redundant`.")
        self.paths = {rule.baseline for rule in rules if isinstance(rule, Drift)}
        if len(self.paths) > 1:
            raise GcorError("One run can use only one baseline, since it pins the settings.")
        self.rules, self.allow, self.strict = rules, allow, strict
        self.baseline: Baseline | None = None

    def pin(self, dataset: Dataset) -> Dataset:
        for path in self.paths:
            dataset.method.refuse("a baseline", "count", "weight", "given")
            self.baseline = load(path, dataset.table.executor.budget)
        return self.baseline.pin(dataset) if self.baseline else dataset

    def judge(
        self, dataset: Dataset, batch: str | None = None, by: str | None = None, with_rows: bool = False
    ) -> Verdict:
        """`dataset` comes from `pin`."""
        table, past = dataset.table, self.baseline and self.baseline.past
        if with_rows and not any(isinstance(rule, ExactRule) for rule in self.rules):
            raise GcorError("`bad_rows` needs a rule that points to rows: `Determines` or `Unique`.")
        if by is not None and past:
            past.require_grouped_by(by)
        exemptions = Exemptions.of(self.allow, [*table.sheet.names, *(past.columns if past else ())])
        batches = _weighed(cut(table, batch), dataset)
        run, attempts = self._attempts(dataset, batches, by, exemptions)
        for own in attempts:
            if isinstance(own[0], GcorError) and all(isinstance(attempt, GcorError) for attempt in own):
                raise own[0]
        # Without batches, each rule has one attempt, and that is now known to be an outcome.
        outcomes = [
            [_within(rule, attempt, batches, at, "batch") for at, attempt in enumerate(own)]
            if batch
            else [attempt for attempt in own if isinstance(attempt, Outcome)]
            for rule, own in zip(self.rules, attempts, strict=True)
        ]
        verdict = Verdict(run, table.sheet.sources, [_together(own) for own in outcomes], self.strict)
        if batch:
            verdict = replace(verdict, batches=list(_batch_verdicts(verdict, batches, outcomes)))
        return replace(verdict, bad_rows=bad_rows(table, verdict.findings)) if with_rows else verdict

    def _attempts(
        self, dataset: Dataset, batches: Batches, by: str | None, exemptions: Exemptions
    ) -> tuple[Run, list[list[Attempt]]]:
        """For each rule, and within that for each batch."""
        baseline = self.baseline
        learned = {
            at: list(
                map(
                    _if_judged,
                    rule.judge_batches(dataset, batches, baseline.past, baseline.snapshot, exemptions),
                )
            )
            for at, rule in enumerate(self.rules)
            if isinstance(rule, Drift) and baseline and baseline.past
        }
        others = [rule for at, rule in enumerate(self.rules) if at not in learned]
        if len(batches) == 1:
            run, outcomes = self._outcomes(dataset, others, by, exemptions)
            by_batch: list[Sequence[Attempt]] = [outcomes]
        else:
            run, by_batch = dataset.binned([]).run, []
            for at in range(len(batches) if others else 0):
                by_batch.append(self._tried(dataset.where(batches.rows_of(at)), others, by, exemptions))
        by_rule = map(list, zip(*by_batch, strict=True))
        return run, [learned.get(at) or next(by_rule) for at in range(len(self.rules))]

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
        case = prepare(dataset, [rule.needs(dataset) for rule in rules], exemptions, self.baseline)
        outcomes = [rule.judge(case) for rule in rules]
        for attempt in map(_if_judged, outcomes):
            if isinstance(attempt, GcorError):
                raise attempt
        if by is None or not rules:
            return case.paired.run, outcomes
        if any(isinstance(rule, Drift) for rule in rules):
            raise GcorError("`by` needs a baseline that was made with it, and this one is of format 1.")
        dataset = dataset.for_groups(dataset.find(by, "`by`"))
        groups = _weighed(by_values(dataset.table, by, "`by`", MAX_GROUPS), dataset)
        parts = [list[Outcome]() for _ in rules]
        # An exact rule that holds in the whole holds in each part, and its finding points to the rows.
        scored = [at for at, rule in enumerate(rules) if not isinstance(rule, ExactRule)]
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
            findings.append(
                replace(finding, batch=parts.labels[at], file=parts.labels[at] if parts.are_files else None)
            )
    return replace(attempt, findings=findings, nearest=None)


def _together(outcomes: Sequence[Outcome]) -> Outcome:
    findings = [finding for outcome in outcomes for finding in outcome.findings]
    first = next((outcome for outcome in outcomes if outcome.judged), outcomes[0])
    judged = sum(outcome.judged for outcome in outcomes)
    findings.sort(key=lambda finding: finding.is_warning)
    return replace(first, judged=judged, findings=findings, nearest=None if findings else first.nearest)


def _batch_verdicts(
    verdict: Verdict, batches: Batches, outcomes: Sequence[Sequence[Outcome]]
) -> Iterator[BatchVerdict]:
    for label, rows, own in zip(
        batches.labels, batches.sizes.tolist(), zip(*outcomes, strict=True), strict=True
    ):
        part = replace(verdict, outcomes=own)
        is_unjudged = part.passed and any(
            finding.cause == "unjudged" and not finding.group for finding in part.findings
        )
        yield BatchVerdict(label, rows, None if is_unjudged else part.passed, part.findings)
