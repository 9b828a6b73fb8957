"""Numbers and dates that lie far from any before."""

from collections.abc import Collection

import numpy as np

from gcor_cli.core.arrays import Bools, Floats
from gcor_cli.gate.calendar import as_time, now
from gcor_cli.gate.limits import usual_end
from gcor_cli.gate.sample.column import Sampled
from gcor_cli.gate.statistics.statistic import PLAIN, UP, Compared, Members, Memory, step_within

QUANTILES = (np.arange(200) + 0.5) / 200
# With fewer batches, a column may yet turn out to follow them.
FEWEST_RANGES = 4
QUARTER_YEAR = 92


class Range(Memory):
    """The least and the greatest of a column's numbers"""

    name = title = "range"
    reveals = "Both, rounded outwards to an eighth of the distance between them"
    kinds, scale = ("numeric",), PLAIN

    def measure(self, column: Sampled, held: Collection[str], salt: str) -> Members | None:
        low, high, *quantiles = column.numbers.quantiles(0, 1, *QUANTILES)
        step = self.step(low, high)
        ends = np.floor(low / step) * step, np.ceil(high / step) * step
        names = ["low", "high", *map(str, range(len(quantiles)))]
        return Members(names, np.array([*ends, *quantiles]), column.numbers.count)

    def step(self, low: Floats, high: Floats) -> Floats:
        return step_within(np.where(high > low, high - low, np.abs(low)))

    def remembered(self, now: Members, is_held: Bools) -> Floats:
        return np.where(np.arange(len(now.names))[:, None] < 2, now.values, np.nan)


class Dates(Range):
    """The first and the last of a column's dates"""

    name = title = "dates"
    reveals = "Both, rounded likewise, and at least to the day"
    kinds = ("temporal",)

    def measure(self, column: Sampled, held: Collection[str], salt: str) -> Members | None:
        return super().measure(column, held, salt) if column.is_dated else None

    def step(self, low: Floats, high: Floats) -> Floats:
        return step_within(np.maximum(high - low, 8))


class Outside(Compared):
    """The share of the numbers that lie further outside the past range than half of its width"""

    name, cause = "outside", "outlier"
    title, phrase = "share far outside the usual range", "{} of its values lie far outside their usual range"
    memory, least, suits_moving = Range(), 0.4, False
    fewest = FEWEST_RANGES

    def compare(self, before: Floats, now: Floats, rows: float) -> float:
        if np.isfinite(before[0]).sum() < self.fewest or np.isnan(now[0]):
            return np.nan
        # One odd batch does not widen the range, unless it is the latest, which may be the new normal.
        ends = before[:2, np.isfinite(before[0])] * [[-1], [1]]
        low, high = self.fences(*np.maximum(usual_end(ends, UP), ends[:, -1]) * [-1, 1])
        return float(((now[2:] < low) | (now[2:] > high)).mean()) if high > low else np.nan

    def fences(self, low: float, high: float) -> tuple[float, float]:
        return low - (high - low) / 2, high + (high - low) / 2


class FarDates(Outside):
    """The same for dates, with at least three months to spare. No date up to today is too late"""

    name, cause = "far_dates", "dates"
    title, phrase = "share of dates far from the usual", "{} of its dates lie far from the usual ones"
    memory, suits_moving, fewest = Dates(), True, 1

    def fences(self, low: float, high: float) -> tuple[float, float]:
        margin = max(high - low, QUARTER_YEAR)
        return low - margin, max(high, as_time(now())) + margin
