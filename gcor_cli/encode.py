"""A table in, every usable column as levels out."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from gcor_cli.discretize import Levels, SkipStatus, automatic_k, discretize, skip_status
from gcor_cli.errors import GcorError
from gcor_cli.names import listed
from gcor_cli.parallel import Progress
from gcor_cli.read import Column, Table
from gcor_cli.results import Run, Skipped
from gcor_cli.settings import Kind


@dataclass(frozen=True)
class Encoded:
    run: Run
    names: list[str]
    kinds: list[Kind]
    levels: list[Levels]

    def position(self, name: str, role: str) -> int:
        """Where a column stands that the job cannot do without."""
        for skipped in self.run.skipped:
            if skipped.name == name:
                raise GcorError(f"{role}: {skipped.sentence}")
        if name in self.run.constant:
            raise GcorError(f"{role}: {name!r} is constant, so nothing depends on it.")
        return self.names.index(name)


def encode(table: Table, wanted: Sequence[str], progress: Progress) -> Encoded:
    settings = table.settings
    statuses = None
    if settings.missing == "casewise":
        table, statuses = complete_rows(table, wanted)
    k = settings.k or automatic_k(table.rows, settings.cell_size)

    def work(column: Column) -> tuple[Kind, Sequence[str], Levels | SkipStatus]:
        status = skip_status(column) if statuses is None else statuses[column.name]
        return column.kind, column.warnings, status or discretize(column, k)

    names, kinds, levels, skipped, notes = [], [], [], [], list(table.sheet.notes)
    for done, (name, (kind, warnings, outcome)) in enumerate(
        zip(wanted, table.map(work, wanted), strict=True)
    ):
        progress("Reading", done + 1, len(wanted))
        notes += warnings
        if isinstance(outcome, Levels):
            names.append(name)
            kinds.append(kind)
            levels.append(outcome)
        else:
            skipped.append(Skipped(name, outcome))
    drop_missing = settings.missing == "pairwise"
    constant = [name for name, column in zip(names, levels, strict=True) if column.is_constant(drop_missing)]
    return Encoded(Run(table.rows, k, settings, skipped, constant, notes), names, kinds, levels)


def complete_rows(table: Table, wanted: Sequence[str]) -> tuple[Table, dict[str, SkipStatus | None]]:
    """Casewise deletion. What to skip is settled first: a skipped column's gaps drop no row."""

    def inspect(column: Column) -> tuple[SkipStatus | None, pl.Series]:
        return skip_status(column), column.values.is_not_null()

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
            f"--missing casewise leaves no row. Use --missing pairwise, or --exclude the emptiest columns: "
            f"{listed(worst, 3)}."
        )
    return table.keeping(complete), statuses
