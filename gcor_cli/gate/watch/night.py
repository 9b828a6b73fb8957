"""Judging deliveries in turn, and recording each: what passed is learned, and the rest held aside."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np

from gcor_cli.engine.dataset import Dataset
from gcor_cli.engine.run import Run
from gcor_cli.gate import calendar
from gcor_cli.gate.baseline.model import WHOLE, Baseline, Known
from gcor_cli.gate.baseline.state import Issue, State
from gcor_cli.gate.batches import Batches
from gcor_cli.gate.check import Checklist, Judged
from gcor_cli.gate.delivery import Delivery, deliver, open_source
from gcor_cli.gate.judge import Ruling
from gcor_cli.gate.learn import learned, learned_from, started, tidied, with_scores
from gcor_cli.gate.results import Finding, Outcome
from gcor_cli.gate.rules.drift import Drift
from gcor_cli.gate.rules.rule import Attempt, Trial
from gcor_cli.gate.series import Key, known
from gcor_cli.gate.tracks import batch_names
from gcor_cli.gate.watch.issues import Ledger, issue_of

# The same rows within this time are a retry, and later a stale delivery.
PROMPT = timedelta(hours=6)
# New keys, relations and lookups are sought once in so many nights.
SEARCH_EVERY = 7
# A column of dates tells a stale delivery once it has advanced in every one of so many batches.
ADVANCES = 3
# Findings about the delivery as such, and not about its rows.
OF_THE_DELIVERY = ("stale", "late", "error")


class Nights:
    """One run's batches. The checklist's first rule is the one against the baseline."""

    def __init__(self, baseline: Baseline, checklist: Checklist, by: str | None) -> None:
        self.baseline, self.checklist, self.by = baseline, checklist, by
        self.state, self.now = baseline.state or State(), calendar.now()
        self.ledger, self.judged = Ledger(self.state.open), list[Judged]()
        self.run: Run | None = None
        self.has_news = False
        """Whether anything happened that a retry would not repeat."""

    @property
    def drift(self) -> Drift:
        rule = self.checklist.rules[0]
        assert isinstance(rule, Drift)
        return rule

    @property
    def moment(self) -> str:
        return self.now.strftime("%Y-%m-%d %H:%M")

    @property
    def is_prompt(self) -> bool:
        ran_at = self.state.ran_at
        return ran_at is not None and timedelta(0) <= self.now - datetime.fromisoformat(ran_at) < PROMPT

    def learn_the_past(
        self, dataset: Dataset, batches: Batches, is_one_delivery: bool, names: Sequence[str] = ()
    ) -> None:
        """The stated rules can already judge the latest batch."""
        old = (
            self.baseline
            if self.baseline.batches
            else replace(started(dataset, self.by), saves_labels=self.baseline.saves_labels)
        )
        baseline = learned_from(old.pin(dataset), None if is_one_delivery else batches, old)
        baseline = with_scores(baseline, dataset, None if is_one_delivery else batches)
        new = list(baseline.batches[len(old.batches) :])
        if is_one_delivery:
            new[-1] = replace(
                new[-1], is_part=False, time=self._time(new[-1].time), name=self._name(new[-1].time)
            )
        elif len(names) == len(new):
            new = [replace(batch, name=name) for batch, name in zip(new, names, strict=True)]
        self.baseline = tidied(replace(baseline, batches=[*old.batches, *new]))
        last = batches.only(np.array([len(batches) - 1]), dataset.table)
        trial = self._trial(dataset, replace(last, labels=batch_names(self.baseline)[-1:]))
        self.state = replace(self.state, digest=self.baseline.batches[-1].digest)
        self._record(
            self._with_stated_rules(trial, Outcome(self.drift, 0, [], unit="statistic")),
            self._is_stated_and_judged,
        )

    def take(
        self, dataset: Dataset, batches: Batches, before: Callable[[int], None] = lambda _: None
    ) -> None:
        """`before` is told of each batch that is about to be judged."""
        dataset = self.baseline.pin(dataset)
        self.run = self.run or dataset.binned([]).run
        source = open_source(dataset, self.baseline, with_new=True)
        if any(self.baseline.is_new(column.name) for column in source.columns):
            dataset.table.require_sure_names("A baseline")
        is_searching = self.state.nights % SEARCH_EVERY == 0
        delivery = deliver(
            source, batches, self.baseline, is_searching=is_searching, latest_of_groups=len(batches)
        )
        groups = list(delivery.groups())
        for at in range(len(batches)):
            own = replace(delivery, groups=lambda: groups).at(at)
            one = batches if len(batches) == 1 else batches.only(np.array([at]), dataset.table)
            if (
                own.batches[0].digest == self.state.digest
                and (self.is_prompt or batches.period)
                and not batches.files
            ):
                self._retry(dataset, one)
            else:
                before(at)
                self._take_one(dataset, one, own)
        self.clear("error")

    def _retry(self, dataset: Dataset, one: Batches) -> None:
        """The rows are the same, but the stated rules, or a table that they refer to, may not be."""
        trial = self._trial(
            dataset, one if one.period else replace(one, labels=batch_names(self.baseline)[-1:])
        )
        judged = self._with_stated_rules(trial, Outcome(self.drift, 0, [], unit="statistic"))
        now = {
            (own.rule.public_subject, own.x, own.y) for outcome in judged.outcomes for own in outcome.findings
        }
        if now != {(own.rule, own.x, own.y) for own in self.ledger.open if own.rule != self.drift.subject}:
            self._record(
                judged, lambda issue: issue.rule != self.drift.subject and self._is_stated_and_judged(issue)
            )

    def _take_one(self, dataset: Dataset, one: Batches, delivery: Delivery) -> None:
        [batch], [name] = delivery.batches, one.labels
        if one.period and self.baseline.batches and self.baseline.batches[-1].time == batch.time:
            # A period that failed has been loaded again.
            self.baseline = self.baseline.keeping(np.arange(len(self.baseline.batches))[::-1] > 0)
        name = self._unused(name or self._name(batch.time)) if not one.period else name
        self.state = replace(self.state, digest=batch.digest, nights=self.state.nights + 1)
        if not one.period and not self.state.may_repeat and (why := self._staleness(delivery)):
            self.fail(name, "stale", why, int(one.sizes[0]))
            return
        if not self.baseline.scores.n and (self.drift.limit or self.baseline.max_drift) is not None:
            self.baseline = with_scores(self.baseline, dataset, one)
        trial = self._trial(dataset, replace(one, labels=[name]))
        [(attempt, rulings)] = self.drift.rule_on(trial, delivery)
        judged = self._with_stated_rules(trial, attempt)
        faults = [own for own in judged.outcomes[0].findings if self.checklist.strict or not own.is_warning]
        blamed = {name for own in faults for name in own.blamed}
        has_failed = any(
            self.checklist.strict or own.severity == "error"
            for outcome in judged.outcomes
            for own in outcome.findings
        )
        batch = replace(
            batch, time=self._time(batch.time), name=None if one.period else name, has_failed=has_failed
        )
        self._learn(replace(delivery, batches=[batch]), rulings, faults)
        unjudged = {key for ruling in rulings[:1] for key in ruling.unjudged}

        def was_judged(issue: Issue) -> bool:
            is_unmeasured = bool(issue.keys) and issue.keys[0] not in rulings[0].keys
            if issue.keys and issue.keys[0] in unjudged:
                return False
            # A column that has gone takes other statistics, and perhaps the groups, with it.
            if (is_unmeasured and (delivery.gone or blamed & {*issue.columns})) or (
                issue.group and self.baseline.by in delivery.gone
            ):
                return False
            return self._is_stated_and_judged(issue) or tuple(issue.rule) == self.drift.subject

        self._record(judged, was_judged, {name: own.kind for name, own in delivery.columns.items()})

    def fail(
        self,
        name: str,
        cause: str,
        message: str,
        rows: int = 0,
        value: float | None = None,
        detail: str | None = None,
    ) -> None:
        """For a delivery that cannot be judged any further. What was open stays so."""
        finding = Finding(
            self.drift, None, None, value, rows, message, cause=cause, batch=name, detail=detail
        )
        outcomes = [
            Outcome(rule, 0, [finding] * (rule is self.drift), unit="statistic")
            for rule in self.checklist.rules
        ]
        self._record(Judged(name, rows, outcomes), lambda issue: cause != "error" and issue.cause == "error")

    def overdue(self, name: str, message: str, days: float) -> None:
        """A retry of a run that found as much is no news."""
        if self.has_news or not self.is_prompt or not any(own.cause == "late" for own in self.ledger.open):
            self.fail(name, "late", message, value=days)

    def find_no_rows(self, why: str) -> None:
        if not (self.is_prompt and self.state.digest == ""):
            self.state = replace(self.state, digest="")
            # The reason may quote `where`, so the file does not keep it.
            self.fail(self.moment, "rows", "no rows", detail=why)

    def clear(self, *causes: str) -> None:
        """Ends the findings of these causes, and that of a source which is back. No batch is judged."""
        was_absent = self.state.digest == ""

        def is_over(issue: Issue) -> bool:
            return issue.cause in causes or (was_absent and issue.cause == "rows" and not issue.keys)

        self.has_news |= any(map(is_over, self.ledger.open))
        self.ledger.update([], is_over)

    def _trial(self, dataset: Dataset, one: Batches) -> Trial:
        self.checklist.baseline = self.baseline
        return self.checklist.trial(dataset, one)

    def _with_stated_rules(self, trial: Trial, drift: Attempt) -> Judged:
        self.run, attempts = self.checklist.attempts(trial, self.by, self.checklist.rules[1:], may_fail=True)
        return self.checklist.of_batch(trial, 0, [drift, *(attempt for [attempt] in attempts)])

    def _is_stated_and_judged(self, issue: Issue) -> bool:
        errors = {
            own.rule.public_subject
            for outcome in self.judged[-1].outcomes
            for own in outcome.findings
            if own.cause == "unjudged"
        }
        return issue.cause in ("rows", *OF_THE_DELIVERY) or tuple(issue.rule) not in {
            *errors,
            self.drift.subject,
        }

    def _record(
        self,
        judged: Judged,
        was_judged: Callable[[Issue], bool],
        kinds: Mapping[str, str | None] = frozendict(),
    ) -> None:
        self.judged.append(judged)
        self.has_news = True
        # A stated rule that cannot be judged must not pass night after night.
        findings = [
            replace(own, is_warning=own.is_warning and (own.cause != "unjudged" or own.group is not None))
            for outcome in judged.outcomes
            for own in outcome.findings
        ]
        issues = [issue_of(own, judged.label, self.baseline, self.checklist.strict) for own in findings]
        issues = [replace(own, kind=kinds.get(own.x or "")) if own.cause == "kind" else own for own in issues]
        self.ledger.update(list(zip(issues, findings, strict=True)), was_judged)

    def _learn(self, delivery: Delivery, rulings: Sequence[Ruling], faults: Sequence[Finding]) -> None:
        """A column that is at fault, or new, teaches nothing."""
        known_before = self.baseline.known
        gone = [
            name
            for name, own in known_before.items()
            if own.role == "pending" and name not in delivery.columns
        ]
        mere_warnings = {
            own.key
            for ruling in rulings
            for cause in ruling.causes
            if cause.is_warning
            for own in cause.breaches
        }
        failed = {
            ruling.digest: {*ruling.breached} - (set() if self.checklist.strict else mere_warnings)
            for ruling in rulings
        }

        def is_held(group: str, key: Key) -> bool:
            columns = (own.blamed for own in faults if own.group_digest in (None, group) or group == WHOLE)
            return key in failed.get(group, ()) or any(
                name in key.columns for own in (*columns, delivery.new) for name in own
            )

        blamed = {name for own in faults for name in own.blamed}
        columns: dict[str, Known] = {
            name: replace(own, role="pending")
            if name in delivery.new
            else known_before[name]
            if name in blamed
            else own
            for name, own in delivery.columns.items()
        }
        self.baseline = tidied(
            learned(self.baseline.without(gone), replace(delivery, columns=columns), is_held)
        )

    def _staleness(self, delivery: Delivery) -> str | None:
        baseline = self.baseline
        for name, batch in zip(batch_names(baseline), baseline.batches, strict=True):
            if batch.digest == delivery.batches[0].digest:
                return f"a stale delivery, with the same rows as {name}"
        is_old = dict(self._are_dates_old(delivery))
        return (
            f"a stale delivery: the history already covers its dates in {min(is_old)!r}"
            if is_old and all(is_old.values())
            else None
        )

    def _are_dates_old(self, delivery: Delivery) -> Iterator[tuple[str, bool]]:
        """A batch that failed may be delivered again, mended."""
        is_sound = np.array([not (own.is_part or own.has_failed) for own in self.baseline.batches], bool)
        for key, now in delivery.whole.sets.items():
            past = self.baseline.records[WHOLE].series.get(key._replace(member="high"))
            if key.statistic == "dates" and past is not None:
                latest, today = known(past[is_sound])[-2 * ADVANCES :], now.values[now.names.index("high"), 0]
                if len(latest) >= ADVANCES and (np.diff(latest) > 0).all():
                    yield key.columns[0], bool(today <= latest[-1])

    def _unused(self, name: str) -> str:
        taken = set(batch_names(self.baseline))
        return next(
            own for own in (name, *(f"{name} ({at})" for at in range(2, len(taken) + 3))) if own not in taken
        )

    def _time(self, time: float | None) -> float:
        return np.floor(calendar.as_time(self.now) * 24).item() / 24 if time is None else time

    def _name(self, time: float | None) -> str:
        return self.moment if time is None else calendar.PERIODS[self.baseline.period or "day"].label(time)
