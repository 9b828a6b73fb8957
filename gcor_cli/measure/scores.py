"""The estimators of ψ, and gCor and Pred from them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gcor_cli.arrays import Bools, Floats, dot, ratio
from gcor_cli.count import Tables, Tile
from gcor_cli.discretize import Levels
from gcor_cli.measure.margins import Floor, Margins, Side, sides_of
from gcor_cli.settings import Estimator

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


@dataclass(frozen=True, eq=False)
class Scores:
    columns: Sequence[Levels]
    tile: Tile
    tables: Tables
    floor: Floor
    drops_missing: bool
    sides: tuple[Side, Side]
    x: Margins
    y: Margins
    phi: Floats
    """The statistic of the adjusted estimator."""
    chance: Floats
    """The mean of φ when the rows of y are shuffled."""
    plugin: Estimate
    adjusted: Estimate
    has_constant: Bools
    thin: Bools

    @property
    def n(self) -> Floats:
        return self.x.n

    def of_each_column(self, compute: Callable[[Margins], Iterable[Floats]]) -> list[list[Floats]]:
        """`compute` of each pair's x and y margins, done once for the pairs that share them."""
        return [side.by_pair(compute(side.distinct)) for side in self.sides]

    def without_missing(self) -> "Scores":
        if self.drops_missing or not self.tile.has_missing(self.columns):
            return self
        return score_tile(self.columns, self.tile, self.tables, self.floor, drop_missing=True)

    def with_floor(self, floor: Floor) -> "Scores":
        return score_tile(self.columns, self.tile, self.tables, floor, self.drops_missing)

    def estimate(self, estimator: Estimator) -> Estimate:
        if estimator == "auto":
            return Estimate(*np.where(self.thin, self.adjusted, self.plugin))
        if estimator == "corrected":
            bias = ratio((self.plugin.kx - 1) * (self.plugin.ky - 1), self.n, 0)
            return self.plugin._replace(excess=_snapped(self.plugin.excess - bias))
        return self.plugin if estimator == "plugin" else self.adjusted


def score_tile(
    columns: Sequence[Levels], tile: Tile, tables: Tables, floor: Floor, drop_missing: bool
) -> Scores:
    sides = sides_of(columns, tile, tables, floor, drop_missing)
    x, y = (Margins(*side.by_pair(side.distinct)) for side in sides)
    squares = tables.counts**2
    excess = _snapped(tables.total(squares, x.weights, y.weights) - 1)
    excess[x.n == 0] = np.nan
    plugin = Estimate(excess, x.levels, y.levels)
    # With no level under the floor, φ is χ²/n, and two passes over the cells are saved.
    phi = _phi(tables, squares, x, y) if x.is_floored.any() or y.is_floored.any() else excess
    chance = ratio(x.spread * y.spread, x.n - 1, 0)
    adjusted = adjust(phi, chance, x.support, y.support)

    is_constant_x, is_constant_y = (
        np.array([columns[position].is_constant(drop_missing) for position in block])
        for block in (tile.xs, tile.ys)
    )
    has_constant = is_constant_x[tile.i] | is_constant_y[tile.j]
    thin = ~has_constant & ~(plugin.gcor() - adjusted.gcor() <= THIN_GAP)
    return Scores(
        columns,
        tile,
        tables,
        floor,
        drop_missing,
        sides,
        x,
        y,
        phi,
        chance,
        plugin,
        adjusted,
        has_constant,
        thin,
    )


def adjust(phi: Floats, chance: Floats, x_support: Floats, y_support: Floats) -> Estimate:
    most = np.minimum(x_support, y_support)
    room = np.where(most - chance > 1e-9 * most, most - chance, np.nan)
    return Estimate(most * np.minimum(_snapped(phi - chance) / room, 1), 1 + x_support, 1 + y_support)


def contingency(excess: Floats) -> Floats:
    return np.sqrt(excess / (1 + excess))


def _phi(tables: Tables, squares: Floats, x: Margins, y: Margins) -> Floats:
    """Σ (nᵢⱼ − rᵢcⱼ/n)² wᵢ wⱼ with the square expanded, so that empty cells need no visit."""
    x_fill, y_fill = x.counts * x.floored_weights, y.counts * y.floored_weights
    observed = tables.total(squares, x.floored_weights, y.floored_weights)
    crossed = ratio(tables.total(tables.counts, x_fill, y_fill), x.n, 0)
    expected = ratio(dot(x_fill, x.counts) * dot(y_fill, y.counts), x.n**2, 0)
    return observed - 2 * crossed + expected


def _snapped(excess: Floats) -> Floats:
    return np.where(excess < ROUNDING, 0.0, excess)
