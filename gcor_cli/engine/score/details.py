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
from gcor_cli.engine.score.passes import Rung, map_pairs, map_tiles
from gcor_cli.engine.score.records import PerPair
from gcor_cli.engine.score.scoring import Scorer, Scores
from gcor_cli.stats.explained import explained_xy, explained_yx
from gcor_cli.stats.interval import interval
from gcor_cli.stats.trends import level_trend

# How many standard deviations make the missing rows' part of χ², or a rank correlation, more than noise.
GAPS_NOISE = 5
TREND_NOISE = 2.58


@frozen
class Details(PerPair):
    gcor: Floats
    pred_xy: Floats
    pred_yx: Floats
    """By the run's estimator. Unless k is scanned, they are at the first k."""
    mostly_gaps: Bools
    """Whether the missing rows give most of the published ψ − 1."""
    surely_gaps: Bools
    """Whether their part of it is also far beyond chance."""
    explained_xy: Floats
    explained_yx: Floats
    gcor_low: Floats
    gcor_high: Floats
    pred_low: Floats
    pred_high: Floats
    kx: Floats
    ky: Floats
    gcor_present: Floats
    trend: Floats
    """This and the last leave out the missing rows."""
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
    finest = ladder_for_shares(run.n, run.method)[0]
    return np.maximum(k, finest) if finest in run.ladder else k


def detailed_scores(binned: Binned, target: int | None) -> Iterator[Scores]:
    """Tested scores for pairs that will all be listed. With only one k, the same count gives the details."""
    run, scorer = binned.run, Scorer(binned.run, target, "gcor", tested=True)

    def with_details(rungs: Iterator[Rung]) -> Scores:
        [rung] = rungs
        return _DetailedScores(**vars(scorer(iter([rung]))) | vars(_details(run.method, rung)))

    return map_tiles(binned, with_details if len(run.ladder) == 1 else scorer, target)


def details(binned: Binned, pairs: PerPair) -> Details:
    run = binned.run
    if isinstance(pairs, Details):
        return pairs
    if not len(pairs):
        return Details(**{field.name: np.empty(0) for field in fields(Details)})  # type: ignore[arg-type]
    reduce = partial(_details, run.method)
    own = map_pairs(binned, reduce, pairs.x, pairs.y, pairs.k)
    if run.method.k != "scan" and len(finer := np.flatnonzero(pairs.k != run.k)):
        first = map_pairs(binned, reduce, pairs.x[finer], pairs.y[finer], np.full(len(finer), run.k))
        own.gcor[finer], own.pred_xy[finer], own.pred_yx[finer] = first.gcor, first.pred_xy, first.pred_yx
        own.mostly_gaps[finer], own.surely_gaps[finer] = first.mostly_gaps, first.surely_gaps
    fine_k = k_for_shares(binned, pairs.k)
    if len(coarse := np.flatnonzero(fine_k != pairs.k)):
        fine = map_pairs(binned, shares, pairs.x[coarse], pairs.y[coarse], fine_k[coarse])
        own.explained_xy[coarse], own.explained_yx[coarse] = fine.explained_xy, fine.explained_yx
    return own


def _details(method: Method, rung: Rung) -> Details:
    pairs, tabs = rung
    reported, present, (low, high) = (
        tabs.estimate(method.estimator_in_use),
        tabs.without_missing(),
        interval(tabs),
    )
    # Small strata inflate the published score whether or not rows are missing.
    whole, rest = (own.adjusted if tabs.strata else own.plugin for own in (tabs, present))
    of_gaps = whole.excess - np.nan_to_num(rest.excess)
    freedom = np.maximum((whole.kx - 1) * (whole.ky - 1) - (rest.kx - 1) * (rest.ky - 1), 1)
    gcor_present, trend = present.adjusted.gcor(), level_trend(present)
    is_monotone = (np.abs(trend) * np.sqrt(present.n) > TREND_NOISE) & (2 * np.abs(trend) > gcor_present)
    return Details(
        **vars(pairs),
        gcor=reported.gcor(),
        pred_xy=reported.pred_xy(),
        pred_yx=reported.pred_yx(),
        mostly_gaps=2 * of_gaps > whole.excess,
        surely_gaps=tabs.n * of_gaps > freedom + GAPS_NOISE * (np.sqrt(2 * freedom) + 1),
        explained_xy=explained_xy(tabs),
        explained_yx=explained_yx(tabs),
        gcor_low=low.gcor(),
        gcor_high=high.gcor(),
        pred_low=low.pred_xy(),
        pred_high=high.pred_xy(),
        kx=tabs.adjusted.kx,
        ky=tabs.adjusted.ky,
        gcor_present=gcor_present,
        trend=trend,
        direction=np.where(tabs.is_ordered, np.where(is_monotone, np.sign(trend), 0), np.nan),
    )
