"""Holding a profile to a record: each statistic's traits and history go into the one rule."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from gcor_cli.core.arrays import Bools, Floats
from gcor_cli.core.frozen import frozen
from gcor_cli.gate import calendar
from gcor_cli.gate.baseline.model import FEW_BATCHES, Baseline, Batch, Record
from gcor_cli.gate.limits import Histories, Margins, limits, surprising_rows, usual_end
from gcor_cli.gate.profile import Profile
from gcor_cli.gate.series import ROWS, Key, Series, known
from gcor_cli.gate.statistics import STATISTICS
from gcor_cli.gate.statistics.statistic import SHARE, Breach

# Errors grow as the root of the steps ahead, from so many steps on, and up to so many times.
NEAR_STEPS, FARTHEST = 3, 4
# A shorter batch averages less out. Its allowance grows as this power of how much shorter it is.
SHORTNESS = 0.25
# A jump has lasted once so many batches show it.
JUMPED = 3
# `diff` describes, and raises no alarm. So it lists changes of this share of the least effects.
DIFF_EFFECT = 0.25


@frozen
class Held:
    """A row for each statistic and a column for each batch, in the statistics' own units."""

    keys: Sequence[Key]
    values: Floats
    forecast: Floats
    low: Floats
    high: Floats
    excess: Floats
    """The distance from the forecast, in allowances. NaN where it was not judged."""
    is_anchored: Bools
    record: Record

    def breaches(self, batch: int) -> Iterator[Breach]:
        for at in np.flatnonzero(self.excess[:, batch] > 1 + 1e-9).tolist():
            key = self.keys[at]
            value, forecast, low, high, excess = (
                float(own[at, batch])
                for own in (self.values, self.forecast, self.low, self.high, self.excess)
            )
            past = known(self.record.series.get(key, np.zeros(1)))
            yield Breach(
                key,
                value,
                forecast,
                low,
                high,
                past,
                excess,
                self.record.anchors[key] if self.is_anchored[at, batch] else None,
            )


