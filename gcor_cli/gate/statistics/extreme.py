"""One wild number."""

import numpy as np

from gcor_cli.facts.values import as_numbers
from gcor_cli.gate.sample.column import Sampled
from gcor_cli.gate.statistics.statistic import SIZE, Breach, Measured, OfColumn, rounded


class Extreme(OfColumn):
    """The size of the largest number in any row"""

    name, cause, title = "extreme", "outlier", "size of its largest value"
    reveals = "That size, to a factor of 1.3"
    scale, least, suits_moving = SIZE, 3.5, False
    suits_trending = True

    def measure(self, column: Sampled) -> Measured:
        batches = column.batched.batches
        largest = np.zeros(len(batches) + 1)
        for at, piece in column.column.walk():
            if len(largest) == 2 and batches.sizes[0] == len(batches.ids):
                ends = (abs(float(end or 0)) for end in (piece.min(), piece.max()))  # type: ignore[arg-type]
                largest[0] = max(largest[0], *ends)
            else:
                np.maximum.at(largest, batches.ids[at], np.fmax(np.abs(as_numbers(piece)), 0))
        sizes = np.log(np.where(largest > 0, largest, np.nan)[:-1])
        return Measured(rounded(sizes, 1 / 2), column.sizes.count)

    def sentence(self, breach: Breach) -> str:
        if breach.value > 1e300:
            return "it holds an infinite number"
        return f"its largest value is {breach.times()} than usual"
