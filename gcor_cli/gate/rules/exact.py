"""Rules on exact values, identifiers included. They point to rows, and need no bins and take no sample."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from gcor_cli.core import names
from gcor_cli.core.arrays import Ints
from gcor_cli.core.errors import GcorError
from gcor_cli.core.options import Kind, as_texts
from gcor_cli.engine.dataset import Dataset
from gcor_cli.gate.case import Case, Needs
from gcor_cli.gate.results import Finding, Outcome
from gcor_cli.gate.rules.rule import Rule
from gcor_cli.gate.statistics.statistic import percent
from gcor_cli.read import Column, Table
from gcor_cli.read.rows import without_sample

ROWS_SHOWN = 5
# For each row while it is grouped, and for each of its values.
ROW_BYTES, VALUE_BYTES = 80, 40


@dataclass(frozen=True)
class ExactRule(Rule):
    x: str | Sequence[str]
    """A column, or several: in a list, or joined by commas."""
    limit: float = field(default=0.0, kw_only=True)
    reads_values = is_exact = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if not as_texts("x", self.x):
            raise GcorError(f"{self.role} needs a column.")

    @property
    def key(self) -> str:
        return ",".join(as_texts("x", self.x))

    @property
    def subject(self) -> tuple[str, ...]:
        return self.kind, self.key

    def needs(self, dataset: Dataset) -> Needs:
        dataset.method.refuse(self.role, "count")
        return Needs(is_scored=False)

    def _key_columns(self, table: Table, columns: str | Sequence[str]) -> list[str]:
        given = as_texts("x", columns)
        if isinstance(columns, str) and names.tidy(columns) not in table.positions:
            given = tuple(columns.split(","))
        return list(dict.fromkeys(names.find(name, table.sheet.names, self.role) for name in given))

    def _frame(self, table: Table, wanted: Sequence[str]) -> pl.DataFrame:
        """The columns, named by position, and `row`. Text stays text, or 12A among numbers would be lost."""
        size = table.sheet.rows * (ROW_BYTES + VALUE_BYTES * len(wanted))
        table.executor.budget.require(
            size, f"{self.role} on {table.sheet.rows:,} rows", "check a smaller table"
        )
        as_text: dict[str, Kind] = dict.fromkeys(wanted, "categorical")
        if any(table.sheet.body.dtypes[table.positions[name]].is_float() for name in wanted):
            table = table.as_written()
        columns = replace(table, forced={**as_text, **table.forced}).map(_values, wanted)
        return pl.DataFrame({str(at): values for at, values in enumerate(columns)}).with_columns(
            row=row_numbers(table)
        )

    def _outcome(self, rows: Ints, judged: int, y: str | None, claim: str) -> Outcome:
        if len(rows) <= self.limit * judged:
            return Outcome(self, judged, [], unit="row")
        share, shown = len(rows) / judged, ", ".join(map(str, rows[:ROWS_SHOWN].tolist()))
        limit = f", over the limit of {percent(self.limit)}" if self.limit else ""
        examples = f"row {shown}" if len(rows) == 1 else f"rows {shown}{', …' * (len(rows) > ROWS_SHOWN)}"
        message = f"{claim} in {len(rows):,} of {judged:,} rows ({percent(share)}{limit}): {examples}"
        return Outcome(
            self, judged, [Finding(self, self.key, y, share, judged, message, rows=rows)], unit="row"
        )


@dataclass(frozen=True)
class Determines(ExactRule):
    """Rows with the same `x` must have the same `y`, but for a share of `limit`.

    Rows that lack part of `x` are left out. A missing `y` is a value like any other.
    """

    kind = "determines"
    y: str

    @property
    def subject(self) -> tuple[str, ...]:
        return self.kind, self.key, self.y

    def judge(self, case: Case) -> Outcome:
        table = without_sample(case.dataset.table)
        xs, y = self._key_columns(table, self.x), case.dataset.find(self.y, self.role)
        if y in xs:
            raise GcorError(f"{self.role} needs different columns on its two sides.")
        *key, answer = (str(at) for at in range(len(xs) + 1))
        frame = self._frame(table, [*xs, y]).drop_nulls(key)
        if frame.is_empty():
            raise GcorError(f"{self.role}: no row has a value in {names.listed(xs)}.")
        # The usual y of an x is its commonest: among equals a value before a gap, and then the earliest.
        answers = frame.group_by(*key, answer).agg("row", count=pl.len(), first=pl.min("row"))
        ranked = answers.sort("count", pl.col(answer).is_null(), "first", descending=[True, False, False])
        others = ranked.filter(~pl.struct(key).is_first_distinct())
        rows = np.sort(
            np.concatenate([np.empty(0, np.int64), others["row"].explode().drop_nulls().to_numpy()])
        )
        return self._outcome(rows, frame.height, y, f"{self.key!r} fails to determine {y!r}")


@dataclass(frozen=True)
class Unique(ExactRule):
    """No row may repeat the `x` of an earlier one. Missing is a value like any other."""

    kind = "unique"

    def judge(self, case: Case) -> Outcome:
        table = without_sample(case.dataset.table)
        frame = self._frame(table, self._key_columns(table, self.x))
        rows = frame.filter(~pl.struct(pl.exclude("row")).is_first_distinct())["row"].to_numpy()
        return self._outcome(rows, frame.height, None, f"{self.key!r} repeats an earlier value")


def row_numbers(table: Table) -> Ints:
    return 1 + (np.arange(table.rows) if table.mask is None else np.flatnonzero(table.mask.to_numpy()))


def _values(column: Column) -> pl.Series:
    return column.values


def bad_rows(table: Table, findings: Sequence[Finding]) -> pl.DataFrame:
    pointing = [
        (own.rule.name or " ".join(own.rule.subject), own.rows) for own in findings if own.rows is not None
    ]
    return rows_at(table, pointing)


def rows_at(table: Table, pointing: Sequence[tuple[str, Ints]]) -> pl.DataFrame:
    """The rows that each rule points to, as the source holds them, after their number and their rule."""
    numbers = np.concatenate([np.empty(0, np.int64), *(rows for _, rows in pointing)])
    rules = [rule for rule, rows in pointing for _ in rows]
    distinct, place = np.unique(numbers, return_inverse=True)
    table.executor.budget.require(
        len(numbers) * len(table.sheet.names) * VALUE_BYTES, "`bad_rows`", "drop it"
    )
    mask = pl.zeros(table.sheet.rows, pl.Boolean, eager=True).scatter(distinct - 1, True)
    columns = [pl.concat(table.raw(name).where(mask)).gather(place) for name in table.sheet.names]
    *titles, row, rule = names.distinct_names([*table.sheet.names, "row", "rule"])
    first = {row: pl.Series(numbers), rule: pl.Series(rules, dtype=pl.String)}
    return pl.DataFrame(first | dict(zip(titles, columns, strict=True)))
