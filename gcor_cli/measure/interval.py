"""A 95% interval for the adjusted gCor, by inverting a test.

If the population's ψ − 1 is θ, then φ − E has a mean of about θ and a variance of about V + c·θ: V is the
variance under shuffling, and c comes from the delta method. So √(φ − E + V/c) has the variance c/4 whatever
θ is, and the interval is symmetric on that scale.
"""

from collections.abc import Callable

import numpy as np

from gcor_cli.arrays import Floats, dot, ratio
from gcor_cli.measure.margins import Margins
from gcor_cli.measure.scores import Scores, adjust
from gcor_cli.measure.significance import Null

Z_95 = 1.959964
# Bin edges come from the sample too, which the table cannot show. On simulated normals that widens
# the spread by this share of ρ⁴.
EDGE_NOISE = 0.25


def interval(scores: Scores, null: Null, z: float = Z_95) -> tuple[Floats, Floats]:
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
    low, high = (np.maximum(centre + side * z * np.sqrt(slope) / 2, 0) ** 2 - offset for side in (-1, 1))
    return (
        adjust(scores.chance + low, scores.chance, x_support, y_support).gcor(),
        adjust(scores.chance + high, scores.chance, x_support, y_support).gcor(),
    )


def _delta_variance(scores: Scores) -> Floats:
    """The variance over rows of n · ∂φ/∂nᵢⱼ, which is 2(L − fᵢgⱼ) − αᵢ − βⱼ.

    L = n·nᵢⱼ·wᵢ·wⱼ is the cell's lift, f and g are the levels' rows over their floored rows, and α and β
    are what a row changes through the margins. With no floor, it is 2L less its two levels' mean lifts.
    """
    tables, x, y, n = scores.tables, scores.x, scores.y, scores.n
    counts, squares = tables.counts, tables.counts**2
    is_floored = x.is_floored.any() or y.is_floored.any()

    def through_margin(own: Margins, other: Margins, sums: Callable[[Floats, Floats], Floats]) -> Floats:
        other_fill = other.counts * other.floored_weights
        expected = own.counts * ratio(dot(other_fill, other.counts), n, 0)[:, None]
        observed = sums(counts, other_fill) if is_floored else expected
        share_of_phi = n[:, None] * sums(squares, other.floored_weights) - own.counts * (
            2 * observed - expected
        )
        has_own_weight = own.floored_weights == own.weights
        change: Floats = 2 * (observed - expected) + has_own_weight * own.weights * share_of_phi
        return own.floored_weights * change

    alpha, beta = through_margin(x, y, tables.row_sums), through_margin(y, x, tables.column_sums)
    x_fill, y_fill = x.counts * x.floored_weights, y.counts * y.floored_weights
    x_present, y_present = np.sign(x.counts), np.sign(y.counts)
    influence = tables.products([2 * n[:, None] * x.floored_weights], [y.floored_weights])
    influence *= counts
    influence -= tables.products([2 * x_fill, alpha, x_present], [y_fill, y_present, beta])
    weighted = np.multiply(counts, influence, out=squares)
    mean = ratio(tables.total(weighted, x_present, y_present), n, 0) if is_floored else 0
    weighted *= influence
    return ratio(np.maximum(tables.total(weighted, x_present, y_present) - n * mean**2, 0), n**2, 0)
