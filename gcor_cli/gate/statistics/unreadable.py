"""Words among numbers or dates."""

import numpy as np

from gcor_cli.core.arrays import ratio
from gcor_cli.gate.sample.column import Sampled
from gcor_cli.gate.statistics.statistic import UP, Measured, OfColumn


class Unreadable(OfColumn):
    """The share of the rows that hold a word where a number or a date belongs"""

    name = cause = "unreadable"
    title, phrase = "share unreadable", "{} unreadable"
    kinds = ("numeric", "temporal")
    least, least_new, harm = 0.25, 0.02, UP

    def measure(self, column: Sampled) -> Measured:
        return Measured(ratio(column.strays, column.batched.sizes, np.nan), column.batched.sizes)
