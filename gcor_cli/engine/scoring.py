"""Counting and scoring, tile by tile. Each tile is reduced at once, so the tables are never all held."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from gcor_cli.core.arrays import Bools, Floats
from gcor_cli.core.options import Measure, Method
from gcor_cli.engine.count import choose_engine, count, crosstabs
from gcor_cli.engine.count.tiles import Tile, all_pairs, pairs_with
from gcor_cli.engine.dataset import Binned
from gcor_cli.engine.records import PerPair, best_of
from gcor_cli.stats.crosstabs import Crosstabs, Estimate
from gcor_cli.stats.interval import interval
from gcor_cli.stats.measures import MEASURES, estimator_for, level_trend
from gcor_cli.stats.significance import null_moments, p_values

Reduced = TypeVar("Reduced")
Scored = TypeVar("Scored", bound="Scores")
Rung = tuple[PerPair, Crosstabs]
"""Some pairs of a tile, and their tables at one k."""

# A scan goes on while the pair's table has this many rows for each cell.
SCAN_CELL_ROWS = 5


@dataclass(frozen=True, eq=False)
class Scores(PerPair):
    n: Floats
    has_constant: Bools
    thin: Bools
    value_xy: Floats
    value_yx: Floats
    """The measure that was asked for."""
    gcor_adj: Floats
    pred_xy_adj: Floats
    pred_yx_adj: Floats


@dataclass(frozen=True, eq=False)
class Tested(Scores):
    """With all that a listing needs from the tables, which are gone by the time the list is made."""

    gcor: Floats
    pred_xy: Floats
    pred_yx: Floats
    ci_low: Floats
    ci_high: Floats
    p_value: Floats
    excess: Floats
    kx: Floats
    ky: Floats
    gcor_present: Floats
    trend: Floats
    """This and the last leave out the missing rows."""

    @property
    def adjusted(self) -> Estimate:
        return Estimate(self.excess, self.kx, self.ky)


def score(binned: Binned, target: int | None = None, measure: Measure = "gcor") -> Iterator[Scores]:
    """Every pair, or those with the target as y, a tile at a time."""
    method = binned.run.method
    return map_tiles(
        binned, lambda rungs: _at_best_k([_scores(rung, measure, method) for rung in rungs], target), target
    )


def score_and_test(binned: Binned, target: int | None = None, measure: Measure = "gcor") -> Iterator[Tested]:
    return map_tiles(binned, partial(_test_tile, target, measure, binned.run.method), target)


def map_tiles(
    binned: Binned,
    reduce: Callable[[Iterator[Rung]], Reduced],
    target: int | None = None,
    scan_rows: int | None = None,
) -> Iterator[Reduced]:
    """`scan_rows` makes a scan go as far as it would in a table of that many rows."""
    run, size = binned.run, len(binned.columns)
    if size < 2:
        return
    ladder = [binned.levels(k) for k in run.ladder]
    total = size * (size - 1) // 2 if target is None else size - 1
    engine = choose_engine(binned.dataset.engine, run.n, total * len(ladder))
    sizes = [np.array([column.size for column in columns]) for columns in ladder]

    def rungs(tile: Tile) -> Iterator[Rung]:
        for step, (k, columns) in enumerate(zip(run.ladder, ladder, strict=True)):
            before, cells = (sizes[at][tile.x] * sizes[at][tile.y] for at in (step - 1, step))
            is_worthwhile = (cells > before) & (
                (cells * SCAN_CELL_ROWS <= (scan_rows or run.n)) | (step == 1)
            )
            if len(slots := np.flatnonzero(is_worthwhile | (step == 0))):
                part = tile.part(columns, slots) if step else tile
                pairs = PerPair(part.x, part.y, np.full(len(slots), k), slots)
                yield pairs, crosstabs(columns, part, count(columns, part, engine), run.method)

    done = 0
    for pairs, reduced in binned.executor.map(
        lambda tile: (len(tile.i), reduce(rungs(tile))),
        all_pairs(ladder) if target is None else pairs_with(ladder, target),
        lambda tile: [codes for columns in ladder for codes in tile.codes(columns)],
    ):
        done += pairs
        binned.dataset.progress("Counting", done, total)
        yield reduced


def ranked_by(scores: Scores, target: int | str | None) -> Floats:
    return scores.gcor_adj if target is None else scores.pred_xy_adj


def _at_best_k(rungs: Sequence[Scored], target: int | None) -> Scored:
    """The one policy for a pair's k. Thin describes the published score, which belongs to the first k."""
    return replace(best_of(rungs, partial(ranked_by, target=target)), thin=rungs[0].thin)


def _test_tile(target: int | None, measure: Measure, method: Method, rungs: Iterator[Rung]) -> Tested:
    tested = [_tested(rung, measure, method) for rung in rungs]
    least, tries = np.ones(len(tested[0])), np.zeros(len(tested[0]))
    for rung in tested:
        least[rung.slot] = np.minimum(least[rung.slot], rung.p_value)
        tries[rung.slot] += 1
    # The p-value pays for the search.
    return replace(_at_best_k(tested, target), p_value=np.minimum(least * tries, 1))


def _scores(rung: Rung, measure: Measure, method: Method) -> Scores:
    pairs, tabs = rung
    definition, estimate = MEASURES[measure], tabs.estimate(estimator_for(measure, method))
    forward = definition.forward(tabs, estimate)
    return Scores(
        **vars(pairs),
        n=tabs.n,
        has_constant=tabs.has_constant,
        thin=tabs.thin,
        value_xy=forward,
        value_yx=definition.backward(tabs, estimate) if definition.backward else forward,
        gcor_adj=tabs.adjusted.gcor(),
        pred_xy_adj=tabs.adjusted.pred_xy(),
        pred_yx_adj=tabs.adjusted.pred_yx(),
    )


def _tested(rung: Rung, measure: Measure, method: Method) -> Tested:
    _, tabs = rung
    reported, null, present = (
        tabs.estimate(method.estimator_in_use),
        null_moments(tabs),
        tabs.without_missing(),
    )
    low, high = interval(tabs, null)
    return Tested(
        **vars(_scores(rung, measure, method)),
        **tabs.adjusted._asdict(),
        gcor=reported.gcor(),
        pred_xy=reported.pred_xy(),
        pred_yx=reported.pred_yx(),
        ci_low=low,
        ci_high=high,
        p_value=p_values(tabs, null),
        gcor_present=present.adjusted.gcor(),
        trend=level_trend(present),
    )
