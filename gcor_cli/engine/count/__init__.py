"""Codes and a tile of pairs in, their tables out. The two engines give identical counts."""

from collections.abc import Sequence

import numpy as np

from gcor_cli.core.arrays import Ints
from gcor_cli.core.options import Engine, Method
from gcor_cli.engine.count import grouped
from gcor_cli.engine.count.tiles import Tile, lone_pair
from gcor_cli.engine.levels import Levels
from gcor_cli.stats.cells import Cells, SparseCells
from gcor_cli.stats.crosstabs import Crosstabs
from gcor_cli.stats.margins import Side

# Rows times pairs at which the kernel's speed has repaid the time it takes to load.
KERNEL_BREAK_EVEN = 8_000_000


def choose_engine(requested: Engine, rows: int, pairs: int) -> Engine:
    if requested != "auto":
        return requested
    return "dense" if rows * pairs > KERNEL_BREAK_EVEN else "polars"


def count(columns: Sequence[Levels], tile: Tile, engine: Engine) -> Cells:
    if engine == "dense" and tile.is_dense:
        from gcor_cli.engine.count import dense

        return dense.count(columns, tile)
    return grouped.count(columns, tile)


def crosstabs(columns: Sequence[Levels], tile: Tile, cells: Cells, method: Method) -> Crosstabs:
    sides = _side(columns, tile.xs, tile.height, tile.i), _side(columns, tile.ys, tile.width, tile.j)
    return Crosstabs(cells, *sides, method.min_support, method.drops_missing)


def against_itself(column: Levels, method: Method) -> Crosstabs:
    """A column's table with itself needs no counting: its margin lies on the diagonal."""
    tile = lone_pair([column])
    cells = SparseCells(tile.shape, np.arange(column.size) * (column.size + 1), column.counts)
    return crosstabs([column], tile, cells, method)


def _side(columns: Sequence[Levels], positions: Ints, width: int, of_pair: Ints) -> Side:
    chosen = [columns[position] for position in positions.tolist()]
    sizes, gaps, ordered = np.array([(len(own.counts), own.has_missing, own.is_ordered) for own in chosen]).T
    counts, level = np.zeros((len(chosen), width)), np.arange(width)
    counts[level < sizes[:, None]] = np.concatenate([column.counts for column in chosen])
    return Side(counts, level == np.where(gaps, sizes - 1, -1)[:, None], ordered > 0, of_pair)
