"""Two columns that have changed places: each is unlike its own history, and like the other's."""

from collections.abc import Mapping

import numpy as np

from gcor_cli.core.arrays import Floats
from gcor_cli.gate.learned.limits import Yardstick
from gcor_cli.gate.learned.past import Known
from gcor_cli.gate.learned.series import FEWEST_ROWS, ROWS, Key, OfColumn, Series, known
from gcor_cli.gate.learned.wording import Cause

# What tells columns apart, and the difference in each that counts as 1.
TRAITS: dict[OfColumn, float] = {
    "missing": 0.25,
    "commonest": 0.08,
    "distinct": 0.2,
    "small": 0.3,
    "large": 0.3,
}
LIKE, UNLIKE = 1.0, 1.0


def swaps(yardstick: Yardstick, now: Series, columns: Mapping[str, Known]) -> list[list[Cause]]:
    """For each batch."""
    found: list[list[Cause]] = [[] for _ in now[ROWS]]
    names = [
        name
        for name, column in columns.items()
        if column.role == "steady"
        and all(Key("distinct", name) in series for series in (now, yardstick.series))
    ]
    if not names:
        return found
    past = np.array([[_range(_trait(yardstick.series, trait, name)) for trait in TRAITS] for name in names])
    today = np.array([[_trait(now, trait, name) for trait in TRAITS] for name in names])
    is_numeric = np.array([columns[name].kind == "numeric" for name in names])
    for batch in np.flatnonzero(now[ROWS] >= FEWEST_ROWS):
        units = np.array([*TRAITS.values()]) * yardstick.lenience
        # A batch of another size has another number of distinct values.
        units[list(TRAITS).index("distinct")] += abs(np.log(now[ROWS][batch] / yardstick.usual_rows)) / 2
        own = _misfit(today[:, :, batch], past, units)
        free = own > UNLIKE
        for x in np.flatnonzero(free):
            crossed = np.maximum(
                _misfit(today[x, :, batch], past, units), _misfit(today[:, :, batch], past[x], units)
            )
            fit = np.where(free & free[x] & (is_numeric == is_numeric[x]), crossed, np.inf)
            if fit[y := fit.argmin()] < min(LIKE, own[x] / 2, own[y] / 2):
                free[[x, y]] = False
                message = f"{names[x]!r} and {names[y]!r} seem to be swapped: each looks as the other used to"
                found[batch].append(Cause("swapped", names[x], names[y], message))
    return found


def _trait(series: Series, trait: OfColumn, name: str) -> Floats:
    values = series.get(Key(trait, name), np.full_like(series[ROWS], np.nan))
    if trait == "distinct":
        return np.log(values)
    return np.sqrt(values) if trait in ("missing", "commonest") else values


def _range(values: Floats) -> tuple[float, float]:
    values = known(values)
    return (values.min(), values.max()) if len(values) else (np.nan, np.nan)


def _misfit(traits: Floats, ranges: Floats, units: Floats) -> Floats:
    """How far outside its range the most unusual trait lies."""
    outside = np.fmax(ranges[..., 0] - traits, traits - ranges[..., 1]) / units
    misfit: Floats = np.fmax(outside, 0).max(axis=-1)
    return misfit
