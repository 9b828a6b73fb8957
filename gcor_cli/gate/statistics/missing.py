"""Gaps."""

import numpy as np

from gcor_cli.core.arrays import ratio
from gcor_cli.gate.sample.column import Sampled
from gcor_cli.gate.statistics.statistic import FLAT, UP, Measured, OfColumn


class Missing(OfColumn):
    """The share of a column's rows that have no value"""

    name = cause = "missing"
    title, phrase = "share missing", "{} missing"
    kinds = (*FLAT, "nested")
    least, least_new, harm = 0.45, 0.02, UP

    def measure(self, column: Sampled) -> Measured:
        return Measured(
            ratio(column.gaps - column.strays, column.batched.sizes, np.nan), column.batched.sizes
        )
