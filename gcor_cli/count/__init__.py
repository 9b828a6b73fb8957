"""Codes and a tile of pairs in, cell counts out. The two engines give identical counts."""

from collections.abc import Sequence

import numpy as np

from gcor_cli.count import grouped
from gcor_cli.count.tables import SparseTables, Tables
from gcor_cli.count.tiles import Tile, all_pairs, lone_pair, pairs_with
from gcor_cli.discretize import Levels
from gcor_cli.settings import Engine

__all__ = [
    "Tables",
    "Tile",
    "against_itself",
    "all_pairs",
    "choose_engine",
    "count",
    "lone_pair",
    "pairs_with",
]

# Rows times pairs at which the kernel's speed has repaid the time it takes to load.
KERNEL_BREAK_EVEN = 8_000_000


def choose_engine(requested: Engine, rows: int, pairs: int) -> Engine:
    if requested != "auto":
        return requested
    return "dense" if rows * pairs > KERNEL_BREAK_EVEN else "polars"


def count(columns: Sequence[Levels], tile: Tile, engine: Engine) -> Tables:
    if engine == "dense" and tile.is_dense:
        from gcor_cli.count import dense

        return dense.count(columns, tile)
    return grouped.count(columns, tile)


def against_itself(column: Levels) -> tuple[Tile, Tables]:
    """A column's table with itself needs no counting: its margin lies on the diagonal."""
    tile = lone_pair([column])
    return tile, SparseTables(tile.shape, np.arange(column.size) * (column.size + 1), column.counts)
