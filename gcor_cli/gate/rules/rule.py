"""What every rule has. Limits are on the adjusted scale."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

from gcor_cli.core.errors import GcorError
from gcor_cli.core.frozen import frozen
from gcor_cli.core.options import require_choice, require_share
from gcor_cli.engine.dataset import Dataset
from gcor_cli.gate.baseline.model import Baseline
from gcor_cli.gate.batches import Batches
from gcor_cli.gate.case import Case, Exemptions, Needs
from gcor_cli.gate.results import Outcome, Severity, Stated

type Attempt = Outcome | GcorError
"""A rule's outcome on some rows, or why it has none."""


@frozen
class Trial:
    dataset: Dataset
    batches: Batches
    exemptions: Exemptions
    baseline: Baseline | None

    def rows_of(self, batch: int) -> Dataset:
        is_all = self.batches.sizes[batch] == self.dataset.table.rows
        return self.dataset if is_all else self.dataset.where(self.batches.rows_of(batch))


@dataclass(frozen=True, kw_only=True)
class Rule(Stated):
    reads_values: ClassVar[bool] = False
    """Whether it needs more of the columns than their levels, so that they are worth holding."""

    def __post_init__(self) -> None:
        require_choice("severity", self.severity, Severity)
        require_share("limit", self.limit)

    def needs(self, dataset: Dataset) -> Needs:
        return Needs(paired=dataset.selected())

    def judge(self, case: Case) -> Outcome:
        """Raises if it cannot."""
        raise NotImplementedError

    def judge_batches(self, trial: Trial) -> Iterable[Attempt] | None:
        """An attempt for each batch, if the rule takes them all at once. Else it will `judge` each."""
        return None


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
