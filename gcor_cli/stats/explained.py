"""The explained share: how much of y's variation knowing x removes (docs/method.md).

It pools the R² of indicators of y: one for each category, or one for each cut of an ordered column.
"""

import numpy as np

from gcor_cli.core.arrays import Floats, dot, ratio
from gcor_cli.stats.cells import Cells, running_sums
from gcor_cli.stats.crosstabs import Crosstabs
from gcor_cli.stats.estimate import ROUNDING, snapped
from gcor_cli.stats.margins import Side

# The mean variance of a cut's indicator. At this weight, a missing row counts about as much as any other.
MISSING_WEIGHT = 1 / 6


def explained_xy(tabs: Crosstabs) -> Floats:
    return _explained(tabs, tabs.cells, tabs.x, tabs.y)


def explained_yx(tabs: Crosstabs) -> Floats:
    return _explained(tabs, tabs.cells.transposed(), tabs.y, tabs.x)


def _explained(tabs: Crosstabs, cells: Cells, x: Side, y: Side) -> Floats:
    x_weights, counts, n = x.by_pair(x.reciprocals), y.by_pair(y.counts), tabs.table_rows
    weights = y.by_pair(np.where(y.is_ordered[:, None], MISSING_WEIGHT * y.is_missing, 1.0) * (y.counts > 0))
    baseline = ratio(dot(weights, counts**2), n, 0)
    between, total = -baseline, dot(weights, counts) - baseline
    if weights.any():
        between += cells.total(cells.squares, x_weights, weights)
    if y.is_ordered.any():
        more_between, more_total = _over_cuts(cells, x_weights, y)
        between, total = between + more_between, total + more_total
    chance = ratio(np.count_nonzero(x_weights, axis=1) - 1.0, n - 1, 1)
    signal, room = (
        tabs.pool(ratio(squares, n, 0)) for squares in (between - chance * total, (1 - chance) * total)
    )
    share = snapped(ratio(signal, np.where(room < ROUNDING, 0, room), 0))
    return np.where(np.isnan(tabs.adjusted.excess), np.nan, np.where(share > 1 - 1e-10, 1, share))


def _over_cuts(cells: Cells, x_weights: Floats, y: Side) -> tuple[Floats, Floats]:
    """The sums of squares of y ≤ t, between x's levels and in all. A missing row takes the indicator's mean.

    The square is expanded and summed from the last cut down, so that empty cells need no visit.
    """
    present = y.present * y.is_ordered[:, None]
    rows = present.sum(axis=1, keepdims=True)
    below = ratio(running_sums(present), rows, 0)
    # Each level weighs on the cuts on either side of it. One that does not occur has no cut of its own.
    later = np.pad(np.where(present > 0, below, 1)[:, 1:], ((0, 0), (0, 1)), constant_values=1)
    following = np.minimum.accumulate(later[:, ::-1], axis=1)[:, ::-1]
    weights = (present > 0) * (below < 1 - 1e-12) * (ratio(present, rows, 0) + following - below)
    weights = ratio(weights, weights.sum(axis=1, keepdims=True), 0)
    from_here, shifted = (
        y.by_pair(terms[:, ::-1].cumsum(axis=1)[:, ::-1] * (present > 0))
        for terms in (weights, weights * below)
    )
    in_level = cells.row_sums(cells.counts, y.by_pair(np.sign(present)))
    growth = cells.running()
    growth *= 2
    growth -= cells.counts
    growth *= cells.counts
    between = (
        cells.total(growth, x_weights, from_here)
        - 2 * cells.total(cells.counts, in_level * x_weights, shifted)
        + y.by_pair(dot(weights, below**2)) * dot(in_level**2, x_weights)
    )
    return between, y.by_pair(dot(weights, rows * below * (1 - below)))
