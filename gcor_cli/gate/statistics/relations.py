"""How well one column foretells another.

Rows are put in the order of x, and each is compared with its neighbour. If neighbours differ in y as much as
any two rows do, x tells nothing. This needs no bins, so batches of any size are on one scale.
"""

from collections.abc import Sequence

import numpy as np

from gcor_cli.core.arrays import Bools, Floats, Ints, ratio
from gcor_cli.gate.sample.ranks import FEWEST_VALUES, Ranked, Sample, distance
from gcor_cli.gate.statistics.copies import FEWEST_COPIED
from gcor_cli.gate.statistics.statistic import BOTH, DOWN, PLAIN, SHARE, Breach, Measured, OfPair, Scale

STEPS = 50
CLEAR_TREND, NEARLY_ALWAYS = 0.5, 0.9
# Unlike a share's, the noise of a strength does not vanish at 0.
FLOOR = 0.05


class Strength(OfPair):
    """1 − (the distance in y between rows that are close in x) / (that between any two rows)"""

    name, cause, title = "strength", "weakened", "strength of the relation"
    scale = Scale(
        lambda strength: SHARE.even((strength + FLOOR) / (1 + FLOOR)),
        lambda angle: SHARE.natural(angle) * (1 + FLOOR) - FLOOR,
        (0, 1),
    )
    direction, least, harm, in_diff = DOWN, 0.35, DOWN, False

    def suits(self, are_moving: Sequence[bool]) -> bool:
        return len(set(are_moving)) == 1

    def measure(self, x: Ranked, y: Ranked, sample: Sample) -> Measured:
        order, ranks, batch = _in_order_of(x, y, sample)
        rows = sample.sums(batch)
        if x.is_ordered:
            ahead, is_pair = neighbours(batch, rows)
        else:
            ahead, is_pair = neighbours(batch * len(sample.rows) + x.codes[:][order])
        pairs, gaps = sample.sums(batch, is_pair), distance(ranks[ahead] - ranks, y.is_ordered)
        unexplained = ratio(sample.sums(batch, gaps * is_pair), pairs * y.spread, np.nan)
        evidence = np.minimum(np.minimum(pairs, ratio(pairs * y.varied, rows, 0)), 2 * x.varied)
        is_known = (evidence >= FEWEST_VALUES) & (x.varied >= FEWEST_VALUES)
        return Measured(np.where(is_known, np.clip(1 - unexplained, 0, 1), np.nan), evidence)

    def pair_sentence(self, breach: Breach, first: str, other: str) -> str:
        verb = "weakened" if breach.value < breach.forecast or breach.anchor else "strengthened"
        return (
            f"its relation with {other!r} has {verb} to {breach.value:.2f}, {breach.usually('{:.2f}'.format)}"
        )


class Trend(OfPair):
    """1 if y clearly rises with x, −1 if it clearly falls, and else 0"""

    name, cause, title = "trend", "turned", "direction of the relation"
    scale, direction, least, suits_moving, in_diff = PLAIN, BOTH, 1.3, False, False

    def measure(self, x: Ranked, y: Ranked, sample: Sample) -> Measured | None:
        if not (x.is_ordered and y.is_ordered):
            return None
        order, ranks, batch = _in_order_of(x, y, sample)
        own, rows = x.ranks[:][order], sample.sums(batch)

        def together(first: Floats, second: Floats) -> Floats:
            both = sample.sums(batch, first) * sample.sums(batch, second)
            return sample.sums(batch, first * second) - ratio(both, rows, 0)

        spreads = np.sqrt(np.maximum(together(own, own) * together(ranks, ranks), 0))
        return _sign(ratio(together(own, ranks), spreads, 0), CLEAR_TREND, np.minimum(rows, y.varied))

    def pair_sentence(self, breach: Breach, first: str, other: str) -> str:
        now, before = ("rises", "fall") if breach.value > breach.forecast else ("falls", "rise")
        return f"now {now} with {other!r}, and used to {before}"


class Above(Trend):
    """1 if y is nearly always greater than x, −1 if it is nearly always less, and else 0"""

    name, cause, title = "above", "swapped", "which column is the greater"

    def measure(self, x: Ranked, y: Ranked, sample: Sample) -> Measured | None:
        if x.numbers is None or y.numbers is None:
            return None
        over, under = (
            sample.sums(sample.batch, compare(y.numbers[:], x.numbers[:]))
            for compare in (np.greater, np.less)
        )
        return _sign(ratio(over - under, over + under, 0), NEARLY_ALWAYS, over + under)

    def pair_sentence(self, breach: Breach, first: str, other: str) -> str:
        is_above = (breach.value > breach.forecast) == (first == breach.key.columns[1])
        now, before = ("above", "below") if is_above else ("below", "above")
        return f"now {now} {other!r}, and used to be {before} it; they may be swapped"


def neighbours(run: Ints, rows: Floats | None = None) -> tuple[Ints, Bools]:
    """Each row's neighbour, and whether that is in the same run.

    Given each run's `rows`, it is a fixed share of them ahead. The very next row would be nearer in a larger
    batch.
    """
    step = 1 if rows is None else np.ceil(rows / STEPS).astype(np.intp)[run]
    ahead = np.arange(len(run)) + step
    is_inside = ahead < len(run)
    ahead[~is_inside] = 0
    return ahead, is_inside & (run[ahead] == run)


def _in_order_of(x: Ranked, y: Ranked, sample: Sample) -> tuple[Ints, Floats, Ints]:
    """The rows that have both, with their ranks in y and their batches."""
    order = x.order[:].astype(np.intp)
    ranks = y.ranks[:][order]
    if (is_missing := np.isnan(ranks)).any():
        order, ranks = order[~is_missing], ranks[~is_missing]
    return order, ranks, sample.batch[order]


def _sign(values: Floats, least: float, rows: Floats) -> Measured:
    signs = np.where(np.abs(values) >= least, np.sign(values), 0)
    return Measured(np.where(rows < FEWEST_COPIED, np.nan, signs), rows)
