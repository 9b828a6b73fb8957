"""Every measure, by name."""

from collections.abc import Callable

import numpy as np

from gcor_cli.core.arrays import Floats, ratio
from gcor_cli.core.errors import GcorError
from gcor_cli.core.frozen import frozen
from gcor_cli.core.options import Estimator, Measure, Method
from gcor_cli.stats.crosstabs import Crosstabs
from gcor_cli.stats.estimate import Estimate, contingency
from gcor_cli.stats.explained import explained_xy, explained_yx
from gcor_cli.stats.margins import Side
from gcor_cli.stats.rho import rho

Formula = Callable[[Crosstabs, Estimate], Floats]


@frozen
class Definition:
    title: str
    forward: Formula
    backward: Formula | None = None
    """From y to x, if the measure has a direction."""
    diagonal: float | None = 1
    """None where it is the measure of a column against itself."""
    estimators: tuple[Estimator, ...] = ("plugin",)
    """Those that apply. `auto` means the first, so a textbook measure keeps its textbook value."""


def _cramers_v(excess: Floats, kx: Floats, ky: Floats) -> Floats:
    return np.sqrt(np.minimum(ratio(excess, np.maximum(np.minimum(kx, ky) - 1, 0), np.nan), 1))


def _cramers_v_corrected(tabs: Crosstabs, estimate: Estimate) -> Floats:
    """Bergsma (2013)."""
    excess, kx, ky, *_ = estimate
    rows = np.maximum(tabs.n - 1, 1)
    unbiased = np.maximum(excess - (kx - 1) * (ky - 1) / rows, 0)
    return _cramers_v(unbiased, kx - (kx - 1) ** 2 / rows, ky - (ky - 1) ** 2 / rows)


def _count_logs(counts: Floats) -> Floats:
    terms = np.where(counts > 0, counts, 1)
    np.log(terms, out=terms)
    terms *= counts
    return terms


def _entropy(count_logs: Floats, n: Floats) -> Floats:
    return ratio(_count_logs(n) - count_logs, n, np.nan)


def _level_entropy(side: Side) -> Floats:
    return side.by_pair(_entropy(_count_logs(side.counts).sum(axis=1), side.counts.sum(axis=1)))


def _mutual_information(tabs: Crosstabs, estimate: Estimate) -> Floats:
    x, y, cells = tabs.x, tabs.y, tabs.cells
    in_x, in_y = (side.by_pair(np.sign(side.counts)) for side in tabs.sides)
    joint = _entropy(cells.total(_count_logs(cells.counts), in_x, in_y), tabs.table_rows)
    information = tabs.pool(_level_entropy(x) + _level_entropy(y) - joint)
    return np.where(estimate.excess == 0, 0, np.maximum(information, 0))


def _uncertainty(tabs: Crosstabs, estimate: Estimate, predicted: Side) -> Floats:
    return np.minimum(ratio(_mutual_information(tabs, estimate), tabs.pool(_level_entropy(predicted)), 1), 1)


def _not_from_the_table(tabs: Crosstabs, estimate: Estimate) -> Floats:
    return np.full_like(tabs.n, np.nan)


ANY: tuple[Estimator, ...] = ("auto", "plugin", "corrected", "adjusted")
OF_PSI: tuple[Estimator, ...] = ("plugin", "corrected", "adjusted")

MEASURES: dict[Measure, Definition] = {
    "gcor": Definition("gCor", lambda _, e: e.gcor(), estimators=ANY),
    "pred": Definition("Pred", lambda _, e: e.pred_xy(), lambda _, e: e.pred_yx(), estimators=ANY),
    "distance": Definition("Distance", lambda _, e: np.sqrt(1 - e.gcor() ** 2), diagonal=0, estimators=ANY),
    "explained": Definition(
        "Explained share",
        lambda s, _: explained_xy(s),
        lambda s, _: explained_yx(s),
        estimators=("adjusted",),
    ),
    "rho": Definition("rho", lambda _, e: rho(e.excess, e.kx, e.ky), estimators=("adjusted",)),
    "psi": Definition("ψ", lambda _, e: 1 + e.excess, diagonal=None, estimators=OF_PSI),
    "chi2": Definition("χ²", lambda s, e: s.n * e.excess, diagonal=None, estimators=OF_PSI),
    "contingency": Definition(
        "Contingency", lambda _, e: contingency(e.excess), diagonal=None, estimators=OF_PSI
    ),
    "cramers-v": Definition("Cramér's V", lambda _, e: _cramers_v(e.excess, e.kx, e.ky), estimators=OF_PSI),
    "cramers-v-corrected": Definition("Cramér's V, corrected", _cramers_v_corrected),
    "mutual-information": Definition("Mutual information, nats", _mutual_information, diagonal=None),
    "uncertainty": Definition(
        "Uncertainty coefficient",
        lambda s, e: _uncertainty(s, e, s.y),
        lambda s, e: _uncertainty(s, e, s.x),
    ),
    "linfoot": Definition(
        "Linfoot", lambda s, e: np.sqrt(-np.expm1(-2 * _mutual_information(s, e))), diagonal=None
    ),
    "pearson": Definition("Pearson", _not_from_the_table),
    "spearman": Definition("Spearman", _not_from_the_table),
}
UNBOUNDED = ("psi", "chi2", "mutual-information")


def estimator_for(measure: Measure, method: Method) -> Estimator:
    estimators = MEASURES[measure].estimators
    if method.estimator == "auto":
        return method.estimator_in_use if "auto" in estimators else estimators[0]
    if method.estimator not in estimators:
        raise GcorError(f"`estimator={method.estimator!r}` does not apply to `measure={measure!r}`.")
    return method.estimator
