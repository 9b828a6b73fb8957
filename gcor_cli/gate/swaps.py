"""Two columns that have changed places: each is unlike its own history, and like the other's."""

import numpy as np

from gcor_cli.core.arrays import Floats
from gcor_cli.gate.baseline.model import FEW_BATCHES, Baseline, Record
from gcor_cli.gate.blame import Cause
from gcor_cli.gate.profile import Profile
from gcor_cli.gate.series import FEWEST_ROWS, ROWS, Key, Series, known
from gcor_cli.gate.statistics import STATISTICS

# What tells columns apart, and the difference in each, on its even scale, that counts as 1.
TRAITS = {
    "distinct": 0.2,
    "missing": 0.5,
    "commonest": 0.17,
    "small": 0.7,
    "large": 0.7,
    "level": 0.25,
    "length": 0.2,
}
# With a short history they count for less.
LENIENCE = 1.3


def swaps(baseline: Baseline, record: Record, profile: Profile, caution: float) -> list[list[Cause]]:
    """For each batch."""
    now, rows = profile.series, known(record.series[ROWS])
    found: list[list[Cause]] = [[] for _ in now[ROWS]]
    names = [
        name
        for name, column in baseline.known.items()
        if column.role == "steady"
        and all(Key("distinct", (name,)) in series for series in (now, record.series))
    ]
    if not names or not rows.any():
        return found
    history, today = (
        np.array([[_trait(own, trait, name) for trait in TRAITS] for name in names])
        for own in (record.series, now)
    )
    past = np.stack([np.fmin.reduce(history, axis=2), np.fmax.reduce(history, axis=2)], axis=2)
    is_numeric = np.array([baseline.known[name].kind == "numeric" for name in names])
    for batch in np.flatnonzero(now[ROWS] >= FEWEST_ROWS):
        units = (
            np.array([*TRAITS.values()]) * caution * (LENIENCE if baseline.real_batches < FEW_BATCHES else 1)
        )
        # A batch of another size has another number of distinct values.
        units[0] += abs(np.log(now[ROWS][batch] / np.median(rows[rows > 0]))) / 2
        own = _misfit(today[:, :, batch], past, units)
        free = own > 1
        for x in np.flatnonzero(free):
            crossed = np.maximum(
                _misfit(today[x, :, batch], past, units), _misfit(today[:, :, batch], past[x], units)
            )
            fit = np.where(free & free[x] & (is_numeric == is_numeric[x]), crossed, np.inf)
            if fit[y := fit.argmin()] < min(1, own[x] / 2, own[y] / 2):
                free[[x, y]] = False
                message = f"{names[x]!r} and {names[y]!r} seem to be swapped: each looks as the other used to"
                found[batch].append(Cause("swapped", names[x], names[y], message, others=[names[y]]))
    return found


def _trait(series: Series, trait: str, name: str) -> Floats:
    return STATISTICS[trait].scale.even(series.get(Key(trait, (name,)), np.full_like(series[ROWS], np.nan)))


def _misfit(traits: Floats, ranges: Floats, units: Floats) -> Floats:
    """How far outside its range the most unusual trait lies."""
    outside = np.fmax(ranges[..., 0] - traits, traits - ranges[..., 1]) / units
    misfit: Floats = np.fmax(outside, 0).max(axis=-1)
    return misfit
