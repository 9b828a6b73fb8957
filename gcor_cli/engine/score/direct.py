"""Which pairs one other column accounts for (docs/method.md, "A third column")."""

from functools import partial

import numpy as np

from gcor_cli.core.arrays import Floats, Ints, grouped_by, ratio
from gcor_cli.core.frozen import frozen
from gcor_cli.core.options import Method
from gcor_cli.engine.binned import Binned
from gcor_cli.engine.score.null import Null
from gcor_cli.engine.score.passes import Rung, map_pairs
from gcor_cli.engine.score.records import PerPair
from gcor_cli.engine.score.scoring import Scores, score
from gcor_cli.engine.strata import held_still
from gcor_cli.stats.significance import SIGNIFICANCE, q_values

# How many columns are tried for each pair.
CANDIDATES = 3
# A column accounts for a pair if, given it, 1 − 1/ψ falls under this share, or p rises over this.
REMAINDER = 0.25
STILL_SIGNIFICANT = 0.01
DIRECT, CHANCE = -1, -2


@frozen
class Links:
    scores: Scores
    """Of every pair."""
    via: Ints
    """A matrix of the position of the column that accounts for each pair, or `DIRECT`, or `CHANCE`."""
    remains: Floats
    """A matrix of the adjusted gCor that is left once that column is known."""

    @classmethod
    def of(cls, binned: Binned, most: int | None = None) -> Links:
        """`binned` is also cut at `ks_for_triples`. Pairs past the `most` strongest stay `CHANCE`."""
        scores = Scores.joined(list(score(binned, tested=True)))
        varying = scores[~scores.has_constant]
        real = varying[q_values(varying.p_value.copy(), varying.p_value) <= SIGNIFICANCE]
        if most is not None and len(real) > most:
            real = real[np.argsort(-real.peak, kind="stable")[:most]]
        shape = (len(binned.columns),) * 2
        found = cls(scores, np.full(shape, CHANCE, np.int32), np.full(shape, np.nan))
        for matrix, values in zip((found.via, found.remains), _accounted_for_by(binned, real), strict=True):
            real.fill(matrix, values)
        return found


def ks_for_triples(rows: int, method: Method) -> list[int]:
    """The bins of the pair, and of the third column, which must be finer."""
    k = min(max(round(rows ** (1 / 3) / 3.5), 2), 8)
    return [k, min(max(rows // (5 * k * k), 4 if method.given else 2), 128)]


def _accounted_for_by(binned: Binned, pairs: Scores) -> tuple[Ints, Floats]:
    """For each pair, that column's position or `DIRECT`, and what remains. `pairs` are all the real ones."""
    via, remains = np.full(len(pairs), DIRECT), np.full(len(pairs), np.nan)
    k, strata_k = ks_for_triples(binned.depth, binned.run.method)
    # The test of two series has allowed for their time already.
    is_time = np.array([name in binned.run.design.time for name in binned.names])
    is_bound = Null.of(binned).are_bound(pairs.x, pairs.y)
    for candidates in _candidates(len(binned.columns), pairs):
        tried = np.flatnonzero((candidates != DIRECT) & (via == DIRECT) & ~(is_time[candidates] & is_bound))
        for chosen in (tried[own] for own in grouped_by(candidates[tried])):
            third, some = candidates[chosen[0]], pairs[chosen]
            within = held_still(binned.at([k]), binned.columns[third].levels[strata_k])
            bound = some[is_bound[chosen]]
            own = Null.of(within, positions=np.union1d(bound.x, bound.y).tolist()) if len(bound) else Null()
            left = map_pairs(within, partial(_remainder, own), some.x, some.y, np.full(len(some), k))
            # With too few rows in each stratum to tell, the share is NaN and the pair stays.
            whole = some.excess / (1 + some.excess)
            # Where rows are alike the test is weak, and its silence counts only if much has gone too.
            p = np.where(left.share < 2 * REMAINDER * whole, left.p_value, left.plain_p)
            is_gone = (left.share < REMAINDER * whole) | ((p > STILL_SIGNIFICANT) & (left.share >= 0))
            via[chosen[is_gone]] = third
            remains[chosen[is_gone]] = (some.gcor_adj * np.sqrt(ratio(left.share, whole, 0).clip(0, 1)))[
                is_gone
            ]
    return via, remains


def _candidates(size: int, pairs: Scores) -> Ints:
    """The likeliest third columns, a row for each round. Both their links must outrank the pair's own.

    ψ cannot grow along a chain, so it is what ranks them. Ties are broken, so copies keep one link.
    """
    ranks, own = np.zeros((size, size), np.int32), np.empty(len(pairs), np.int32)
    first, last = np.minimum(pairs.x, pairs.y), np.maximum(pairs.x, pairs.y)
    own[np.lexsort((-last, -first, pairs.peak.round(10)))] = np.arange(1, len(pairs) + 1)
    pairs.fill(ranks, own)
    found = np.full((CANDIDATES, len(pairs)), DIRECT)
    for chosen in grouped_by(pairs.x):
        weaker: Ints = np.minimum(ranks[int(pairs.x[chosen[0]])], ranks[pairs.y[chosen]])
        each = np.arange(len(chosen))
        for row in found:
            best = weaker.argmax(axis=1)
            row[chosen] = np.where(weaker[each, best] > own[chosen], best, DIRECT)
            weaker[each, best] = 0
    return found


@frozen
class _Remainder(PerPair):
    share: Floats
    """1 − 1/ψ within the strata. A stratum that fixes either column counts as 0."""
    p_value: Floats
    plain_p: Floats
    """If the rows were independent."""


def _remainder(null: Null, rung: Rung) -> _Remainder:
    pairs, tabs = rung
    excess = np.sqrt(np.maximum(tabs.forward.signal, 0) * np.maximum(tabs.backward.signal, 0))
    p = null.p_values(rung)
    plain = Null().p_values(rung) if null.nestings else p
    return _Remainder(**vars(pairs), share=excess / (1 + excess), p_value=p, plain_p=plain)
