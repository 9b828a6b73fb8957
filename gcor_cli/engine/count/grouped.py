"""The `polars` engine: lazy group-bys. It needs no warm-up and takes any number of levels."""

from collections.abc import Sequence
from math import prod

import numpy as np
import polars as pl

from gcor_cli.core.arrays import Floats
from gcor_cli.engine.count.tiles import Tile
from gcor_cli.engine.levels import Levels
from gcor_cli.stats.cells import Cells, DenseCells, SparseCells

# A query has a fixed cost, so short tables share one, up to this many rows in all.
BATCH_ROWS = 2**19


def count(columns: Sequence[Levels], tile: Tile, weights: Floats | None) -> Cells:
    pairs = np.arange(len(tile.i))
    step = max(1, BATCH_ROWS // tile.rows)
    batches = (
        _occupied_cells(columns, tile, pairs[start : start + step].tolist(), rows, weights).collect()
        for start in range(0, len(pairs), step)
        for rows in tile.spans()
    )
    if not tile.is_dense:
        cells = pl.concat(batches).group_by("cell").sum().sort("cell")
        return SparseCells(tile.shape, cells["cell"].to_numpy(), cells["len"].to_numpy())
    counts = np.zeros(prod(tile.shape))
    for cells in batches:
        counts[cells["cell"].to_numpy()] += cells["len"].to_numpy()
    return DenseCells(counts.reshape(tile.shape))


def _occupied_cells(
    columns: Sequence[Levels], tile: Tile, pairs: list[int], rows: slice, weights: Floats | None
) -> pl.LazyFrame:
    """Groups on one key: the position of each row's cell among all the cells of the tile."""
    length = len(range(tile.rows)[rows])
    keys = np.empty((len(pairs), length), np.uint32 if prod(tile.shape) < 2**32 else np.int64)
    for key, pair, x, y in zip(keys, pairs, tile.x[pairs], tile.y[pairs], strict=True):
        np.add(columns[x].codes[rows], pair * tile.height, out=key, dtype=key.dtype)
        key *= tile.width
        key += columns[y].codes[rows]
    if weights is None:
        return pl.LazyFrame({"cell": keys.ravel()}).group_by("cell").len()
    return (
        pl.LazyFrame({"cell": keys.ravel(), "len": np.tile(weights[rows], len(pairs))}).group_by("cell").sum()
    )
