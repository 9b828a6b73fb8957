"""What `check` can be asked to hold the data to. Every limit is on the adjusted scale."""

import os
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from gcor_cli.settings import MAX_DRIFT, MAX_PRED, require_choice, require_share

Severity = Literal["error", "warn"]


@dataclass(frozen=True, kw_only=True)
class Rule:
    kind: ClassVar[str]
    flag: ClassVar[str]
    name: str | None = None
    severity: Severity = "error"
    limit: float

    def __post_init__(self) -> None:
        require_choice("severity", self.severity, Severity)
        require_share(self.role, self.limit)

    @property
    def role(self) -> str:
        """How an error names the rule."""
        return self.flag if self.name is None else f"rule {self.name!r}"

    @property
    def subject(self) -> tuple[str, ...]:
        """Two rules with one subject are the same rule with other limits."""
        return (self.kind,)


@dataclass(frozen=True)
class Redundant(Rule):
    """No pair's gCor may exceed the limit."""

    kind, flag = "redundant", "--max-gcor"


@dataclass(frozen=True)
class Leak(Rule):
    """No column may predict the target better than the limit."""

    kind, flag = "leak", "--target"
    target: str
    limit: float = field(default=MAX_PRED, kw_only=True)

    @property
    def subject(self) -> tuple[str, ...]:
        return self.kind, self.target


@dataclass(frozen=True)
class PairRule(Rule):
    x: str
    y: str

    @property
    def subject(self) -> tuple[str, ...]:
        return self.kind, *sorted((self.x, self.y))


@dataclass(frozen=True)
class Expected(PairRule):
    """The gCor of x and y must reach the limit."""

    kind, flag = "expected", "--require"


@dataclass(frozen=True)
class Independent(PairRule):
    """The gCor of x and y may not exceed the limit. Either may be a glob."""

    kind, flag = "independent", "--forbid"


@dataclass(frozen=True)
class Drift(Rule):
    """No pair may move from the baseline by more than both the limit and sampling noise."""

    kind, flag = "drift", "--baseline"
    baseline: str | os.PathLike[str]
    limit: float = field(default=MAX_DRIFT, kw_only=True)
