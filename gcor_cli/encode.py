"""A table in, every usable column as levels out."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from gcor_cli.discretize import Levels, SkipStatus, discretize, ladder_of_k, skip_status
from gcor_cli.errors import GcorError
from gcor_cli.execute import Executor
from gcor_cli.measure import Numbers
from gcor_cli.names import listed
from gcor_cli.progress import Progress
from gcor_cli.read import Column, Table
from gcor_cli.results import Run, Skipped
from gcor_cli.settings import Kind, Settings


@dataclass(frozen=True, eq=False)
class Plan:
    """What a job needs of the columns."""

    ladder: Callable[[int], list[int]]
    """The values of k, given the number of rows."""
    keep_numbers: bool = False
    keep_gaps: bool = False
    bins: Mapping[str, Sequence[int]] = field(default_factory=dict)
    never_identifiers: frozenset[str] = frozenset()

    @classmethod
    def usual(cls, settings: Settings, keep_numbers: bool = False) -> "Plan":
        return cls(lambda rows: ladder_of_k(rows, settings), keep_numbers)


@dataclass(frozen=True, eq=False)
class Coded:
    name: str
    kind: Kind
    dtype: pl.DataType
    rungs: list[Levels]
    """Its levels at each k of the run's ladder."""
    numbers: Numbers | None
    """Its values, if it is numeric and the job asked for them."""


@dataclass(frozen=True, eq=False)
class Encoded:
    run: Run
    columns: list[Coded]
    forced: Collection[str]
    """The columns whose kind the user set."""
    executor: Executor
    gaps: list[Coded]
    """Present or missing, for the text columns with gaps, if the job asked. Skipped ones count too."""

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def levels(self, rung: int = 0) -> list[Levels]:
        return [column.rungs[rung] for column in self.columns]

    def position(self, name: str, role: str) -> int:
        """Where a column stands that the job cannot do without."""
        for skipped in self.run.skipped:
            if skipped.name == name:
                raise GcorError(f"{role}: {skipped.sentence}")
        if name in self.run.constant:
            raise GcorError(f"{role}: {name!r} is constant, so nothing depends on it.")
        return self.names.index(name)

    def at(self, ks: Sequence[int]) -> "Encoded":
        """The same, with only some rungs of the ladder."""
        rungs = [list(self.run.ladder).index(k) for k in ks]
        columns = [replace(column, rungs=[column.rungs[rung] for rung in rungs]) for column in self.columns]
        gaps = [replace(column, rungs=column.rungs[:1] * len(ks)) for column in self.gaps]
        return replace(self, run=replace(self.run, ladder=ks), columns=columns, gaps=gaps)

    def only(self, names: Collection[str]) -> "Encoded":
        kept = set(names)
        return replace(self, columns=[column for column in self.columns if column.name in kept])


def encode(table: Table, wanted: Sequence[str], progress: Progress, plan: Plan) -> Encoded:
    table, status_of = rows_to_analyse(table, wanted, plan.never_identifiers)
    settings, rows, executor = table.settings, table.rows, table.executor
    ladder = plan.ladder(rows)
    holds_numbers = plan.keep_numbers and table.is_held and executor.store.reserve(8 * rows * len(wanted))

    def coded(column: Column) -> Coded:
        rungs = discretize(column, rows, ladder, plan.bins.get(column.name, ()))
        numbers = None
        if plan.keep_numbers and column.kind == "numeric":
            numbers = Numbers.of(column.pieces if holds_numbers else column.again, rungs[0])
        return Coded(column.name, column.kind, column.dtype, rungs, numbers)

    def work(column: Column) -> tuple[Coded | Skipped, Sequence[str], list[Coded]]:
        status = status_of(column)
        outcome = Skipped(column.name, status) if status else coded(column)
        return (
            outcome,
            column.warnings,
            [coded(flags) for flags in _gap_flags(column)] if plan.keep_gaps else [],
        )

    outcomes, notes, gaps = [], list(table.sheet.notes), []
    for outcome, warnings, flags in table.map(work, wanted):
        outcomes.append(outcome)
        notes += warnings
        gaps += flags
        progress("Reading", len(outcomes), len(wanted))
    columns = [outcome for outcome in outcomes if isinstance(outcome, Coded)]
    skipped = [outcome for outcome in outcomes if isinstance(outcome, Skipped)]
    drop_missing = settings.missing == "pairwise"
    constant = [column.name for column in columns if column.rungs[0].is_constant(drop_missing)]
    run = Run(rows, ladder, settings, skipped, constant, notes)
    return Encoded(run, columns, set(table.forced), executor, gaps)


def _gap_flags(column: Column) -> Iterator[Column]:
    """Among many rare levels, or in a skipped column, the missing level needs a score of its own."""
    if column.kind in ("categorical", "nested") and any(piece.has_nulls() for piece in column.pieces):
        yield replace(
            column, kind="categorical", dtype=pl.Boolean(), pieces=column.pieces.map(pl.Series.is_null)
        )


def encode_for_pairs(table: Table, wanted: Sequence[str], progress: Progress, plan: Plan) -> Encoded:
    """Refuses a table that has no pair."""
    label = table.sheet.label
    if len(table.sheet.names) == 1:
        raise GcorError(
            f"{label} has only one column, and a pair needs two. "
            "If it is CSV with an unusual separator, use --separator."
        )
    encoded = encode(table, wanted, progress, plan)
    if len(encoded.columns) < 2:
        why = " ".join(skipped.sentence for skipped in encoded.run.skipped[:2])
        raise GcorError(
            f"A pair needs two usable columns, and {label} has {len(encoded.columns)}. "
            f"{why or 'Check --columns and --exclude.'}"
        )
    return encoded


def rows_to_analyse(
    table: Table, wanted: Sequence[str], never_identifiers: Collection[str] = ()
) -> tuple[Table, Callable[[Column], SkipStatus | None]]:
    """The table after casewise deletion, if that is asked for, and how to tell a column to skip.

    What to skip is settled before deletion: a skipped column's gaps drop no row.
    """

    def status_of(column: Column) -> SkipStatus | None:
        return skip_status(replace(column, forced=True) if column.name in never_identifiers else column)

    if table.settings.missing != "casewise":
        return table, status_of

    def inspect(column: Column) -> tuple[SkipStatus | None, pl.Series]:
        return status_of(column), column.presence()

    statuses, gaps = {}, {}
    complete = pl.repeat(True, table.rows, eager=True)
    for name, (status, present) in zip(wanted, table.map(inspect, wanted), strict=True):
        statuses[name] = status
        if status is None:
            complete &= present
            gaps[name] = table.rows - present.sum()
    if not complete.any():
        worst = sorted((name for name in gaps if gaps[name]), key=lambda name: -gaps[name])
        raise GcorError(
            "--missing casewise leaves no row. Use --missing pairwise, or --exclude the emptiest columns: "
            f"{listed(worst, 3)}."
        )
    return table.keeping(complete), lambda column: statuses[column.name]
