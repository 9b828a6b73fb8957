"""Pearson's and Spearman's correlations, from the values themselves, over each pair's complete rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gcor_cli.core.arrays import Bools, Floats, Ints
from gcor_cli.core.frozen import frozen
from gcor_cli.engine.levels.search import distinct
from gcor_cli.execute import Executor, in_pieces
from gcor_cli.read import Pieces, present

# Columns and rows taken at a time. They bound memory, and keep the work in cache.
BLOCK_COLUMNS = 512
CHUNK_ROWS = 2**13
SPAN_ROWS = 2**17
CACHED_ROWS = 2**14
# What ranking holds for each cell.
RANKED_BYTES = 20


@frozen
class Numbers:
    pieces: Pieces
    bounds: Sequence[NDArray[Any] | pl.Series] = ()
    """The least and greatest values of its levels."""
    weights: Pieces | None = None

    @cached_property
    def centre_and_scale(self) -> tuple[float, float]:
        """They keep sums of squares from cancelling or overflowing."""
        sides = [side.cast(pl.Float64) if isinstance(side, pl.Series) else side for side in self.bounds]
        values = np.sort(np.concatenate([*sides, []], dtype=np.float64))
        if not len(values := values[np.isfinite(values)]):
            return 0, 1
        exponent = np.frexp(np.abs(values).max())[1].clip(-1000, 1000)
        return float(values[len(values) // 2]), float(np.ldexp(1.0, -exponent))


def pearson(columns: Sequence[Numbers | None], x: Ints, y: Ints, executor: Executor) -> Floats:
    """For each pair (x, y). NaN if either is None or has no spread. Infinities count as missing."""
    result = np.full(len(x), np.nan)
    pairs = _numeric_pairs(columns, x, y)
    blocks = x[pairs] // BLOCK_COLUMNS * len(columns) + y[pairs] // BLOCK_COLUMNS
    for block in np.unique(blocks):
        chosen = pairs[blocks == block]
        xs, i = np.unique(x[chosen], return_inverse=True)
        ys, j = np.unique(y[chosen], return_inverse=True)
        if len(both := np.union1d(xs, ys)) <= 1.5 * min(len(xs), len(ys)) + 1:
            xs, ys, i, j = both, both, np.searchsorted(both, x[chosen]), np.searchsorted(both, y[chosen])
        left = [column for position in xs.tolist() if (column := columns[position])]
        right = left if ys is xs else [column for position in ys.tolist() if (column := columns[position])]
        result[chosen] = _moments(left, right, executor)[0][i, j]
    return result


def straight_line(x: Numbers, y: Numbers, executor: Executor) -> tuple[float, float]:
    """R² and the mean squared residual of the least-squares line of y on x."""
    correlation, variance = (moment.item() for moment in _moments([x], [y], executor))
    _, scale = y.centre_and_scale
    return correlation**2, variance * (1 - correlation**2) / scale / scale


def spearman(columns: Sequence[Numbers | None], x: Ints, y: Ints, executor: Executor) -> Floats:
    """Pearson's of the ranks. Where rows drop out of a pair, the rest are ranked again."""
    # All the ranks are needed in one place, so on a cluster this is one task.
    [result] = executor.map(lambda _: _spearman(columns, x, y, executor), [None])
    return result


def can_rank(columns: Sequence[Numbers | None], executor: Executor) -> bool:
    budget = executor.budget
    return (
        RANKED_BYTES * sum(column.pieces.length for column in columns if column)
        <= budget.working * budget.workers
    )


def _spearman(columns: Sequence[Numbers | None], x: Ints, y: Ints, executor: Executor) -> Floats:
    pieces = next((column.weights for column in columns if column), None)
    weights = pieces.whole().cast(pl.Float64).to_numpy() if pieces else None
    ranked = list(
        executor.map(lambda column: Ranked.of(column.pieces.whole(), weights) if column else None, columns)
    )
    has_gaps = np.array([column is not None and column.has_gaps for column in ranked])
    is_whole = ~(has_gaps[x] | has_gaps[y]) & (weights is None)
    whole = [
        Numbers(Pieces.of(pl.Series(column.ranks))) if column and not column.has_gaps else None
        for column in ranked
    ]
    result = np.full(len(x), np.nan)
    result[is_whole] = pearson(whole, x[is_whole], y[is_whole], executor)
    roots = None if weights is None else np.sqrt(weights)

    def again(pair: int) -> float:
        first, second = ranked[x[pair]], ranked[y[pair]]
        assert first and second
        both = zip(first.beside(second, roots), second.beside(first, roots), strict=True)
        xx, xy, yy = sum((np.array([u @ u, u @ v, v @ v]) for u, v in both), np.zeros(3))
        return float(xy / np.sqrt(xx * yy)) if xx and yy else np.nan

    pairs = _numeric_pairs(columns, x, y)
    pairs = pairs[~is_whole[pairs]]
    batches = np.array_split(pairs, min(len(pairs), 64) or 1)
    result[pairs] = np.concatenate(list(executor.map(lambda batch: [again(pair) for pair in batch], batches)))
    return result.clip(-1, 1)


def _numeric_pairs(columns: Sequence[Numbers | None], x: Ints, y: Ints) -> Ints:
    is_numeric = np.array([column is not None for column in columns])
    return np.flatnonzero(is_numeric[x] & is_numeric[y])


