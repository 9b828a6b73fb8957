"""Every pair's scores, and the one policy that chooses a pair's k."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from gcor_cli.core.arrays import Bools, Floats, Ints
from gcor_cli.core.frozen import frozen
from gcor_cli.core.options import Measure
from gcor_cli.engine.binned import Binned
from gcor_cli.engine.levels.ladders import COARSE_K, FINE_K
from gcor_cli.engine.run import Run
from gcor_cli.engine.score.passes import Rung, map_tiles
from gcor_cli.engine.score.records import PerPair, best_of
from gcor_cli.stats.crosstabs import Crosstabs
from gcor_cli.stats.measures import MEASURES, estimator_for
from gcor_cli.stats.significance import chi_squared_tail, combined, p_values
from gcor_cli.stats.trends import smooth_statistics

# Unless k is scanned, a finer k must gain this much, and be this significant after paying for the search.
LEAST_GAIN = 0.1
FINER_SIGNIFICANCE = 0.01
# A target's score this high is near the limit for a leak, and there any gain counts.
NEAR_LEAK = 0.85


@frozen
class Scores(PerPair):
    n: Floats
    has_constant: Bools
    thin: Bools
    coarse: Bools
    value_xy: Floats
    value_yx: Floats
    """The measure that was asked for. Unless k is scanned, it is at the first k."""
    gcor_adj: Floats
    pred_xy_adj: Floats
    pred_yx_adj: Floats
    excess: Floats
    """The adjusted ψ − 1."""
    p_value: Floats
    """NaN unless it was asked for."""


def score(
    binned: Binned,
    target: int | None = None,
    measure: Measure = "gcor",
    tested: bool = False,
    among: tuple[Ints, Ints] | None = None,
) -> Iterator[Scores]:
    """Every pair, or those with the target as y, or those `among` some x and y, a tile at a time."""
    return map_tiles(binned, Scorer(binned.run, target, measure, tested), target, among=among)


def ranked_by(scores: Scores, target: int | str | None) -> Floats:
    return scores.gcor_adj if target is None else scores.pred_xy_adj


@frozen
class Scorer:
    """Reduces a tile, given its tables at each k."""

    run: Run
    target: int | None
    measure: Measure
    tested: bool

    def __call__(self, rungs: Iterator[Rung]) -> Scores:
        scored: list[Scores] = []
        small: list[Rung] = []
        for pairs, tabs in rungs:
            scores = self._scores(pairs, tabs)
            if self.tested or (
                scored and self.run.method.k != "scan" and self._gains(scores, scored[0]).any()
            ):
                scores = replace(scores, p_value=p_values(tabs))
            scored.append(scores)
            if self.tested and len(self.run.ladder) > 1 and self.run.k < COARSE_K and pairs.k[0] <= FINE_K:
                small = [*(small if len(pairs) < len(scored[0]) else []), (pairs, tabs)]
        best = self._at_own_k(scored)
        if not self.tested:
            return replace(best, p_value=scored[0].p_value)
        p = np.full((len(scored), len(best)), np.nan)
        for row, scores in zip(p, scored, strict=True):
            row[scores.slot] = scores.p_value
        # Tests for smooth shapes make up for few bins. They are taken from each pair's finest small grid.
        shapes = np.full((2, 6 * bool(small), len(best)), np.nan)
        for pairs, tabs in small:
            shapes[:, :, pairs.slot] = smooth_statistics(tabs)
        smooth = chi_squared_tail(*shapes)
        # A straight line is the commonest shape, so its test has three shares of the false alarms.
        return replace(best, p_value=combined(np.concatenate([p, smooth, smooth[:1], smooth[:1]])))

    def _at_own_k(self, scored: Sequence[Scores]) -> Scores:
        """Thin describes the published score, which belongs to the first k."""
        first, key = scored[0], partial(ranked_by, target=self.target)
        if len(scored) == 1 or self.run.method.k == "scan":
            return replace(best_of(scored, key), thin=first.thin)
        tries = np.bincount(np.concatenate([scores.slot for scores in scored]))
        finer = [
            scores[self._gains(scores, first) & (scores.p_value * tries[scores.slot] <= FINER_SIGNIFICANCE)]
            for scores in scored[1:]
        ]
        best = best_of([first, *finer], key)
        coarse = (best.k != first.k) & ~(key(best) - key(first) < LEAST_GAIN)
        return replace(best, thin=first.thin, coarse=coarse, value_xy=first.value_xy, value_yx=first.value_yx)

    def _gains(self, finer: Scores, first: Scores) -> Bools:
        score, before = ranked_by(finer, self.target), np.fmax(ranked_by(first, self.target)[finer.slot], 0)
        gains: Bools = score - before >= LEAST_GAIN
        return gains if self.target is None else gains | (score >= NEAR_LEAK)

    def _scores(self, pairs: PerPair, tabs: Crosstabs) -> Scores:
        definition = MEASURES[self.measure]
        estimate = tabs.estimate(estimator_for(self.measure, self.run.method))
        forward = definition.forward(tabs, estimate)
        return Scores(
            **vars(pairs),
            n=tabs.n,
            has_constant=tabs.has_constant,
            thin=tabs.thin,
            coarse=np.zeros(len(pairs), bool),
            value_xy=forward,
            value_yx=definition.backward(tabs, estimate) if definition.backward else forward,
            gcor_adj=tabs.adjusted.gcor(),
            pred_xy_adj=tabs.adjusted.pred_xy(),
            pred_yx_adj=tabs.adjusted.pred_yx(),
            excess=tabs.adjusted.excess,
            p_value=np.full(len(pairs), np.nan),
        )
