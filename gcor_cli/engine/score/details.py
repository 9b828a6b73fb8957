"""What a listing says of a pair beyond its scores. It costs more, so it is found only for those listed."""

from collections.abc import Iterator
from dataclasses import fields
from functools import partial

import numpy as np

from gcor_cli.core.arrays import Bools, Floats, Ints
from gcor_cli.core.frozen import frozen
from gcor_cli.core.options import Method
from gcor_cli.engine.binned import Binned
from gcor_cli.engine.levels.ladders import ladder_for_shares
from gcor_cli.engine.score.null import Null
from gcor_cli.engine.score.passes import Rung, map_pairs, map_tiles
from gcor_cli.engine.score.records import PerPair
from gcor_cli.engine.score.scoring import Scorer, Scores, finished
from gcor_cli.stats.explained import explained_xy, explained_yx
from gcor_cli.stats.trends import level_trend

# How many standard deviations make a rank correlation more than noise.
TREND_NOISE = 2.58
SURE = 0.001


@frozen
class Details(PerPair):
    gcor: Floats
    pred_xy: Floats
    pred_yx: Floats
    """By the run's estimator. Unless k is scanned, they are at the first k."""
    explained_xy: Floats
    explained_yx: Floats
    gcor_low: Floats
    gcor_high: Floats
    pred_low: Floats
    pred_high: Floats
    kx: Floats
    ky: Floats
    gcor_present: Floats
    explained_present: Floats
    """The greater of the two shares."""
    trend: Floats
    trend_noise: Floats
    """These four leave out the missing rows. The noise is NaN unless both columns are ordered."""
    is_of_time: Bools
    """Whether the pair would be sure, if its rows were not in time."""
    direction: Floats
    """1 if y rises with x, −1 if it falls, 0 if neither, and NaN unless both are ordered."""


@frozen
class _DetailedScores(Scores, Details):
    pass


@frozen
class Shares(PerPair):
    explained_xy: Floats
    explained_yx: Floats


def shares(rung: Rung) -> Shares:
    pairs, tabs = rung
    return Shares(**vars(pairs), explained_xy=explained_xy(tabs), explained_yx=explained_yx(tabs))


def k_for_shares(binned: Binned, k: Ints) -> Ints:
    """Each pair's own k, or the one for shares if that is finer."""
    run = binned.run
    finest = ladder_for_shares(binned.depth, run.method)[0]
    return np.maximum(k, finest) if finest in run.ladder else k


def detailed_scores(binned: Binned, target: int | None) -> Iterator[Scores]:
    """Tested scores for pairs that will all be listed. With only one k, the same count gives the details."""
    scorer = Scorer.of(binned, tested=True)
    if len(binned.run.ladder) > 1:
        return finished(binned, scorer, map_tiles(binned, scorer, target))

    def with_details(rungs: Iterator[Rung]) -> Scores:
        [rung] = rungs
        more = _details(scorer.run.method, scorer.null, rung)
        return _DetailedScores(**vars(scorer(iter([rung]))) | vars(more))

    def finish(pairs: Scores) -> Scores:
        return _DetailedScores(**vars(pairs) | vars(details(binned, pairs)))

    return finished(binned, scorer, map_tiles(binned, with_details, target), finish)


def details(binned: Binned, pairs: PerPair) -> Details:
    run = binned.run
    if isinstance(pairs, Details):
        return pairs
    if not len(pairs):
        return Details(**{field.name: np.empty(0) for field in fields(Details)})  # type: ignore[arg-type]
    reduce = partial(
        _details,
        run.method,
        Null.of(binned, {run.k, *pairs.k.tolist()}, np.union1d(pairs.x, pairs.y).tolist()),
    )
    own = map_pairs(binned, reduce, pairs.x, pairs.y, pairs.k)
    if run.method.k != "scan" and len(finer := np.flatnonzero(pairs.k != run.k)):
        first = map_pairs(binned, reduce, pairs.x[finer], pairs.y[finer], np.full(len(finer), run.k))
        own.gcor[finer], own.pred_xy[finer], own.pred_yx[finer] = first.gcor, first.pred_xy, first.pred_yx
    fine_k = k_for_shares(binned, pairs.k)
    if len(coarse := np.flatnonzero(fine_k != pairs.k)):
        fine = map_pairs(binned, shares, pairs.x[coarse], pairs.y[coarse], fine_k[coarse])
        own.explained_xy[coarse], own.explained_yx[coarse] = fine.explained_xy, fine.explained_yx
    return own


def _details(method: Method, null: Null, rung: Rung) -> Details:
    pairs, tabs = rung
    reported, present = tabs.estimate(method.estimator_in_use), tabs.without_missing()
    (low, high), noise = null.interval(rung), null.trend_noise((pairs, present))
    gcor_present, trend = present.adjusted.gcor(), level_trend(present)
    is_monotone = (np.abs(trend) > TREND_NOISE * Null().trend_noise((pairs, present))) & (
        2 * np.abs(trend) > gcor_present
    )
    both_ways = explained_xy(tabs), explained_yx(tabs)
    of_present = both_ways if present is tabs else (explained_xy(present), explained_yx(present))
    return Details(
        **vars(pairs),
        gcor=reported.gcor(),
        pred_xy=reported.pred_xy(),
        pred_yx=reported.pred_yx(),
        explained_xy=both_ways[0],
        explained_yx=both_ways[1],
        gcor_low=low.gcor(),
        gcor_high=high.gcor(),
        pred_low=low.pred_xy(),
        pred_high=high.pred_xy(),
        kx=tabs.adjusted.kx,
        ky=tabs.adjusted.ky,
        gcor_present=gcor_present,
        explained_present=np.fmax(*of_present),
        trend=trend,
        trend_noise=np.where(tabs.is_ordered, noise, np.nan),
        is_of_time=_is_of_time(null, rung),
        direction=np.where(tabs.is_ordered, np.where(is_monotone, np.sign(trend), 0), np.nan),
    )


def _is_of_time(null: Null, rung: Rung) -> Bools:
    timeless = null.without_time()
    has_time = null.inflation(rung[0]).variance > timeless.inflation(rung[0]).variance
    return has_time & (timeless.p_values(rung) < SURE) if has_time.any() else has_time
