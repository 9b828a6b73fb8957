"""One side of each table: its level counts, and all that follows from them alone."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gcor_cli.core.arrays import Floats, Ints, dot, ratio
from gcor_cli.stats.cells import Cells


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
    """The columns on one side of many pairs."""

    counts: Floats
    """The rows in each level of each column."""
    present: Floats
    """The same, with 0 for the missing level."""
    of_pair: Ints
    """Which of the columns each pair has."""

    @property
    def has_missing(self) -> bool:
        return not np.array_equal(self.counts, self.present)


class SharedMargins(NamedTuple):
    """The distinct margins of one side, and which of them each pair has."""

    distinct: Margins
    of_pair: Ints

    def by_pair(self, fields: Iterable[Floats]) -> list[Floats]:
        return [field.take(self.of_pair, axis=0) for field in fields]


def margins_of(cells: Cells, x: Side, y: Side, floor: Floor, drop_missing: bool) -> list[SharedMargins]:
    """With `drop_missing`, the missing levels count 0, which takes their cells out of every sum."""
    if not (drop_missing and (x.has_missing or y.has_missing)):
        return [SharedMargins(Margins.of(side.counts, floor), side.of_pair) for side in (x, y)]
    in_x, in_y = np.sign(x.present)[x.of_pair], np.sign(y.present)[y.of_pair]
    both = cells.row_sums(cells.counts, in_y) * in_x, cells.column_sums(cells.counts, in_x) * in_y
    return [SharedMargins(Margins.of(counts, floor), np.arange(len(counts))) for counts in both]
