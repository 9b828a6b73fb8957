"""One side of each table: its level counts, and all that follows from them alone."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gcor_cli.arrays import Floats, Ints, dot, ratio
from gcor_cli.count import Tables, Tile
from gcor_cli.discretize import Levels


class Floor(NamedTuple):
    """Levels with fewer rows than the lesser of these are discounted."""

    rows: float
    share: float = 1 / 20


class Margins(NamedTuple):
    """The first axis runs over pairs, and the second, where there is one, over levels."""

    counts: Floats
    weights: Floats
    """1 / count, and 0 for a level that does not occur."""
    floored_weights: Floats
    """1 / max(count, floor)."""
    n: Floats
    levels: Floats
    is_floored: Floats
    """1 if some level lies under the floor."""
    spread: Floats
    """A in the method."""
    support: Floats
    """S in the method: φ of the column against itself."""

    @classmethod
    def of(cls, counts: Floats, floor: Floor) -> "Margins":
        n = counts.sum(axis=1)
        occurs = counts > 0
        least = np.minimum(floor.rows, n * floor.share)[:, None]
        floored_weights = ratio(occurs, np.maximum(counts, least), 0)
        fill = counts * floored_weights
        mean_fill = ratio(dot(fill, counts), n, 0)
        support = dot(fill, fill) - 2 * ratio(dot(fill * fill, counts), n, 0) + mean_fill**2
        levels = occurs.sum(axis=1, dtype=np.float64)
        return cls(
            counts=counts,
            weights=ratio(occurs, counts, 0),
            floored_weights=floored_weights,
            n=n,
            levels=levels,
            is_floored=(occurs & (counts < least)).any(axis=1).astype(np.float64),
            spread=fill.sum(axis=1) - mean_fill,
            support=np.where(levels > 1, support, 0),
        )


class Side(NamedTuple):
    """The distinct margins of one side of a tile, and which of them each pair has."""

    distinct: Margins
    of_pair: Ints

    def by_pair(self, fields: Iterable[Floats]) -> list[Floats]:
        return [field.take(self.of_pair, axis=0) for field in fields]


def sides_of(
    columns: Sequence[Levels], tile: Tile, tables: Tables, floor: Floor, drop_missing: bool
) -> tuple[Side, Side]:
    """With `drop_missing`, the missing levels count 0, which takes their cells out of every sum."""
    x_counts = _level_counts(columns, tile.xs, tile.height, drop_missing)
    y_counts = _level_counts(columns, tile.ys, tile.width, drop_missing)
    if not (drop_missing and tile.has_missing(columns)):
        return Side(Margins.of(x_counts, floor), tile.i), Side(Margins.of(y_counts, floor), tile.j)
    x_present, y_present = np.sign(x_counts)[tile.i], np.sign(y_counts)[tile.j]
    own = np.arange(len(tile.i))
    return (
        Side(Margins.of(tables.row_sums(tables.counts, y_present) * x_present, floor), own),
        Side(Margins.of(tables.column_sums(tables.counts, x_present) * y_present, floor), own),
    )


def _level_counts(columns: Sequence[Levels], positions: Ints, width: int, drop_missing: bool) -> Floats:
    counts = np.zeros((len(positions), width))
    for row, position in zip(counts, positions, strict=True):
        column = columns[position]
        size = column.size - (drop_missing and column.has_missing)
        row[:size] = column.counts[:size]
    return counts
