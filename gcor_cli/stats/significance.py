"""p-values from the exact moments of φ when the rows of y are shuffled, and q-values from them.

φ = Σₛₜ aₛₜ bₛₜ over pairs of rows, where each matrix depends on one column alone. The moments of such a
sum under permutation follow from a few invariants of each matrix (Kazi-Aoual, Hitier, Sabatier and
Lebreton, 1995). Taking the trace out of each first centres φ, and leaves few of their terms.
"""

from typing import NamedTuple

import numpy as np
lazy from scipy.special import chdtrc, erfc, gammaincc

from gcor_cli.core.arrays import Floats, dot, ratio
from gcor_cli.stats.crosstabs import FEWEST_ROWS, Crosstabs, Statistic
from gcor_cli.stats.design import NO_INFLATION, Inflation
from gcor_cli.stats.margins import Margins

# A pair whose q is over this is put down to chance.
SIGNIFICANCE = 0.05


class Invariants(NamedTuple):
    """Of a column's matrix a, with its trace removed."""

    t2: Floats  # tr a²
    t3: Floats  # tr a³
    s2: Floats  # Σ aₛₛ²
    s3: Floats  # Σ aₛₛ³
    u: Floats  # Σ aₛₜ³
    r: Floats  # Σ aₛₛ aₛₜ²
    b: Floats  # Σ aₛₛ aₛₜ aₜₜ


class Null(NamedTuple):
    variance: Floats
    third_moment: Floats


def null_moments(statistic: Statistic) -> Null:
    x, y = (Invariants(*side) for side in statistic.of_each_column(_invariants))
    n = np.maximum(statistic.n, FEWEST_ROWS)
    # Pairs mostly share their n, and then its polynomials are worked out once.
    n = n[:1] if (n == n[:1]).all() else n
    uneven_x, uneven_y = (n * (n + 1) * side.s2 - 2 * (n - 1) * side.t2 for side in (x, y))
    falling = n * (n - 1) * (n - 2) * (n - 3)
    variance = 2 * x.t2 * y.t2 / ((n + 1) * (n - 2)) + uneven_x * uneven_y / ((n + 1) * falling)

    def mixed(x: Invariants, y: Invariants) -> Floats:
        terms: Floats = (
            24 * (n**2 - n - 4) * x.u * y.b
            + 24 * x.r * ((n**3 - 3 * n**2 - 2 * n + 8) * y.u + (n**3 - 2 * n**2 - 3 * n + 12) * y.b)
            - 2 * n * (n - 1) * x.s3 * ((n**2 - n + 4) * (2 * y.u + 3 * y.b) + 6 * (n - 1) * (n + 4) * y.r)
            + 16 * n * (n - 1) * (n - 2) * x.s3 * y.t3
            - 8 * x.t3 * ((3 * n**2 - 15 * n + 16) * y.u + (3 * n**2 - 15 * n + 24) * (y.b + (n - 2) * y.r))
        )
        return terms

    third = (
        n**2 * (n + 1) * (n**2 + 15 * n - 4) * x.s3 * y.s3
        + 4 * (n**4 - 8 * n**3 + 19 * n**2 - 4 * n - 16) * x.u * y.u
        + 6 * (n**4 - 8 * n**3 + 21 * n**2 - 6 * n - 24) * x.b * y.b
        + 12 * (n**4 - n**3 - 8 * n**2 + 36 * n - 48) * x.r * y.r
        + 8 * (n**3 - 9 * n**2 + 26 * n - 22) * x.t3 * y.t3
        + mixed(x, y)
        + mixed(y, x)
    )
    third /= falling * (n - 4) * (n - 5)
    return Null(statistic.pool(np.maximum(variance, 0), 2), statistic.pool(third, 3))


def p_values(tabs: Crosstabs, inflation: Inflation = NO_INFLATION) -> Floats:
    """The upper tail of the Pearson type III curve with φ's three moments."""
    statistic = Statistic(tabs, lambda side: side.fixed_floor(tabs.min_support))
    null = null_moments(statistic)
    deviation = np.sqrt(null.variance)
    # A curve skewed to the left ends abruptly on the right, and would give p = 0.
    skewness = np.maximum(ratio(null.third_moment, null.variance * deviation, 0), 0.01)
    chance = tabs.pool(statistic.chance)
    # Alike rows make it a scaled χ² with fewer degrees of freedom.
    wider = inflation.variance + ratio((inflation.doubt * chance) ** 2, null.variance, 0)
    chance, deviation = chance * inflation.mean, deviation * np.sqrt(wider)
    shape = 4 / skewness**2 * inflation.mean**2 / wider
    # A sum over strata moves in steps too small to matter.
    phi = tabs.pool(statistic.phi) if tabs.strata and tabs.strata > 1 else _continuity_corrected(statistic)
    z = ratio(phi - chance, deviation, 0)
    p: Floats = gammaincc(shape, np.maximum(shape + z * np.sqrt(shape), 0))
    p[np.isnan(tabs.adjusted.excess) | (deviation <= 1e-9 * chance) | (tabs.n < FEWEST_ROWS)] = 1
    p[tabs.n == 0] = np.nan
    return p


