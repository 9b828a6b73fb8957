"""How much time a batch covers."""

import numpy as np

from gcor_cli.gate.sample.column import Sampled
from gcor_cli.gate.statistics.statistic import SIZE, Breach, Measured, OfColumn


class Span(OfColumn):
    """The days that the middle 90% of a column's dates cover"""

    name, cause, title = "span", "dates", "days that its dates cover"
    kinds, scale, least = ("temporal",), SIZE, 1.2

    def measure(self, column: Sampled) -> Measured | None:
        if not column.is_dated:
            return None
        first, last = column.numbers.quantiles(0.05, 0.95)
        return Measured(np.floor(last - first) + 1, column.numbers.count)

    def needs_batches(self, is_moving: bool) -> bool:
        return True

    def sentence(self, breach: Breach) -> str:
        return f"its dates cover {breach.value:,.0f} days, {breach.usually('{:,.0f}'.format)}"
