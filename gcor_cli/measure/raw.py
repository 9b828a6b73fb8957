"""Pearson's and Spearman's correlations, from the values themselves, over each pair's complete rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import polars as pl

from gcor_cli.arrays import Bools, Floats, Ints, dot, ratio
from gcor_cli.parallel import ordered_map

# Columns and rows taken at a time. They bound memory, and keep the work in cache.
BLOCK_COLUMNS = 1024
CHUNK_ROWS = 2**13


def pearson(columns: Sequence[pl.Series | None], x: Ints, y: Ints, workers: int) -> Floats:
    """For each pair (x, y). NaN if either is None or has no spread. Infinities count as missing."""
    result = np.full(len(x), np.nan)
    pairs = _numeric_pairs(columns, x, y)
    blocks = x[pairs] // BLOCK_COLUMNS * len(columns) + y[pairs] // BLOCK_COLUMNS
    for block in np.unique(blocks):
        chosen = pairs[blocks == block]
        xs, i = np.unique(x[chosen], return_inverse=True)
        ys, j = np.unique(y[chosen], return_inverse=True)
        if len(both := np.union1d(xs, ys)) < 1.5 * min(len(xs), len(ys)):
            xs, ys, i, j = both, both, np.searchsorted(both, x[chosen]), np.searchsorted(both, y[chosen])
        left = _Block.of([columns[position] for position in xs])
        right = left if ys is xs else _Block.of([columns[position] for position in ys])
        result[chosen] = _correlations(left, right, workers)[i, j]
    return result


def spearman(columns: Sequence[pl.Series | None], x: Ints, y: Ints, workers: int) -> Floats:
    """Pearson's of the ranks. Where rows drop out of a pair, the rest are ranked again."""
    ranked = list(
        ordered_map(lambda values: None if values is None else _Ranked.of(values), columns, workers)
    )
    has_gaps = np.array([column is not None and column.has_gaps for column in ranked])
    is_whole = ~(has_gaps[x] | has_gaps[y])
    whole = [None if column is None or column.has_gaps else pl.Series(column.ranks()) for column in ranked]
    result = np.full(len(x), np.nan)
    result[is_whole] = pearson(whole, x[is_whole], y[is_whole], workers)

    def again(pair: int) -> float:
        first, second = ranked[x[pair]], ranked[y[pair]]
        assert first and second
        left, right = first.ranks(without=second)[None], second.ranks(without=first)[None]
        return float(ratio(dot(left, right), np.sqrt(dot(left, left) * dot(right, right)), np.nan)[0])

    pairs = _numeric_pairs(columns, x, y)
    pairs = pairs[~is_whole[pairs]]
    batches = np.array_split(pairs, min(len(pairs), 16 * workers) or 1)
    result[pairs] = np.concatenate(
        list(ordered_map(lambda batch: [again(pair) for pair in batch], batches, workers))
    )
    return result.clip(-1, 1)


def _numeric_pairs(columns: Sequence[pl.Series | None], x: Ints, y: Ints) -> Ints:
    is_numeric = np.array([values is not None for values in columns])
    return np.flatnonzero(is_numeric[x] & is_numeric[y])


@dataclass(frozen=True)
class _Block:
    """Columns, each with a centre and a scale that keep sums of squares from cancelling or overflowing."""

    columns: list[pl.Series]
    centres: Floats
    scales: Floats

    @classmethod
    def of(cls, columns: Sequence[pl.Series | None]) -> "_Block":
        floats = [values.cast(pl.Float64) for values in columns if values is not None]
        centres, scales = np.zeros(len(floats)), np.ones(len(floats))
        for index, values in enumerate(floats):
            probe = values.drop_nulls().gather_every(values.count() // 500 + 1).to_numpy()
            if len(probe := np.sort(probe[np.isfinite(probe)])):
                centres[index] = probe[len(probe) // 2]
                scales[index] = np.ldexp(1.0, -np.frexp(np.abs(probe).max())[1].clip(-1000, 1000))
        return cls(floats, centres[:, None], scales[:, None])

    def chunk(self, start: int, rows: int) -> "_Chunk":
        values = np.stack([column.slice(start, rows).to_numpy() for column in self.columns])
        values -= self.centres
        values *= self.scales
        is_gap = ~np.isfinite(values)
        np.putmask(values, is_gap, 0)
        has_gaps = is_gap.any(axis=1)
        return _Chunk(values, has_gaps, 1.0 - is_gap[has_gaps])


@dataclass(frozen=True)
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


def _correlations(left: _Block, right: _Block, workers: int) -> Floats:
    def sums(start: int) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            x = left.chunk(start, CHUNK_ROWS)
            y = x if right is left else right.chunk(start, CHUNK_ROWS)
            n = np.repeat(y.sums(np.ones_like(x.values[:1])), len(x.values), axis=0)
            n[x.has_gaps] = y.sums(x.present)
            x_sums = [y.sums(x.values), y.sums(x.values**2)]
            y_sums = x_sums if y is x else [x.sums(y.values), x.sums(y.values**2)]
            return np.stack([n, x.values @ y.values.T, *x_sums, *(part.T for part in y_sums)])

    starts = range(0, len(left.columns[0]), CHUNK_ROWS)
    with np.errstate(all="ignore"):
        n, xy, x, xx, y, yy = reduce(np.add, ordered_map(sums, starts, workers))
        x_spread, y_spread = xx - x * x / n, yy - y * y / n
        has_spread = (x_spread > 1e-13 * xx) & (y_spread > 1e-13 * yy)
        return np.where(has_spread, ((xy - x * y / n) / np.sqrt(x_spread * y_spread)).clip(-1, 1), np.nan)


@dataclass(frozen=True)
class _Ranked:
    codes: Ints
    """Each row's place among the distinct values. The missing rows come last."""
    counts: Ints
    gaps: Ints

    @classmethod
    def of(cls, values: pl.Series) -> "_Ranked":
        is_present = values.is_not_null().to_numpy()
        keys = values.rank("dense") if values.dtype in (pl.Decimal, pl.Int128, pl.UInt128) else values
        _, places, counts = np.unique(keys.drop_nulls().to_numpy(), return_inverse=True, return_counts=True)
        codes = np.full(len(values), len(counts), np.uint32)
        codes[is_present] = places
        return cls(codes, np.append(counts, 0).astype(np.int32), np.flatnonzero(~is_present))

    @property
    def has_gaps(self) -> bool:
        return len(self.gaps) > 0

    def ranks(self, without: "_Ranked | None" = None) -> Floats:
        """Twice the mid-ranks, centred on 0. A row that is missing here or in `without` gets 0."""
        counts, gaps = self.counts, self.gaps[:0] if without is None else without.gaps
        if len(gaps):
            counts = counts.copy()
            np.subtract.at(counts, self.codes[gaps], np.int32(1))
            counts[-1] = 0
        above = counts.cumsum(dtype=np.int32)
        centred = 2 * above - counts - above[-1]
        centred[-1] = 0
        ranks: Floats = centred.take(self.codes).astype(np.float64)
        ranks[gaps] = 0
        return ranks
