"""What the order of the levels shows: a rank correlation, and tests for smooth relations.

χ² spreads its power over every cell. These few tests each look for one kind of shape, and so see it sooner.
"""

import numpy as np

from gcor_cli.core.arrays import Floats, dot, ratio
from gcor_cli.stats.cells import running_sums
from gcor_cli.stats.crosstabs import Crosstabs
from gcor_cli.stats.margins import Side

# The tests rest on the normal law, which needs rows, and scores that no single level dominates.
FEWEST_ROWS = 30
LARGEST_LEVEL = 0.55


def level_trend(tabs: Crosstabs) -> Floats:
    """Spearman's correlation of the levels. Meaningful where both are ordered and missing is dropped."""
    return tabs.pool(trend_in_each_table(tabs))


def trend_in_each_table(tabs: Crosstabs) -> Floats:
    x, y = (side.by_pair(_unit(side, _mid_ranks(side))) for side in tabs.sides)
    return tabs.cells.total(tabs.cells.counts, x, y)


def smooth_statistics(tabs: Crosstabs) -> tuple[Floats, Floats]:
    """A row for each of six χ² statistics, NaN where it does not apply; and their degrees of freedom.

    Four correlate a line or a parabola in x with one in y. Two ask whether one column's mean rank differs
    between the other's levels, as Kruskal and Wallis do.
    """
    cells, freedom = tabs.cells, np.ones((6, len(tabs.n)))
    xs, ys = _shapes(tabs.x), _shapes(tabs.y)
    by_x = [cells.row_sums(cells.counts, y) for y in ys]
    squares = [dot(x, sums) ** 2 for x in xs for sums in by_x]
    for side, sums in ((tabs.x, by_x[0]), (tabs.y, cells.column_sums(cells.counts, xs[0]))):
        squares.append(dot(sums**2, side.by_pair(side.reciprocals)))
    freedom[4:] = tabs.plugin.kx - 1, tabs.plugin.ky - 1
    applies = (tabs.n >= FEWEST_ROWS) & ~np.isnan(tabs.adjusted.excess)
    return np.where(applies, (tabs.n - 1) * np.array(squares), np.nan), freedom


def _shapes(side: Side) -> list[Floats]:
    line = _unit(side, _mid_ranks(side))
    bend = _centred(side, line**2)
    bend = _unit(side, bend - line * dot(side.counts * bend, line)[:, None])
    is_spread = side.is_ordered & (side.counts.max(axis=1) <= LARGEST_LEVEL * side.counts.sum(axis=1))
    levels = np.count_nonzero(side.present, axis=1)
    return [
        side.by_pair(np.where((is_spread & (levels > degree))[:, None], shape, np.nan))
        for degree, shape in ((1, line), (2, bend))
    ]


def _mid_ranks(side: Side) -> Floats:
    return _centred(side, running_sums(side.present) - side.present / 2)


def _centred(side: Side, scores: Floats) -> Floats:
    present = side.present
    mean = ratio(dot(present, scores), present.sum(axis=1), 0)
    return np.where(present > 0, scores - mean[:, None], 0)


def _unit(side: Side, scores: Floats) -> Floats:
    """With squares that sum to 1 over the rows."""
    return ratio(scores, np.sqrt(dot(side.counts, scores**2))[:, None], np.nan)
