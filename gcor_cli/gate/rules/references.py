"""A foreign key into another table."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakKeyDictionary

import polars as pl

from gcor_cli.core.errors import GcorError, redacted_url
from gcor_cli.core.options import Reading, Resources, as_texts
from gcor_cli.execute import Executor
from gcor_cli.gate.case import Case
from gcor_cli.gate.results import Outcome
from gcor_cli.gate.rules.exact import ExactRule
from gcor_cli.read import Table, open_table
from gcor_cli.read.rows import without_sample

# The other table is read once for all the batches of a run, which share an executor.
_parents = WeakKeyDictionary[Executor, dict[tuple[str, ...], pl.DataFrame]]()


@dataclass(frozen=True)
class References(ExactRule):
    """Every `x` must be a `y` of the table at `source`, but for a share of `limit`.

    Rows that lack part of `x` are left out. A database's table follows its source, as in "shop.db#customers".
    """

    kind = "references"
    source: str | os.PathLike[str]
    y: str | Sequence[str]

    @property
    def subject(self) -> tuple[str, ...]:
        source, mark, table = self._place()
        return self.kind, self.key, redacted_url(source) + mark + table, ",".join(as_texts("y", self.y))

    def judge(self, case: Case) -> Outcome:
        table = without_sample(case.dataset.table)
        frame = self._keys(table, self.x).drop_nulls()
        if self.subject not in (of_this_run := _parents.setdefault(table.executor, {})):
            of_this_run[self.subject] = self._read(table)
        parents = of_this_run[self.subject]
        if parents.width != frame.width - 1:
            raise GcorError(f"{self.role} needs as many columns on its two sides.")
        rows = frame.join(parents, parents.columns, "anti")["row"].sort().to_numpy()
        return self._outcome(
            rows,
            table.rows,
            None,
            f"{self.key!r} is not among the {self.subject[3]!r} of {Path(self.subject[2]).name}",
        )

    def _place(self) -> tuple[str, str, str]:
        whole = os.fspath(self.source)
        source, mark, table = whole.rpartition("#")
        # A password may hold the mark too.
        return (
            (source, mark, table)
            if mark and "@" not in table and not os.access(whole, os.F_OK)
            else (whole, "", "")
        )

    def _read(self, child: Table) -> pl.DataFrame:
        source, _, name = self._place()
        try:
            with open_table(
                source,
                Reading(table=name or None, encoding=child.reading.encoding),
                Resources(memory=child.executor.budget.total),
            ) as table:
                return self._keys(table, self.y).drop("row").unique()
        except GcorError as error:
            raise GcorError(f"{self.role}: {error}") from error

    def _keys(self, table: Table, columns: str | Sequence[str]) -> pl.DataFrame:
        """As text, but for the `.0` that a whole number gains when its column has gaps."""
        frame = self._frame(table, self._key_columns(table, columns))
        frame = frame.with_columns(pl.selectors.duration().dt.total_microseconds())
        return frame.with_columns(pl.exclude("row").cast(pl.String).str.replace(r"^(-?\d+)\.0$", "$1"))
