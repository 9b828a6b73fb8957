"""What a check or a diff found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from gcor_cli.core.result import Result
from gcor_cli.engine.run import Run

if TYPE_CHECKING:
    from gcor_cli.gate.rules.rule import Rule


@dataclass(frozen=True)
class Change:
    kind: Literal["vanished", "added", "kind", "constant", "moved", "direction"]
    x: str
    message: str
    y: str | None = None
    before: float | None = None
    after: float | None = None

    @property
    def size(self) -> float:
        """How far the score moved. A pair that turned round moved through 0."""
        before, after = self.before or 0, self.after or 0
        return before + after if self.kind == "direction" else abs(after - before)


@dataclass(frozen=True)
class Finding:
    rule: "Rule"
    x: str
    y: str | None
    value: float | None
    n: int
    message: str
    method: Mapping[str, Any] = field(default_factory=dict)
    """The options, beyond the run's own, under which `explain` shows the same value."""
    changes: Sequence[Change] = ()
    """For drift: every changed pair that x accounts for."""
    is_warning: bool = False
    """Whether it only warns, whatever its rule's severity."""

    @property
    def severity(self) -> str:
        return "warn" if self.is_warning else self.rule.severity


@dataclass(frozen=True)
class Outcome:
    rule: "Rule"
    judged: int
    """How many pairs the rule was held against."""
    findings: Sequence[Finding]
    nearest: Finding | None = None
    """With no findings: what came closest to being one."""


@dataclass(frozen=True, eq=False, repr=False)
class Verdict(Result):
    run: Run
    sources: Sequence[str]
    outcomes: Sequence[Outcome]
    strict: bool

    @property
    def findings(self) -> list[Finding]:
        """Those that fail the check come first."""
        found = (finding for outcome in self.outcomes for finding in outcome.findings)
        return sorted(found, key=lambda finding: not self.fails_on(finding))

    @property
    def passed(self) -> bool:
        return not any(map(self.fails_on, self.findings))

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
