"""Which values of one column go with which labels of another. It is not saved, so only `diff` has it."""

from collections.abc import Collection

import numpy as np
import polars as pl

from gcor_cli.facts.values import mixed
from gcor_cli.gate.sample.column import Words
from gcor_cli.gate.sample.ranks import Ranked, Sample
from gcor_cli.gate.statistics.labels import Labels, Mix
from gcor_cli.gate.statistics.statistic import Breach, Members, percent

QUARTERS = 4


class Cells(Labels):
    """The share of the rows with each label of x and each value, or quarter, of y"""

    name = title = "cell"
    kinds, in_check = (), False

    def measure_pair(
        self, x: Ranked, y: Ranked, sample: Sample, held: Collection[str], salt: str
    ) -> Members | None:
        if x.is_ordered or x.labels is None:
            return None
        # A quarter's edge could fall on either side of a value that many rows share.
        if y.labels is None and y.varied.sum() < 0.9 * len(y.order):
            return None
        side = (
            np.nan_to_num(y.ranks[:] * QUARTERS, nan=QUARTERS).astype(np.uint64)
            if y.labels is None
            else y.labels[:]
        )
        return self.tally(Words.of(pl.Series(mixed(x.labels[:]) + side), sample), held, salt)


class Mapping(Mix):
    """The same, for the values of y to go with the labels of x as they did"""

    name = cause = "mapping"
    title, memory = "share of rows that map another way", Cells()

    def pair_sentence(self, breach: Breach, first: str, other: str) -> str:
        return f"it goes with other values of {other!r} than before, in {percent(breach.value)} of the rows"
