"""The pairs that could top a ranking of very many (docs/method.md, "Inference").

A pair is counted once, at its finest k, and the coarser tables are sums of that one. The tables of two blocks
of columns lie side by side in one matrix of 32-bit floats, so that matrix products reduce them all at once.
"""

from collections.abc import Sequence
from functools import partial
from itertools import combinations_with_replacement
from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gcor_cli.core.arrays import Floats, Ints
from gcor_cli.core.options import Engine
from gcor_cli.engine.binned import Binned
from gcor_cli.engine.count import side_of, tables
from gcor_cli.engine.count.tiles import Rungs, blocks, every_pair, widest
from gcor_cli.engine.run import Run
from gcor_cli.engine.score.passes import is_tried
from gcor_cli.engine.score.rarity import Rarity
from gcor_cli.stats.adjusted import Direction, Profile, adjusted, level_weights

Singles = NDArray[np.float32]

# A shortlist repays its own pass if it leaves out all but one in so many pairs.
LEAST_SAVING = 40
# Finer bins than these mean so many rows that counting is most of the work, and no pass can skip that.
MOST_K = 32
# Far more than 32-bit sums can lose.
SLACK = 1 + 1e-4
# Cells that are reduced at a time, to stay in cache.
SLAB_CELLS = 2**18


class Shortlist(NamedTuple):
    x: Ints
    y: Ints
    ceiling: float
    """No other pair has a higher adjusted gCor."""
    others: int
    """How many other pairs there are, without those that have a constant."""


def shortlist(binned: Binned, size: int) -> Shortlist | None:
    """The `size` likeliest pairs, and any that `Rarity` picks. None where the shortcut would not pay."""
    run, ladder = binned.run, [binned.levels(k) for k in binned.run.ladder]
    varying = [position for position, levels in enumerate(ladder[0]) if levels.size > 1]
    total = comb(len(varying), 2)
    # Each pair must have its columns' own margins, and each bin be a union of finer ones.
    has_own_margins = not (binned.strata or run.method.drops_missing or run.method.weight is not None)
    is_nested = len(ladder) == 1 or not binned.dataset.bins
    if total < LEAST_SAVING * size or max(run.ladder) > MOST_K or not (has_own_margins and is_nested):
        return None
    sides = [_Block.of(ladder, block, run.method.min_support) for block in blocks(ladder, varying, 1)]
    best, ceiling, done = np.empty((3, 0)), -np.inf, 0
    for x, y, ceilings in binned.executor.map(
        partial(_ceilings, ladder, run, Rarity.of(binned), binned.counter(total).engine, binned.weights),
        combinations_with_replacement(sides, 2),
        lambda both: [columns[at].codes for columns in ladder for own in both for at in own.positions],
    ):
        i, j = np.nonzero(ceilings > ceiling)
        best = np.concatenate([best, [x[i], y[j], ceilings[i, j]]], axis=1)
        if best.shape[1] > (room := size + np.isinf(best[2]).sum()):
            ceiling = np.partition(best[2], -room - 1)[-room - 1]
            best = best[:, best[2] > ceiling]
        done += comb(len(x), 2) if x[0] == y[0] else ceilings.size
        binned.dataset.progress("Counting", done, total)
    x, y = best[:2].astype(np.intp)
    return Shortlist(x, y, ceiling, total - len(x)) if len(x) else None


class _Rung(NamedTuple):
    """A block's columns at one k."""

    weights: Singles
    """For each column, 1 / count of each level, and then the level's weight when it is predicted."""
    merges: Singles | None
    """For each column, 1 where a level of the next coarser k holds one of these. None if they are alike."""


class _Block(NamedTuple):
    positions: Ints
    rungs: Sequence[_Rung]
    profile: Profile
    """With a row for each k."""

    @classmethod
    def of(cls, ladder: Rungs, positions: Ints, min_support: int) -> _Block:
        rungs, profiles, coarser = list[_Rung](), list[Profile](), np.empty(0)
        for columns in ladder:
            side = side_of(columns, positions, widest(columns, positions), np.arange(len(positions)))
            weights, ends, merges = level_weights(side), side.counts.cumsum(axis=1), None
            profile = Profile.of(side, weights, min_support)
            if profiles and (profile.levels > profiles[-1].levels).any():
                lies_before = ends[:, None, :] <= coarser[:, :, None]
                merges = np.diff(lies_before, axis=1, prepend=False).astype(np.float32)
            rungs.append(_Rung(np.stack([side.reciprocals, weights], 1, dtype=np.float32), merges))
            profiles.append(profile)
            coarser = ends
        return cls(positions, rungs, Profile(*np.stack(profiles, axis=1)))


