"""Everything about one pair."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import isfinite, prod
from typing import Any

import numpy as np
import polars as pl

from gcor_cli.analyses.pairs import Query, rank
from gcor_cli.core.arrays import Floats, ratio
from gcor_cli.core.errors import GcorError
from gcor_cli.core.frozen import frozen
from gcor_cli.core.options import Measure, Method
from gcor_cli.core.result import Document, Result
from gcor_cli.engine.binned import Binned
from gcor_cli.engine.correlation import straight_line
from gcor_cli.engine.count import MANY_CATEGORIES
from gcor_cli.engine.dataset import Dataset
from gcor_cli.engine.grids import OVERVIEW_LEVELS, Grid, arranged, axes, grids
from gcor_cli.engine.levels.ladders import ladder_for_ranking
from gcor_cli.engine.partial import CORRELATIONS, can_correlate, correlations
from gcor_cli.engine.run import Run
from gcor_cli.engine.score.passes import SCAN_CELL_ROWS, map_tiles
from gcor_cli.stats.adjusted import cell_shares
from gcor_cli.stats.crosstabs import Crosstabs
from gcor_cli.stats.estimate import Estimate
from gcor_cli.stats.measures import MEASURES, estimator_for
lazy from gcor_cli.analyses.over_time import OverTime, over_time

# A dataclass looks up the names in its annotations, and would load them in every run.
type InTime = OverTime | None

GRID_LEVELS = 512
DRIVING_CELLS = 5


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Result):
    run: Run
    pair: Mapping[str, Any]
    """The pair's row, as `pairs` would list it."""
    measures: Mapping[Measure, float | None]
    """Directed ones run from x to y."""
    published: Mapping[str, float | None]
    """gCor and Pred by the published estimator, even if the pair is thin."""
    chance: Mapping[str, float | None]
    """The published scores that unrelated columns with these levels would get."""
    without_missing: Mapping[str, float | None]
    r_squared: float | None
    mse: float | None
    """Of the least-squares line of y on x."""
    grid: Grid
    overview: Grid
    """The grid with levels merged until it fits a screen."""
    cells: pl.DataFrame
    """The cells that add most to the adjusted gCor."""
    across_k: pl.DataFrame
    trend: float | None
    """The rank correlation of its levels."""
    over_time: InTime = None
    """None unless the rows are in time or in units."""
    is_detailed: bool = False
    """Whether a terminal also shows the cells, the other measures and the scores across k."""

    def heading(self) -> str:
        x, y, score = (self.pair[name] for name in ("x", "y", "gcor_adj"))
        return f"{x!r} and {y!r}, adjusted gCor {'–' if score is None else f'{score:.3f}'}"

    def document(self) -> Document:
        scores = ("measures", "published", "chance", "without_missing", "r_squared", "mse")
        return {
            **self.pair,
            **{name: getattr(self, name) for name in scores},
            **{name: getattr(self.grid, name) for name in ("x_labels", "y_labels", "counts")},
            "cells": self.cells,
            "across_k": self.across_k,
            "over_time": self.over_time and self.over_time.document(),
        }

    def to_polars(self) -> pl.DataFrame:
        """A row for each cell."""
        grid = self.grid
        labels = pl.DataFrame(list(product(grid.x_labels, grid.y_labels)), {"x": str, "y": str}, orient="row")
        numbers = {"count": grid.counts.ravel(), "expected": grid.expected.ravel(), "lift": grid.lift.ravel()}
        return labels.hstack(pl.DataFrame(numbers, nan_to_null=True))


def explain_pair(dataset: Dataset, x: str, y: str, lags: int | None = None) -> Explanation:
    wanted = [dataset.find(name, "explain") for name in (x, y)]
    if wanted[0] == wanted[1]:
        raise GcorError("explain needs two different columns.")
    # On the rows that `pairs` has, where deletion is casewise.
    dataset = dataset.over(dataset.selected(*wanted, *dataset.given))
    binned = _with_identifiers_in_order(
        dataset.binned(wanted, _ks_to_compare, ["order"]), wanted
    ).with_design()
    for name in wanted:
        binned.position(name, "explain")
    own = binned.on(ladder_for_ranking)
    pair = (listed := rank(own, Query())).table.row(0, named=True)
    chosen, numbers, executor = binned.at([pair["k"]]), binned.numbers, binned.executor
    tabs = _crosstabs(chosen if dataset.method.k == "scan" else own)
    measures = {name: _measure(tabs, name, dataset.method) for name in MEASURES}
    for name in CORRELATIONS:
        if can_correlate(binned, name):
            measures[name] = _defined(correlations(binned, name, np.array([0]), np.array([1]))[0])
    left, right = (None, None) if binned.strata else numbers
    r_squared, mse = map(_defined, straight_line(left, right, executor)) if left and right else (None, None)
    full, overview = _grid(chosen, GRID_LEVELS), _grid(chosen, OVERVIEW_LEVELS)
    names = wanted[0], wanted[1]
    _, kx, ky, *_ = tabs.plugin
    chance, present = (
        Estimate.symmetric(
            tabs.pool(ratio((tabs.tables.kx - 1) * (tabs.tables.ky - 1), tabs.table_rows - 1, np.nan)), kx, ky
        ),
        _crosstabs(chosen).without_missing(),
    )
    return Explanation(
        run=own.run,
        pair=pair,
        measures=measures,
        published=_three_scores(tabs.plugin),
        chance=_three_scores(chance),
        without_missing={"n": round(present.n[0]), "gcor_adj": _defined(present.adjusted.gcor()[0])},
        r_squared=r_squared,
        mse=mse,
        grid=full,
        overview=overview,
        cells=_driving_cells(full, chosen),
        across_k=_across_k(binned, pair["k"]),
        trend=_defined(listed.trends[0, 0]),
        over_time=over_time(dataset, binned, [names], lags).get(names) if binned.run.design or lags else None,
    )


