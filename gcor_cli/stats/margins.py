"""One side of each table: its level counts, and all that follows from them alone."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gcor_cli.core.arrays import Bools, Floats, Ints, dot, ratio
from gcor_cli.stats.cells import Cells, taken

PIECE_LEVELS = 2**14


class Side(NamedTuple):
    """The columns on one side of many pairs."""

    counts: Floats
    """The rows in each level of each column."""
    is_missing: Bools
    """Which level, if any, holds a column's missing rows."""
    is_ordered: Bools
    of_pair: Ints
    """Which of the columns each pair has."""

    def by_pair(self, values: Floats) -> Floats:
        """Not to be written to: where each pair has a column of its own, it is no copy."""
        if len(values) == len(self.of_pair) and (np.diff(self.of_pair) == 1).all():
            (values := values.view()).flags.writeable = False
            return values
        return taken(values, self.of_pair)

    @property
    def present(self) -> Floats:
        return self.counts * ~self.is_missing

    @property
    def reciprocals(self) -> Floats:
        """1 / count, and 0 for a level that does not occur."""
        return ratio(self.counts > 0, self.counts, 0)

    def each_pair(self, counts: Floats) -> Side:
        """With counts that differ from pair to pair."""
        is_missing = taken(self.is_missing, self.of_pair)
        return Side(counts, is_missing, self.is_ordered[self.of_pair], np.arange(len(counts)))

    def relative_floor(self) -> Floats:
        """A quarter of a typical row's level. Gaps so often come together that theirs is higher."""
        present = self.present
        floor = ratio(dot(present, present), present.sum(axis=1), 0)[:, None] / 4
        floors: Floats = np.maximum(floor, self.is_missing * self.counts.sum(axis=1, keepdims=True) / 5)
        return floors

    def fixed_floor(self, rows: float, share: float = 1 / 20) -> Floats:
        floor: Floats = np.minimum(rows, self.counts.sum(axis=1, keepdims=True) * share)
        return floor


def without_missing(cells: Cells, x: Side, y: Side) -> tuple[Side, Side]:
    """The missing levels count 0, which takes their cells out of every sum."""
    if not (x.is_missing.any() or y.is_missing.any()):
        return x, y
    in_x, in_y = x.by_pair(np.sign(x.present)), y.by_pair(np.sign(y.present))
    rows, columns = cells.row_sums(cells.counts, in_y), cells.column_sums(cells.counts, in_x)
    return x.each_pair(rows * in_x), y.each_pair(columns * in_y)


class Margins(NamedTuple):
    """The first axis runs over columns or pairs, and the second, where there is one, over levels."""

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
    """Under shuffling, φ's mean is the two sides' spreads multiplied, over n − 1."""
    support: Floats
    """φ of the column against itself."""

    @classmethod
    def of(cls, counts: Floats, floor: Floats) -> Margins:
        n = counts.sum(axis=1)
        occurs = counts > 0
        floored_weights = ratio(occurs, np.maximum(counts, floor), 0)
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
            is_floored=(occurs & (counts < floor)).max(axis=1).astype(np.float64),
            spread=fill.sum(axis=1) - mean_fill,
            support=np.where(levels > 1, support, 0),
        )

    def pieces(self) -> Iterator[Margins]:
        """A few columns at a time, so that a long formula's terms stay small and in cache."""
        step = PIECE_LEVELS // self.counts.shape[1] + 1
        return (Margins(*(own[at : at + step] for own in self)) for at in range(0, len(self.n), step))
