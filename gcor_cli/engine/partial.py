"""Correlations: plain ones, or within strata partial ones (docs/method.md, "A third column")."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from gcor_cli.core.arrays import Floats, Ints, ratio
from gcor_cli.core.errors import GcorError
from gcor_cli.core.options import Measure
from gcor_cli.engine.binned import Binned
from gcor_cli.engine.correlation import Numbers, Ranked, can_rank, pearson, spearman
from gcor_cli.read import Pieces

CORRELATIONS: tuple[Measure, ...] = ("pearson", "spearman")
# Rounding leaves no more than this share of the spread of a column that is wholly accounted for.
NOTHING_LEFT = 1e-9


def can_correlate(binned: Binned, measure: Measure) -> bool:
    """Ranks and strata need whole columns."""
    return (measure == "pearson" and not binned.strata) or can_rank(binned.numbers, binned.executor)


def correlations(binned: Binned, measure: Measure, x: Ints, y: Ints) -> Floats:
    """For each pair (x, y). NaN unless both are numeric and vary."""
    numbers, executor, strata, weights = binned.numbers, binned.executor, binned.strata, binned.weights
    if not can_correlate(binned, measure):
        raise GcorError(
            f"The columns that `measure={measure!r}` needs do not fit in memory. "
            "Raise `memory`, or use `sample` or fewer `columns`."
        )
    if strata is None:
        return (pearson if measure == "pearson" else spearman)(numbers, x, y, executor)
    given = [(own.numbers, levels) for own in binned.given for levels in list(own.levels.values())[:1]]
    used = {*x.tolist(), *y.tolist()}

    def values(column: Numbers) -> Floats:
        whole, (centre, scale) = column.pieces.whole(), column.centre_and_scale
        if measure == "spearman":
            return np.where(whole.is_null().to_numpy(), np.nan, Ranked.of(whole, weights).ranks)
        return np.asarray((whole.cast(pl.Float64).to_numpy() - centre) * scale)

    def partial(_: None) -> Floats:
        codes, weighed = strata.codes[:], None if weights is None else Pieces.of(pl.Series(weights))
        slopes = [values(own) if own else fine.codes[:] * 1.0 for own, fine in given if fine.is_ordered]
        left = [
            Numbers(Pieces.of(pl.Series(residuals(values(own), slopes, codes, weights))), (), weighed)
            if own and at in used
            else None
            for at, own in enumerate(numbers)
        ]
        return pearson(left, x, y, executor)

    [found] = executor.map(partial, [None], lambda _: [strata.codes, *(fine.codes for _, fine in given)])
    return found


def residuals(values: Floats, slopes: Sequence[Floats], strata: Ints, weights: Floats | None) -> Floats:
    """Less each stratum's own least-squares fit on the `slopes`. Gaps and infinities become NaN."""
    is_known = np.asarray(np.isfinite(np.stack([values, *slopes])).all(axis=0))
    bases: list[Floats] = [is_known * 1.0]
    own = bases[0] if weights is None else bases[0] * weights
    for series in (*slopes, values):
        left = np.where(is_known, series, 0)
        spread = np.abs(left).max()
        for base in bases:
            fit = (np.bincount(strata, own * base * other).astype(np.float64) for other in (left, base))
            left = left - base * ratio(next(fit), next(fit), 0)[strata]
        bases.append(np.where(np.abs(left) > NOTHING_LEFT * spread, left, 0))
    return np.where(is_known, bases[-1], np.nan)
