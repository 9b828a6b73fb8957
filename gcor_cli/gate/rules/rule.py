"""What every rule has. Limits are on the adjusted scale."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal

from gcor_cli.core.errors import GcorError
from gcor_cli.core.options import require_choice, require_share
from gcor_cli.engine.dataset import Dataset
from gcor_cli.gate.case import Case, Needs
from gcor_cli.gate.results import Outcome

Severity = Literal["error", "warn"]


@dataclass(frozen=True, kw_only=True)
class Rule(ABC):
    kind: ClassVar[str]
    reads_values: ClassVar[bool] = False
    """Whether it needs more of the columns than their levels, so that they are worth holding."""
    name: str | None = None
    severity: Severity = "error"
    limit: float

    def __post_init__(self) -> None:
        require_choice("severity", self.severity, Severity)
        require_share("limit", self.limit)

    @property
    def role(self) -> str:
        """How an error names the rule."""
        return f"`{type(self).__name__}`" if self.name is None else f"rule {self.name!r}"

    @property
    def subject(self) -> tuple[str, ...]:
        """Its kind and columns. Two rules with one subject are the same rule with other limits."""
        return (self.kind,)

    def needs(self, dataset: Dataset) -> Needs:
        return Needs(paired=dataset.selected())

    @abstractmethod
    def judge(self, case: Case) -> Outcome:
        """Raises if it cannot."""


@dataclass(frozen=True)
class PairRule(Rule):
    x: str
    y: str

    @property
    def subject(self) -> tuple[str, ...]:
        return self.kind, self.x, self.y

    def needs(self, dataset: Dataset) -> Needs:
        return Needs(named=[(self.role, self.x), (self.role, self.y)])

    def too_few_rows(self, x: str, y: str) -> GcorError:
        return GcorError(f"{self.role}: {x!r} and {y!r} share too few rows that vary to judge.")
