"""A condition that every row must meet."""

import re
from dataclasses import dataclass, replace
from zlib import crc32

from gcor_cli.core.errors import GcorError
from gcor_cli.gate.case import Case
from gcor_cli.gate.results import Outcome
from gcor_cli.gate.rules.exact import ExactRule, row_numbers
from gcor_cli.read.rows import satisfying, without_sample

TEXT = re.compile("'(?:[^']|'')*'")


@dataclass(frozen=True)
class Expect(ExactRule):
    """The SQL condition `x` must be true of every row, but for a share of `limit`.

    As in `where`, a row for which it is unknown, for want of a value, does not meet it.
    """

    kind = "expect"
    x: str

    @property
    def public_subject(self) -> tuple[str, ...]:
        """Two conditions that differ only in their quoted text are told apart by a short hash."""
        if (masked := TEXT.sub("'…'", self.x)) == self.x:
            return self.subject
        return self.kind, masked, f"#{crc32(self.x.encode(errors='replace')) % 2**12:03x}"

    def judge(self, case: Case) -> Outcome:
        table = without_sample(case.dataset.table)
        try:
            meets = satisfying(table, self.x).to_numpy()
        except GcorError as error:
            raise GcorError(str(error).replace("`where`", self.role, 1)) from error
        outcome = self._outcome(
            row_numbers(table)[~meets], table.rows, None, f"{self.public_subject[1]} is not true"
        )
        return replace(outcome, findings=[replace(own, x=None) for own in outcome.findings])
