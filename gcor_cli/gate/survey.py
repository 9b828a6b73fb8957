"""Scoring a table for the gate, on its own or under the pins of a baseline."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from gcor_cli.core import limits
from gcor_cli.core.arrays import Bools, Floats, Ints
from gcor_cli.core.errors import GcorError
from gcor_cli.engine.dataset import Binned, Dataset
from gcor_cli.engine.records import PerPair, best_of
from gcor_cli.engine.scoring import Rung, Scores, map_tiles, score
from gcor_cli.gate.baseline import Baseline, ColumnRecord, PairScores
from gcor_cli.stats.crosstabs import Crosstabs
from gcor_cli.stats.interval import interval
from gcor_cli.stats.margins import Floor
from gcor_cli.stats.measures import level_trend
from gcor_cli.stats.significance import null_moments

FEWEST_ROWS = 30
# In a table this much smaller than its baseline, the pinned k leaves about two rows for each cell.
GREATEST_SHRINKAGE = 25
# The chance that noise alone takes any pair of a table outside its range.
FALSE_ALARM = 0.003


@dataclass(frozen=True, eq=False)
class Noisy(PerPair):
    """The fields of `PairScores`, for a tile."""

    n: Floats
    gcor_adj: Floats
    steady: Floats
    low: Floats
    high: Floats
    direction: Floats


@dataclass(frozen=True, eq=False)
class Survey:
    """Matrices over the binned columns."""

    binned: Binned
    n: Ints
    k: Ints
    score: Floats
    noise: Floats
    """The other fields of `PairScores`, if they were asked for."""

    @classmethod
    def of(cls, binned: Binned, with_noise: bool, like: Baseline | None = None) -> "Survey":
        shape = (len(binned.columns),) * 2
        n, k, scores = np.zeros(shape, np.uint32), np.zeros(shape, np.uint16), np.full(shape, np.nan)
        noise = np.full((4 * with_noise, *shape), np.nan)
        tiles: Iterator[Noisy | Scores] = _with_noise(binned, like) if with_noise else score(binned)
        for pairs in tiles:
            pairs.fill(n, pairs.n)
            pairs.fill(k, pairs.k)
            pairs.fill(scores, pairs.gcor_adj)
            if isinstance(pairs, Noisy):
                for matrix, values in zip(
                    noise, (pairs.steady, pairs.low, pairs.high, pairs.direction), strict=True
                ):
                    pairs.fill(matrix, values)
        return cls(binned, n, k, scores, noise)

    @property
    def varies(self) -> Bools:
        varies = ~np.isin(self.binned.names, self.binned.run.constant)
        return np.outer(varies, varies)

    @property
    def is_judged(self) -> Bools:
        return (self.n >= FEWEST_ROWS) & ~np.isnan(self.score)

    def as_baseline(self) -> Baseline:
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
        pairs = PairScores(self.score, *self.noise).among(order)
        return Baseline(run.n, run.ladder, run.method.missing, run.method.min_support, records, pairs)


def pinned(dataset: Dataset, baseline: Baseline | None) -> Dataset:
    """With the baseline's method and bins, and the kinds that the user set for it."""
    if baseline is None:
        return dataset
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


def make_baseline(dataset: Dataset, like: Baseline | None = None) -> Baseline:
    wanted, dataset = dataset.selected(), pinned(dataset, like)
    limits.require_columns(len(wanted), limits.MAX_LISTED_COLUMNS, "a baseline", "`exclude`")
    binned = dataset.binned(wanted) if like else dataset.for_pairs(wanted)
    require_rows(binned.run.n, like)
    baseline = Survey.of(binned, True, like).as_baseline()
    if like is None and len(baseline.used) < 2:
        label = dataset.table.sheet.label
        raise GcorError(f"A baseline needs two columns that vary, and {label} has {len(baseline.used)}.")
    return replace(baseline, run=binned.run)


def require_rows(rows: int, baseline: Baseline | None = None) -> None:
    fewest = max(FEWEST_ROWS, baseline.n // GREATEST_SHRINKAGE if baseline else 0)
    if rows < fewest:
        remedy = " Make the baseline from fewer rows, with `sample`." if fewest > FEWEST_ROWS else ""
        raise GcorError(f"Too few rows to judge: {rows:,}, where {fewest:,} are needed.{remedy}")


def _with_noise(binned: Binned, like: Baseline | None) -> Iterator[Noisy]:

    size = len(binned.columns)
    z = NormalDist().inv_cdf(1 - FALSE_ALARM / max(size * (size - 1), 2))
    # The intervals are too short this far out in the tails when rows are few, as a normal is against a t.
    z *= 1 + min((75 / binned.run.n) ** 2, 0.3)
    # The usual floor is a number of rows, under which a rare level weighs more in a larger table. This one
    # is a share: one cell's, or an eighth of a bin's.
    k = max(binned.run.ladder[:2])
    floor = Floor(np.inf, 1 / (k * min(k, 8)))
    is_ordered = np.array([column.kind != "categorical" for column in binned.columns])

    def reduce(rungs: Iterator[Rung]) -> Noisy:
        noisy = [_noisy(*rung, floor, z, is_ordered) for rung in rungs]
        best, steadiest = (
            best_of(noisy, lambda pairs: pairs.gcor_adj),
            best_of(noisy, lambda pairs: pairs.steady),
        )
        return replace(steadiest, gcor_adj=best.gcor_adj, k=best.k)

    return map_tiles(binned, reduce, scan_rows=like.n if like else None)


def _noisy(pairs: PerPair, tabs: Crosstabs, floor: Floor, z: float, is_ordered: Bools) -> Noisy:
    floored = Crosstabs(tabs.cells, tabs.sides, floor, tabs.drops_missing)
    steady, (low, high) = floored.adjusted.gcor(), interval(floored, null_moments(floored), z)
    # With only a few rows outside one level, a single row can decide the score.
    varying_rows = np.minimum(*(side.n - side.counts.max(axis=1) for side in (tabs.x, tabs.y)))
    is_judged = (varying_rows >= FEWEST_ROWS / 3) & (tabs.n >= FEWEST_ROWS) & ~np.isnan(steady)
    return Noisy(
        **vars(pairs),
        n=tabs.n,
        gcor_adj=tabs.adjusted.gcor(),
        steady=np.where(is_judged, steady, np.nan),
        low=np.where(is_judged, low, 0),
        high=np.where(is_judged, high, 1),
        direction=np.where(
            is_ordered[pairs.x] & is_ordered[pairs.y], _direction(tabs.without_missing(), z), 0
        ),
    )


def _direction(tabs: Crosstabs, z: float) -> Floats:
    """The sign of the rank correlation, where that is beyond noise and is most of the relation."""
    trend = level_trend(tabs)
    is_monotone = (np.abs(trend) * np.sqrt(tabs.n) > z) & (2 * np.abs(trend) > tabs.adjusted.gcor())
    return np.where(is_monotone, np.sign(trend), 0)
