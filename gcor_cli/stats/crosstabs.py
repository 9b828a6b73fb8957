"""The estimators of ψ, and gCor and Pred from them."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from gcor_cli.core.arrays import Bools, Floats, dot, ratio
from gcor_cli.core.options import Estimator
from gcor_cli.stats.cells import Cells
from gcor_cli.stats.margins import Floor, Margins, Side, margins_of

THIN_GAP = 0.2
# Rounding leaves about this much of an exact 0 or 1, and a square root would blow it up to 1e-7.
ROUNDING = 2e-14


class Estimate(NamedTuple):
    excess: Floats
    """ψ − 1, which keeps the digits that ψ itself would lose near independence."""
    kx: Floats
    ky: Floats

    def gcor(self) -> Floats:
        return self._against(np.sqrt(self.kx * self.ky))

    def pred_xy(self) -> Floats:
        return self._against(self.ky)

    def pred_yx(self) -> Floats:
        return self._against(self.kx)

    def as_pred_xy(self, gcor: Floats) -> Floats:
        """The Pred at the ψ that gives this gCor. The two differ only in their divisors."""
        return np.minimum(gcor * np.sqrt(ratio(1 - 1 / np.sqrt(self.kx * self.ky), 1 - 1 / self.ky, 1)), 1)

    def _against(self, levels: Floats) -> Floats:
        """√((1 − 1/ψ) / (1 − 1/levels)), and 1 for a single level."""
        share = ratio(self.excess * levels, (1 + self.excess) * (levels - 1), 1)
        share[share > 1 - 50 * ROUNDING] = 1
        share[np.isnan(self.excess)] = np.nan
        return np.sqrt(share)


class Crosstabs:
    """Many pairs' tables, with their margins and the estimates of ψ."""

    def __init__(self, cells: Cells, sides: tuple[Side, Side], floor: Floor, drops_missing: bool) -> None:
        self.cells, self.sides, self.floor, self.drops_missing = cells, sides, floor, drops_missing
        self._shared = margins_of(cells, *sides, floor, drops_missing)
        x, y = self.x, self.y = [Margins(*side.by_pair(side.distinct)) for side in self._shared]
        squares = cells.counts**2
        excess = _snapped(cells.total(squares, x.weights, y.weights) - 1)
        excess[x.n == 0] = np.nan
        self.plugin = Estimate(excess, x.levels, y.levels)
        # The statistic of the adjusted estimator. With no level under the floor, it is χ²/n.
        self.phi = _phi(cells, squares, x, y) if x.is_floored.any() or y.is_floored.any() else excess
        # Its mean when the rows of y are shuffled.
        self.chance = ratio(x.spread * y.spread, x.n - 1, 0)
        self.adjusted = adjust(self.phi, self.chance, x.support, y.support)
        levels = [
            np.count_nonzero(side.present if drops_missing else side.counts, 1)[side.of_pair]
            for side in sides
        ]
        self.has_constant: Bools = np.minimum(*levels) <= 1
        self.thin = ~self.has_constant & ~(self.plugin.gcor() - self.adjusted.gcor() <= THIN_GAP)

    @property
    def n(self) -> Floats:
        return self.x.n

    def of_each_column(self, compute: Callable[[Margins], Iterable[Floats]]) -> list[list[Floats]]:
        """`compute` of each pair's x and y margins, done once for the pairs that share them."""
        return [side.by_pair(compute(side.distinct)) for side in self._shared]

    def without_missing(self) -> "Crosstabs":
        if self.drops_missing or not any(side.has_missing for side in self.sides):
            return self
        return Crosstabs(self.cells, self.sides, self.floor, drops_missing=True)

    def estimate(self, estimator: Estimator) -> Estimate:
        if estimator == "auto" and self.thin.any():
            return Estimate(*np.where(self.thin, self.adjusted, self.plugin))
        if estimator == "corrected":
            bias = ratio((self.plugin.kx - 1) * (self.plugin.ky - 1), self.n, 0)
            return self.plugin._replace(excess=_snapped(self.plugin.excess - bias))
        return self.adjusted if estimator == "adjusted" else self.plugin


def adjust(phi: Floats, chance: Floats, x_support: Floats, y_support: Floats) -> Estimate:
    most = np.minimum(x_support, y_support)
    room = np.where(most - chance > 1e-9 * most, most - chance, np.nan)
    return Estimate(most * np.minimum(_snapped(phi - chance) / room, 1), 1 + x_support, 1 + y_support)


def contingency(excess: Floats) -> Floats:
    return np.sqrt(excess / (1 + excess))


def _phi(cells: Cells, squares: Floats, x: Margins, y: Margins) -> Floats:
    """Σ (nᵢⱼ − rᵢcⱼ/n)² wᵢ wⱼ with the square expanded, so that empty cells need no visit."""
    x_fill, y_fill = x.counts * x.floored_weights, y.counts * y.floored_weights
    observed = cells.total(squares, x.floored_weights, y.floored_weights)
    crossed = ratio(cells.total(cells.counts, x_fill, y_fill), x.n, 0)
    expected = ratio(dot(x_fill, x.counts) * dot(y_fill, y.counts), x.n**2, 0)
    return observed - 2 * crossed + expected


def _snapped(excess: Floats) -> Floats:
    return np.where(excess < ROUNDING, 0.0, excess)
