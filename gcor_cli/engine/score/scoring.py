"""Every pair's scores, and the one policy that chooses a pair's k."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from gcor_cli.core.arrays import Bools, Floats, Ints
from gcor_cli.core.frozen import frozen
from gcor_cli.core.options import MAX_PRED, Measure
from gcor_cli.engine.binned import Binned
from gcor_cli.engine.levels.ladders import COARSE_K, FINE_K
from gcor_cli.engine.run import Run
from gcor_cli.engine.score.null import Null
from gcor_cli.engine.score.passes import Rung, map_tiles
from gcor_cli.engine.score.rarity import Rarity
from gcor_cli.engine.score.records import PerPair, best_of
from gcor_cli.stats.crosstabs import Crosstabs
from gcor_cli.stats.measures import MEASURES, estimator_for
from gcor_cli.stats.significance import combined

# Unless k is scanned, a finer k must gain this much, and be this significant after paying for the search.
LEAST_GAIN = 0.1
FINER_SIGNIFICANCE = 0.01
# In a search for what predicts y, any gain counts from here up.
NEAR_LEAK = 0.85


@frozen
class Scores(PerPair):
    n: Floats
    has_constant: Bools
    thin: Bools
    few: Bools
    coarse: Bools
    value_xy: Floats
    value_yx: Floats
    """The measure that was asked for. Unless k is scanned, it is at the first k."""
    gcor_adj: Floats
    pred_xy_adj: Floats
    pred_yx_adj: Floats
    excess: Floats
    """The adjusted ψ − 1."""
    peak: Floats
    """Its greatest at any k, which compares pairs that took different ones."""
    p_value: Floats
    """NaN unless it was asked for."""


def score(
    binned: Binned,
    target: int | None = None,
    measure: Measure = "gcor",
    tested: bool = False,
    among: tuple[Ints, Ints] | None = None,
) -> Iterator[Scores]:
    """Every pair, or those with the target as y, or those `among` some x and y, a tile at a time.

    A pair's scores depend on its two columns alone, and not on which of these was asked.
    """
    scorer = Scorer.of(binned, measure, tested, among and np.union1d(*among).tolist())
    return finished(binned, scorer, map_tiles(binned, scorer, target, among=among))


def finished(
    binned: Binned,
    scorer: Scorer,
    tiles: Iterator[Scores],
    refine: Callable[[Scores], Scores] = lambda own: own,
) -> Iterator[Scores]:
    """The tiles, with what no one table can tell. Pairs that are scored again go through `refine`."""
    tiles = _with_rare_pairs_refined(binned, scorer, tiles, refine)
    is_in_time = scorer.tested and binned.run.design.time and binned.run.design.tests_changes
    return _with_changes_tested(binned, scorer.null, tiles) if is_in_time else tiles


def _with_changes_tested(binned: Binned, null: Null, tiles: Iterator[Scores]) -> Iterator[Scores]:
    """Two series that drift carry little evidence in their levels, so their changes get half of the test."""
    every = np.arange(len(binned.columns))
    bound = np.flatnonzero(null.are_bound(every, every) & binned.is_numeric)
    if len(bound) < 2:
        yield from tiles
        return
    changes = binned.dataset.changes([binned.columns[at] for at in bound.tolist()], binned.given)
    scorer = changes and Scorer.of(changes, tested=True)
    for pairs in tiles:
        is_tried = null.are_bound(pairs.x, pairs.y) & binned.is_numeric[pairs.x] & binned.is_numeric[pairs.y]
        if changes and scorer and is_tried.any():
            x, y = (bound.searchsorted(side[is_tried]) for side in (pairs.x, pairs.y))
            found = in_order(map_tiles(changes, scorer, among=(x, y)), x, y)
            pairs.p_value[is_tried] = combined(np.stack([pairs.p_value[is_tried], found.p_value]))
        yield pairs


def in_order(tiles: Iterator[Scores], x: Ints, y: Ints) -> Scores:
    """The scores of the pairs `among` these x and y, in their order."""
    found = Scores.joined(list(tiles))
    return found[np.lexsort((found.y, found.x))][np.argsort(np.lexsort((y, x)))]


def _with_rare_pairs_refined(
    binned: Binned,
    scorer: Scorer,
    tiles: Iterator[Scores],
    finish: Callable[[Scores], Scores],
) -> Iterator[Scores]:
    """The tiles, but with the pairs that `Rarity` picks scored again on its ladder, and put last."""
    rarity, waiting = Rarity.of(binned), []
    for pairs in tiles:
        if rarity:
            forward = rarity.hides(pairs.x, pairs.y, pairs.k, pairs.pred_xy_adj)
            backward = rarity.hides(pairs.y, pairs.x, pairs.k, pairs.pred_yx_adj)
            if (hides := forward | backward).any():
                turns = backward & ~(forward & (rarity.shares[pairs.y] <= rarity.shares[pairs.x]))
                waiting.append(np.stack([pairs.x, pairs.y, turns])[:, hides])
                pairs = pairs[~hides]
        yield pairs
    if rarity and waiting:
        x, y, turns = np.concatenate(waiting, axis=1)
        deep = binned.deepen(positions := np.union1d(x, y).tolist(), rarity.ladder)
        search = replace(Scorer.of(deep, scorer.measure, scorer.tested, positions), predicts_y=True)
        for turned in np.unique(turns):
            among = x[turns == turned], y[turns == turned]
            for pairs in map_tiles(deep, search, among=(among[1], among[0]) if turned else among):
                yield finish(pairs.swapped(np.full(len(pairs), bool(turned))))


@frozen
class Scorer:
    """Reduces a tile, given its tables at each k."""

    run: Run
    null: Null
    measure: Measure
    tested: bool
    predicts_y: bool = False
    """Whether k is searched for the best Pred of y. Otherwise x and y are treated alike."""

    @classmethod
    def of(
        cls,
        binned: Binned,
        measure: Measure = "gcor",
        tested: bool = False,
        positions: Sequence[int] | None = None,
    ) -> Scorer:
        return cls(binned.run, Null.of(binned, positions=positions) if tested else Null(), measure, tested)

    def __call__(self, rungs: Iterator[Rung]) -> Scores:
        scored: list[Scores] = []
        small: list[Rung] = []
        tests: list[Floats] = []
        for pairs, tabs in rungs:
            scores = self._scores(pairs, tabs)
            if self.tested:
                tests.append(self.null.p_values((pairs, tabs)))
            if scored and self.run.method.k != "scan" and self._gains(scores, scored[0]).any():
                # A score describes the table, so the design of its rows has no say in its k.
                is_plain = self.tested and not self.null.nestings
                scores = replace(scores, p_value=tests[-1] if is_plain else Null().p_values((pairs, tabs)))
            scored.append(scores)
            is_small = len(self.run.ladder) > 1 and self.run.k < COARSE_K and pairs.k[0] <= FINE_K
            if self.tested and is_small and not tabs.strata:
                small = [*(small if len(pairs) < len(scored[0]) else []), (pairs, tabs)]
        best, peak = self._at_own_k(scored), scored[0].peak.copy()
        for scores in scored[1:]:
            peak[scores.slot] = np.fmax(peak[scores.slot], scores.peak)
        best = replace(best, peak=peak)
        if not self.tested:
            return replace(best, p_value=scored[0].p_value)
        p = np.full((len(scored), len(best)), np.nan)
        for row, scores, own in zip(p, scored, tests, strict=True):
            row[scores.slot] = own
        # Tests for smooth shapes make up for few bins. They are taken from each pair's finest small grid.
        smooth = np.full((6 * bool(small), len(best)), np.nan)
        for rung in small:
            smooth[:, rung[0].slot] = self.null.shape_p_values(rung)
        # A straight line is the commonest shape, so its test has three shares of the false alarms.
        return replace(best, p_value=combined(np.concatenate([p, smooth, smooth[:1], smooth[:1]])))

    def _at_own_k(self, scored: Sequence[Scores]) -> Scores:
        """Thin describes the published score, which belongs to the first k."""
        first = scored[0]
        if len(scored) == 1 or self.run.method.k == "scan":
            return replace(best_of(scored, lambda own: own.gcor_adj), thin=first.thin)
        tries = np.bincount(np.concatenate([scores.slot for scores in scored]))
        finer = [
            scores[self._gains(scores, first) & (scores.p_value * tries[scores.slot] <= FINER_SIGNIFICANCE)]
            for scores in scored[1:]
        ]
        best = best_of([first, *finer], lambda own: np.fmax.reduce(self._preds(own)))
        coarse = (best.k != first.k) & ~(self._preds(best) - self._preds(first) < LEAST_GAIN).all(axis=0)
        return replace(best, thin=first.thin, coarse=coarse, value_xy=first.value_xy, value_yx=first.value_yx)

    def _gains(self, finer: Scores, first: Scores) -> Bools:
        """No pair stays under the usual limit for a leak by a narrow margin that only its bins make."""
        after, before = self._preds(finer), np.fmax(self._preds(first)[:, finer.slot], 0)
        is_near = after >= NEAR_LEAK if self.predicts_y else (after > MAX_PRED) & (before <= MAX_PRED)
        return np.asarray(((after - before >= LEAST_GAIN) | is_near).any(axis=0))

    def _preds(self, scores: Scores) -> Floats:
        return np.stack([scores.pred_xy_adj, scores.pred_yx_adj][: 1 if self.predicts_y else 2])

    def _scores(self, pairs: PerPair, tabs: Crosstabs) -> Scores:
        definition = MEASURES[self.measure]
        estimate = tabs.estimate(estimator_for(self.measure, self.run.method))
        forward = definition.forward(tabs, estimate)
        return Scores(
            **vars(pairs),
            n=tabs.n,
            has_constant=tabs.has_constant,
            thin=tabs.thin,
            few=tabs.has_few_rows,
            coarse=np.zeros(len(pairs), bool),
            value_xy=forward,
            value_yx=definition.backward(tabs, estimate) if definition.backward else forward,
            gcor_adj=tabs.adjusted.gcor(),
            pred_xy_adj=tabs.adjusted.pred_xy(),
            pred_yx_adj=tabs.adjusted.pred_yx(),
            excess=tabs.adjusted.excess,
            peak=tabs.adjusted.excess,
            p_value=np.full(len(pairs), np.nan),
        )
