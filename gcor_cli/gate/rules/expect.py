"""A condition that every row must meet."""

from dataclasses import dataclass

from gcor_cli.core.errors import GcorError
from gcor_cli.gate.case import Case
from gcor_cli.gate.results import Outcome
from gcor_cli.gate.rules.exact import ExactRule, row_numbers
from gcor_cli.read.rows import satisfying, without_sample


@dataclass(frozen=True)
class Expect(ExactRule):
    """The SQL condition `x` must be true of every row, but for a share of `limit`.

    As in `where`, a row for which it is unknown, for want of a value, does not meet it.
    """

    kind = "expect"
    x: str

    def judge(self, case: Case) -> Outcome:
        table = without_sample(case.dataset.table)
        try:
            meets = satisfying(table, self.x).to_numpy()
        except GcorError as error:
            raise GcorError(str(error).replace("`where`", self.role, 1)) from error
        return self._outcome(row_numbers(table)[~meets], table.rows, None, f"{self.x} is not true")
