"""The times of batches: periods, those that have no rows, and weekly or daily rhythms.

A time is a number of days since 1970, on the clock of the place that the rows come from.
"""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
import polars as pl

from gcor_cli.core.arrays import Floats, Ints
from gcor_cli.facts.values import as_numbers
from gcor_cli.gate.series import known

EPOCH, DAY = datetime(1970, 1, 1), timedelta(1)
# The times that Python's dates span.
TIMES = (-719_162, 2_932_896)
MOST_PERIODS = 10_000
# A period with no rows is usual if this share of those like it have had none.
OFTEN_EMPTY = 0.3
# A rhythm is followed if it cuts the typical error to this share.
BETTER = 0.8
WEEK = 7


class Period(NamedTuple):
    every: str
    spelling: str
    days: float

    def label(self, time: float) -> str:
        return as_datetime(time).strftime(self.spelling)

    def start(self, time: float) -> float:
        return float(as_numbers(pl.Series([as_datetime(time)]).dt.truncate(self.every))[0])

    def after(self, time: float) -> float:
        return float(as_numbers(pl.Series([as_datetime(time)]).dt.offset_by(self.every))[0])

    def between(self, first: float, last: float) -> Floats:
        """The starts of the periods after the one at `first` and before the one at `last`."""
        starts = pl.datetime_range(
            as_datetime(first), as_datetime(last), self.every, closed="none", eager=True
        )
        return as_numbers(starts.tail(MOST_PERIODS))

    def absent(self, times: Floats, past: Floats) -> Floats:
        """The periods that `times` pass over, less those that the `past` often had no rows in."""
        times, past = known(times), known(past)
        if len(times) < 2:
            return times[:0]
        empty = _without(self.between(times.min(), times.max()), times)
        past = past if len(past) > 1 else times
        had_none = _without(self.between(past.min(), past.max()), past)
        # Months and weeks have no weekdays.
        slot = {"1h": _hour_of_week, "1d": _weekday}.get(self.every, _any_time)
        none, some = (np.bincount(slot(own), minlength=48)[slot(empty)] for own in (had_none, past))
        is_unmet_weekend = (none + some == 0) & (_is_weekend(empty) == 1)
        return np.asarray(empty[(none <= OFTEN_EMPTY * (none + some)) & ~is_unmet_weekend])


PERIODS = {
    "hour": Period("1h", "%Y-%m-%d %H:00", 1 / 24),
    "day": Period("1d", "%Y-%m-%d", 1),
    "week": Period("1w", "week of %Y-%m-%d", 7),
    "month": Period("1mo", "%Y-%m", 31),
}


def as_datetime(time: float) -> datetime:
    return EPOCH + timedelta(minutes=round(time * 24 * 60))


def as_time(moment: datetime) -> float:
    return (moment.replace(tzinfo=None) - EPOCH) / DAY


def now() -> datetime:
    return datetime.now().astimezone()


def steps_ahead(past: Floats, times: Floats) -> Floats:
    """How many of the usual steps between batches each time lies after the last of the past."""
    steps = np.diff(np.unique(known(past)))
    return np.fmax((times - known(past).max()) / np.median(steps), 1) if len(steps) else np.ones(len(times))


def rhythm(values: Floats, past: Floats, times: Floats) -> tuple[Floats, Floats]:
    """How far above its level a statistic usually lies, at each time of the `past` and at each of `times`.

    It is NaN on a weekend if the past has only weekdays, and the other way round.
    """
    is_dated = ~np.isnan(values + past)
    offsets = np.zeros(len(past)), np.zeros(len(times))
    if is_dated.sum() < 2:
        return offsets
    values, dated = values[is_dated], past[is_dated]
    step = float(np.median(np.abs(np.diff(dated))))
    departures = values - _level(values, 24 if step < 0.5 else WEEK)
    error = BETTER * np.abs(departures).mean()
    for slot in _rhythms(step):
        slots = slot(dated)
        # Each batch is foretold from the others of its slot, so that a rhythm cannot just fit the noise.
        others = (departures[(slots == own) & (np.arange(len(slots)) != at)] for at, own in enumerate(slots))
        foretold = np.array([np.median(own) if len(own) else 0 for own in others])
        if (own_error := np.abs(departures - foretold).mean()) < error:
            usual = {own: np.median(departures[slots == own]) for own in set(slots.tolist())}
            before, after = (
                [usual.get(own, 0) for own in slot(np.nan_to_num(side))] for side in (past, times)
            )
            error, offsets = BETTER * own_error, (before * ~np.isnan(past), after * ~np.isnan(times))
    if step < 2:
        offsets[1][~np.isnan(times) & ~np.isin(_is_weekend(np.nan_to_num(times)), _is_weekend(dated))] = (
            np.nan
        )
    return offsets


def _rhythms(step: float) -> Iterator[Callable[[Floats], Ints]]:
    if step < 0.5:
        yield from (_hour, _hour_of_week)
    if step < 2:
        yield from (_is_weekend, _weekday)


def _level(values: Floats, width: int) -> Floats:
    """The median of a whole cycle around each value, so that growth is no rhythm."""
    width = min(width, len(values))
    medians = np.median(np.lib.stride_tricks.sliding_window_view(values, width), axis=1)
    return np.pad(medians, (width // 2, (width - 1) // 2), "edge")


def _without(times: Floats, others: Floats) -> Floats:
    return times[~np.isin(np.round(times * 24), np.round(others * 24))]


def _any_time(times: Floats) -> Ints:
    return np.zeros(len(times), np.intp)


def _hour(times: Floats) -> Ints:
    return np.floor(times * 24 + 1e-3).astype(np.intp) % 24


def _hour_of_week(times: Floats) -> Ints:
    """Weekdays are alike, and so are the days of a weekend."""
    return 2 * _hour(times) + _is_weekend(times)


def _weekday(times: Floats) -> Ints:
    # 1970 began on a Thursday.
    return (np.floor(times + 1e-5).astype(np.intp) + 3) % WEEK


def _is_weekend(times: Floats) -> Ints:
    return _weekday(times) // 5
