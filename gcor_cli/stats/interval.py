"""A 95% interval for the adjusted gCor, by inverting a test.

If the population's ψ − 1 is θ, then φ − E has a mean of about θ and a variance of about V + c·θ: V is the
variance under shuffling, and c comes from the delta method. So √(φ − E + V/c) has the variance c/4 whatever
θ is, and the interval is symmetric on that scale.
"""

from collections.abc import Callable

import numpy as np

from gcor_cli.core.arrays import Floats, dot, ratio
from gcor_cli.stats.adjusted import adjusted
from gcor_cli.stats.crosstabs import Crosstabs, Statistic
from gcor_cli.stats.design import NO_INFLATION, Inflation
from gcor_cli.stats.estimate import Estimate
from gcor_cli.stats.margins import Margins, Side
from gcor_cli.stats.significance import null_moments

Z_95 = 1.959964
# Bin edges come from the sample too, which the table cannot show. On simulated normals that widens
# the spread by this share of ρ⁴.
EDGE_NOISE = 0.25


def interval(tabs: Crosstabs, inflation: Inflation = NO_INFLATION) -> tuple[Estimate, Estimate]:
    """The two directions' signals move together, so their geometric mean is bounded, and their ratio kept."""
    forward, backward = tabs.forward, tabs.backward
    both = np.minimum(forward.signal, backward.signal) > 0
    lean = np.sqrt(ratio(np.where(both, forward.signal, 1), np.where(both, backward.signal, 1), 1))
    signal = np.where(
        both, backward.signal * lean, np.minimum(np.maximum(forward.signal, backward.signal), 0)
    )
    low, high = (
        adjusted(forward._replace(signal=bound * lean), backward._replace(signal=bound / lean))
        for bound in signal_bounds(
            Statistic(tabs, Side.relative_floor), signal, tabs.adjusted.excess, Z_95, inflation
        )
    )
    return Estimate(*np.minimum(low, tabs.adjusted)), Estimate(*np.maximum(high, tabs.adjusted))


def signal_bounds(
    statistic: Statistic, signal: Floats, excess: Floats, z: float, inflation: Inflation = NO_INFLATION
) -> tuple[Floats, Floats]:
    """`signal` is φ − E, and `excess` is the ψ − 1 that follows from it."""
    pool, n = statistic.pool, statistic.pair_rows
    # A perfect table has no variance by the delta method, so that of one misplaced row is added.
    one_row = ratio(2 * (1 + excess), n, 0) ** 2
    edge_noise = (1 + EDGE_NOISE * np.nan_to_num(excess / (1 + excess)) ** 2) ** 2
    slope = ratio(
        pool(_delta_variance(statistic), 2) * edge_noise + one_row,
        pool(statistic.phi) + ratio(np.ones_like(n), n, 0),
        0,
    )
    slope *= inflation.scale
    chance = pool(statistic.chance)
    offset = ratio(
        null_moments(statistic).variance * inflation.variance + (inflation.doubt * chance) ** 2, slope, 0
    )
    # Alike rows raise φ by chance, beyond what the signal has had taken off.
    signal = signal - (inflation.mean - 1) * chance
    centre = np.sqrt(np.maximum(signal + slope / 4, 0) + offset)
    low, high = (np.maximum(centre + side * z * np.sqrt(slope) / 2, 0) ** 2 - offset for side in (-1, 1))
    return low, high


def _delta_variance(statistic: Statistic) -> Floats:
    """The variance over rows of n · ∂φ/∂nᵢⱼ, which is 2(L − fᵢgⱼ) − αᵢ − βⱼ.

    L = n·nᵢⱼ·wᵢ·wⱼ is the cell's lift, f and g are the levels' rows over their floored rows, and α and β
    are what a row changes through the margins. With no floor, it is 2L less its two levels' mean lifts.
    """
    cells, x, y, n = statistic.cells, statistic.x, statistic.y, statistic.n
    counts, squares = cells.counts, cells.squares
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

    alpha, beta = through_margin(x, y, cells.row_sums), through_margin(y, x, cells.column_sums)
    x_fill, y_fill = x.counts * x.floored_weights, y.counts * y.floored_weights
    x_present, y_present = np.sign(x.counts), np.sign(y.counts)
    influence = cells.products([2 * n[:, None] * x.floored_weights], [y.floored_weights])
    influence *= counts
    influence -= cells.products([2 * x_fill, alpha, x_present], [y_fill, y_present, beta])
    weighted = counts * influence
    mean = ratio(cells.total(weighted, x_present, y_present), n, 0) if is_floored else 0
    weighted *= influence
    return ratio(np.maximum(cells.total(weighted, x_present, y_present) - n * mean**2, 0), n**2, 0)
