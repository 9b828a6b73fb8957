"""Where a column's numbers lie, and how widely."""

import numpy as np

from gcor_cli.core.arrays import Floats
from gcor_cli.gate.sample.column import Sampled
from gcor_cli.gate.statistics.statistic import (
    BOTH,
    PLAIN,
    SIZE,
    Breach,
    Measured,
    OfColumn,
    amount,
    rounded,
    step_within,
)

# With fewer values, chance alone moves the centre too far.
FEWEST_FOR_A_CENTRE = 50


class Centre(OfColumn):
    """The mean, with the outer tenths drawn in. Its least effect is in standard deviations"""

    name, cause, title = "centre", "shift", "typical value"
    reveals = "That mean, to an eighth of the deviation"
    scale, direction, least, suits_moving = PLAIN, BOTH, 3.0, False

    def measure(self, column: Sampled) -> Measured:
        mean, deviation = column.numbers.moments
        is_known = (deviation > 0) & (column.numbers.count >= FEWEST_FOR_A_CENTRE)
        step = step_within(np.where(is_known, deviation, np.nan))
        return Measured(np.round(mean / step) * step, deviation)

    def noise(self, evidence: Floats, forecast: Floats) -> Floats:
        return np.zeros_like(evidence)

    def unit(self, evidence: Floats, past: Floats) -> Floats:
        """What has wandered far, as a price does, may go as far again."""
        wandered = np.fmax.reduce(past, axis=1) - np.fmin.reduce(past, axis=1)
        return np.asarray(np.fmax(evidence, wandered[:, None] / self.least))

    def sentence(self, breach: Breach) -> str:
        shift = breach.value - breach.forecast
        return f"its values are about {amount(abs(shift))} {'higher' if shift > 0 else 'lower'} than usual"


class Spread(OfColumn):
    """The standard deviation, with the outer tenths drawn in"""

    name = cause = "spread"
    title, reveals = "spread of its values", "That deviation, to about 6%"
    scale, direction, least, suits_moving = SIZE, BOTH, 1.2, False

    def measure(self, column: Sampled) -> Measured:
        _, deviation = column.numbers.moments
        # Where one value fills most rows, a few others decide the spread.
        is_known = (deviation > 0) & (2 * column.ranked.varied > column.filled)
        return Measured(
            rounded(np.log(np.where(is_known, deviation, np.nan)), 1 / 8), column.numbers.count / 2
        )

    def sentence(self, breach: Breach) -> str:
        return f"its values are spread {breach.times('wider', 'narrower')} than usual"
