"""How large a column's numbers are."""

from collections.abc import Sequence

import numpy as np

from gcor_cli.gate.sample.column import Sampled
from gcor_cli.gate.statistics.statistic import BOTH, SIZE, Breach, Measured, OfColumn, rounded


class Level(OfColumn):
    """The geometric mean of the sizes of the numbers that are not zero"""

    name, cause, title = "level", "scale", "typical size of its values"
    reveals = "That size, to about 3%"
    scale, direction, least, suits_moving = SIZE, BOTH, 0.4, False
    suits_trending = True

    def measure(self, column: Sampled) -> Measured:
        mean, deviation = column.sizes.moments
        return Measured(rounded(mean, 1 / 16), column.sizes.count / np.maximum(deviation, 0.1) ** 2)

    def sentence(self, breach: Breach) -> str:
        return f"its values are {breach.times()} than usual"


class Large(OfColumn):
    """The size under which 90% of the numbers that are not zero lie"""

    name, cause, title = "large", "scale", "size of its large values"
    reveals = "That size, to a quarter of a power of ten"
    scale, direction, least, suits_moving = SIZE, BOTH, 1.9, False
    suits_trending = True
    share = 0.9

    def measure(self, column: Sampled) -> Measured:
        [size] = column.sizes.quantiles(self.share)
        return Measured(rounded(size, np.log(10) / 4), column.sizes.count / 4)

    def most_telling(self, breaches: Sequence[Breach]) -> Breach:
        """If all the values have moved alike, the level tells by how much more exactly."""
        alike = (
            own
            for own in breaches
            if own.key.statistic == Level.name and own.growth / breaches[0].growth > 0.7
        )
        return next(alike, breaches[0])

    def sentence(self, breach: Breach) -> str:
        return f"its {self.name} values are {breach.times()} than usual"


class Small(Large):
    """The size under which 15% of them lie"""

    name, title = "small", "size of its small values"
    least, share = 2.4, 0.15
