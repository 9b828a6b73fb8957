"""The `polars` engine: it compiles nothing, so it needs no warm-up, and it takes any number of levels."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from gcor_cli.core.arrays import Floats, Ints
from gcor_cli.engine.count.tiles import Tile
from gcor_cli.engine.levels.levels import Levels
from gcor_cli.stats.cells import SparseCells


def tables(columns: Sequence[Levels], tile: Tile, weights: Floats | None) -> Floats:
    counts = np.zeros((len(tile.i), tile.height * tile.width))
    for pair, rows, cells in _cell_of_each_row(columns, tile):
        counts[pair] += np.bincount(cells, None if weights is None else weights[rows], counts.shape[1])
    return counts.reshape(tile.shape)


def occupied_cells(columns: Sequence[Levels], tile: Tile, weights: Floats | None) -> SparseCells:
    size = tile.height * tile.width
    parts = (
        _occupied(cells + pair * size, None if weights is None else weights[rows])
        for pair, rows, cells in _cell_of_each_row(columns, tile)
    )
    found = pl.concat(parts)
    if len(list(tile.spans())) > 1:
        found = found.group_by("cell").sum().sort("cell")
    return SparseCells(tile.shape, found["cell"].to_numpy(), found["len"].to_numpy())


def _cell_of_each_row(columns: Sequence[Levels], tile: Tile) -> Iterator[tuple[int, slice, Ints]]:
    for rows in tile.spans():
        for pair, (x, y) in enumerate(zip(tile.x.tolist(), tile.y.tolist(), strict=True)):
            cells = np.multiply(columns[x].codes[rows], tile.width, dtype=np.intp)
            cells += columns[y].codes[rows]
            yield pair, rows, cells


def _occupied(cells: Ints, weights: Floats | None) -> pl.DataFrame:
    if weights is None:
        return pl.DataFrame(np.unique(cells, return_counts=True), ["cell", "len"], orient="col")
    return pl.LazyFrame({"cell": cells, "len": weights}).group_by("cell").sum().sort("cell").collect()
