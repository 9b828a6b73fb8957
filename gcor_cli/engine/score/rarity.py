"""Which pairs need finer bins than their ladder has: a rare value hides inside any wider bin."""

from typing import NamedTuple

import numpy as np

from gcor_cli.core.arrays import Bools, Floats, Ints
from gcor_cli.engine.binned import Binned
from gcor_cli.engine.levels.ladders import ladder_for_rare_targets

# A column is rare if the rows outside its commonest level would fit in so many of the finest bins.
RARE_BINS = 2
# Its partner is cut finer if its Pred² is this share of what the bins allow, and this far beyond chance.
CROWDED = 1 / 2
CROWDED_NOISE = 4


class Rarity(NamedTuple):
    rows: int
    ladder: list[int]
    shares: Floats
    """Of each column's rows, those outside its commonest level. NaN unless it is rare."""
    can_be_finer: Bools

    @classmethod
    def of(cls, binned: Binned) -> Rarity | None:
        """None if no pair could need them, or if k was chosen."""
        run, finest = binned.run, binned.run.ladder[-1]
        ladder, columns = ladder_for_rare_targets(run.n, run.method), binned.levels(finest)
        if run.method.k is not None or binned.strata or ladder[-1] <= finest:
            return None
        is_own = np.array([column.view == "values" for column in binned.columns], bool)
        shares = np.array([1 - levels.counts.max() / levels.counts.sum() for levels in columns])
        if not (is_rare := is_own & (shares > 0) & (shares * finest < RARE_BINS)).any():
            return None
        can_be_finer = is_own & ~np.array([levels.has_each_value for levels in columns])
        return cls(run.n, ladder, np.where(is_rare, shares, np.nan), can_be_finer)

    def hides(self, x: Ints, y: Ints, k: Ints, pred_xy: Floats) -> Bools:
        """Whether y's rare rows crowd into so few of x's k bins that finer ones may set them apart."""
        allowed, noise = np.minimum(self.shares[y] * k, 1), 2 * np.sqrt(2 * k) / self.rows
        hides: Bools = self.can_be_finer[x] & (
            pred_xy**2 >= np.maximum(CROWDED * allowed, CROWDED_NOISE * noise)
        )
        return hides
