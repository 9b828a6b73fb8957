"""Columns that must be related."""

from dataclasses import dataclass

from gcor_cli.core.errors import GcorError
from gcor_cli.gate.case import Case
from gcor_cli.gate.results import Outcome
from gcor_cli.gate.rules.rule import PairRule


@dataclass(frozen=True)
class Expected(PairRule):
    """The gCor of `x` and `y` must reach `limit`."""

    kind = "expected"

    def judge(self, case: Case) -> Outcome:
        pairings, binned = case.pairings, case.pairings.binned
        x, y = (binned.position(case.dataset.find(name, self.role), self.role) for name in (self.x, self.y))
        if x == y:
            raise GcorError(f"{self.role} needs two different columns.")
        if not pairings.is_judged[x, y]:
            raise self.too_few_rows(self.x, self.y)
        finding = pairings.finding(self, x, y)
        return (
            Outcome(self, 1, [], finding)
            if pairings.score[x, y] >= self.limit
            else Outcome(self, 1, [finding])
        )
