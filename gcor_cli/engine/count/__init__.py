"""Codes and a tile of pairs in, their tables out. The two engines give identical counts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gcor_cli.core.arrays import Floats, Ints
from gcor_cli.core.frozen import frozen
from gcor_cli.core.options import Engine, Method
from gcor_cli.engine.count import grouped
from gcor_cli.engine.count.tiles import BLOCK_LEVELS, Tile, lone_pair
from gcor_cli.engine.levels.levels import Crossed, Levels, code_type
from gcor_cli.engine.levels.search import distinct
from gcor_cli.execute import Stored
from gcor_cli.stats.cells import Cells, DenseCells, SparseCells, taken
from gcor_cli.stats.crosstabs import Crosstabs
from gcor_cli.stats.design import pair_design_effect
from gcor_cli.stats.margins import Side
lazy from gcor_cli.engine.count import dense

# Rows times pairs at which the kernel's speed has repaid the time it takes to load.
KERNEL_BREAK_EVEN = 20_000_000
# Without it, each pair also has a fixed cost, of about so many rows.
PAIR_ROWS = 2_000
# Up to this many, a category is the same level in every stratum. A grid over strata needs that.
MANY_CATEGORIES = 64
# Every table has room for the fullest stratum's levels. Past this, only the occupied cells are held.
STRATA_CELLS_PER_ROW = 4


def choose_engine(requested: Engine, rows: int, pairs: int) -> Engine:
    if requested != "auto":
        return requested
    return "dense" if (rows + PAIR_ROWS) * pairs > KERNEL_BREAK_EVEN else "polars"


def count(columns: Sequence[Levels], tile: Tile, engine: Engine, weights: Floats | None = None) -> Cells:
    """Each cell's rows, or the sum of their weights."""
    if tile.is_dense:
        return DenseCells(tables(columns, tile, engine, weights))
    return grouped.occupied_cells(columns, tile, weights)


def tables(columns: Sequence[Levels], tile: Tile, engine: Engine, weights: Floats | None) -> Ints | Floats:
    """The same as an array in the tile's shape."""
    if engine == "dense" and dense.is_available():
        return dense.tables(columns, tile, weights)
    return grouped.tables(columns, tile, weights)


@frozen
class Counter:
    """How the pairs of one question are counted."""

    engine: Engine
    method: Method
    weights: Floats | None
    strata: Levels | None

    def needs(self, columns: Sequence[Levels], tile: Tile) -> list[Stored]:
        return tile.codes(columns) + ([self.strata.codes] if self.strata else [])

    def crosstabs(self, columns: Sequence[Levels], tile: Tile) -> Crosstabs:
        if self.strata and max(tile.height, tile.width) > MANY_CATEGORIES:
            columns = list(columns)
            for at in {*tile.xs.tolist(), *tile.ys.tolist()}:
                columns[at] = _numbered_within(self.strata, columns[at])
            tile = tile.part(columns, np.arange(len(tile.i)))
        cells, strata = self._cells(columns, tile, self.weights), self.strata.size if self.strata else None
        x, y = side_of(columns, tile.xs, tile.height, tile.i), side_of(columns, tile.ys, tile.width, tile.j)
        shape = len(tile.i) * (strata or 1), tile.height, tile.width
        if strata:
            x, y = map(_by_stratum, (x, y), cells.margins(shape), strict=True)
        if self.method.weight is not None and self.weights is not None:
            # Each pair's tables shrink to the rows that they are worth.
            squares = self._cells(columns, tile, self.weights**2).margins(shape)
            of_x, of_y = zip(cells.margins(shape), squares, strict=True)
            worth = 1 / pair_design_effect(of_x, of_y, strata or 1).repeat(strata or 1)[:, None]
            cells.counts[...] *= cells.products([worth.repeat(tile.height, axis=1)], [np.ones(shape[::2])])
            x, y = (side.each_pair(side.by_pair(side.counts) * worth) for side in (x, y))
        return Crosstabs(cells, x, y, self.method.min_support, self.method.drops_missing, strata)

    def _cells(self, columns: Sequence[Levels], tile: Tile, weights: Floats | None) -> Cells:
        if (strata := self.strata) is None:
            return count(columns, tile, self.engine, weights)
        # Each x is crossed with the strata, so that a pair's tables lie one under another.
        stacked = [
            replace(columns[x], codes=Crossed(strata.codes, columns[x].codes, tile.height, strata.size))
            for x in tile.xs.tolist()
        ]
        tall = replace(tile, xs=len(columns) + np.arange(len(stacked)), height=strata.size * tile.height)
        if tall.height * tall.width > max(BLOCK_LEVELS**2, STRATA_CELLS_PER_ROW * tile.rows):
            return grouped.occupied_cells([*columns, *stacked], tall, weights).split(strata.size)
        return count([*columns, *stacked], tall, self.engine, weights).split(strata.size)


def against_itself(column: Levels, method: Method) -> Crosstabs:
    """A column's table with itself needs no counting: its margin lies on the diagonal."""
    tile = lone_pair([column])
    cells = SparseCells(tile.shape, np.arange(column.size) * (column.size + 1), column.counts)
    side = side_of([column], tile.xs, column.size, tile.i)
    return Crosstabs(cells, side, side, method.min_support, method.drops_missing)


def side_of(columns: Sequence[Levels], positions: Ints, width: int, of_pair: Ints) -> Side:
    chosen = [columns[position] for position in positions.tolist()]
    sizes, gaps, ordered = np.array([(len(own.counts), own.has_missing, own.is_ordered) for own in chosen]).T
    counts, level = np.zeros((len(chosen), width)), np.arange(width)
    counts[level < sizes[:, None]] = np.concatenate([column.counts for column in chosen])
    return Side(counts, level == np.where(gaps, sizes - 1, -1)[:, None], ordered > 0, of_pair)


def _numbered_within(strata: Levels, column: Levels) -> Levels:
    """Many categories, numbered afresh in each stratum, so that no table has room for those that it lacks."""
    if column.is_ordered or column.size <= MANY_CATEGORIES:
        return column
    crossed = Crossed(strata.codes, column.codes, column.size, strata.size)[:]
    is_present = column.codes[:] < len(column.present)
    cells, cell_of_row, _ = distinct(crossed[is_present])
    _, firsts, stratum = np.unique(cells // column.size, return_index=True, return_inverse=True)
    # Every other stratum starts from 1, or a column that the strata fix would be taken for a constant.
    numbers = np.arange(len(cells)) - firsts[stratum] + stratum % 2
    codes = np.full(len(crossed), numbers.max() + 1, code_type(int(numbers.max()) + 2))
    codes[is_present] = numbers[cell_of_row]
    return Levels(codes, np.bincount(codes), column.has_missing)


def _by_stratum(side: Side, margins: Floats) -> Side:
    """`margins` are those of every table. The pairs that share a column share them."""
    strata, (used, first_pair, of_pair) = (
        len(margins) // len(side.of_pair),
        np.unique(side.of_pair, return_index=True, return_inverse=True),
    )
    own, tables = ((pairs[:, None] * strata + np.arange(strata)).ravel() for pairs in (first_pair, of_pair))
    counts = taken(margins, own)
    is_missing = np.empty_like(counts, bool)
    is_missing[...] = side.is_missing[used].repeat(strata, axis=0)
    return Side(counts, is_missing, side.is_ordered[used].repeat(strata), tables)
