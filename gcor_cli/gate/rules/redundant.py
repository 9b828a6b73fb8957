"""No two columns may carry the same information."""

from dataclasses import dataclass

from gcor_cli.gate.case import Case
from gcor_cli.gate.results import Outcome
from gcor_cli.gate.rules.rule import Rule


@dataclass(frozen=True)
class Redundant(Rule):
    """No pair's gCor may exceed `limit`."""

    kind = "redundant"

    def judge(self, case: Case) -> Outcome:
        pairings = case.pairings
        return pairings.exceeding(
            self, case.exemptions.unexempt(pairings.binned.names) & pairings.varies & pairings.is_judged
        )
