"""A 95% interval for the adjusted gCor, by inverting a test.

If the population's ψ − 1 is θ, then φ − E has a mean of about θ and a variance of about V + c·θ: V is the
variance under shuffling, and c comes from the delta method. So √(φ − E + V/c) has the variance c/4 whatever
θ is, and the interval is symmetric on that scale.
"""

import numpy as np

from gcor_cli.arrays import Floats, dot, ratio
from gcor_cli.measure.scores import Scores, adjust
from gcor_cli.measure.significance import Null

Z_95 = 1.959964
# Bin edges come from the sample too, which the table cannot show. On simulated normals that widens
# the spread by this share of ρ⁴.
EDGE_NOISE = 0.25


def interval(scores: Scores, null: Null) -> tuple[Floats, Floats]:
    n, x_support, y_support = scores.n, scores.x.support, scores.y.support
    # A perfect table has no variance by the delta method, so that of one misplaced row is added.
    one_row = ratio(2 * (1 + scores.adjusted.excess), n, 0) ** 2
    strength = np.nan_to_num(scores.adjusted.excess / (1 + scores.adjusted.excess))
    edge_noise = (1 + EDGE_NOISE * strength**2) ** 2
    slope = ratio(
        _delta_variance(scores) * edge_noise + one_row, scores.phi + ratio(np.ones_like(n), n, 0), 0
    )
    offset = ratio(null.variance, slope, 0)
    centre = np.sqrt(np.maximum(scores.phi - scores.chance + slope / 4, 0) + offset)
    low, high = (np.maximum(centre + side * Z_95 * np.sqrt(slope) / 2, 0) ** 2 - offset for side in (-1, 1))
    return (
        adjust(scores.chance + low, scores.chance, x_support, y_support).gcor(),
        adjust(scores.chance + high, scores.chance, x_support, y_support).gcor(),
    )


def _delta_variance(scores: Scores) -> Floats:
    """A row in a cell of lift L moves ψ by (2L − the mean lift of its x level − that of its y level) / n."""
    tables, x, y, n = scores.tables, scores.x, scores.y, scores.n
    squares = tables.counts**2
    x_lift = n[:, None] * tables.row_sums(squares, y.floored_weights) * x.floored_weights * x.weights
    y_lift = n[:, None] * tables.column_sums(squares, x.floored_weights) * y.floored_weights * y.weights
    squares *= tables.counts
    influence = (
        4 * n**2 * tables.total(squares, x.floored_weights**2, y.floored_weights**2)
        - 3 * (dot(x.counts, x_lift**2) + dot(y.counts, y_lift**2))
        + 2 * tables.total(tables.counts, x_lift, y_lift)
    )
    return ratio(np.maximum(influence, 0), n**2, 0)
