"""What a check or a diff found."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

import polars as pl

from gcor_cli.core.arrays import Ints
from gcor_cli.core.options import Method, Reading
from gcor_cli.core.result import Result
from gcor_cli.engine.run import Run
from gcor_cli.gate import calendar
from gcor_cli.gate.series import Key
lazy from gcor_cli.gate.blame import Cause
lazy from gcor_cli.gate.statistics.moved import Moved

Severity = Literal["error", "warn"]
# pytest cuts the middle out of a longer one.
MOST_IN_A_REPR, LONGEST_REPR = 3, 239


@dataclass(frozen=True, kw_only=True)
class Stated:
    """A rule, as far as its findings need it. `rules.rule.Rule` adds how it judges."""

    kind: ClassVar[str]
    is_exact: ClassVar[bool] = False
    name: str | None = None
    severity: Severity = "error"
    limit: float

    @property
    def role(self) -> str:
        """How an error names the rule."""
        return f"`{type(self).__name__}`" if self.name is None else f"rule {self.name!r}"

    @property
    def subject(self) -> tuple[str, ...]:
        """Its kind and columns. Two rules with one subject are the same rule with other limits."""
        return (self.kind,)

    @property
    def public_subject(self) -> tuple[str, ...]:
        """Without any value that the user wrote into it."""
        return self.subject

    @property
    def baseline_file(self) -> str | os.PathLike[str] | None:
        return None


@dataclass(frozen=True)
class Change:
    kind: str
    """A finding's cause, or `direction` for a pair that turned round."""
    x: str | None
    message: str
    y: str | None = None
    before: float | None = None
    after: float | None = None
    examples: Sequence[str] = ()

    @property
    def is_of_a_score(self) -> bool:
        return self.kind in ("moved", "direction")

    @property
    def size(self) -> float:
        """How far the score moved. A pair that turned round moved through 0."""
        before, after = self.before or 0, self.after or 0
        return before + after if self.kind == "direction" else abs(after - before)


def changes_of(cause: Cause) -> list[Change]:
    """The moved scores that it accounts for."""
    changes = []
    for breach in (own for own in cause.breaches if own.key.statistic == Moved.name and cause.x):
        x, [y] = cause.x or "", {*breach.key.columns} - {cause.x}
        kind = "direction" if breach.key.member in ("rises", "falls") else "moved"
        changes.append(
            Change(kind, x, f"{x!r}: {Moved().pair_sentence(breach, x, y)}", y, breach.forecast, breach.value)
        )
    return changes


class Point(NamedTuple):
    """A statistic in one batch, with the limits that it was held to if those are known."""

    batch: str
    value: float | None
    low: float | None
    high: float | None
    is_failed: bool


@dataclass(frozen=True)
class History:
    """A learned statistic."""

    statistic: str
    values: Sequence[float | None]
    """In the baseline's batches, oldest first."""
    low: float | None
    high: float | None
    """The least and the greatest that would have passed."""
    value: float
    tells_values: bool = False
    """Whether it shows how large the column's values are."""
    track: Sequence[Point] = ()
    """Through the baseline's batches, and then all those that were judged."""


@dataclass(frozen=True)
class Finding:
    rule: Stated
    x: str | None
    """None if the finding is about the rows as a whole."""
    y: str | None
    value: float | None
    n: int
    message: str
    method: Mapping[str, Any] = frozendict()
    """The options, beyond the run's own, under which `explain` shows the same value."""
    changes: Sequence[Change] = ()
    """For drift: every changed pair that x accounts for."""
    is_warning: bool = False
    """Whether it only warns, whatever its rule's severity."""
    cause: str | None = None
    """For drift: what went wrong, in a word."""
    history: History | None = None
    batch: str | None = None
    group: str | None = None
    """Labels, and so values from the table."""
    file: str | None = None
    """The batch's own file, if it has one."""
    scope: str | None = None
    """The SQL that picks the rows of its batch and group."""
    examples: Sequence[str] = ()
    """Values from the table. The message holds none."""
    detail: str | None = None
    """More words, which may hold values."""
    group_digest: str | None = None
    blamed: Sequence[str] = ()
    keys: Sequence[Key] = ()
    """For drift: the columns that are at fault, and the statistics that failed."""
    state: str | None = None
    """From `watch`: `new`, `ongoing`, `resolved` or `accepted`."""
    is_open: bool = False
    """Whether there is anything to accept."""
    since: str | None = None
    """From `watch`: the first batch that had it."""
    rows: Ints | None = field(default=None, compare=False)
    """For an exact rule: the rows that break it. The source's first row of data is 1."""

    @property
    def limit(self) -> float | None:
        """The one that `value` went past."""
        if self.history is None:
            return self.rule.limit
        low, high = self.history.low, self.history.high
        return low if low is not None and self.history.value < low else high

    @property
    def severity(self) -> str:
        return "warn" if self.is_warning else self.rule.severity