def _ceilings(
    ladder: Rungs,
    run: Run,
    rarity: Rarity | None,
    engine: Engine,
    weights: Floats | None,
    both: tuple[_Block, _Block],
) -> tuple[Ints, Ints, Floats]:
    """A matrix of each pair's best adjusted gCor at any k that is tried, rounded up. NaN is no pair."""
    x, y = both
    cells = x.profile.levels[:, :, None] * y.profile.levels[:, None, :]
    tried = np.array([is_tried(run, step, own, cells[step - 1]) for step, own in enumerate(cells)])
    steps = int(np.flatnonzero(tried.any(axis=(1, 2)))[-1]) + 1
    tile, ceilings = every_pair(ladder[steps - 1], x.positions, y.positions), np.ones(cells.shape[1:])
    if tile.is_dense:
        counts = tables(ladder[steps - 1], tile, engine, weights).reshape(*ceilings.shape, *tile.shape[1:])
        forward, backward = _concentrations(counts, x.rungs[:steps], y.rungs[:steps]).swapaxes(0, 1)
        left = Profile(*(field[:steps, :, None] for field in x.profile))
        right = Profile(*(field[:steps, None, :] for field in y.profile))
        estimate = adjusted(Direction.of(left, right, forward), Direction.of(right, left, backward))
        gcor = estimate.gcor()
        if rarity:
            # Such a pair is scored again in finer bins, where it could reach anything.
            xs, ys, k = x.positions[:, None], y.positions, np.array(run.ladder[:steps])[:, None, None]
            gcor[rarity.hides(xs, ys, k, estimate.pred_xy())] = np.inf
            gcor[rarity.hides(ys, xs, k, estimate.pred_yx())] = np.inf
        ceilings = np.fmax.reduce(gcor, where=tried[:steps], initial=-1)
    if x.positions[0] == y.positions[0]:
        ceilings[np.tril_indices(len(ceilings))] = np.nan
    return x.positions, y.positions, ceilings


def _concentrations(counts: Ints | Floats, xs: Sequence[_Rung], ys: Sequence[_Rung]) -> Floats:
    """What `Direction.of` takes: at each k, for each direction, a matrix over the pairs."""
    sums = np.empty((len(xs), 2, *counts.shape[:2]), np.float32)
    step = SLAB_CELLS // counts[0].size + 1
    for slab in (slice(start, start + step) for start in range(0, len(counts), step)):
        # The axes become x, its level, y and its level. Moving a row as one item is twice as quick.
        moved = counts[slab].view(f"V{counts[0, 0, 0].nbytes}").transpose(0, 2, 1, 3).copy()
        cells: Singles = moved.view(counts.dtype).astype(np.float32)
        for x, y, own in zip(xs[::-1], ys[::-1], sums[::-1], strict=True):
            rows = cells.reshape(*cells.shape[:2], -1)
            by_y_level = (x.weights[slab] @ (rows * rows)).reshape(len(rows), 2, *cells.shape[2:])
            np.einsum("xdyj,ydj->dxy", by_y_level, y.weights[:, ::-1], out=own[:, slab])
            cells = _merged(cells, None if x.merges is None else x.merges[slab], y.merges)
    return np.multiply(sums, SLACK, dtype=np.float64)


def _merged(cells: Singles, of_x: Singles | None, of_y: Singles | None) -> Singles:
    xs, _, ys, width = cells.shape
    if of_x is not None:
        cells = (of_x @ cells.reshape(xs, -1, ys * width)).reshape(xs, -1, ys, width)
    if of_y is not None:
        merged = np.empty((xs * cells.shape[1], ys, of_y.shape[1]), np.float32)
        np.matmul(cells.reshape(-1, ys, width).swapaxes(0, 1), of_y.mT, out=merged.swapaxes(0, 1))
        cells = merged.reshape(xs, -1, *merged.shape[1:])
    return cells
