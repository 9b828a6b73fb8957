"""Rows that stand for many: counts, and survey weights."""

from math import fsum, isnan

import numpy as np
import polars as pl

from gcor_cli.core.arrays import Floats
from gcor_cli.core.errors import GcorError
from gcor_cli.core.frozen import frozen
from gcor_cli.read import Column, Pieces, Table

MOST_COUNTED_ROWS = 10**13
# Weights are rounded to multiples of this, so that their sums are exact in any order.
GRAIN = 2.0**-24
# What sorting a column along with its weights holds for each row.
SORTING_BYTES = 48


@frozen
class Weights:
    values: Floats
    """They sum to the number of rows that the table stands for, or to its effective size."""
    pieces: Pieces
    """In proportion to `values`, and in step with the pieces of the other columns."""
    are_counts: bool

    @classmethod
    def of(cls, table: Table, name: str, are_counts: bool) -> Weights:
        [(values, pieces)] = table.map(lambda column: (_floats(column), column.again), [name])
        if not are_counts:
            values = values / values.max()
            # Kish's effective size. `fsum` does not depend on the order of the rows.
            values = np.maximum(np.round(values * (fsum(values) / fsum(values**2) / GRAIN)), 1) * GRAIN
        return cls(values, pieces, are_counts)

    @property
    def total(self) -> int:
        return max(1, round(self.values.sum()))

    @property
    def unit(self) -> float:
        """What one row of the sample weighs."""
        return 1 if self.are_counts else float(self.values.mean())


def weighed_rows(table: Table, name: str, are_counts: bool) -> Table:
    """Without the rows that weigh nothing. Refuses weights that make no sense."""
    role, budget = "`count`" if are_counts else "`weight`", table.executor.budget
    budget.require(
        table.rows * SORTING_BYTES * (1 + budget.workers), role, "use `where` to choose fewer rows"
    )
    if are_counts and table.reading.sample is not None:
        raise GcorError("`sample` does not work with `count`: it would draw whole groups of rows.")
    [values] = table.map(lambda column: _floats(column) if column.kind == "numeric" else None, [name])
    if values is None:
        raise GcorError(f"{role}: the column {name!r} does not hold numbers.")
    is_sound = np.isfinite(values) & (values >= 0) & ((values == values.round()) | (not are_counts))
    if len(faults := np.flatnonzero(~is_sound)):
        at, wanted = int(faults[0]), "a whole number" if are_counts else "a number"
        row = at if table.mask is None else table.mask.arg_true()[at]
        found = "missing" if isnan(values[at]) else f"{values[at]:g}"
        raise GcorError(
            f"{role}: {name!r} is {found} in row {row + 1:,}, and must be {wanted} of at least 0."
        )
    if not values.any():
        raise GcorError(f"{role}: {name!r} is 0 in every row.")
    if are_counts and values.sum() > MOST_COUNTED_ROWS:
        raise GcorError(f"{role}: {name!r} adds up to more than the limit of {MOST_COUNTED_ROWS:,} rows.")
    return table if values.all() else table.keeping(pl.Series(values > 0))


def _floats(column: Column) -> Floats:
    return np.concatenate([piece.cast(pl.Float64).to_numpy() for piece in column.pieces])
