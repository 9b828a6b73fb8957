"""Splitting the pairs into tiles: batches whose tables share a shape and are reduced together.

The plan depends on the data alone, never on the engine or the threads, so the sums are
added in the same order in every run.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement
from math import isqrt, sqrt

import numpy as np

from gcor_cli.core.arrays import Ints, grouped_by, runs_within
from gcor_cli.core.frozen import frozen
from gcor_cli.engine.levels.ladders import FINE_K
from gcor_cli.engine.levels.levels import Levels, code_type
from gcor_cli.execute import Stored, in_pieces

# A tile pairs two blocks of columns. These bound its cells and its pairs, to stay in cache, and its rows
# times pairs, to spread evenly over threads.
BLOCK_LEVELS = 1024
BLOCK_COLUMNS = 128
TILE_WORK = 2**26
# Scattered pairs share a tile up to this much work. A tile of a few costs more to set up than to count.
SCATTERED_WORK = 2**23
SPAN_ROWS = 2**20
# Cells in a block are padded to its widest; this is how much wider that may be than its narrowest.
PADDING = 1.25
# In a block of at most so many levels, any padding costs less than another tile would.
SMALL_BLOCK_LEVELS = 256

Rungs = Sequence[Sequence[Levels]]
"""Every column's levels, at each k."""


