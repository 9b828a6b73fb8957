"""`rho`: the |ρ| of the bivariate normal that has a given ψ on an equal-mass grid.

By Mehler's formula a cell's probability is Σₘ ρᵐ hₘ(x bin) hₘ(y bin), where hₘ integrates the m-th
Hermite polynomial over the bin. So ψ is a power series in ρ, and no table need be built.
"""

from functools import cache, lru_cache

import numpy as np
lazy from scipy.special import ndtri

from gcor_cli.core.arrays import Floats, Ints, grouped_by
from gcor_cli.stats.estimate import contingency

TERMS = 256
# Past this, the series would need more terms. The curve is joined to its exact end at ρ = 1.
RHOS = np.linspace(0, 0.99, 397)
EXACT_LEVELS = 32
MOST_LEVELS = 4096


def rho(excess: Floats, kx: Floats, ky: Floats) -> Floats:
    grids = _grid_size(kx) * (MOST_LEVELS + 1) + _grid_size(ky)
    result = np.empty(len(grids))
    for pairs in grouped_by(grids):
        curve = _curve(*sorted(divmod(int(grids[pairs[0]]), MOST_LEVELS + 1)))
        result[pairs] = np.interp(contingency(excess[pairs]), curve, np.concatenate([RHOS, [1]]))
    return result


def normal_excess(kx: int, ky: int, rhos: Floats) -> Floats:
    """ψ − 1 of a bivariate normal on a kx × ky grid."""
    orders = np.arange(1, TERMS + 1)
    coefficients = np.bincount(np.add.outer(orders, orders).ravel(), (_overlaps(kx) * _overlaps(ky)).ravel())
    # The grid is symmetric, so the odd powers vanish.
    return np.asarray(np.polynomial.polynomial.polyval(rhos**2, coefficients[::2]), np.float64)


def _grid_size(levels: Floats) -> Ints:
    """Large sizes are rounded to eight in each doubling: they share a curve, and ρ moves by under 0.001."""
    levels = np.clip(np.nan_to_num(levels), 2, MOST_LEVELS)
    rounded = np.where(levels > EXACT_LEVELS, np.exp2(np.round(8 * np.log2(levels)) / 8), levels)
    return np.round(rounded).astype(np.intp)


@cache
def _curve(kx: int, ky: int) -> Floats:
    """The contingency coefficient at each ρ. It is nearly linear in ρ, so it interpolates well."""
    # At ρ = 1, the mass of a cell is the overlap of its two bins.
    edges = np.union1d(np.arange(kx + 1) * ky, np.arange(ky + 1) * kx)
    perfect = np.sum(np.diff(edges) ** 2) / (kx * ky) - 1
    return contingency(np.concatenate([normal_excess(kx, ky, RHOS), [perfect]]))


@lru_cache(maxsize=128)
def _overlaps(k: int) -> Floats:
    """k · Σ over bins of hₘ hₗ, for m and l from 1."""
    edges = ndtri(np.arange(1, k) / k)
    # Normalized Hermite polynomials times the density, at each edge. They vanish at the outer edges.
    hermite = np.zeros((TERMS, k + 1))
    hermite[0, 1:-1] = np.exp(-(edges**2) / 2) / np.sqrt(2 * np.pi)
    for m in range(1, TERMS):
        hermite[m, 1:-1] = (edges * hermite[m - 1, 1:-1] - np.sqrt(m - 1) * hermite[m - 2, 1:-1]) / np.sqrt(m)
    integrals = np.diff(hermite) / np.sqrt(np.arange(1, TERMS + 1))[:, None]
    return k * integrals @ integrals.T