@dataclass(frozen=True)
class Outcome:
    rule: Stated
    judged: int
    """How many pairs, or other `unit`s, the rule was held against."""
    findings: Sequence[Finding]
    nearest: Finding | None = None
    """With no findings: what came closest to being one."""
    unit: str = "pair"
    weak: Mapping[str, str] = frozendict()
    """For drift: the columns that it guards only weakly, and why."""


@dataclass(frozen=True)
class BatchVerdict:
    label: str
    n: int
    passed: bool | None
    """None if a rule could not judge it, and no other failed it."""
    findings: Sequence[Finding]


@dataclass(frozen=True, eq=False, repr=False)
class Verdict(Result):
    run: Run
    sources: Sequence[str]
    outcomes: Sequence[Outcome]
    strict: bool
    batches: Sequence[BatchVerdict] = ()
    """Empty unless the table was cut into batches."""
    bad_rows: pl.DataFrame | None = None
    """If they were asked for: the rows that break the exact rules."""
    time: str | None = field(default_factory=lambda: calendar.now().isoformat(timespec="seconds"))
    error: str | None = None
    """Why the check could not run."""
    with_values: bool = True
    """Whether its page may show labels, and the commands that repeat the options."""
    doubt: str | None = None
    """Where the column names were found, if they could be data."""
    are_batches_values: bool = False
    table: str | None = None
    baseline: Path | None = None
    """This and the next four come from `watch`."""
    resolved: Sequence[Finding] = ()
    past: Sequence[BatchVerdict] = ()
    learning: str | None = None
    problems: Sequence[str] = ()
    """Messages that were not delivered."""
    tables: Sequence[Verdict] = ()
    """If it stands for several tables: the verdict on each."""

    @classmethod
    def of_tables(cls, tables: Sequence[Verdict]) -> Verdict:
        return cls(no_run(Reading(), Method()), [], [], False, tables=tables)

    @classmethod
    def of_error(cls, message: str, table: str | None = None) -> Verdict:
        return cls(no_run(Reading(), Method()), [], [], False, error=message, table=table)

    def __repr__(self) -> str:
        """With the first findings, so that a failed assertion shows them."""
        messages = (
            "· " + " ".join(own.message.split()) for own in self.findings[:MOST_IN_A_REPR] if not self.passed
        )
        return " ".join([super().__repr__()[:-1], *messages])[:LONGEST_REPR] + ">"

    @property
    def parts(self) -> Sequence[Verdict]:
        return self.tables or [self]

    @property
    def findings(self) -> list[Finding]:
        """Those that fail the check come first."""
        if self.tables:
            return [finding for table in self.tables for finding in table.findings]
        found = (finding for outcome in self.outcomes for finding in outcome.findings)
        return sorted(found, key=lambda finding: not self.fails_on(finding))

    @property
    def passed(self) -> bool:
        return not any(own.error or any(map(own.fails_on, own.findings)) for own in self.parts)

    def fails_on(self, finding: Finding) -> bool:
        return self.strict or finding.severity == "error"


@dataclass(frozen=True, eq=False, repr=False)
class Diff(Result):
    run: Run
    """Of the new side."""
    old_n: int
    limit: float
    compared: int
    changes: Sequence[Change]
    """Those of whole columns, and then those of pairs, largest first."""
    suspects: Mapping[str, int]
    """The columns that account for several of the changed pairs, and for how many."""


def no_run(reading: Reading, method: Method) -> Run:
    """For a verdict that read no rows."""
    return Run(0, [2], reading, method, [], [], [])


def all_of(*conditions: str | None) -> str | None:
    """One SQL condition from those that are given."""
    given = [condition for condition in conditions if condition]
    return " AND ".join(f"({condition})" for condition in given) if given[1:] else next(iter(given), None)
