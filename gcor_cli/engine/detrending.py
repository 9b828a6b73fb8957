"""Columns less their trend, so that `given` a time has something left to measure (docs/time.md)."""

from dataclasses import replace

import numpy as np
import polars as pl

from gcor_cli.core.arrays import Floats, Ints
from gcor_cli.engine.binned import Binned, Coded
from gcor_cli.engine.design.steps import rounded
from gcor_cli.engine.design.weights import Weights
from gcor_cli.engine.levels.binning import discretize
from gcor_cli.engine.levels.levels import Levels
from gcor_cli.engine.partial import residuals
from gcor_cli.read import Column, Pieces

ROW_BYTES = 100
# Fewer values than this are steps, and no curve.
FEWEST_VALUES = 20
# A column has a trend if a curve in each stratum takes this share of its variance there. If one more degree
# takes this share of the rest, it is all trend.
TREND, ALL_TREND = 0.25, 0.5


def detrended(fine: Binned, time: Pieces, strata: Levels, weights: Weights | None) -> Binned:
    """Each column that has a trend becomes its distance from a parabola in each stratum."""
    executor, k = fine.executor, fine.run.k
    store, rows = executor.store, len(strata.codes)
    executor.budget.require(ROW_BYTES * rows * executor.budget.workers, "`given` a time", "use `sample`")

    def without_trend(column: Coded) -> Levels | None:
        assert column.numbers
        values = column.numbers.pieces.whole().cast(pl.Float64).to_numpy()
        when = time.whole().to_physical().cast(pl.Float64).to_numpy()
        left = _left(values, when, strata.codes[:], weights.values if weights else None)
        if left is None:
            return None
        pieces = Pieces.of(pl.Series(left, nan_to_null=True))
        own = Column(column.name, "numeric", pl.Float64(), pieces, pieces, store)
        return discretize(own, rows, [k], (), weights)[0]

    curves = [own for own in fine.columns if own.numbers and own.levels[k].size > FEWEST_VALUES]
    found = dict(
        zip(
            [own.name for own in curves],
            executor.map(without_trend, curves, lambda _: [strata.codes]),
            strict=True,
        )
    )
    return replace(
        fine,
        columns=[
            replace(own, levels={k: new}) if (new := found.get(own.name)) else own for own in fine.columns
        ],
    )


def _left(values: Floats, when: Floats, strata: Ints, weights: Floats | None) -> Floats | None:
    def less(*slopes: Floats) -> tuple[Floats, float]:
        left = residuals(values, slopes, strata, weights)
        return left, float(np.nansum(left**2))

    when = residuals(when, [], strata, weights)
    whole, (left, squares) = less()[1], less(when, when**2)
    if not squares or squares > (1 - TREND) * whole or less(when, when**2, when**3)[1] < ALL_TREND * squares:
        return None
    return rounded(left, values)
