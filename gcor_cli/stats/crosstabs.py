"""Many pairs' tables, with the estimates of ψ that follow from them."""

from collections.abc import Callable, Iterable

import numpy as np

from gcor_cli.core.arrays import Bools, Floats, dot, ratio
from gcor_cli.core.options import Estimator
from gcor_cli.stats.adjusted import Direction, Profile, adjusted, level_weights
from gcor_cli.stats.cells import Cells
from gcor_cli.stats.estimate import Estimate, snapped
from gcor_cli.stats.margins import Margins, Side, without_missing

# A pair is thin if its published gCor² is this far above its adjusted one.
THIN_GAP = 0.05
# The moments of a table under shuffling need this many rows. A smaller stratum is left out.
FEWEST_ROWS = 6


class Crosstabs:
    """With `strata`, the cells and sides hold so many tables for each pair, and the estimates pool them."""

    def __init__(
        self, cells: Cells, x: Side, y: Side, min_support: int, drops_missing: bool, strata: int | None = None
    ) -> None:
        self.cells, self.min_support, self.drops_missing, self.strata = (
            cells,
            min_support,
            drops_missing,
            strata,
        )
        self.has_constant: Bools = np.minimum(self._levels_in_all(x), self._levels_in_all(y)) <= 1
        self.sides = self.x, self.y = without_missing(cells, x, y) if drops_missing else (x, y)
        x_weights, y_weights = (side.by_pair(side.reciprocals) for side in self.sides)
        as_predicted = [level_weights(side) for side in self.sides]
        left, right = (
            Profile(*map(side.by_pair, Profile.of(side, weights, min_support, bool(strata))))
            for side, weights in zip(self.sides, as_predicted, strict=True)
        )
        self.table_rows = self.n = left.n
        if strata:
            rows = np.where(left.n >= FEWEST_ROWS, left.n, 0).reshape(-1, strata)
            self.n = rows.sum(axis=1)
            shares = ratio(rows, self.n[:, None], np.nan)
            self._shares = shares, shares**2, shares**2 * shares
        self.y_concentration = cells.column_sums(cells.squares, x_weights)
        excess = snapped(dot(self.y_concentration, y_weights) - 1)
        self.tables = Estimate.symmetric(np.where(left.n > 0, excess, np.nan), left.levels, right.levels)
        self.plugin = Estimate(*map(self.pool, self.tables))
        x_predicted, y_predicted = map(Side.by_pair, self.sides, as_predicted, strict=True)
        self.forward = Direction.of(left, right, dot(self.y_concentration, y_predicted))
        self.backward = Direction.of(right, left, cells.total(cells.squares, x_predicted, y_weights))
        if strata:
            is_measured = self.pool(1.0 * (np.minimum(left.levels, right.levels) > 1)) > 0
            self.forward, self.backward = (
                own.pooled(self.pool, is_measured) for own in (self.forward, self.backward)
            )
        self.adjusted = adjusted(self.forward, self.backward)
        is_inflated = ~(self.plugin.gcor() ** 2 - self.adjusted.gcor() ** 2 <= THIN_GAP)
        self.thin = is_inflated & ~self.has_constant & (strata is None)

    def pool(self, values: Floats, power: int = 1) -> Floats:
        """From a value for each table to one for each pair: the mean over the strata, by their rows.

        `power` is 2 for a variance, and 3 for a third moment.
        """
        if not self.strata:
            return values
        values = values if np.isfinite(values).all() else np.nan_to_num(values)
        return dot(values.reshape(-1, self.strata), self._shares[power - 1])

    @property
    def is_ordered(self) -> Bools:
        return (self.x.is_ordered[self.x.of_pair] & self.y.is_ordered[self.y.of_pair])[:: self.strata]

    @property
    def has_few_rows(self) -> Bools:
        """Whether a column has under `min_support` rows outside its commonest level, or n / 20."""
        x, y = (
            self._in_all(side, side.counts, lambda rows: rows.sum(axis=1) - rows.max(axis=1))
            for side in self.sides
        )
        is_few: Bools = np.minimum(x, y) < np.minimum(self.min_support, self.n / 20)
        return is_few

    def without_missing(self) -> Crosstabs:
        if self.drops_missing or not any(side.is_missing.any() for side in self.sides):
            return self
        return Crosstabs(self.cells, *self.sides, self.min_support, True, self.strata)

    def _levels_in_all(self, side: Side) -> Floats:
        counts = side.present if self.drops_missing else side.counts
        return self._in_all(side, counts, lambda rows: np.sign(rows).sum(axis=1))

    def _in_all(self, side: Side, counts: Floats, reduce: Callable[[Floats], Floats]) -> Floats:
        """For each pair, `reduce` of a column's level counts over all the strata."""
        strata = self.strata or 1
        return reduce(counts.reshape(-1, strata, counts.shape[1]).sum(axis=1))[
            side.of_pair[::strata] // strata
        ]

    def estimate(self, estimator: Estimator) -> Estimate:
        if estimator == "auto" and self.thin.any():
            return Estimate(*np.where(self.thin, self.adjusted, self.plugin))
        if estimator == "corrected":
            excess, kx, ky, *_ = self.plugin
            return Estimate.symmetric(snapped(excess - ratio((kx - 1) * (ky - 1), self.n, 0)), kx, ky)
        return self.adjusted if estimator == "adjusted" else self.plugin


class Statistic:
    """φ = Σ (nᵢⱼ − rᵢcⱼ/n)² / (rᵢcⱼ), with a floor under the divisors. Tests and intervals use it."""

    def __init__(self, tabs: Crosstabs, floor: Callable[[Side], Floats]) -> None:
        self.cells, self.n, self._sides = tabs.cells, tabs.table_rows, tabs.sides
        self.pool, self.pair_rows = tabs.pool, tabs.n
        self._distinct = [Margins.of(side.counts, floor(side)) for side in tabs.sides]
        x, y = self.x, self.y = [
            Margins(*map(side.by_pair, own)) for side, own in zip(tabs.sides, self._distinct, strict=True)
        ]
        # With no level under the floor it is χ²/n, which saves two passes over the cells.
        is_floored = x.is_floored.any() or y.is_floored.any()
        self.phi = _phi(self.cells, x, y) if is_floored else tabs.tables.excess
        self.chance = ratio(x.spread * y.spread, x.n - 1, 0)

    def of_each_column(self, compute: Callable[[Margins], Iterable[Floats]]) -> list[list[Floats]]:
        """`compute` of each pair's x and y margins, done once for the pairs that share them."""
        found = []
        for side, margins in zip(self._sides, self._distinct, strict=True):
            parts = [list(compute(piece)) for piece in margins.pieces()]
            fields: Floats = np.concatenate(parts, axis=1)
            found.append(list(map(side.by_pair, fields)))
        return found


def _phi(cells: Cells, x: Margins, y: Margins) -> Floats:
    """Σ (nᵢⱼ − rᵢcⱼ/n)² wᵢ wⱼ with the square expanded, so that empty cells need no visit."""
    x_fill, y_fill = x.counts * x.floored_weights, y.counts * y.floored_weights
    observed = cells.total(cells.squares, x.floored_weights, y.floored_weights)
    crossed = ratio(cells.total(cells.counts, x_fill, y_fill), x.n, 0)
    expected = ratio(dot(x_fill, x.counts) * dot(y_fill, y.counts), x.n**2, 0)
    return observed - 2 * crossed + expected
