"""One value that takes over, as a default does."""

import numpy as np

from gcor_cli.core.arrays import ratio
from gcor_cli.gate.sample.column import Sampled
from gcor_cli.gate.sample.ranks import FEWEST_VALUES
from gcor_cli.gate.statistics.statistic import FLAT, SHARE, SIZE, Measured, OfColumn, Scale

NEARLY_ALL = 0.95


class Commonest(OfColumn):
    """The share of a column's values that its commonest value takes"""

    name, cause = "commonest", "default"
    title, phrase = "share of the commonest value", "one value fills {} of the rows"
    kinds, least = FLAT, 0.5
    # Where one value fills nearly all the rows, it is no news if it fills the last few too.
    scale = Scale(
        lambda share: SHARE.even(share * NEARLY_ALL), lambda angle: SHARE.natural(angle) / NEARLY_ALL, (0, 1)
    )

    def measure(self, column: Sampled) -> Measured:
        filled = np.where(column.filled < FEWEST_VALUES, 0, column.filled)
        return Measured(1 - ratio(column.ranked.varied, filled, np.nan), filled)

    def needs_batches(self, is_moving: bool) -> bool:
        return is_moving


class Distinct(OfColumn):
    """How many different values a column has. It tells columns apart when two are swapped"""

    name = title = "distinct"
    kinds, scale = FLAT, SIZE

    def measure(self, column: Sampled) -> Measured:
        distinct = column.sample.sums(column.runs.batch)
        return Measured(np.where(column.filled < FEWEST_VALUES, np.nan, distinct), column.filled)
