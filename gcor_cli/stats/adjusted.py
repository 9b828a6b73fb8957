"""The adjusted estimator: chance is taken away, and a few rows cannot make a score (docs/method.md)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gcor_cli.core.arrays import Bools, Floats, Ints, dot, ratio
from gcor_cli.stats.estimate import ROUNDING, Estimate, snapped
from gcor_cli.stats.margins import Side

# A column with fewer rows than this outside its commonest level cannot be scored, unless the table is tiny.
FEWEST_VARYING = 5


def level_weights(side: Side) -> Floats:
    """w in the method: those of a column's levels when it is the one predicted."""
    return ratio(side.counts, np.maximum(side.counts, side.relative_floor()) ** 2, 0)


class Profile(NamedTuple):
    """What the estimator needs of a column."""

    n: Floats
    levels: Floats
    baseline: Floats
    """Σ wⱼ cⱼ² / n."""
    most: Floats
    """A in the method: φ when the column is determined. NaN if it hardly varies."""
    fullness: Floats
    """g in the method."""

    @classmethod
    def of(cls, side: Side, weights: Floats, min_support: int, is_stratum: bool = False) -> Profile:
        """`weights` are the `level_weights` of `side`."""
        counts, n = side.counts, side.counts.sum(axis=1)
        baseline = ratio(dot(weights, counts**2), n, 0)
        varies = is_stratum | (n - counts.max(axis=1) >= np.clip(n / 20, 1e-9, FEWEST_VARYING))
        filled = np.minimum(ratio(counts, side.fixed_floor(min_support), 1), 1)
        return cls(
            n=n,
            levels=np.count_nonzero(counts, axis=1).astype(np.float64),
            baseline=baseline,
            most=np.where(varies, ratio(dot(weights * counts, n[:, None] - counts), n, 0), np.nan),
            fullness=ratio(dot(counts, filled), n, 0),
        )


class Direction(NamedTuple):
    """How well one column predicts the other."""

    signal: Floats
    """φ less its mean under shuffling."""
    room: Floats
    """The most that the signal can be. NaN if the score is undefined."""
    levels: Floats
    """L in the method."""

    @classmethod
    def of(cls, x: Profile, y: Profile, concentration: Floats) -> Direction:
        """`concentration` is Σᵢⱼ wⱼ nᵢⱼ²/rᵢ."""
        chance = y.most * ratio(x.levels - 1, x.n - 1, 1)
        is_defined = (np.maximum(x.levels, y.levels) < x.n) & ~np.isnan(x.most)
        return cls(
            concentration - y.baseline - chance,
            np.where(is_defined, y.most - chance, np.nan),
            np.fmax(y.most * x.fullness * y.fullness, 1),
        )

    def pooled(self, pool: Callable[[Floats], Floats], is_measured: Bools) -> Direction:
        """Over strata. A pair `is_measured` if both columns vary in some stratum, and is undefined if not."""
        has_room = self.room > 0
        signal, room = (pool(np.where(has_room, values, 0)) for values in (self.signal, self.room))
        return Direction(signal, np.where(is_measured & (room > 1e-12), room, np.nan), pool(self.levels))

    def excess(self) -> Floats:
        # Rounding in the sums is magnified where there is little room.
        is_whole = self.room - self.signal < 50 * ROUNDING
        return self.levels * np.where(is_whole, 1, snapped(self.signal) / self.room)


def adjusted(forward: Direction, backward: Direction) -> Estimate:
    there, back = forward.excess(), backward.excess()
    return Estimate(np.sqrt(there * back), 1 + backward.levels, 1 + forward.levels, there, back)


def cell_shares(counts: Ints, expected: Floats, x_has_missing: bool, y_has_missing: bool) -> Floats:
    """Each cell's part in one pair's adjusted gCor: the mean of its shares of φ in the two directions."""
    if not counts.any():
        return np.zeros(counts.shape)
    margins, weights = [counts.sum(axis=axis, dtype=np.float64) for axis in (1, 0)], []
    for margin, has_missing in zip(margins, (x_has_missing, y_has_missing), strict=True):
        is_missing = np.arange(len(margin)) == len(margin) - has_missing
        side = Side(margin[None], is_missing[None], np.zeros(1, bool), np.zeros(1, np.intp))
        weights.append(level_weights(side)[0])
    plain = [ratio(margin > 0, margin, 0) for margin in margins]
    terms = [
        (counts - expected) ** 2 * np.outer(*pair)
        for pair in ((plain[0], weights[1]), (weights[0], plain[1]))
    ]
    return sum((ratio(own, np.array(own.sum()), 0) / 2 for own in terms), np.zeros(counts.shape))
