"""Whether some rows are copies of others, as after oversampling, and not merely equal by chance."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from gcor_cli.core.arrays import Ints
from gcor_cli.engine.design.layout import Units
from gcor_cli.engine.design.rows import RECENT_ROWS, hashed, mixed
from gcor_cli.read import Column, Table

FEWEST_COPIES = 0.05
# A few patterns that many rows share, such as all zeros, are not copies.
FEWEST_ORIGINALS = 20
# Where rows are equal by chance, more of them are equal in all but one column.
NEAR_COPIES = 0.1
# Past these, a column only adds to the work.
MOST_COLUMNS = 100


def find_copies(table: Table, names: Sequence[str]) -> Units | None:
    """Each row with its copies as a unit, if there are copies. `names` have the most varied column first."""
    names, share = names[:MOST_COLUMNS], -(-table.rows // RECENT_ROWS)
    if len(names) < 2:
        return None
    sample = table
    if share > 1:
        # By value, so that copies stay together.
        [chosen] = table.map(
            lambda column: pl.concat(pl.Series(hashed(own) < 2**64 // share) for own in column.pieces),
            names[:1],
        )
        if not 0 < chosen.sum() < 4 * RECENT_ROWS:
            return None
        sample = table.keeping(chosen)
    columns: list[Ints] = []
    while len(columns) < len(names):
        more = sample.map(_hashes, names[len(columns) : 2 * len(columns) + 1])
        columns += [
            mixed(own, np.zeros_like(own)) * (2 * at + 1) for at, own in enumerate(more, len(columns))
        ]
        whole = np.sum(columns, axis=0, dtype=np.uint64)
        sizes = np.unique_counts(whole).counts.astype(np.float64)
        if (copies := len(whole) - len(sizes)) < FEWEST_COPIES * len(whole):
            return None
    squares = sizes[sizes > 1] ** 2
    near = len(sizes) - min(len(np.unique(whole - own)) for own in columns[1:])
    if squares.sum() ** 2 < FEWEST_ORIGINALS * (squares @ squares) or near > NEAR_COPIES * min(
        copies, len(sizes)
    ):
        return None
    return Units.of(table, sorted(names))


def _hashes(column: Column) -> Ints:
    return np.concatenate([hashed(piece) for piece in column.pieces])
