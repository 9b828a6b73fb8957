"""Numbers below zero, and zero itself."""

from gcor_cli.gate.sample.column import Sampled
from gcor_cli.gate.statistics.statistic import BOTH, Measured, OfColumn


class Negative(OfColumn):
    """The share of a column's numbers that are negative"""

    name, cause = "negative", "sign"
    title, phrase = "share negative", "{} negative"
    direction, least, least_new = BOTH, 0.45, 0.03

    def measure(self, column: Sampled) -> Measured:
        return Measured(column.numbers.mean(column.numbers.values < 0), column.numbers.count)


class Zero(OfColumn):
    """The share of a column's numbers that are zero"""

    name, cause = "zero", "default"
    title, phrase = "share of zeros", "{} of its values are zero"
    least, suits_moving = 0.7, False
    suits_trending = True

    def measure(self, column: Sampled) -> Measured:
        return Measured(column.numbers.mean(column.numbers.values == 0), column.numbers.count)
