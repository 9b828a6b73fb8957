"""Design effects: how much less evidence rows carry if they are weighted, or alike.

Where some levels hold heavier rows than others, χ² is a sum of terms of unequal sizes (Rao and Scott, 1981).
"""

from typing import NamedTuple

import numpy as np

from gcor_cli.core.arrays import Floats, dot, ratio


def design_effect(sums: Floats, squares: Floats) -> Floats:
    """The size of those terms, the larger counting for more. Of the weights in each level, a row a column."""
    heaviness, freedom = ratio(squares, sums, 0), 1 - ratio(sums, sums.sum(axis=1, keepdims=True), 1)
    return ratio(dot(freedom, heaviness**2), dot(freedom, heaviness), 0)


def pair_design_effect(x: tuple[Floats, Floats], y: tuple[Floats, Floats], strata: int) -> Floats:
    """From each side's `sums` and `squares`, with so many tables to a pair. It is never under 1."""
    heaviness = ratio(x[1].sum(axis=1), x[0].sum(axis=1), 0)
    effects = ratio(design_effect(*x) * design_effect(*y), heaviness, 0).reshape(-1, strata)
    return np.maximum(ratio(dot(effects, effects), effects.sum(axis=1), 1).round(6), 1)


class Inflation(NamedTuple):
    """For each pair, how many times greater these are than with independent rows."""

    mean: Floats
    variance: Floats
    """These two are χ²'s."""
    line: Floats
    """The variance of a rank correlation."""
    doubt: Floats
    """How far `mean` may be off. It matters where χ² has so many terms that it hardly varies."""

    @classmethod
    def none(cls, pairs: int = 1) -> Inflation:
        return cls(np.ones(pairs), np.ones(pairs), np.ones(pairs), np.zeros(pairs))

    @property
    def scale(self) -> Floats:
        """How many rows are worth one."""
        return self.variance / self.mean


NO_INFLATION = Inflation.none()
