"""A column that was overwritten with another."""

from collections.abc import Sequence

import numpy as np

from gcor_cli.gate.sample.ranks import Ranked
from gcor_cli.gate.statistics.statistic import PLAIN, Breach, Measured, OfColumn

# With fewer rows that vary, two columns can be equal by chance.
FEWEST_COPIED = 25


class Copies(OfColumn):
    """How many other columns have the same value in every row"""

    name, cause, title = "copies", "copy", "columns that equal it"
    kinds, scale, least, suits_moving = (), PLAIN, 0.4, False

    def measure_all(self, columns: Sequence[Ranked]) -> dict[str, Measured]:
        """It needs every column at once."""
        if not columns:
            return {}
        patterns = np.array([column.pattern for column in columns])
        copies = np.empty(patterns.shape)
        for batch, own in enumerate(patterns.T):
            _, place, counts = np.unique(own, return_inverse=True, return_counts=True)
            copies[:, batch] = counts[place] - 1
        return {
            column.name: Measured(
                np.where(column.varied < FEWEST_COPIED, np.nan, own), np.full(len(own), np.inf)
            )
            for column, own in zip(columns, copies, strict=True)
        }

    def sentence(self, breach: Breach) -> str:
        return f"now a copy of {breach.twin!r}" if breach.twin else "no longer equal to the same columns"
