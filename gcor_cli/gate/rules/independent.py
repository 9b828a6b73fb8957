"""Columns that must not be related."""

from dataclasses import dataclass

import numpy as np

from gcor_cli.gate.case import Case
from gcor_cli.gate.results import Outcome
from gcor_cli.gate.rules.rule import PairRule


@dataclass(frozen=True)
class Independent(PairRule):
    """The gCor of `x` and `y` may not exceed `limit`. Either may be a glob."""

    kind = "independent"

    def judge(self, case: Case) -> Outcome:
        survey, columns = case.survey, case.survey.binned.names
        named = case.between(self.x, self.y, columns) & case.unexempt(columns)
        if len(unjudged := np.argwhere(named & survey.varies & ~survey.is_judged)):
            raise self.too_few_rows(*(columns[position] for position in unjudged[0]))
        # A constant is independent of everything, so its pairs count as judged.
        return case.exceeding(self, named)
