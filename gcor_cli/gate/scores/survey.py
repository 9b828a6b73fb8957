"""Scoring a table for the gate, on its own or under the pins of a baseline."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from statistics import NormalDist

import numpy as np

from gcor_cli.core import limits
from gcor_cli.core.arrays import Bools, Floats
from gcor_cli.core.errors import GcorError
from gcor_cli.core.frozen import frozen
from gcor_cli.engine.binned import Binned
from gcor_cli.engine.dataset import Dataset
from gcor_cli.engine.run import Run
from gcor_cli.engine.score.passes import Rung, map_tiles
from gcor_cli.engine.score.records import PerPair, best_of
from gcor_cli.gate.scores.snapshot import ColumnRecord, PairScores, Snapshot, require_room
from gcor_cli.gate.series import FEWEST_ROWS
from gcor_cli.stats.crosstabs import Crosstabs, Statistic
from gcor_cli.stats.estimate import Estimate, snapped
from gcor_cli.stats.interval import signal_bounds
from gcor_cli.stats.trends import level_trend

# In a table this much smaller than its baseline, the pinned k leaves about two rows for each cell.
GREATEST_SHRINKAGE = 25
# The chance that noise alone takes any pair of a table outside its range.
FALSE_ALARM = 0.003


@frozen
class Noisy(PerPair):
    """The fields of `PairScores`, for a tile."""

    gcor_adj: Floats
    steady: Floats
    low: Floats
    high: Floats
    direction: Floats


@frozen
class Survey:
    """Matrices over the binned columns."""

    binned: Binned
    has_fixed_floor: bool
    pairs: PairScores

    @classmethod
    def of(cls, binned: Binned, like: Snapshot | None = None) -> Survey:
        matrices = np.full((len(PairScores._fields), *(len(binned.columns),) * 2), np.nan)
        for pairs in _with_noise(binned, like):
            fields = (pairs.gcor_adj, pairs.steady, pairs.low, pairs.high, pairs.direction)
            for matrix, values in zip(matrices, fields, strict=True):
                pairs.fill(matrix, values)
        return cls(binned, bool(like and like.has_fixed_floor), PairScores(*matrices))

    @cached_property
    def snapshot(self) -> Snapshot:
        run, forced = self.binned.run, self.binned.dataset.table.forced
        records = [ColumnRecord(s.name, None, s.reason, s.name in forced, 0, run.n, []) for s in run.skipped]
        for column, levels in zip(self.binned.columns, self.binned.levels(), strict=True):
            present = levels.present
            records.append(
                ColumnRecord(
                    name=column.name,
                    kind=column.kind,
                    status="constant" if column.name in run.constant else "used",
                    forced=column.name in forced,
                    missing=run.n - int(present.sum()),
                    commonest=int((present if run.method.drops_missing else levels.counts).max(initial=0)),
                    bins=[] if column.kind == "categorical" else present.tolist(),
                )
            )
        records.sort(key=lambda record: record.name)
        position = {name: index for index, name in enumerate(self.binned.names)}
        order = np.array([position[record.name] for record in records if record.is_used], np.intp)
        places = np.stack(np.triu_indices(len(order), 1), axis=1)
        x, y = order[places.T]
        numbers = np.stack([matrix[x, y] for matrix in self.pairs], axis=1)
        method = run.method
        return Snapshot(
            self.has_fixed_floor,
            run.n,
            run.ladder,
            method.missing,
            method.min_support,
            records,
            places,
            numbers,
        )


def _pinned(dataset: Dataset, baseline: Snapshot) -> Dataset:
    """With the baseline's method and bins, and the kinds that the user set for it."""
    forced = {column.name: column.kind for column in baseline.columns if column.forced and column.kind}
    return replace(
        dataset,
        table=replace(dataset.table, forced={**forced, **dataset.table.forced}),
        method=baseline.pin(dataset.method, dataset.chosen),
        ladder=lambda rows, method: baseline.ladder,
        bins={column.name: column.bins for column in baseline.columns if len(column.bins) > 1},
        # A smaller sample has fewer repeats, which does not make a column an identifier.
        never_identifiers=frozenset(baseline.used),
    )


def take_snapshot(dataset: Dataset) -> tuple[Snapshot, Run]:
    binned = dataset.binned(dataset.selected())
    require_rows(binned.run.n)
    return Survey.of(binned).snapshot, binned.run


