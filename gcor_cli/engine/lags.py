"""Each pair at each lag: y is taken so many steps after x, within its unit (docs/time.md)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from gcor_cli.core.arrays import Floats, Ints
from gcor_cli.core.errors import GcorError
from gcor_cli.engine.binned import Binned, Coded
from gcor_cli.engine.dataset import Dataset
from gcor_cli.engine.design.steps import Steps
from gcor_cli.engine.levels.levels import Levels, code_type
from gcor_cli.engine.score.null import Null
from gcor_cli.engine.score.scoring import Scores, in_order, score
from gcor_cli.execute import Store

MOST_LAGS = 1_000
MOST_LAGGED_PAIRS = 2_000_000
ROW_BYTES, PAIR_BYTES = 80, 300
OF_MEANS = "Some times have several rows, so lags compare the means of the numeric columns."


class Series(NamedTuple):
    """Columns with one row for each unit and time. Rows that are missing drop out of a pair."""

    binned: Binned
    steps: Steps

    @classmethod
    def of(cls, dataset: Dataset, wanted: Sequence[str], steps: Steps) -> Series:
        if steps.is_whole and not steps.has_means:
            binned = dataset.for_pairs(wanted, dataset.ranking_ladder).with_design()
            method = replace(dataset.method, missing="pairwise")
            return cls(replace(binned, run=replace(binned.run, method=method)), steps)
        first = dataset.binned(wanted, dataset.ranking_ladder)
        names = [column.name for column in first.columns if column.numbers or column.dtype == pl.Boolean]
        if len(names) < 2:
            raise GcorError(f"`lags` needs two numeric columns. {OF_MEANS} `unit` tells such rows apart.")
        means = steps.means(dataset.table, names, first.weights)
        derived = dataset.derived(dict(zip(names, means, strict=True)), steps.layout_like(dataset.layout))
        binned = derived.for_pairs(names, derived.ranking_ladder).with_design()
        run = replace(binned.run, notes=[*first.run.notes, *[OF_MEANS] * steps.has_means])
        return cls(replace(binned, run=run), replace(steps, cells=np.arange(len(steps))))


class Lagged(NamedTuple):
    binned: Binned
    """The columns, and after them each y at each other lag."""
    lags: Ints
    """0 first, and then by their size."""
    x: Ints
    y: Ints
    """A row of positions for each lag."""

    @classmethod
    def of(cls, series: Series, x: Ints, y: Ints, most: int) -> Lagged:
        binned, (moved, place) = series.binned, np.unique(y, return_inverse=True)
        lags = np.array([0, *(sign * lag for lag in range(1, most + 1) for sign in (1, -1))])
        columns, executor = [binned.columns[at] for at in moved.tolist()], binned.executor
        work = partial(_moved, columns, binned.run.ladder, series.steps, binned.weights, executor.store)
        codes = [series.steps.cells, *(own.levels[k].codes for own in columns for k in binned.run.ladder)]
        more = [own for found in executor.map(work, lags[1:].tolist(), lambda _: codes) for own in found]
        later = len(binned.columns) + len(moved) * np.arange(2 * most)[:, None] + place
        return cls(replace(binned, columns=[*binned.columns, *more]), lags, x, np.vstack([y, later]))

    def scores(self) -> Floats:
        """The adjusted gCor of the values and then of their changes, by lag and pair."""
        binned, x, y = self.binned, np.tile(self.x, len(self.lags)), self.y.ravel()
        found = np.full((2, len(x)), np.nan)
        found[0] = in_order(score(binned, among=(x, y)), x, y).gcor_adj
        # Only a series that drifts is much the same at the next lag.
        own = np.union1d(self.x, self.y[0])
        null, is_numeric = Null.of(binned, positions=own.tolist()), binned.is_numeric
        drifts = null.are_bound(self.x, self.x) | null.are_bound(self.y[0], self.y[0])
        is_tried = np.tile(drifts, len(self.lags)) & is_numeric[x] & is_numeric[y]
        used, places = np.unique([x[is_tried], y[is_tried]], return_inverse=True)
        if len(used) and (changes := binned.dataset.changes([binned.columns[at] for at in used.tolist()])):
            tiles = score(changes.at(changes.run.ladder[-1:]), among=(places[0], places[1]))
            found[1, is_tried] = in_order(tiles, *places).gcor_adj
        return found.reshape(2, *self.y.shape)


def best(scores: Floats) -> Ints:
    """For each pair, the place of the lag at which values and changes together agree best."""
    places: Ints = (np.nan_to_num(scores) ** 2).sum(axis=0).round(12).argmax(axis=0)
    return places


def p_among(p: Floats, most: int) -> Floats:
    """The p-value of the best lag, once it has paid for the search."""
    return np.minimum(p * (2 * most + 1), 1)


def at_best_lags(
    dataset: Dataset, wanted: Sequence[str], target: str | None, most: int
) -> tuple[Binned, Iterator[Scores]]:
    """The columns with their lags, and the tested scores of every pair, or of those with the target."""
    require_lags(dataset, len(wanted) - 1 if target else len(wanted) * (len(wanted) - 1) // 2, most)
    table = (dataset := dataset.over(wanted)).table
    table.executor.budget.require(ROW_BYTES * table.rows, "`lags`", "use `where` to choose fewer rows")
    series = Series.of(dataset, wanted, Steps.of(dataset.layout, table, table.rows))
    x, y = (
        np.triu_indices(len(series.binned.columns), 1) if target is None else _against(series.binned, target)
    )
    lagged = Lagged.of(series, x, y, most)
    later = lagged.y[best(lagged.scores()), np.arange(len(x))]
    tiles = score(lagged.binned, tested=True, among=(x, later))
    return lagged.binned, (replace(own, p_value=p_among(own.p_value, most)) for own in tiles)


def _against(binned: Binned, target: str) -> tuple[Ints, Ints]:
    if OF_MEANS in binned.run.notes and target not in binned.names:
        raise GcorError(f"`target`: {target!r} is not numeric. {OF_MEANS}")
    x = np.delete(np.arange(len(binned.columns)), at := binned.position(target, "`target`"))
    return x, np.full(len(x), at)


def require_lags(dataset: Dataset, pairs: int, most: int) -> None:
    dataset.method.refuse("`lags`", "given")
    if not dataset.layout.times:
        raise GcorError("`lags` needs a time, and none was found. Name it with `time`, or use `time='row'`.")
    if most > MOST_LAGS or pairs * (2 * most + 1) > MOST_LAGGED_PAIRS:
        raise GcorError(
            f"`lags` can be at most {MOST_LAGS:,}, and pairs times lags at most {MOST_LAGGED_PAIRS:,}. "
            "Use fewer, or `target`."
        )
    dataset.table.executor.budget.require(PAIR_BYTES * pairs * (2 * most + 1), "`lags`", "use `target`")


def _moved(
    columns: Sequence[Coded], ks: Sequence[int], steps: Steps, weights: Floats | None, store: Store, lag: int
) -> list[Coded]:
    source = steps.rows_later(lag)

    def levels(own: Levels) -> Levels:
        dtype = code_type(len(own.present) + 1)
        codes = np.append(own.codes[:].astype(dtype, copy=False), dtype.type(len(own.present))).take(source)
        counts = np.bincount(codes, weights, len(own.present) + 1)
        return replace(own, codes=store.keep([codes], len(codes), dtype), counts=counts, has_missing=True)

    return [
        replace(
            own,
            levels={k: levels(own.levels[k]) for k in ks},
            numbers=None,
            view="lag",
            lag=lag,
        )
        for own in columns
    ]
