"""How alike a column's rows are within nested blocks, and what that does to χ² (docs/time.md).

χ² is a sum over pairs of rows of x's likeness times y's. A pair's class is the finest block that holds both
rows. If x and y are independent, χ²'s mean and variance follow from each column's likeness in each class.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gcor_cli.core.arrays import Bools, Floats, Ints, dot, ratio
from gcor_cli.stats.design import Inflation
from gcor_cli.stats.margins import Side

# A column whose likeness is within so many standard deviations of chance in every class has independent rows.
LIKENESS_NOISE = 2


class Blocks(NamedTuple):
    """The blocks of one size, or a sample of them. Each is a run of segments of the ordered rows."""

    starts: Ints
    stops: Ints
    weights: Floats
    """How many blocks each stands for."""
    tops: Ints
    """Which of the widest blocks each lies in. Those are the strata, or else the whole table."""


class Likeness(NamedTuple):
    """A row for each column, and an item for each class. It is all 0 where rows are independent."""

    traces: Floats
    products: Floats
    """Of each two classes' matrices."""
    line: Floats
    """`traces` for the rank alone."""

    def of_the_line(self) -> Likeness:
        outer = self.line[:, :, None] * self.line[:, None, :]
        return Likeness(self.line, outer.reshape(len(outer), -1), self.line)

    def across(self, strata: float) -> Likeness:
        """Alike rows in different strata leave χ²'s mean alone, but make the strata's terms move together."""
        traces = self.traces * (np.arange(self.traces.shape[1]) == 0)
        return Likeness(traces, self.products / strata**0.5, self.line)

    def inflation(self, other: Likeness, x: Ints, y: Ints, doubt: float = 0) -> Inflation:
        """For the pairs of each of `x` here with its `y` among the other's columns.

        `doubt` is the share by which the classes may miss the excess in χ²'s mean.
        """
        found = np.ones((3, len(x)))
        if (is_bound := self.traces[x, 0] * other.traces[y, 0] > 0).any():
            for row, left, right in zip(found, self, other, strict=True):
                row[is_bound] = dot(left[x[is_bound]], right[y[is_bound]])
        mean, variance, line = found
        mean = np.maximum(mean, 1)
        return Inflation(mean, np.maximum(variance, mean**2), np.maximum(line, 1), doubt * (mean - 1))


def likeness(
    counts: Floats, side: Side, sizes: Sequence[Blocks], min_support: int, drops_missing: bool
) -> tuple[Likeness, Floats]:
    """From each column's `counts` by segment and level. Also the share of it that each size fixes."""
    totals = side.present if drops_missing else side.counts
    scale = ratio(totals > 0, np.sqrt(np.maximum(totals, side.fixed_floor(min_support))), 0)
    below = np.zeros((len(counts), counts.shape[1] + 1, counts.shape[2]))
    np.cumsum(counts, axis=1, out=below[:, 1:])
    rows = below[0].sum(axis=1)
    below *= totals[:, None] > 0
    widest = below[:, sizes[0].stops] - below[:, sizes[0].starts]
    shares = ratio(widest, widest.sum(axis=2, keepdims=True), 0)
    sums = [_Sums.of(below, rows, blocks, shares, scale) for blocks in sizes]

    n = float(sizes[0].weights @ (rows[sizes[0].stops] - rows[sizes[0].starts]))
    whole, all_pairs = -sums[0].trace, sums[0].pairs
    is_alike: Bools = np.zeros(len(counts), bool)
    for own in sums[1:]:
        excess = own.trace + whole * own.pairs / all_pairs
        is_alike |= excess**2 > LIKENESS_NOISE**2 * 2 * whole * own.noise / n**2
    is_alike &= whole > 1e-9
    classes = len(sizes) + 1
    found = Likeness(*(np.zeros((len(counts), size)) for size in (classes, classes**2, classes)))
    if is_alike.any():
        within = [own.matrices(is_alike) for own in sums]
        pairs = [own.pairs for own in sums]
        sizes_of_classes = [n, *(wide - narrow for wide, narrow in pairwise(pairs)), pairs[-1]]
        # A row is most like itself, and that is the first class.
        matrices = np.stack(
            [-within[0], *(wide - narrow for wide, narrow in pairwise(within)), within[-1]], axis=1
        )
        matrices /= np.sqrt(np.maximum(sizes_of_classes, 1))[:, None, None]
        flat = matrices.reshape(len(matrices), classes, -1)
        ranks = ((totals.cumsum(axis=1) - totals / 2) * ratio(totals > 0, scale, 0))[is_alike]
        parts = (
            np.einsum("clii->cl", matrices),
            (flat @ flat.mT).reshape(len(flat), -1),
            (flat @ (ranks[:, :, None] * ranks[:, None]).reshape(len(flat), -1, 1))[:, :, 0],
        )
        for place, part in zip(found, parts, strict=True):
            place[is_alike] = ratio(part, part[:, :1], 0)
    return found, ratio(np.stack([own.between for own in sums], axis=1), whole[:, None], 0)


class _Sums(NamedTuple):
    """Over the pairs of rows that share a block. A row is its level's indicator, centred and scaled."""

    others: Floats
    """By column, block and level: the block's sum, with one row's centring given back."""
    centres: Floats
    surplus: Floats
    """By column and widest block: the weight of its centre."""
    selves: Floats
    weights: Floats
    pairs: float
    noise: float
    between: Floats

    @classmethod
    def of(cls, below: Floats, rows: Floats, blocks: Blocks, shares: Floats, scale: Floats) -> _Sums:
        counts, weights = below[:, blocks.stops] - below[:, blocks.starts], blocks.weights
        size, held = rows[blocks.stops] - rows[blocks.starts], counts.sum(axis=2)
        selves = np.einsum("cbi,b->ci", counts, weights) * scale**2
        centres = shares * scale[:, None]
        centre = centres[:, blocks.tops] if shares.shape[1] > 1 else centres
        counts *= scale[:, None]
        counts -= held[:, :, None] * centre
        between = ratio(np.einsum("cbi,cbi->cb", counts, counts), held, 0) @ weights
        counts += centre
        surplus = np.zeros(shares.shape[:2])
        np.add.at(surplus.T, blocks.tops, ((held - 1) * weights).T)
        pairs = size * (size - 1)
        return cls(counts, centres, surplus, selves, weights, weights @ pairs, weights**2 @ pairs, between)

    @property
    def trace(self) -> Floats:
        traces: Floats = (
            np.einsum("cbi,cbi->cb", self.others, self.others) @ self.weights
            + dot(np.einsum("csi,csi->cs", self.centres, self.centres), self.surplus)
            - self.selves.sum(axis=1)
        )
        return traces

    def matrices(self, chosen: Bools) -> Floats:
        weights = np.hstack([np.tile(self.weights, (len(self.surplus), 1)), self.surplus])[chosen]
        rows = np.concatenate([self.others[chosen], self.centres[chosen]], axis=1)
        found: Floats = (rows * weights[:, :, None]).mT @ rows
        np.einsum("cii->ci", found)[...] -= self.selves[chosen]
        return found