def _chunks(columns: Sequence[Numbers], span: tuple[int, int]) -> Iterator[_Chunk]:
    pieces = [column.pieces.read(*span).cast(pl.Float64).to_numpy() for column in columns]
    centres, scales = np.array([column.centre_and_scale for column in columns]).T[:, :, None]
    for start in range(0, len(pieces[0]), CHUNK_ROWS):
        values = np.stack([piece[start : start + CHUNK_ROWS] for piece in pieces])
        values -= centres
        values *= scales
        is_gap = ~np.isfinite(values)
        np.putmask(values, is_gap, 0)
        has_gaps = is_gap.any(axis=1)
        yield _Chunk(values, has_gaps, 1.0 - is_gap[has_gaps])


@frozen
class _Chunk:
    values: Floats
    """With gaps as 0."""
    has_gaps: Bools
    present: Floats
    """1 or 0 for each row of the columns that have gaps."""

    def sums(self, series: Floats) -> Floats:
        """Each of `series` summed over the rows in which each of these columns is present."""
        sums = np.repeat(series.sum(axis=1)[:, None], len(self.values), axis=1)
        sums[:, self.has_gaps] = series @ self.present.T
        return sums


def _moments(left: Sequence[Numbers], right: Sequence[Numbers], executor: Executor) -> tuple[Floats, Floats]:
    """Each pair's correlation, and the variance of its right-hand column after scaling."""

    def sums(span: tuple[int, int]) -> Floats:
        totals = np.zeros((6, len(left), len(right)))
        others = None if right is left else _chunks(right, span)
        pieces = left[0].weights
        weights = in_pieces(pieces.read(*span).cast(pl.Float64).to_numpy(), CHUNK_ROWS) if pieces else None
        with np.errstate(over="ignore", invalid="ignore"):
            for x in _chunks(left, span):
                y = next(others) if others else x
                w = next(weights)[None] if weights else np.ones_like(x.values[:1])
                xw, yw = (x.values * w, y.values * w) if weights else (x.values, y.values)
                n = np.repeat(y.sums(w), len(x.values), axis=0)
                n[x.has_gaps] = y.sums(x.present * w if weights else x.present)
                x_sums = [y.sums(xw), y.sums(xw * x.values)]
                y_sums = x_sums if y is x else [x.sums(yw), x.sums(yw * y.values)]
                totals += np.stack([n, xw @ y.values.T, *x_sums, *(part.T for part in y_sums)])
        return totals

    step = min(SPAN_ROWS, executor.budget.whole_cells // (len(left) + len(right)) + 1)
    spans = replace(left[0].pieces, step=step).spans()
    with np.errstate(all="ignore"):
        n, xy, x, xx, y, yy = reduce(np.add, executor.map(sums, spans))
        x_spread, y_spread = xx - x * x / n, yy - y * y / n
        has_spread = (x_spread > 1e-13 * xx) & (y_spread > 1e-13 * yy)
        correlation = ((xy - x * y / n) / np.sqrt(x_spread * y_spread)).clip(-1, 1)
        return np.where(has_spread, correlation, np.nan), y_spread / n


@frozen
class Ranked:
    codes: Ints
    """Each row's place among the distinct values. The missing rows come last."""
    counts: NDArray[Any]
    gaps: Ints
    weights: Floats | None

    @classmethod
    def of(cls, values: pl.Series, weights: Floats | None) -> Ranked:
        gaps = np.flatnonzero(values.is_null().to_numpy()) if values.has_nulls() else np.empty(0, np.intp)
        keys = (
            values.rank("dense")
            if values.dtype in (pl.Decimal, pl.Int128, pl.UInt128)
            else values.to_physical()
        )
        _, places, counts = distinct(present(keys))
        codes = places
        if len(gaps):
            codes = np.full(len(values), len(counts), np.uint32)
            codes[values.is_not_null().to_numpy()] = places
        sizes = counts if weights is None else np.bincount(places, np.delete(weights, gaps))
        return cls(codes, np.pad(sizes, (0, 1)), gaps, weights)

    @property
    def has_gaps(self) -> bool:
        return len(self.gaps) > 0

    @cached_property
    def ranks(self) -> NDArray[Any]:
        """Twice the mid-ranks, centred on 0. A missing row gets 0."""
        return self._ranks_given(self.counts)

    def beside(self, other: Ranked, factors: Floats | None) -> Iterator[Floats]:
        """`ranks` without the rows that the other lacks, in pieces that stay in cache."""
        if other.has_gaps:
            counts, lost = (
                self.counts.copy(),
                np.int32(1) if self.weights is None else self.weights[other.gaps],
            )
            np.subtract.at(counts, self.codes.take(other.gaps), lost)
            counts[-1] = 0
            ranks = self._ranks_given(counts)
            ranks[other.gaps] = 0
        else:
            ranks = self.ranks
        return (
            piece.astype(np.float64)
            for piece in in_pieces(ranks if factors is None else ranks * factors, CACHED_ROWS)
        )

    def _ranks_given(self, counts: NDArray[Any]) -> NDArray[Any]:
        centred = counts.cumsum(dtype=counts.dtype)
        total = centred[-1]
        centred *= 2
        centred -= counts
        centred -= total
        centred[-1] = 0
        ranks = np.empty(len(self.codes), centred.dtype)
        # In pieces, since numpy first widens the codes. Any mode but the default spares a copy of `out`.
        for codes, own in zip(in_pieces(self.codes, CACHED_ROWS), in_pieces(ranks, CACHED_ROWS), strict=True):
            centred.take(codes, out=own, mode="wrap")
        return ranks
