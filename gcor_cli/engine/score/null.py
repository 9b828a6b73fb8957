"""What chance alone would do. Every test and interval of a question comes from this one object."""

import numpy as np

from gcor_cli.core.arrays import Floats
from gcor_cli.core.frozen import frozen
from gcor_cli.engine.binned import Binned
from gcor_cli.engine.score.passes import Rung
from gcor_cli.stats.design import design_effect
from gcor_cli.stats.estimate import Estimate
from gcor_cli.stats.interval import interval
from gcor_cli.stats.significance import chi_squared_tail, p_values
from gcor_cli.stats.trends import smooth_statistics


@frozen
class Null:
    """Rows that are independent within their strata. It travels to a cluster, so it holds no column."""

    fit_effect: float = 1
    """How far survey weights inflate a fit. A pair's table has already been shrunk by its own effect."""

    @classmethod
    def of(cls, binned: Binned, for_fits: bool = False) -> Null:
        if not for_fits or binned.run.method.weight is None or (weights := binned.weights) is None:
            return cls()
        sums = (
            [np.array([np.bincount(levels.codes[:], own)], np.float64) for own in (weights, weights**2)]
            for levels in binned.levels()
        )
        return cls(max(1, *(design_effect(*own).item() for own in sums)))

    def p_values(self, rung: Rung) -> Floats:
        return p_values(rung[1])

    def shape_p_values(self, rung: Rung) -> Floats:
        """A row for each test of a smooth shape, with the straight line first."""
        return chi_squared_tail(*smooth_statistics(rung[1]))

    def interval(self, rung: Rung) -> tuple[Estimate, Estimate]:
        return interval(rung[1])

    def trend_noise(self, rung: Rung) -> Floats:
        """The standard deviation of a rank correlation."""
        return np.maximum(rung[1].n, 1) ** -0.5

    def fit_p_values(self, squares: Floats, freedom: Floats) -> Floats:
        return np.nan_to_num(chi_squared_tail(squares / self.fit_effect, freedom), nan=1)
