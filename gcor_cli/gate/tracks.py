"""A statistic through the baseline's batches and those that were judged, for a finding to show."""

from collections.abc import Sequence

import numpy as np

from gcor_cli.gate.baseline.model import Baseline
from gcor_cli.gate.calendar import PERIODS
from gcor_cli.gate.judge import Ruling
from gcor_cli.gate.results import History, Point
from gcor_cli.gate.statistics import STATISTICS
from gcor_cli.gate.statistics.statistic import Breach


def batch_names(baseline: Baseline) -> list[str]:
    period = PERIODS[baseline.period or "day"]
    return [
        batch.name or (f"batch {at}" if batch.time is None or batch.is_part else period.label(batch.time))
        for at, batch in enumerate(baseline.batches, start=1)
    ]


def history_of(breach: Breach, ruling: Ruling, baseline: Baseline, labels: Sequence[str]) -> History:
    held, key = ruling.held, breach.key
    assert held
    record, at = held.record, held.keys.index(key)
    never = np.full(len(record), np.nan)
    learned, aside, earlier = (own.get(key, never) for own in (record.series, record.aside, record.earlier))
    names = batch_names(baseline)[len(baseline.batches) - len(record) :]
    values = np.fmin(np.fmin(learned, aside), earlier)
    before = [
        Point(name, _finite(value), None, None, not np.isnan(own))
        for name, value, own in zip(names, values, aside, strict=True)
    ]
    judged = [
        Point(label, _finite(value), _finite(low), _finite(high), bool(excess > 1))
        for label, excess, value, low, high in zip(
            labels, *(own[at] for own in (held.excess, held.values, held.low, held.high)), strict=True
        )
    ]
    low, high = _finite(breach.low), _finite(breach.high)
    return History(
        STATISTICS[key.statistic].title,
        [*map(_finite, learned)],
        low,
        high,
        breach.value,
        bool(STATISTICS[key.statistic].reveals),
        [*before, *judged],
    )


def _finite(number: float) -> float | None:
    return float(number) if np.isfinite(number) else None
