"""Which columns follow the batch, as a counter or a date does, and so which pairs are worth following.

A role is worked out anew from all the evidence whenever a batch is learned.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from gcor_cli.core.arrays import Floats
from gcor_cli.gate.baseline.model import FEW_BATCHES, WHOLE, Baseline, Batch, Known, Role
from gcor_cli.gate.profile import Profile
from gcor_cli.gate.sample.source import Batched
from gcor_cli.gate.series import Key, known
from gcor_cli.gate.statistics.search import search

DAYS_IN_A_YEAR = 366
CALENDAR = re.compile(r"(?:^|[\W_])(?:year|yr|quarter|season|month|week|weekday|wday|dow|day|date)$", re.I)
# Two batches lie apart if their middles differ by this share of their ranges, which are rounded outwards.
APART = 0.6


def with_roles(
    columns: Mapping[str, Known], baseline: Baseline, profile: Profile, batches: Sequence[Batch]
) -> dict[str, Known]:
    past, is_real = (
        baseline.records[WHOLE].series,
        np.array([not own.is_part for own in (*baseline.batches, *batches)]),
    )

    def history(statistic: str, name: str, member: str = "") -> Floats:
        key = Key(statistic, (name,), member)
        now = profile.series.get(key, np.full(len(batches), np.nan))
        if own := profile.sets.get(key._replace(member="")):
            now = own.values[own.names.index(member)]
        return np.concatenate([past.get(key, np.full(len(baseline.batches), np.nan)), now])

    def role(name: str, column: Known) -> Role:
        if column.kind not in ("numeric", "categorical"):
            return "moving" if column.kind == "temporal" else "steady"
        distinct, traits = history("distinct", name), profile.traits[name]
        is_shown = len(known(distinct[is_real])) >= FEW_BATCHES
        distinct = known(distinct[is_real] if is_shown else distinct)
        if not len(distinct):
            return "steady"
        is_calendar, is_constant = (
            distinct.max() <= DAYS_IN_A_YEAR and CALENDAR.search(name),
            np.median(distinct) == 1,
        )
        # A few batches do not show how long the next will be, and a day may be one of them.
        if is_calendar and (is_constant or not is_shown):
            return "moving"
        if column.kind == "categorical":
            return "steady"
        ranges = np.array([history("range", name, end) for end in ("low", "high")])
        is_ranged = np.isfinite(ranges[0])
        low, high = ranges[:, is_ranged & (is_real | ((is_ranged & is_real).sum() < 2))]
        if is_shown and len(low) < FEW_BATCHES:
            # The history is older than its ranges.
            return "moving" if baseline.known.get(name, column).role == "moving" else "steady"
        if is_constant:
            # A number that is the same all through a batch follows it only if it has been seen to change.
            return "moving" if len({*zip(low.tolist(), high.tolist(), strict=True)}) > 1 else "steady"
        is_apart = np.abs(np.diff(low + high)) > APART * ((high - low)[1:] + (high - low)[:-1])
        is_counter = 2 * is_apart.sum() > len(is_apart) or (traits.could_count and not is_shown)
        return "moving" if is_counter and traits.is_whole else "trending" if is_counter else "steady"

    return {name: replace(own, role=role(name, own)) for name, own in columns.items()}


def followed_pairs(batched: Batched, columns: Mapping[str, Known], profile: Profile) -> Iterator[Key]:
    def is_accident(x: str) -> bool:
        """A day of the month determines the month, until a batch is longer."""
        if columns[x].role == "steady":
            return False
        distinct = known(profile.series[Key("distinct", (x,))])
        if columns[x].kind == "temporal":
            # Rows that share an instant are mostly one event, and now and then two.
            return bool(distinct.sum() > len(batched.ranked[x].order) / 2)
        return columns[x].role == "trending" or bool(distinct.max(initial=0) <= DAYS_IN_A_YEAR)

    # How a counter or a date goes with the rest depends on the season, and on how long a batch is.
    families = [
        "dates"
        if columns[name].kind == "temporal"
        else None
        if columns[name].role == "moving"
        else columns[name].role
        for name in batched.ranked
    ]
    for key in search([*batched.ranked.values()], batched.sample, families):
        if key.statistic == "strength":
            yield from (key._replace(statistic=name) for name in ("strength", "trend", "above"))
        elif not is_accident(key.columns[0]):
            yield key