def survey_like(dataset: Dataset, like: Snapshot) -> Survey:
    wanted = dataset.selected()
    limits.require_columns(len(wanted), limits.MAX_LISTED_COLUMNS, "a comparison", "`exclude`")
    require_room(dataset.table.executor.budget, max(len(wanted), len(like.used)), is_comparison=True)
    binned = _pinned(dataset, like).binned(wanted)
    require_rows(binned.run.n, like)
    return Survey.of(binned, like)


def require_rows(rows: int, baseline: Snapshot | None = None) -> None:
    fewest = max(FEWEST_ROWS, baseline.n // GREATEST_SHRINKAGE if baseline else 0)
    if rows < fewest:
        remedy = " Make the baseline from fewer rows, with `sample`." if fewest > FEWEST_ROWS else ""
        raise GcorError(f"Too few rows to judge: {rows:,}, where {fewest:,} are needed.{remedy}")


def _with_noise(binned: Binned, like: Snapshot | None) -> Iterator[Noisy]:
    binned.run.method.refuse("a baseline or a diff", "count", "weight", "given")
    size = len(binned.columns)
    z = NormalDist().inv_cdf(1 - FALSE_ALARM / max(size * (size - 1), 2))
    # The intervals are too short this far out in the tails when rows are few, as a normal is against a t.
    z *= 1 + min((75 / binned.run.n) ** 2, 0.3)
    # The usual floor is a number of rows, under which a rare level weighs more in a larger table. This one
    # is a share: one cell's, or an eighth of a bin's.
    k = max(binned.run.ladder[:2])
    floor = 1 / (k * min(k, 8))
    is_ordered = np.array([column.kind != "categorical" for column in binned.columns])

    def reduce(rungs: Iterator[Rung]) -> Noisy:
        noisy = [_noisy(*rung, floor, z, is_ordered, bool(like and like.has_fixed_floor)) for rung in rungs]
        best, steadiest = (
            best_of(noisy, lambda pairs: pairs.gcor_adj),
            best_of(noisy, lambda pairs: pairs.steady),
        )
        return replace(steadiest, gcor_adj=best.gcor_adj)

    return map_tiles(binned, reduce, scan_rows=like.n if like else None)


def _noisy(
    pairs: PerPair, tabs: Crosstabs, floor: float, z: float, is_ordered: Bools, is_fixed: bool
) -> Noisy:
    floored = Statistic(tabs, lambda side: side.fixed_floor(np.inf, floor))
    estimate = _estimate(floored, signal := floored.phi - floored.chance)
    steady = estimate.gcor()
    low, high = (
        _estimate(floored, bound).gcor() for bound in signal_bounds(floored, signal, estimate.excess, z)
    )
    # With only a few rows outside one level, a single row can decide the score.
    varying_rows = np.minimum(*(side.n - side.counts.max(axis=1) for side in (floored.x, floored.y)))
    is_judged = (varying_rows >= FEWEST_ROWS / 3) & (tabs.n >= FEWEST_ROWS) & ~np.isnan(steady)
    return Noisy(
        **vars(pairs),
        gcor_adj=_score(tabs) if is_fixed else tabs.adjusted.gcor(),
        steady=np.where(is_judged, steady, np.nan),
        low=np.where(is_judged, low, 0),
        high=np.where(is_judged, high, 1),
        direction=np.where(
            is_ordered[pairs.x] & is_ordered[pairs.y], _direction(tabs.without_missing(), z), 0
        ),
    )


def _score(tabs: Crosstabs) -> Floats:
    """The adjusted gCor with one fixed floor."""
    statistic = Statistic(tabs, lambda side: side.fixed_floor(tabs.min_support))
    return _estimate(statistic, statistic.phi - statistic.chance).gcor()


def _estimate(statistic: Statistic, signal: Floats) -> Estimate:
    x, y, chance = statistic.x.support, statistic.y.support, statistic.chance
    most = np.minimum(x, y)
    room = np.where(most - chance > 1e-9 * most, most - chance, np.nan)
    return Estimate.symmetric(most * np.minimum(snapped(signal) / room, 1), 1 + x, 1 + y)


def _direction(tabs: Crosstabs, z: float) -> Floats:
    """The sign of the rank correlation, where that is beyond noise and is most of the relation."""
    trend = level_trend(tabs)
    is_monotone = (np.abs(trend) * np.sqrt(tabs.n) > z) & (2 * np.abs(trend) > _score(tabs))
    return np.where(is_monotone, np.sign(trend), 0)