class Yardstick:
    def __init__(self, baseline: Baseline, record: Record, caution: float = 1, is_diff: bool = False) -> None:
        """`caution` widens every limit, where many groups each have a chance of a false alarm."""
        self.baseline, self.caution, self.is_diff = baseline, caution, is_diff
        own = slice(len(baseline.batches) - len(record), None)
        self.times = baseline.times[own]
        is_short = np.array([batch.is_part or batch.is_unfinished for batch in baseline.batches[own]], bool)
        self.rows, self.moving = (
            record.series[ROWS],
            {name for name, own in baseline.known.items() if own.role in ("moving", "trending")},
        )
        sized = {
            key: np.where(is_short, np.nan, values)
            for key, values in record.series.items()
            if is_short.any()
            and STATISTICS[key.statistic].needs_batches(not self.moving.isdisjoint(key.columns))
        }
        self.record = replace(record, series={**record.series, **sized})

    def hold(self, profile: Profile, batches: Sequence[Batch]) -> Held:
        keys = sorted(filter(self._is_judged, profile.series), key=lambda key: key.statistic) or [ROWS]
        spans = [(STATISTICS[name], [*own]) for name, own in groupby(keys, lambda key: key.statistic)]
        ends = np.cumsum([len(own) for _, own in spans]).tolist()
        blocks = [
            (statistic, slice(end - len(own), end)) for (statistic, own), end in zip(spans, ends, strict=True)
        ]

        def scaled(values: Floats, is_back: bool = False) -> Floats:
            return np.vstack(
                [(own.scale.natural if is_back else own.scale.even)(values[at]) for own, at in blocks]
            )

        def trait(name: str) -> Floats:
            return np.array([getattr(STATISTICS[key.statistic], name) for key in keys], float)

        times, rows = np.array([batch.time for batch in batches], float), np.maximum(profile.series[ROWS], 1)
        natural, earlier = (
            self._stacked(series, keys) for series in (self.record.series, self.record.earlier)
        )
        natural[trait("in_check") == 0, -1] = 0
        past, earlier, now = scaled(natural), scaled(earlier), np.array([profile.series[key] for key in keys])
        offsets = np.zeros(now.shape)
        for at in np.flatnonzero(trait("has_rhythm")):
            before, offsets[at] = calendar.rhythm(np.fmin(past[at], earlier[at]), self.times, times)
            past[at], earlier[at] = past[at] - before, earlier[at] - before

        is_known, is_restarted = ~np.isnan(past), ~np.isnan(earlier).all(axis=1)
        usual_rows = float(np.median(known(self.rows))) if len(known(self.rows)) else 1
        exposure = (
            np.maximum((is_known | ~np.isnan(earlier)) @ np.nan_to_num(self.rows, nan=usual_rows)[:, None], 1)
            / rows
        )
        evidence = np.array([profile.evidence[key] for key in keys])
        level = np.where(is_known, past, 0).sum(axis=1, keepdims=True) / np.maximum(
            is_known.sum(axis=1, keepdims=True), 1
        )
        noise = np.vstack(
            [own.noise(evidence[at], level[at] + np.nan_to_num(offsets[at])) for own, at in blocks]
        )
        units = np.vstack([own.unit(evidence[at], past[at]) + np.zeros(now[at].shape) for own, at in blocks])
        fewest = np.maximum(
            (surprising_rows(exposure, trait("surprise")[:, None]) + 0.01) / np.maximum(evidence, 1),
            trait("least_new")[:, None],
        )
        is_sized = (trait("has_rhythm") == 1)[:, None]
        found = limits(
            Histories(
                past,
                earlier,
                direction=trait("direction") * ~(is_restarted | self.is_diff),
                harm=trait("harm") * (not self.is_diff),
                anchor=scaled(np.array([[self.record.anchors.get(key, np.nan)] for key in keys]))[:, 0],
                patience=trait("patience"),
                is_unordered=self.baseline.real_batches < min(FEW_BATCHES, len(self.baseline.batches)),
            ),
            Margins(
                least=trait("least")[:, None] * units * (DIFF_EFFECT if self.is_diff else self.caution),
                noise=self.caution * noise * np.sqrt(1 + 1 / exposure),
                never=np.where(
                    np.nan_to_num(natural).any(axis=1, keepdims=True),
                    np.nan,
                    self.caution * SHARE.even(fewest),
                ),
                horizon=np.sqrt(calendar.steps_ahead(self.times, times) / NEAR_STEPS).clip(1, FARTHEST),
                shortness=np.where(
                    is_sized | (trait("harm") > 0)[:, None], 1, np.maximum(usual_rows / rows, 1) ** SHORTNESS
                ),
            ),
        )
        forecast, low, high = (own + offsets for own in found[:3])
        even = scaled(now)
        with np.errstate(divide="ignore", invalid="ignore"):
            excess = np.fmax((even - forecast) / (high - forecast), (forecast - even) / (forecast - low))
            excess = np.where(found.is_anchored, np.where((even < low) | (even > high), 2, 0 * even), excess)
        excess[is_sized & np.array([batch.is_unfinished for batch in batches])] = np.nan
        low, high = (
            np.where(np.isinf(own), own, scaled(np.nan_to_num(own, nan=np.nan), is_back=True))
            for own in (low, high)
        )
        return Held(
            keys, now, scaled(forecast, is_back=True), low, high, excess, found.is_anchored, self.record
        )

    def _is_judged(self, key: Key) -> bool:
        statistic = STATISTICS[key.statistic]
        if statistic.least is None or not (statistic.in_diff if self.is_diff else statistic.in_check):
            return False
        is_moving = [name in self.moving for name in key.columns]
        is_trending = (
            statistic.suits_trending
            and any(is_moving)
            and self.baseline.known[key.columns[0]].role == "trending"
        )
        if not (statistic.suits(is_moving) or is_trending):
            return False
        if (past := self.record.series.get(key)) is None:
            return not statistic.in_check
        # What a search found in a few appended batches may be an accident.
        return (
            not statistic.is_sought
            or key in self.record.earlier
            or len(known(past)) >= min(FEW_BATCHES, len(past))
        )

    def _stacked(self, series: Series, keys: Sequence[Key]) -> Floats:
        never = np.full(len(self.rows), np.nan)
        return np.array([series.get(key, never) for key in keys])


def with_anchors(record: Record, baseline: Baseline) -> Record:
    """A harm is anchored at the worst that was usual at first, or after a jump that was appended."""
    yardstick, anchors = Yardstick(baseline, record), dict(record.anchors)
    for key, natural in yardstick.record.series.items():
        statistic = STATISTICS[key.statistic]
        if not statistic.harm or (
            key in anchors and natural[-1] == natural[-1 - min(JUMPED, len(natural) - 1)]
        ):
            continue
        values = statistic.scale.even(natural)
        if statistic.has_rhythm:
            whole = np.fmin(values, statistic.scale.even(record.earlier.get(key, values * np.nan)))
            values = values - calendar.rhythm(whole, yardstick.times, values[:0])[0]
        values = known(values)
        if key in anchors:
            before, values = values[-JUMPED - 1 : -JUMPED], values[-JUMPED:]
            if not len(before) or (statistic.harm * (values - before)).min() < (statistic.least or 0):
                continue
            # A return from a spell of good batches is no jump.
            if statistic.harm * (values[-1] - statistic.scale.even(np.array(anchors[key]))) < 0:
                continue
        if len(values):
            level = statistic.scale.natural(usual_end(values[None], statistic.harm))[0]
            anchors[key] = float(np.clip(level, *statistic.scale.bounds))
    return replace(record, anchors=anchors)