@frozen
class Tile:
    """Pair p is column `xs[i[p]]` against column `ys[j[p]]`, in a table of `height` × `width` cells."""

    xs: Ints
    ys: Ints
    i: Ints
    j: Ints
    height: int
    width: int
    rows: int

    @property
    def x(self) -> Ints:
        return self.xs[self.i]

    @property
    def y(self) -> Ints:
        return self.ys[self.j]

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.i), self.height, self.width

    def part(self, columns: Sequence[Levels], pairs: Ints) -> Tile:
        """Some of these pairs, for the same columns at another k."""
        if len(pairs) == len(self.i):
            return _tile(columns, self.xs, self.ys, self.i, self.j)
        return _tile_of(columns, self.x[pairs], self.y[pairs])

    def spans(self) -> Iterator[slice]:
        """The rows, a few at a time: the codes may have to be read from a file."""
        return (slice(start, start + SPAN_ROWS) for start in range(0, self.rows, SPAN_ROWS))

    def codes(self, columns: Sequence[Levels]) -> list[Stored]:
        return [columns[position].codes for position in (*self.xs, *self.ys)]

    @property
    def is_dense(self) -> bool:
        """Whether holding every cell is cheaper than finding the occupied ones."""
        cells = self.height * self.width
        return cells <= max(2**16, min(16 * self.rows, 2**22), self.rows // 8)


def all_pairs(ladder: Rungs, strata: int = 1) -> Iterator[Tile]:
    columns = ladder[0]
    # The slowest tiles go first, so that no thread is left alone with one at the end.
    for xs, ys in combinations_with_replacement(blocks(ladder, range(len(columns)), strata)[::-1], 2):
        whole = (
            _tile(columns, xs, ys, *np.triu_indices(len(xs), 1)) if xs is ys else every_pair(columns, xs, ys)
        )
        yield from (tile for _, tile in _within_bounds(ladder, whole, strata))


def pairs_with(ladder: Rungs, target: int, strata: int = 1) -> Iterator[Tile]:
    columns = ladder[0]
    for xs in blocks(ladder, [position for position in range(len(columns)) if position != target], strata):
        whole = every_pair(columns, xs, np.array([target]))
        yield from (tile for _, tile in _within_bounds(ladder, whole, strata))


def some_pairs(ladder: Rungs, x: Ints, y: Ints, strata: int = 1) -> Iterator[tuple[Ints, Tile]]:
    """Each tile comes with the places of its pairs in `x` and `y`."""
    columns, used = ladder[0], np.zeros(len(ladder[0]), bool)
    used[x] = used[y] = True
    found, shapes = blocks(ladder, np.flatnonzero(used).tolist(), strata), dict[tuple[int, int], int]()
    block_of, shape_of = np.zeros((2, len(columns)), np.intp)
    for number, block in enumerate(found):
        shape = widest(columns, block), widest(ladder[-1], block)
        block_of[block], shape_of[block] = number, shapes.setdefault(shape, len(shapes))
    for alike in grouped_by(shape_of[x] * len(shapes) + shape_of[y]):
        by_blocks = grouped_by(block_of[x[alike]] * len(found) + block_of[y[alike]])
        for run in runs_within(SCATTERED_WORK // len(columns[0].codes), by_blocks, len):
            places = alike[np.concatenate(run)]
            for pairs, tile in _within_bounds(ladder, _tile_of(columns, x[places], y[places]), strata):
                yield places[pairs], tile


def every_pair(columns: Sequence[Levels], xs: Ints, ys: Ints) -> Tile:
    """Each of `xs` in turn against all of `ys`."""
    return _tile(columns, xs, ys, np.arange(len(xs)).repeat(len(ys)), np.tile(np.arange(len(ys)), len(xs)))


def lone_pair(columns: Sequence[Levels]) -> Tile:
    """The first column against the last."""
    zero = np.zeros(1, np.intp)
    return _tile(columns, zero, zero + len(columns) - 1, zero, zero)


def _within_bounds(ladder: Rungs, tile: Tile, strata: int) -> Iterator[tuple[Ints, Tile]]:
    """The tile in parts, each with the places of its pairs. One column alone can be wider than a block."""
    # Every pair goes to the second k, if there is one, and only those with few cells go further.
    finer = ladder[:2][-1]
    most = BLOCK_LEVELS**2 // (strata * widest(finer, tile.xs) * widest(finer, tile.ys))
    for pairs in in_pieces(np.arange(len(tile.i)), min(max(most, 1), BLOCK_COLUMNS**2)):
        yield pairs, tile if len(pairs) == len(tile.i) else tile.part(ladder[0], pairs)


def _tile_of(columns: Sequence[Levels], x: Ints, y: Ints) -> Tile:
    (xs, i), (ys, j) = (np.unique(side, return_inverse=True) for side in (x, y))
    return _tile(columns, xs, ys, i, j)


def _tile(columns: Sequence[Levels], xs: Ints, ys: Ints, i: Ints, j: Ints) -> Tile:
    return Tile(xs, ys, i, j, widest(columns, xs), widest(columns, ys), len(columns[0].codes))


def widest(columns: Sequence[Levels], block: Ints) -> int:
    return max([len(columns[position].counts) for position in block.tolist()])


def blocks(ladder: Rungs, positions: Sequence[int], strata: int) -> list[Ints]:
    """Runs of columns that have about as many levels, at the first k and at the last."""
    columns = ladder[0]
    growth = {at: (ladder[-1][at].size // columns[at].size).bit_length() for at in positions}
    longest = min(isqrt(TILE_WORK // len(columns[0].codes)), BLOCK_COLUMNS)
    found: list[list[int]] = []
    for position in sorted(positions, key=lambda position: (growth[position], columns[position].size)):
        column = columns[position]
        # A short table's finer bins are counted too.
        size = max(column.size, min(ladder[-1][position].size, FINE_K))
        if (
            found
            and len(found[-1]) < min(longest, BLOCK_LEVELS // (size * sqrt(strata)))
            and (
                column.size <= PADDING * columns[found[-1][0]].size + 1
                or (len(found[-1]) + 1) * ladder[-1][position].size * sqrt(strata) <= SMALL_BLOCK_LEVELS
            )
            and growth[position] == growth[found[-1][0]]
            and code_type(column.size) == code_type(columns[found[-1][0]].size)
        ):
            found[-1].append(position)
        else:
            found.append([position])
    return [np.array(block) for block in found]
