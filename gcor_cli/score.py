"""Counting and measuring, tile by tile. Each tile is reduced at once, so the tables are never all held."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from gcor_cli.count import Tile, all_pairs, choose_engine, count, pairs_with
from gcor_cli.encode import Encoded
from gcor_cli.measure import Scores, score_tile
from gcor_cli.parallel import Progress, ordered_map

Reduced = TypeVar("Reduced")


def score_pairs(
    encoded: Encoded, target: int | None, reduce: Callable[[Scores], Reduced], progress: Progress
) -> Iterator[Reduced]:
    """`reduce` of each tile's scores, over all the pairs or those with the target as y."""
    settings, columns = encoded.run.settings, encoded.levels
    tiles = all_pairs(columns) if target is None else pairs_with(columns, target)
    total = len(columns) * (len(columns) - 1) // 2 if target is None else len(columns) - 1
    engine = choose_engine(settings.engine, encoded.run.n, total)

    def work(tile: Tile) -> tuple[int, Reduced]:
        tables = count(columns, tile, engine)
        scores = score_tile(columns, tile, tables, settings.min_support, settings.missing == "pairwise")
        return len(tile.i), reduce(scores)

    done = 0
    for pairs, reduced in ordered_map(work, tiles, settings.workers):
        done += pairs
        progress("Counting", done, total)
        yield reduced
