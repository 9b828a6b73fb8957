"""Rows that were delivered twice."""

import numpy as np

from gcor_cli.core.arrays import ratio
from gcor_cli.gate.sample.source import Batched
from gcor_cli.gate.statistics.statistic import STRICT, UP, Measured, OfTable


class Duplicates(OfTable):
    """The share of the rows that repeat an earlier row"""

    name = cause = "duplicates"
    title, phrase = "share of rows that repeat another", "{} of the rows are duplicates"
    patience = STRICT
    least, least_new, harm = 0.45, 0.04, UP

    def measure(self, batched: Batched) -> Measured:
        return Measured(
            ratio(batched.repeats(batched.with_row_hashes()), batched.sizes, np.nan), batched.sizes
        )
