"""What is left of a target once some columns have been fitted to it, and how much of that others explain.

The model is a sum of terms, each the mean residual in the cells of one column or of two (docs/method.md).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from gcor_cli.core.arrays import Floats, Ints, dot, ratio
from gcor_cli.core.frozen import frozen
from gcor_cli.engine.binned import Binned, Coded
from gcor_cli.engine.count import choose_engine, count, side_of
from gcor_cli.engine.count.tiles import Tile, some_pairs
from gcor_cli.engine.levels.levels import Crossed, Levels
from gcor_cli.engine.score.null import Null
from gcor_cli.stats.design import Inflation, design_effect
from gcor_cli.stats.significance import chi_squared_tail

# Only so many of a target's classes are predicted: the largest.
MOST_CLASSES = 8
RESIDUAL_BINS = 8


@frozen
class Fits:
    """For each of some tables, what its cells' means would explain."""

    squares: Floats
    """The sum of squares, in units of the residual variance."""
    cells: Floats
    apart: Floats
    """If missing rows are dropped, the squares of the two columns alone, on the table's own rows."""


@dataclass(eq=False)
class _Term:
    codes: Ints
    rows: Floats
    """0 in the cells that it leaves alone."""
    damping: float
    means: Floats


class Residuals:
    def __init__(self, binned: Binned, target: Levels) -> None:
        self._executor, self._weights, self.n = binned.executor, binned.weights, binned.run.n
        self._engine = choose_engine(binned.dataset.engine, len(target.codes), 10 * len(binned.columns) ** 2)
        scores = _scores_of(target)
        self._values = (scores - (scores @ target.counts / target.counts.sum())[:, None]).take(
            target.codes[:], axis=1
        )
        self._terms: list[_Term] = []
        self._whole, self._binned, self._weight_effect = self.variance, binned, _weight_effect(binned)
        self._drops_missing = binned.run.method.drops_missing

    @property
    def variance(self) -> float:
        return float(self._variances().sum())

    @property
    def left(self) -> float:
        """The share of the target's variation that the model does not explain, allowing for its own size."""
        return min(1, self._noise / self._whole)

    @property
    def fitted(self) -> Floats:
        """The model's value of the first series in each row."""
        return sum((term.means[0].take(term.codes) for term in self._terms), np.zeros(self._values.shape[1]))

    @property
    def flattery(self) -> float:
        """How many times more new rows would leave unexplained."""
        used = sum(float((term.rows / (term.rows + term.damping)).sum()) - 1 for term in self._terms)
        return 1 / max(1 - used / self.n, 0.1)

    @property
    def _noise(self) -> float:
        return self.variance * self.flattery

    def fits(self, columns: Sequence[Levels], x: Ints, y: Ints) -> Fits:
        weighted = self._values if self._weights is None else self._values * self._weights

        def fit(job: tuple[Ints, Tile]) -> tuple[Ints, Floats, Floats, Floats]:
            places, tile = job
            cells = count(columns, tile, self._engine, self._weights)
            sums = [count(columns, tile, self._engine, own).counts for own in weighted]
            sides = (
                side_of(columns, tile.xs, tile.height, tile.i),
                side_of(columns, tile.ys, tile.width, tile.j),
            )
            used = [side.by_pair(1.0 - (side.is_missing & self._drops_missing)) for side in sides]
            squares = cells.total(ratio(np.asarray(sum(own**2 for own in sums)), cells.counts, 0), *used)
            apart = np.zeros(len(places))
            if self._drops_missing:
                # The mean of the complete rows would tell of the gaps.
                offset = np.asarray(sum(cells.total(own, *used) ** 2 for own in sums))
                offset = ratio(offset, cells.total(cells.counts, *used), 0)
                squares -= offset
                for margin, (kept, other) in zip(
                    [cells.row_sums, cells.column_sums], [used, used[::-1]], strict=True
                ):
                    between = np.sum([margin(own, other) ** 2 for own in sums], axis=0)
                    apart += dot(ratio(between, margin(cells.counts, other), 0), kept) - offset
            return places, squares, cells.total(np.sign(cells.counts), *used), apart

        found = np.zeros((3, len(x)))
        for places, *own in self._executor.map(fit, some_pairs([columns], x, y)):
            found[:, places] = own
        noise = max(self._noise, 1e-300)
        return Fits(found[0] / noise, found[1], found[2] / noise)

    def gain_and_p(self, squares: Floats, freedom: Floats, inflation: Inflation) -> tuple[Floats, Floats]:
        """The share of the whole variation that is explained beyond chance, and its p-value."""
        variances = self._variances()
        # Classes of unequal sizes count as fewer.
        series = variances.sum() ** 2 / max((variances**2).sum(), 1e-300)
        gain = ratio(squares - freedom, np.maximum(self.n - freedom, 0), 0) * self.left
        freedom = series * freedom
        scale = inflation.scale + inflation.doubt**2 * np.maximum(freedom, 0) / 2 / inflation.mean
        p = chi_squared_tail(series * squares / scale / self._weight_effect, freedom * inflation.mean / scale)
        return gain, np.nan_to_num(p, nan=1)

    def inflation(self, *ks: int) -> Inflation:
        """What alike rows do to each column's fit to what is left now: all at the first k, then the next.

        The last item is for a column that drifts just as the residuals do.
        """
        binned, values, size = self._binned, self._values[0], len(self._binned.columns)
        if not binned.run.design:
            return Inflation.none(len(ks) * size + 1)
        edges = np.unique(np.quantile(values, np.arange(1, RESIDUAL_BINS) / RESIDUAL_BINS).round(10))
        codes = edges.searchsorted(values.round(10)).astype(np.uint8)
        levels = dict.fromkeys(ks, Levels(codes, np.bincount(codes), is_ordered=True))
        left = Coded("", "numeric", pl.Float64(), levels, None)
        null = Null.of(replace(binned, columns=[*binned.columns, left]), ks)
        *_, line, doubt = own = null.fit_inflation(ks[0], np.array([size]), size)
        alike = Inflation(line, line**2, line, ratio(doubt * (line - 1), own.mean - 1, 0))
        return Inflation(*np.hstack([*(null.fit_inflation(k, np.arange(size), size) for k in ks), alike]))

    def add(self, x: Levels, y: Levels) -> None:
        """A term for the cells of these two. Its means are drawn towards 0 by as much as they are noise."""
        fit, codes = (
            self.fits([x, y], np.array([0]), np.array([1])),
            Crossed(x.codes, y.codes, y.size, x.size)[:],
        )
        rows = np.bincount(codes, self._weights).astype(np.float64)
        if self._drops_missing:
            x_level, y_level = np.divmod(np.arange(len(rows)), y.size)
            rows *= (x_level < len(x.present)) & (y_level < len(y.present))
        self._terms.append(
            _Term(
                codes,
                rows,
                self.n / max((fit.squares - fit.cells).item(), 1),
                np.zeros((len(self._values), len(rows))),
            )
        )
        self._refit(self._terms[-1])

    def settle(self) -> None:
        """Related columns share what they explain only after some rounds. Long tables can afford fewer."""
        for _ in range(min(max(10**6 // self._values.shape[1], 1), 4)):
            for term in self._terms:
                self._refit(term)

    def _refit(self, term: _Term) -> None:
        codes = term.codes.astype(np.intp)
        for values, means in zip(self._values, term.means, strict=True):
            sums = np.bincount(codes, values if self._weights is None else values * self._weights)
            sums = (sums + term.rows * means) * (term.rows > 0)
            if self._drops_missing:
                sums -= term.rows * sums.sum() / (term.rows.sum() or 1)
            change = sums / (term.rows + term.damping) - means
            means += change
            values -= change.take(codes)

    def _variances(self) -> Floats:
        weighted = self._values if self._weights is None else self._values * self._weights
        return dot(weighted, self._values) / self.n


def _weight_effect(binned: Binned) -> float:
    """How far survey weights inflate a fit."""
    if binned.run.method.weight is None or (weights := binned.weights) is None:
        return 1
    sums = (
        [np.array([np.bincount(levels.codes[:], own)], np.float64) for own in (weights, weights**2)]
        for levels in binned.levels()
    )
    return float(max(1, *(design_effect(*own).item() for own in sums)))


def _scores_of(target: Levels) -> Floats:
    """A row for each series to predict, with its value at each level: the rank, or each class's indicator."""
    if target.is_ordered or target.size == 2:
        return np.array([(target.counts.cumsum() - target.counts / 2) / target.counts.sum()])
    largest = np.argsort(-target.counts, kind="stable")[:MOST_CLASSES]
    return np.array([np.arange(target.size) == level for level in largest], np.float64)
