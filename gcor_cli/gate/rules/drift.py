"""A table must stay like its baseline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from gcor_cli.core.errors import GcorError
from gcor_cli.gate.baseline.model import WHOLE, FileName
from gcor_cli.gate.blame import Cause, Sags
from gcor_cli.gate.delivery import Delivery, deliver, open_source
from gcor_cli.gate.judge import Ruling, judge, weakly_guarded
from gcor_cli.gate.results import Finding, Outcome, Point, changes_of
from gcor_cli.gate.rules.rule import Attempt, Rule, Trial
from gcor_cli.gate.scores.moves import moves
from gcor_cli.gate.scores.survey import survey_like
from gcor_cli.gate.series import FEWEST_ROWS, ROWS, Key
from gcor_cli.gate.statistics.statistic import Breach
from gcor_cli.gate.tracks import history_of, judged_points, past_points

MOST_KEYS = 100


@dataclass(frozen=True)
class Drift(Rule):
    """Nothing may break that held in the batches of the file `baseline`.

    With a `limit`, no pair may move by more than both that and sampling noise.
    """

    kind = "drift"
    reads_values = True
    baseline: FileName
    limit: float | None = field(default=None, kw_only=True)  # type: ignore[assignment]

    @property
    def baseline_file(self) -> FileName:
        return self.baseline

    def judge_batches(self, trial: Trial) -> Iterator[Attempt]:
        assert trial.baseline
        delivery = deliver(
            open_source(trial.dataset, trial.baseline, with_new=False), trial.batches, trial.baseline
        )
        digests = {batch.digest for batch in trial.baseline.batches}
        for batch, (attempt, [whole, *_]) in zip(
            delivery.batches, self.rule_on(trial, delivery), strict=True
        ):
            if isinstance(attempt, Outcome) and batch.digest in digests and whole.rows:
                held = Finding(
                    self, None, None, None, whole.rows, "the baseline already holds these very rows"
                )
                attempt = replace(
                    attempt, findings=[*attempt.findings, replace(held, is_warning=True, cause="held")]
                )
            yield attempt

    def rule_on(self, trial: Trial, delivery: Delivery) -> Iterator[tuple[Attempt, Sequence[Ruling]]]:
        """For each of the delivery's batches, which are the trial's."""
        baseline, errors = trial.baseline, dict[int, GcorError]()
        assert baseline
        rule = replace(self, limit=baseline.max_drift) if self.limit is None else self

        def moved(batch: int) -> tuple[Sequence[Breach], Sags, int]:
            try:
                return rule._moves(trial, batch)
            except GcorError as error:
                errors[batch] = error
                return [], {}, 0

        tracks: dict[tuple[str, Key], list[Point]] = {}
        by_batch = judge(baseline, delivery, trial.exemptions.covers, None if rule.limit is None else moved)
        for batch, rulings in enumerate(by_batch):
            findings = [
                rule._finding(cause, ruling, trial, tracks) for ruling in rulings for cause in ruling.causes
            ]
            findings.sort(key=lambda finding: finding.is_warning)
            held = rulings[0].held
            assert held
            outcome = Outcome(
                rule,
                sum(own.judged for own in rulings),
                findings,
                unit="statistic",
                weak=weakly_guarded(baseline, held),
            )
            is_unjudged = batch in errors and all(finding.is_warning for finding in findings)
            yield errors[batch] if is_unjudged else outcome, rulings

    def _moves(self, trial: Trial, batch: int) -> tuple[Sequence[Breach], Sags, int]:
        baseline, dataset = trial.baseline, trial.rows_of(batch)
        assert baseline and self.limit is not None
        if not baseline.scores.n:
            raise GcorError(
                f"`max_drift` needs scores, and no batch of the baseline had the {FEWEST_ROWS} rows for them."
            )
        old = baseline.scores.selected_by(dataset.table.reading)
        if not any(own.is_part for own in baseline.batches):
            old = old.only(lambda name: name in baseline.known and baseline.known[name].role == "steady")
        breaches, sags, compared = moves(
            old, survey_like(dataset, old).snapshot, self.limit, trial.exemptions.unexempt
        )
        return (
            [
                own
                for own in breaches
                if own.key.columns[1:] or not trial.exemptions.covers(own.key.columns[0], None)
            ],
            sags,
            compared,
        )

    def _finding(
        self, cause: Cause, ruling: Ruling, trial: Trial, tracks: dict[tuple[str, Key], list[Point]]
    ) -> Finding:
        baseline, first = trial.baseline, cause.breaches[0] if cause.is_measured else None
        assert baseline
        series, changes = baseline.records[WHOLE].series, changes_of(cause)
        history = None
        if first and ruling.held and first.key in ruling.keys:
            key, record = first.key, ruling.held.record
            if (ruling.digest, key) not in tracks:
                judged = judged_points(key, ruling.held, trial.batches.labels)
                tracks[ruling.digest, key] = [*past_points(key, record, baseline), *judged]
            history = history_of(key, record, first.low, first.high, first.value, tracks[ruling.digest, key])
        # Other commands skip text with so many values.
        identifiers = [
            name
            for name in filter(None, (cause.x, cause.y))
            if cause.y
            and name in baseline.known
            and baseline.known[name].kind == "categorical"
            and (2 * series.get(Key("distinct", (name,)), series[ROWS] * 0) > series[ROWS]).any()
        ]
        return Finding(
            self,
            cause.x,
            cause.y,
            changes[0].size if cause.name == "moved" else history.value if history else None,
            ruling.rows,
            cause.message,
            {"categorical": identifiers}
            | ({"k": baseline.scores.pinned["k"]} if cause.name == "moved" else {}),
            changes if cause.name == "moved" else (),
            is_warning=cause.is_warning,
            cause=cause.name,
            history=history,
            group=ruling.label,
            scope=ruling.scope,
            group_digest=ruling.digest or None,
            blamed=cause.blamed,
            keys=[own.key for own in cause.breaches[:MOST_KEYS]],
            examples=first.examples if first else (),
        )
