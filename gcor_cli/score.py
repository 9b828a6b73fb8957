"""Counting and measuring, tile by tile. Each tile is reduced at once, so the tables are never all held."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from gcor_cli.arrays import Fields, Ints
from gcor_cli.count import Tile, all_pairs, choose_engine, count, pairs_with
from gcor_cli.discretize import Levels
from gcor_cli.encode import Encoded
from gcor_cli.execute import Stored
from gcor_cli.measure import Floor, Scores, score_tile
from gcor_cli.progress import Progress

Reduced = TypeVar("Reduced")

# A scan goes on while the pair's table has this many rows for each cell.
SCAN_CELL_ROWS = 5


@dataclass(frozen=True, eq=False)
class Rung:
    k: int
    pairs: Ints
    """Which of the tile's pairs were scored at this k. The first rung has them all."""
    fields: Fields


def score_pairs(
    encoded: Encoded,
    target: int | None,
    fields_of: Callable[[Scores], Fields],
    reduce: Callable[[Sequence[Rung]], Reduced],
    progress: Progress,
    scan_rows: int | None = None,
) -> Iterator[Reduced]:
    """`reduce` of each tile's fields at each k, over all the pairs or those with the target as y.

    `scan_rows` makes a scan go as far as it would in a table of that many rows.
    """
    if len(encoded.columns) < 2:
        return
    run, settings = encoded.run, encoded.run.settings
    ladder = [encoded.levels(rung) for rung in range(len(run.ladder))]
    size = len(encoded.columns)
    tiles = all_pairs(ladder) if target is None else pairs_with(ladder, target)
    total = size * (size - 1) // 2 if target is None else size - 1
    engine = choose_engine(settings.engine, run.n, total * len(ladder))
    sizes = [np.array([column.size for column in columns]) for columns in ladder]

    def rung(k: int, columns: Sequence[Levels], tile: Tile, pairs: Ints) -> Rung:
        tables = count(columns, tile, engine)
        scores = score_tile(
            columns, tile, tables, Floor(settings.min_support), settings.missing == "pairwise"
        )
        return Rung(k, pairs, fields_of(scores))

    def work(tile: Tile) -> tuple[int, Reduced]:
        rungs = [rung(run.k, ladder[0], tile, np.arange(len(tile.i)))]
        for step in range(1, len(ladder)):
            before, cells = (sizes[at][tile.x] * sizes[at][tile.y] for at in (step - 1, step))
            pairs = np.flatnonzero(
                (cells > before) & ((cells * SCAN_CELL_ROWS <= (scan_rows or run.n)) | (step == 1))
            )
            if len(pairs):
                rungs.append(rung(run.ladder[step], ladder[step], tile.part(ladder[step], pairs), pairs))
        return len(tile.i), reduce(rungs)

    def needs(tile: Tile) -> list[Stored]:
        return [codes for columns in ladder for codes in tile.codes(columns)]

    done = 0
    for pairs, reduced in encoded.executor.map(work, tiles, needs):
        done += pairs
        progress("Counting", done, total)
        yield reduced


def best_of(rungs: Sequence[Rung], by: str) -> Fields:
    """Each pair's fields at the k where `by` is greatest. The p-value pays for the search."""
    first = rungs[0].fields
    best = first | {"k": np.full(len(rungs[0].pairs), rungs[0].k)}
    if len(rungs) == 1:
        return best
    best = {name: values.copy() for name, values in best.items()}
    for rung in rungs[1:]:
        is_better = rung.fields[by].round(12) > np.fmax(best[by][rung.pairs].round(12), -1)
        best["k"][rung.pairs[is_better]] = rung.k
        # Thin describes the published score, which belongs to the first k.
        for name in first.keys() - {"thin"}:
            best[name][rung.pairs[is_better]] = rung.fields[name][is_better]
    if "p_value" in first:
        least, tries = np.ones(len(best["k"])), np.zeros(len(best["k"]))
        for rung in rungs:
            least[rung.pairs] = np.minimum(least[rung.pairs], rung.fields["p_value"])
            tries[rung.pairs] += 1
        best["p_value"] = np.minimum(least * tries, 1)
    return best
