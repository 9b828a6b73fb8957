"""The one rule that turns a statistic's history into limits (docs/statistics.md). It does all at once.

It knows nothing of what they measure. Values come on a scale where their noise is even, a row for each
statistic and a column for each batch.
"""

from typing import NamedTuple

import numpy as np

from gcor_cli.core.arrays import Bools, Floats
from gcor_cli.core.frozen import frozen

# The forecast is the median of so many latest values.
RECENT = 5
# The allowance is the greatest of the least effect, so many times the sampling noise,
NOISES = 4.5
# and so many times this quantile of the forecast's past errors, the more so in a short history.
ERRORS, ERROR_QUANTILE, YOUTH = 3.5, 0.9, 3.0
# What never happened fails once chance would bring so many rows of it less often than this.
SURPRISE = 0.005
# A harm may build up over time to so many allowances.
CREEP = 2.0


@frozen
class Histories:
    values: Floats
    """Those since the statistic last restarted."""
    earlier: Floats
    """Those before. They tell how much it varies, and no longer where it lies."""
    direction: Floats
    """1 if only a rise fails, −1 if only a fall does, and 0 if both do."""
    harm: Floats
    """The direction in which it is also held to its anchor."""
    anchor: Floats
    patience: Floats
    """What its past errors count for in the direction of harm."""
    is_unordered: bool = False
    """Whether these are parts of one table. Then the next batch may be like any of them."""


@frozen
class Margins:
    """For each batch that is judged."""

    least: Floats
    noise: Floats
    never: Floats
    """The allowance of a share that has always been 0, and NaN for any other statistic."""
    horizon: Floats
    """What the past errors are multiplied by."""
    shortness: Floats
    """What the whole allowance is multiplied by."""


class Limits(NamedTuple):
    forecast: Floats
    low: Floats
    high: Floats
    is_anchored: Bools
    """Whether it has crept so far that its anchor sets the limit."""


def limits(past: Histories, margins: Margins) -> Limits:
    recent = _latest_last(past.values)
    forecast = quantile(recent[:, -RECENT:], 0.5)[:, None]
    errors = np.hstack([_errors(recent), _errors(_latest_last(past.earlier))])
    count = np.maximum((~np.isnan(past.values)).sum(axis=1) + (~np.isnan(past.earlier)).sum(axis=1), 1)[
        :, None
    ]

    def allowance(errors: Floats, side: int = 0) -> Floats:
        usual = ERRORS * (1 + YOUTH / count) * quantile(errors, ERROR_QUANTILE)[:, None] * margins.horizon
        usual *= np.where(side * past.harm > 0, past.patience, 1)[:, None]
        least: Floats = np.fmax(margins.least * (1 + 1 / count), NOISES * margins.noise)
        allowed = np.fmax(least, usual)
        return np.asarray(np.where(np.isnan(margins.never), allowed, margins.never) * margins.shortness)

    lowest, highest = (usual_end(past.values, side)[:, None] for side in (-1, 1))
    below, above = (allowance(np.abs(errors), side) for side in (-1, 1))
    if past.is_unordered:
        low, high = quantile(recent, 0)[:, None] - below, quantile(recent, 1)[:, None] + above
    else:
        # The median takes three batches to follow a change, and two that agree show it.
        low = np.minimum(np.fmin(forecast, recent[:, -2:].max(axis=1, keepdims=True)) - below, lowest)
        high = np.maximum(np.fmax(forecast, recent[:, -2:].min(axis=1, keepdims=True)) + above, highest)
    direction, harm, anchor = past.direction[:, None], past.harm[:, None], past.anchor[:, None]
    low, high = np.where(direction > 0, -np.inf, low), np.where(direction < 0, np.inf, high)

    # Creeping harm swells the errors in its own direction, so only those in the other count here.
    farthest = anchor + harm * CREEP * allowance(np.maximum(-harm * errors, 0))
    is_anchored = harm * (forecast - farthest) > 0
    low = np.where(is_anchored & (harm < 0), farthest, low)
    high = np.where(is_anchored & (harm > 0), farthest, high)
    return Limits(forecast + 0 * above, low, high, is_anchored)


def surprising_rows(exposure: Floats, surprise: Floats) -> Floats:
    """How many rows are too many, of a kind that `exposure` times as many rows never had."""
    return np.asarray(np.log(surprise) / -np.log1p(exposure))


def usual_end(values: Floats, side: int) -> Floats:
    """The second highest or lowest of three or more, so that one bad batch hardly matters."""
    ordered = np.sort(-side * values, axis=1)
    place = ((~np.isnan(values)).sum(axis=1) > 2).astype(np.intp)
    return np.asarray(-side * ordered[np.arange(len(values)), place])


def quantile(values: Floats, share: float) -> Floats:
    """Along the last axis, without the NaNs. numpy's own would take the rows one by one."""
    ordered = np.sort(values, axis=-1)
    place = share * np.maximum((~np.isnan(values)).sum(axis=-1, keepdims=True) - 1, 0)
    below, above = (
        np.take_along_axis(ordered, end(place).astype(np.intp), -1) for end in (np.floor, np.ceil)
    )
    return np.asarray((below + above) / 2 if share == 0.5 else below)[..., 0]


def _latest_last(values: Floats) -> Floats:
    return np.take_along_axis(values, np.argsort(~np.isnan(values), axis=1, kind="stable"), 1)


def _errors(values: Floats) -> Floats:
    """How far each value lay from the forecast that was made for it."""
    errors, is_varied = np.where(np.isnan(values), np.nan, 0), quantile(values, 0) < quantile(values, 1)
    padded = np.pad(values[is_varied], ((0, 0), (RECENT, 0)), constant_values=np.nan)
    before = np.lib.stride_tricks.sliding_window_view(padded, RECENT, axis=1)[:, :-1]
    errors[is_varied] = values[is_varied] - quantile(before, 0.5)
    return errors
