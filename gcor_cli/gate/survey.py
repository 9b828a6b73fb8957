"""Scoring a table for the gate, on its own or under the pins of a baseline."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from gcor_cli.arrays import Fields, Floats
from gcor_cli.encode import Encoded, Plan
from gcor_cli.errors import GcorError
from gcor_cli.gate.baseline import Baseline, ColumnRecord, PairScores
from gcor_cli.measure import Scores, interval, level_trend, null_moments
from gcor_cli.measure.margins import Floor
from gcor_cli.progress import Progress
from gcor_cli.read import Table
from gcor_cli.score import Rung, best_of, score_pairs
from gcor_cli.settings import Options, Settings

FEWEST_ROWS = 30
# In a table this much smaller than its baseline, the pinned k leaves about two rows for each cell.
GREATEST_SHRINKAGE = 25
# The chance that noise alone takes any pair of a table outside its range.
FALSE_ALARM = 0.003


@dataclass(frozen=True, eq=False)
class Survey:
    """Matrices over the encoded columns."""

    encoded: Encoded
    fields: dict[str, Floats]

    def as_baseline(self) -> Baseline:
        run, coded = self.encoded.run, self.encoded.columns
        forced = self.encoded.forced
        records = [ColumnRecord(s.name, None, s.reason, s.name in forced, 0, run.n, []) for s in run.skipped]
        for column in coded:
            levels = column.rungs[0]
            present = levels.counts[: levels.size - levels.has_missing]
            records.append(
                ColumnRecord(
                    name=column.name,
                    kind=column.kind,
                    status="constant" if column.name in run.constant else "used",
                    forced=column.name in forced,
                    missing=run.n - int(present.sum()),
                    commonest=int(
                        (present if run.settings.missing == "pairwise" else levels.counts).max(initial=0)
                    ),
                    bins=[] if column.kind == "categorical" else present.tolist(),
                )
            )
        records.sort(key=lambda record: record.name)
        position = {name: index for index, name in enumerate(self.encoded.names)}
        order = np.array([position[record.name] for record in records if record.is_used], np.intp)
        pairs = PairScores(*(self.fields[name] for name in PairScores._fields)).among(order)
        return Baseline(run.n, run.ladder, run.settings.missing, run.settings.min_support, records, pairs)


def pinned_settings(options: Options, baseline: Baseline | None) -> Settings:
    if baseline is None:
        return Settings(**options)
    for name, value in baseline.pinned.items():
        if options.get(name) not in (None, value):
            flag = "-k" if name == "k" else f"--{name.replace('_', '-')}"
            raise GcorError(f"The baseline pins {flag} {value}. Drop {flag}, or make a new baseline with it.")
    return replace(Settings(**options), **baseline.pinned)


def pinned_table(table: Table, baseline: Baseline | None) -> Table:
    """With the kinds that the user set for the baseline."""
    forced = {c.name: c.kind for c in baseline.columns if c.forced and c.kind} if baseline else {}
    return replace(table, forced={**forced, **table.forced})


def plan_for(settings: Settings, baseline: Baseline | None) -> Plan:
    if baseline is None:
        return Plan.usual(settings)
    return Plan(
        ladder=lambda rows: list(baseline.ladder),
        bins={column.name: column.bins for column in baseline.columns if len(column.bins) > 1},
        # A smaller sample has fewer repeats, which does not make a column an identifier.
        never_identifiers=frozenset(baseline.used),
    )


def require_rows(rows: int, baseline: Baseline | None = None) -> None:
    fewest = max(FEWEST_ROWS, baseline.n // GREATEST_SHRINKAGE if baseline else 0)
    if rows < fewest:
        remedy = " Make the baseline from fewer rows, with --sample." if fewest > FEWEST_ROWS else ""
        raise GcorError(f"Too few rows to judge: {rows:,}, where {fewest:,} are needed.{remedy}")


def survey(
    encoded: Encoded, progress: Progress, with_noise: bool, baseline: Baseline | None = None
) -> Survey:
    size = len(encoded.columns)
    noise_names = PairScores._fields[1:] if with_noise else ()
    fields: Fields = {name: np.full((size, size), np.nan) for name in ("score", *noise_names)}
    fields |= {"n": np.zeros((size, size), np.uint32), "k": np.zeros((size, size), np.uint16)}
    z = NormalDist().inv_cdf(1 - FALSE_ALARM / max(size * (size - 1), 2))
    # The intervals are too short this far out in the tails when rows are few, as a normal is against a t.
    z *= 1 + min((75 / encoded.run.n) ** 2, 0.3)
    # The usual floor is a number of rows, under which a rare level weighs more in a larger table. This one
    # is a share: one cell's, or an eighth of a bin's.
    k = max(encoded.run.ladder[:2])
    floor = Floor(np.inf, 1 / (k * min(k, 8)))
    is_ordered = np.array([column.kind != "categorical" for column in encoded.columns])

    def fields_of(scores: Scores) -> Fields:
        x, y = scores.tile.x, scores.tile.y
        found: Fields = {"x": x, "y": y, "n": scores.n, "score": scores.adjusted.gcor()}
        if with_noise:
            found |= _noise(scores.with_floor(floor), z)
            found["direction"] = np.where(
                is_ordered[x] & is_ordered[y], _direction(scores.without_missing(), z), 0
            )
        return found

    def reduce(rungs: Sequence[Rung]) -> Fields:
        steadiest = best_of(rungs, "steady") if with_noise else {}
        return best_of(rungs, "score") | {name: steadiest[name] for name in noise_names}

    for found in score_pairs(encoded, None, fields_of, reduce, progress, baseline.n if baseline else None):
        for name, matrix in fields.items():
            matrix[found["x"], found["y"]] = matrix[found["y"], found["x"]] = found[name]
    return Survey(encoded, fields)


def _noise(scores: Scores, z: float) -> Fields:
    steady, (low, high) = scores.adjusted.gcor(), interval(scores, null_moments(scores), z)
    # With only a few rows outside one level, a single row can decide the score.
    varying_rows = np.minimum(*(side.n - side.counts.max(axis=1) for side in (scores.x, scores.y)))
    is_judged = (varying_rows >= FEWEST_ROWS / 3) & (scores.n >= FEWEST_ROWS) & ~np.isnan(steady)
    return {
        "steady": np.where(is_judged, steady, np.nan),
        "low": np.where(is_judged, low, 0),
        "high": np.where(is_judged, high, 1),
    }


def _direction(scores: Scores, z: float) -> Floats:
    """The sign of the rank correlation, where that is beyond noise and is most of the relation."""
    trend = level_trend(scores)
    is_monotone = (np.abs(trend) * np.sqrt(scores.n) > z) & (2 * np.abs(trend) > scores.adjusted.gcor())
    return np.where(is_monotone, np.sign(trend), 0)
