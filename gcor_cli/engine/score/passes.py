"""Passes over the pairs. Each tile is reduced as it is counted, so the tables are never all held."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from gcor_cli.core.arrays import Bools, Floats, Ints, grouped_by
from gcor_cli.engine.binned import Binned
from gcor_cli.engine.count import Counter
from gcor_cli.engine.count.tiles import Tile, all_pairs, pairs_with, some_pairs
from gcor_cli.engine.levels.ladders import FINE_K
from gcor_cli.engine.levels.levels import Levels
from gcor_cli.engine.run import Run
from gcor_cli.engine.score.records import PerPair
from gcor_cli.stats.crosstabs import Crosstabs

Rung = tuple[PerPair, Crosstabs]
"""Some pairs of a tile, and their tables at one k."""

# Finer bins are tried while the pair's table has this many rows for each cell.
SCAN_CELL_ROWS = 5
# Up to `FINE_K`, fewer will do when a finer k must also prove significant.
TESTED_CELL_ROWS = 2


def map_tiles[Reduced](
    binned: Binned,
    reduce: Callable[[Iterator[Rung]], Reduced],
    target: int | None = None,
    scan_rows: int | None = None,
    among: tuple[Ints, Ints] | None = None,
) -> Iterator[Reduced]:
    """Every pair, or those with the target as y, or those `among` some x and y, up the ladder.

    `scan_rows` makes a scan go as far as it would in a table of that many rows.
    """
    run, size = binned.run, len(binned.columns)
    if size < 2:
        return
    ladder = [binned.levels(k) for k in run.ladder]
    strata = binned.strata.size if binned.strata else 1
    if among is not None:
        tiles: Iterator[Tile] = (tile for _, tile in some_pairs(ladder, *among, strata))
        total = len(among[0])
    elif target is not None:
        tiles, total = pairs_with(ladder, target, strata), size - 1
    else:
        tiles, total = all_pairs(ladder, strata), size * (size - 1) // 2
    counter, depth = binned.counter(total * len(ladder)), binned.depth
    sizes = [np.array([column.size for column in columns]) for columns in ladder]

    def rungs(tile: Tile) -> Iterator[Rung]:
        for step, (k, columns) in enumerate(zip(run.ladder, ladder, strict=True)):
            before, cells = (sizes[at][tile.x] * sizes[at][tile.y] for at in (step - 1, step))
            if len(slots := np.flatnonzero(is_tried(run, step, cells, before, scan_rows or depth))):
                yield _rung(columns, tile.part(columns, slots) if step else tile, k, slots, counter)

    done = 0
    for pairs, reduced in binned.executor.map(
        lambda tile: (len(tile.i), reduce(rungs(tile))),
        tiles,
        lambda tile: [codes for columns in ladder for codes in counter.needs(columns, tile)],
    ):
        done += pairs
        binned.dataset.progress("Counting", done, total)
        yield reduced


def is_tried(
    run: Run, step: int, cells: Ints | Floats, before: Ints | Floats, rows: int | None = None
) -> Bools:
    """Which pairs are counted at this step up the ladder, by their cells there and one step before."""
    least = TESTED_CELL_ROWS if run.ladder[step] <= FINE_K and run.method.k != "scan" else SCAN_CELL_ROWS
    return (step == 0) | ((cells > before) & ((cells * least <= (rows or run.n)) | (step == 1)))


def map_pairs[Fields: PerPair](
    binned: Binned, reduce: Callable[[Rung], Fields], x: Ints, y: Ints, k: Ints
) -> Fields:
    """Some pairs, at least one, each at a k of its own. The result is in their order."""
    by_k = {int(own): binned.levels(int(own)) for own in np.unique(k)}
    counter, strata = binned.counter(len(x)), binned.strata.size if binned.strata else 1
    tiles = (
        (own, chosen[places], tile)
        for own, chosen in zip(by_k, grouped_by(k), strict=True)
        for places, tile in some_pairs([by_k[own]], x[chosen], y[chosen], strata)
    )
    parts = list(
        binned.executor.map(
            lambda job: reduce(_rung(by_k[job[0]], job[2], job[0], job[1], counter)),
            tiles,
            lambda job: counter.needs(by_k[job[0]], job[2]),
        )
    )
    whole = parts[0].joined(parts)
    return whole[np.argsort(whole.slot)]


def _rung(columns: Sequence[Levels], tile: Tile, k: int, slots: Ints, counter: Counter) -> Rung:
    pairs = PerPair(tile.x, tile.y, np.full(len(slots), k), slots)
    return pairs, counter.crosstabs(columns, tile)
