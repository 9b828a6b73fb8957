"""How many rows a batch has."""

import numpy as np

from gcor_cli.core.arrays import Floats
from gcor_cli.gate.sample.source import Batched
from gcor_cli.gate.statistics.statistic import BOTH, DOWN, SIZE, STRICT, Breach, Measured, OfTable, Scale


class Rows(OfTable):
    """The rows of the batch, judged by weekday or hour where the history has that rhythm"""

    name = title = cause = "rows"
    scale = Scale(
        lambda rows: np.log(rows + 0.5), lambda log: np.maximum(SIZE.natural(log) - 0.5, 0), (0, 2**63)
    )
    direction, least, harm = BOTH, 0.55, DOWN
    patience = STRICT
    has_rhythm, in_diff = True, False

    def measure(self, batched: Batched) -> Measured:
        return Measured(batched.sizes, batched.sizes)

    def noise(self, evidence: Floats, forecast: Floats) -> Floats:
        return np.asarray(np.exp(-forecast / 2))

    def needs_batches(self, is_moving: bool) -> bool:
        return True

    def sentence(self, breach: Breach) -> str:
        return f"{breach.value:,.0f} row{'s' * (breach.value != 1)}, {breach.usually('{:,.0f}'.format)}"