def _with_identifiers_in_order(binned: Binned, wanted: Sequence[str]) -> Binned:
    """An identifier's values say nothing, but their order may, as when a leak is being explained."""
    columns, run = {column.name: column for column in (*binned.columns, *binned.variants)}, binned.run
    notes = [
        f"{column.name!r} is an identifier, so it is binned in its sorted order."
        for column in binned.variants
    ]
    run = replace(
        run, skipped=[own for own in run.skipped if own.name not in columns], notes=[*run.notes, *notes]
    )
    return replace(binned, run=run, columns=[columns[name] for name in wanted if name in columns])


@frozen
class _GridOverStrata(Grid):
    within: Floats

    @property
    def expected(self) -> Floats:
        """The counts under independence within each stratum."""
        return self.within


def _grid(binned: Binned, most: int) -> Grid:
    sides = axes(binned, min(most, MANY_CATEGORIES) if binned.strata else most)
    [grid] = grids(binned, sides, [(0, 1)])
    if not binned.strata:
        return arranged(grid, *sides) if most == OVERVIEW_LEVELS else grid
    merged = [
        replace(own, levels={binned.run.k: side.levels})
        for own, side in zip(binned.columns, sides, strict=True)
    ]
    tabs = _crosstabs(replace(binned, columns=merged))
    x, y = (side.by_pair(side.counts) for side in tabs.sides)
    height, width = grid.counts.shape
    return _GridOverStrata(
        **vars(grid), within=(ratio(x, tabs.table_rows[:, None], 0).T @ y)[:height, :width]
    )


def _three_scores(estimate: Estimate) -> dict[str, float | None]:
    scores = {"gcor": estimate.gcor(), "pred_xy": estimate.pred_xy(), "pred_yx": estimate.pred_yx()}
    return {name: _defined(values[0]) for name, values in scores.items()}


def _ks_to_compare(rows: int, method: Method) -> list[int]:
    """The run's own values of k first, then a spread of others."""
    others = [
        k for k in (2, 3, 4, 8, 16, 32, 64, 256, 1024, 4096) if k <= max(4, rows // 20) and not method.given
    ]
    return [*ladder_for_ranking(rows, method), *others]


def _crosstabs(binned: Binned) -> Crosstabs:
    """Of the second column given the first, at the first k."""
    [(_, tabs)] = map_tiles(binned, next, target=1)
    return tabs


def _measure(tabs: Crosstabs, name: Measure, method: Method) -> float | None:
    applies = method if method.estimator in MEASURES[name].estimators else replace(method, estimator="auto")
    return _defined(MEASURES[name].forward(tabs, tabs.estimate(estimator_for(name, applies)))[0])


def _across_k(binned: Binned, own_k: int) -> pl.DataFrame:
    """Leaves out a k that changes nothing, or that the table cannot support."""
    by_cells: dict[int, int] = {}
    for k in sorted({*binned.run.ladder, own_k}):
        cells = prod(levels.size for levels in binned.levels(k))
        if k == own_k or (cells not in by_cells and (k <= 4 or cells * SCAN_CELL_ROWS <= binned.run.n)):
            by_cells[cells] = k
    rows = []
    for k in by_cells.values():
        tabs = _crosstabs(binned.at([k]))
        scores = tabs.plugin.gcor(), tabs.adjusted.gcor(), tabs.adjusted.pred_xy(), tabs.adjusted.pred_yx()
        rows.append([k, *(_defined(values[0]) for values in scores)])
    schema = dict.fromkeys(("gcor", "gcor_adj", "pred_xy_adj", "pred_yx_adj"), pl.Float64)
    return pl.DataFrame(rows, {"k": pl.Int64, **schema}, orient="row")


def _driving_cells(table: Grid, binned: Binned) -> pl.DataFrame:
    counts, expected = table.counts, table.expected
    gaps = [levels.has_missing and not binned.run.method.drops_missing for levels in binned.levels()]
    # Cells that are summed over strata do not show what drives each of them.
    shares = cell_shares(counts, expected, *gaps) * (binned.strata is None)
    largest = np.argsort(-shares.round(12), axis=None, kind="stable")[
        : min(DRIVING_CELLS, np.count_nonzero(shares))
    ]
    i, j = np.unravel_index(largest, counts.shape)
    return pl.DataFrame(
        {
            "x": pl.Series([table.x_labels[level] for level in i.tolist()], dtype=pl.String),
            "y": pl.Series([table.y_labels[level] for level in j.tolist()], dtype=pl.String),
            "count": counts[i, j],
            "expected": expected[i, j],
            "lift": table.lift[i, j],
            "share": shares[i, j],
        }
    )


def _defined(value: float) -> float | None:
    return float(value) if isfinite(value) else None