def _continuity_corrected(statistic: Statistic) -> Floats:
    """φ moves in steps, and the curve does not. Half a step comes off, for the two kinds of step.

    In a small table it is Yates's half row, which matters less and less beyond 2 × 2. In a sparse
    one it is half of what two rows add by sharing a cell.
    """
    x, y = statistic.x, statistic.y
    freedom = (x.levels - 1) * (y.levels - 1)
    step = ratio(np.sqrt(x.floored_weights.sum(axis=1) * y.floored_weights.sum(axis=1)), freedom**2, 0)
    sharing = ratio(dot(x.counts, x.floored_weights) * dot(y.counts, y.floored_weights), statistic.n**2, 0)
    corrected: Floats = np.maximum(np.sqrt(np.maximum(statistic.phi, 0)) - step / 2, 0) ** 2 - sharing
    return corrected


def chi_squared_tail(statistic: Floats, freedom: Floats) -> Floats:
    # With one degree of freedom it is a normal tail, which is ten times quicker.
    p: Floats = erfc(np.sqrt(np.maximum(statistic, 0) / 2))
    p[freedom != 1] = chdtrc(freedom[freedom != 1], statistic[freedom != 1])
    return p


def combined(p: Floats) -> Floats:
    """Simes' p-value from a row for each test, with NaN where one was not tried. It pays for the search."""
    ranked = np.sort(p, axis=0) / np.arange(1, len(p) + 1)[:, None]
    least: Floats = np.fmin.reduce(ranked, axis=0) * np.count_nonzero(~np.isnan(p), axis=0)
    return least


def q_values(all_p: Floats, p: Floats) -> Floats:
    """Benjamini and Hochberg's q for each of `p`, among `all_p`, which is sorted in place."""
    all_p.sort()
    all_p = all_p[: np.searchsorted(all_p, np.nan)]
    q = np.arange(1.0, len(all_p) + 2)
    np.divide(all_p, q[:-1], out=q[:-1])
    np.minimum.accumulate(q[-2::-1], out=q[-2::-1])
    q[-1] = np.nan
    return np.asarray(q[np.searchsorted(all_p, p)] * len(all_p))


def _invariants(margins: Margins) -> Invariants:
    """Between rows of levels i and j, a = δᵢⱼ wᵢ + eᵢ + eⱼ. On the diagonal, `shift` comes off that."""
    counts, w, trace = margins.counts, margins.floored_weights, margins.spread
    n = np.maximum(margins.n, 2)
    fill = counts * w
    f1, f2, f3 = (dot(counts, power) / n for power in (fill, fill**2, fill**2 * fill))
    shift = trace / (n - 1)
    e = ((f1 + shift) / 2)[:, None] / n[:, None] - fill / n[:, None]
    e1, e2, e3 = (dot(counts, power) for power in (e, e**2, e**2 * e))
    within = w + 2 * e
    diagonal = within - shift[:, None]
    diagonal_cubed, within_cubed = diagonal**2 * diagonal, within**2 * within
    across = n[:, None] * e**2 + 2 * e * e1[:, None] + e2[:, None]
    row_squares = across + counts * (within**2 - 4 * e**2) + diagonal**2 - within**2
    s2 = dot(counts, diagonal**2)
    cubes = dot(fill**2, fill) - 3 * f3 + 3 * f2 * f1 - f1**3
    return Invariants(
        t2=margins.support - trace * shift,
        t3=cubes - 3 * shift * margins.support + 2 * shift**2 * trace,
        s2=s2,
        s3=dot(counts, diagonal_cubed),
        u=2 * n * e3
        + 6 * e1 * e2
        + dot(counts, counts * (within_cubed - 8 * e**2 * e) + diagonal_cubed - within_cubed),
        r=dot(counts * diagonal, row_squares),
        b=dot(w, (counts * diagonal) ** 2) - shift * s2,
    )
