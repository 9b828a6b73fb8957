"""Strata: runs of rows within which other columns are nearly fixed (docs/method.md, "A third column")."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from math import ceil, sqrt
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gcor_cli.core.arrays import Bools, Floats, Ints, ratio
from gcor_cli.core.frozen import frozen
from gcor_cli.core.options import Engine, Method
from gcor_cli.engine.binned import Binned, Coded
from gcor_cli.engine.count import Counter, choose_engine, tables
from gcor_cli.engine.count.tiles import lone_pair
from gcor_cli.engine.levels.ladders import Ladder
from gcor_cli.engine.levels.levels import CHUNK_ROWS, Crossed, Levels, Merged, code_type
from gcor_cli.engine.levels.search import distinct
from gcor_cli.execute import Store, Stored, in_pieces
from gcor_cli.stats.crosstabs import FEWEST_ROWS
from gcor_cli.stats.trends import trend_in_each_table

# A column is first cut this finely, and its bins within a stratum are unions of these.
FINEST_K = 4096
# The most cells in the table of the strata against a column's finest bins.
MOST_CELLS = 2**22
FEWEST_STRATUM_ROWS = 20
# A stratum is too wide for a column that still follows a given one this closely, and this far beyond chance.
FOLLOWS = 0.5
FOLLOWS_NOISE = 2.3


@frozen
class Cutter:
    """Its methods read codes, so on a cluster they are called within a task."""

    rows: int
    engine: Engine
    weights: Floats | None
    store: Store

    def strata(self, given: Sequence[Levels]) -> Levels:
        """Categories come first. Each ordered column is then cut within the strata so far."""
        ordered = sorted((own for own in given if own.is_ordered), key=lambda own: own.size)
        wanted = self.rows / max(FEWEST_STRATUM_ROWS, sqrt(self.rows) / (2 * len(given)))
        strata = Levels(np.zeros(len(given[0].codes), np.uint8), np.array([self.rows]))
        for own in given:
            strata = strata if own.is_ordered else self.crossed(strata, own)
        for done, own in enumerate(ordered):
            bins = max(3, round((wanted / strata.size) ** (1 / (len(ordered) - done))))
            strata = self.crossed(strata, self.within(own, strata, bins, _finer_in_the_tails))
        return strata

    def within(
        self, column: Levels, strata: Levels, bins: int, warp: Callable[[Floats], Floats] = np.asarray
    ) -> Levels:
        """An ordered column cut by each stratum's own ranks. Tied values stay together."""
        if not column.is_ordered or len(column.present) <= bins:
            return column
        fine = column
        if (step := ceil(strata.size * column.size / MOST_CELLS)) > 1:
            coarser = np.arange(len(column.present)) // step
            coarser = np.concatenate([coarser, [coarser[-1] + 1]])[: column.size]
            fine = self._relabelled(column.codes, coarser, np.bincount(coarser, column.counts), column)
        pair = [strata, fine]
        [counts] = tables(pair, lone_pair(pair), self.engine, self.weights)
        pieces = in_pieces(counts[:, : len(fine.present)], 16 * CHUNK_ROWS // fine.size + 1)
        ends: Ints = np.concatenate([_bin_ends(own, bins, warp) for own in pieces])
        # After its bins, a stratum has a run for the missing level. Any run may be empty.
        lengths = np.diff(ends, axis=1, prepend=0, append=fine.size).ravel()
        runs = np.flatnonzero(lengths)
        rows = np.add.reduceat(counts.ravel(), (lengths.cumsum() - lengths)[runs], dtype=np.float64)
        lookup = (runs % (bins + 1)).astype(code_type(bins + 1))
        codes = Crossed(strata.codes, fine.codes, fine.size, strata.size)
        return self._relabelled(codes, lookup, np.bincount(lookup, rows, bins + 1), column, lengths[runs])

    def conditioned(self, column: Levels, strata: Levels, bins: int, places: Sequence[Levels]) -> Levels:
        """`within`, but with one bin wherever the column still follows a row's place in its stratum.

        Two such columns would look related there, through the given one.
        """
        cut = self.within(column, strata, bins)
        for place in places if cut is not column else ():
            pair = [place, cut]
            tabs = Counter(self.engine, Method(missing="pairwise"), self.weights, strata).crosstabs(
                pair, lone_pair(pair)
            )
            trend = np.abs(trend_in_each_table(tabs))
            follows = (trend > FOLLOWS) & (trend**2 * (tabs.table_rows - 1) > FOLLOWS_NOISE**2)
            # A stratum too small to prove it goes by the others.
            if 2 * tabs.table_rows[follows].sum() > tabs.table_rows.sum():
                follows = trend > FOLLOWS
            if follows.any():
                lookup = np.tile(np.arange(cut.size), (strata.size, 1))
                # Not the same bin in every stratum, or the column would be taken for a constant.
                lookup[follows, : len(cut.present)] = np.arange(follows.sum())[:, None] % len(cut.present)
                codes = Crossed(strata.codes, cut.codes, cut.size, strata.size)
                sizes = np.bincount(lookup.ravel(), tabs.cells.whole().sum(axis=1).ravel())
                cut = self._relabelled(codes, lookup.ravel(), sizes, cut)
        # A column that the strata fix has one bin, and would be taken for a constant.
        return cut if len(cut.present) > 1 else column

    def crossed(self, outer: Levels, inner: Levels) -> Levels:
        """A level for each combination that occurs."""
        found, codes, _ = distinct(Crossed(outer.codes, inner.codes, inner.size, outer.size)[:])
        stored = self.store.keep([codes], len(codes), code_type(len(found)))
        return Levels(stored, np.bincount(codes, self.weights))

    def _relabelled(
        self, codes: Stored, lookup: Ints, sizes: NDArray[Any], like: Levels, runs: Ints | int = 1
    ) -> Levels:
        """`lookup` gives the bin of each run of codes, and `sizes` each bin's rows. The empty bins go."""
        level = np.maximum(np.cumsum(sizes > 0) - 1, 0).astype(code_type(int(np.count_nonzero(sizes))))[
            lookup
        ]
        stored = Merged(codes, level.repeat(runs)).kept_in(self.store)
        size = np.count_nonzero(sizes) - like.has_missing
        labels = pl.Series([f"bin {number + 1} of {size}" for number in range(size)])
        return Levels(stored, sizes[sizes > 0], like.has_missing, labels, labels, True)


def _bin_ends(counts: NDArray[Any], bins: int, warp: Callable[[Floats], Floats]) -> Ints:
    """For each row of `counts` and each bin, how many levels have a mid-rank in that bin or before it."""
    width = counts.shape[1]
    through: NDArray[Any] = counts.cumsum(axis=1, dtype=np.promote_types(counts.dtype, np.uint32))
    ends: NDArray[Any] = np.zeros((len(counts), bins - 1), np.intp)
    # Mid-ranks rise along a row, so bisection needs only a few of them.
    for power in reversed(range(width.bit_length())):
        last: NDArray[Any] = np.minimum(ends + 2**power, width) - 1
        below: Floats = np.take_along_axis(through, last, 1) - np.take_along_axis(counts, last, 1) / 2
        is_within: Bools = warp(ratio(below, through[:, -1:], 0)) * bins + 1e-9 < np.arange(1, bins)
        ends[is_within] = last[is_within] + 1
    return np.pad(ends, ((0, 0), (0, 1)), constant_values=width)


def _finer_in_the_tails(ranks: Floats) -> Floats:
    """A long tail would make the outermost strata wide, and the column would leak through them."""
    return (ranks + np.arccos(np.clip(1 - 2 * ranks, -1, 1)) / np.pi) / 2


def _cutter(binned: Binned) -> Cutter:
    engine = choose_engine(binned.dataset.engine, binned.run.n, len(binned.columns) ** 2)
    return Cutter(binned.run.n, engine, binned.weights, binned.executor.store)


def held_still(binned: Binned, third: Levels) -> Binned:
    """Counted within each level of a third column too. The bins stay as they are."""
    if strata := binned.strata:
        cross = partial(_cutter(binned).crossed, strata)
        [third] = binned.executor.map(cross, [third], lambda own: [own.codes, strata.codes])
    return replace(binned, strata=third)


def conditioned(binned: Binned, fixed: Sequence[Coded], ladder: Ladder) -> Binned:
    """`binned` at the finest k, cut anew within the strata of the `fixed` columns."""
    executor, finest, cutter = binned.executor, binned.run.k, _cutter(binned)
    given, columns = [own.levels[finest] for own in fixed], [*binned.columns, *binned.variants]
    [strata] = executor.map(cutter.strata, [given], lambda columns: [own.codes for own in columns])
    binned = replace(binned, strata=strata, given=fixed).on(ladder)
    ordered = [own for own in given if own.is_ordered and own.size > 3]
    places = list(
        executor.map(
            partial(cutter.within, strata=strata, bins=3), ordered, lambda own: [own.codes, strata.codes]
        )
    )
    fine = [own.levels[finest] for own in columns]
    columns = [replace(own, levels={}) for own in columns]
    for k in binned.run.ladder:
        cut = partial(cutter.conditioned, strata=strata, bins=k, places=places)
        found = executor.map(cut, fine, lambda own: [levels.codes for levels in (own, strata, *places)])
        for own, levels in zip(columns, found, strict=True):
            own.levels[k] = levels
    size, run = len(binned.columns), binned.run
    if (lost := strata.counts[strata.counts < FEWEST_ROWS].sum() / strata.counts.sum()) > 0.1:
        note = f"`given` leaves out {lost:.0%} of the rows, which lie in strata of under {FEWEST_ROWS} rows."
        run = replace(run, notes=[*run.notes, note])
    return replace(binned, run=run, columns=columns[:size], variants=columns[size:])
