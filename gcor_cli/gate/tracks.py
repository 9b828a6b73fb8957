"""A statistic through the baseline's batches and those that were judged, for a finding to show."""

from collections.abc import Sequence

import numpy as np

from gcor_cli.core.arrays import Floats
from gcor_cli.gate.baseline.model import Baseline, Record
from gcor_cli.gate.calendar import PERIODS
from gcor_cli.gate.results import History, Point
from gcor_cli.gate.series import ROWS, Key
from gcor_cli.gate.statistics import STATISTICS
from gcor_cli.gate.yardstick import Held


def batch_names(baseline: Baseline) -> list[str]:
    period = PERIODS[baseline.period or "day"]
    return [
        batch.name or (f"batch {at}" if batch.time is None or batch.is_part else period.label(batch.time))
        for at, batch in enumerate(baseline.batches, start=1)
    ]


def rows_of(record: Record) -> list[int]:
    return [int(rows) for rows in np.nan_to_num(_all_values(ROWS, record))]


def past_points(key: Key, record: Record, baseline: Baseline) -> list[Point]:
    names = batch_names(baseline)[len(baseline.batches) - len(record) :]
    aside = record.aside.get(key, np.full(len(record), np.nan))
    return [
        Point(name, _finite(value), None, None, batch.has_failed and not np.isnan(own))
        for name, value, own, batch in zip(
            names, _all_values(key, record), aside, baseline.batches[-len(record) :], strict=False
        )
    ]


def judged_points(key: Key, held: Held, labels: Sequence[str]) -> list[Point]:
    at = held.keys.index(key)
    rows = zip(labels, *(own[at] for own in (held.excess, held.values, held.low, held.high)), strict=True)
    return [
        Point(label, _finite(value), _finite(low), _finite(high), bool(excess > 1))
        for label, excess, value, low, high in rows
    ]


def history_of(
    key: Key, record: Record, low: float | None, high: float | None, value: float, track: Sequence[Point]
) -> History:
    statistic, learned = STATISTICS[key.statistic], [*map(_finite, record.series.get(key, ()))]
    return History(
        statistic.title, learned, _finite(low), _finite(high), value, bool(statistic.reveals), track
    )


def _all_values(key: Key, record: Record) -> Floats:
    never = np.full(len(record), np.nan)
    return np.asarray(
        np.fmin.reduce([own.get(key, never) for own in (record.series, record.aside, record.earlier)])
    )


def _finite(number: float | None) -> float | None:
    return float(number) if number is not None and np.isfinite(number) else None
