"""How a column can give away one class of a target without predicting the whole of it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gcor_cli.core.arrays import Floats, ratio
from gcor_cli.core.frozen import frozen
from gcor_cli.engine.score.passes import Rung
from gcor_cli.engine.score.records import PerPair, best_of
from gcor_cli.stats.crosstabs import Crosstabs
from gcor_cli.stats.estimate import scaled

# With fewer rows than this, a class can fall into a few levels by chance.
FEWEST_CLASS_ROWS = 10
# The same goes for a column with under three rows in a level.
MOST_CHANCE = 1 / 3
# A column marks a class if this share of the rows outside its commonest level belong to it.
PURE = 0.99


@frozen
class Clues(PerPair):
    one_class: Floats
    """The best adjusted Pred of one level of y against the rest."""
    marked: Floats
    """The greatest share of a level of y that x's unusual values pick out, with no other rows."""


def clues(rungs: Iterator[Rung]) -> Clues:
    """Each pair's best over the ladder. The levels of y must be the same at every k."""
    found = [_clues(*rung) for rung in rungs]
    marking = best_of(found, lambda own: own.marked)
    return replace(best_of(found, lambda own: own.one_class), marked=marking.marked)


def _clues(pairs: PerPair, tabs: Crosstabs) -> Clues:
    n, rows, classes = tabs.n[:, None], tabs.x.by_pair(tabs.x.counts), tabs.y.by_pair(tabs.y.counts)
    is_large = np.minimum(classes, n - classes) >= FEWEST_CLASS_ROWS
    chance = (tabs.plugin.kx[:, None] - 1) / (n - 1)
    explained = ratio(tabs.y_concentration - classes**2 / n, classes * (1 - classes / n), 0)
    excess = ratio(explained - chance, 1 - chance, 0).clip(0, 1) * (is_large & (chance <= MOST_CHANCE))
    is_unusual = np.arange(rows.shape[1]) != rows.argmax(axis=1)[:, None]
    unusual = tabs.cells.column_sums(tabs.cells.counts, is_unusual.astype(np.float64))
    # A class that is most of the table could fill those rows by chance.
    is_marked = (unusual >= PURE * unusual.sum(axis=1, keepdims=True)) & (2 * classes <= n)
    marked = ratio(unusual, classes, 0) * (
        is_marked & ((classes / n) ** unusual < 1e-6) & (unusual >= FEWEST_CLASS_ROWS)
    )
    return Clues(
        **vars(pairs),
        one_class=scaled(excess.max(axis=1), np.full(len(pairs), 2.0)),
        marked=marked.max(axis=1),
    )
