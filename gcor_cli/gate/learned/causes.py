"""From the statistics that left their limits to the few causes that account for them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from gcor_cli.core.frozen import frozen
from gcor_cli.core.names import listed
from gcor_cli.gate.learned import wording
from gcor_cli.gate.learned.limits import Limits, Yardstick
from gcor_cli.gate.learned.measure import Profile
from gcor_cli.gate.learned.past import Known
from gcor_cli.gate.learned.series import FEWEST_ROWS, ROWS, Key, known
from gcor_cli.gate.learned.wording import Breach, Cause

# Each of these can bring about those after it, so only a column's first is reported.
PRECEDENCE = ["rows", "duplicates", "unreadable", "missing", "commonest", "large", "small", "repeats"]
SLIGHT = 0.05
# Real lookups come to have an odd exception, so fewer than this are only a warning.
STRAY_EXCEPTIONS = 0.007
OF_PAIRS = ["copy", "exceptions", "trend", "strength", "above"]


@frozen
class Trial:
    """Some batches, held against one history."""

    yardstick: Yardstick
    profile: Profile
    columns: Mapping[str, Known]

    def breaches(self) -> tuple[list[list[Breach]], list[list[Key]]]:
        """For each batch: the statistics that left their limits, and all those that had any."""
        rows = self.profile.series[ROWS]
        breaches: list[list[Breach]] = [[] for _ in rows]
        judged: list[list[Key]] = [[] for _ in rows]
        for key, values in self.profile.series.items():
            is_moving = any(self.columns[name].role == "moving" for name in key[1:] if name)
            if key.statistic == "copy":
                limits: Limits = -np.inf, np.inf if is_moving or self._were_copies(key) else 0
            else:
                limits = self.yardstick.limits(key, self.profile.evidence[key], is_moving)
            low, high, _ = np.broadcast_arrays(*limits, values)
            is_judged = ~np.isnan(values) & (np.isfinite(low) | np.isfinite(high))
            for batch in np.flatnonzero(is_judged & ((rows >= FEWEST_ROWS) | (key == ROWS))):
                judged[batch].append(key)
                if not low[batch] <= values[batch] <= high[batch]:
                    past = self.yardstick.series.get(key, np.zeros_like(self.yardstick.series[ROWS]))
                    past = past[self.yardstick.parts :] if key == ROWS else past
                    numbers = (float(each[batch]) for each in (values, low, high))
                    breaches[batch].append(Breach(key, past, *numbers))
        return breaches, judged

    def sags(self, batch: int) -> dict[Key, float]:
        """The share of its usual strength that each relation has lost."""
        return {
            key: float(1 - values[batch] / np.median(known(self.yardstick.series[key])))
            for key, values in self.profile.series.items()
            if key.statistic == "strength" and key in self.yardstick.series and not np.isnan(values[batch])
        }

    def _were_copies(self, key: Key) -> bool:
        """Of each other, or both of a third."""
        copies = [other for other in self.yardstick.series if other.statistic == "copy"]
        x, y = ({name, *(other.x for other in copies if other.y == name)} for name in key[1:])
        return bool(x & y) or any(Key("distinct", name) not in self.yardstick.series for name in key[1:])


def explained(
    breaches: Sequence[Breach], sags: Mapping[Key, float], settled: Sequence[Cause], swaps: Sequence[Cause]
) -> list[Cause]:
    """`settled` are the causes that are known already, such as a column that has vanished."""
    causes = list(settled)
    blamed = {cause.x for cause in settled if not cause.is_warning}
    by_statistic = sorted(breaches, key=lambda breach: (PRECEDENCE + OF_PAIRS).index(breach.key.statistic))
    is_doubled = any(breach.key.statistic == "duplicates" for breach in breaches)
    for cause in [*swaps, *(wording.of_pair(b) for b in by_statistic if b.key.statistic == "copy")]:
        if not blamed & {cause.x, cause.y}:
            causes.append(_copy_first(cause, breaches) if cause.name == "copy" else cause)
            blamed |= {causes[-1].x} if cause.name == "copy" else {cause.x, cause.y}
    for breach in by_statistic:
        statistic, x, y = breach.key
        if y is None and (x is None or x not in blamed) and not (is_doubled and statistic == "repeats"):
            causes.append(wording.of_column(breach))
            blamed |= {x} - {None}
    broken = [b for b in by_statistic if b.key.y and b.key.statistic != "copy" and not blamed & {*b.key[1:]}]
    stray = [b for b in broken if b.key.statistic == "exceptions" and b.value < STRAY_EXCEPTIONS]
    causes += _behind_relations([breach for breach in broken if breach not in stray], sags)
    blamed |= {cause.x for cause in causes if not cause.is_warning}
    stray = [breach for breach in stray if not blamed & {*breach.key[1:]}]
    causes += (replace(cause, is_warning=True) for cause in _behind_relations(stray, sags))
    return sorted(_with_gaps_together(causes), key=lambda cause: (cause.is_warning, cause.x is not None))


def _with_gaps_together(causes: Sequence[Cause]) -> list[Cause]:
    """Three or more columns with about the same share missing have one cause, such as a failed join."""
    gaps = {cause: cause.breach.value for cause in causes if cause.name == "missing" and cause.breach}
    worst = max(gaps, key=gaps.__getitem__, default=None)
    others = [cause for cause in gaps if worst and cause is not worst and gaps[cause] > 0.9 * gaps[worst]]
    if worst is None or len(others) < 2:
        return list(causes)
    message = f"{worst.message}; so are {listed([cause.x or '' for cause in others])}"
    return [
        replace(cause, message=message) if cause is worst else cause
        for cause in causes
        if cause not in others
    ]


def _copy_first(cause: Cause, breaches: Sequence[Breach]) -> Cause:
    """Of two equal columns, the one that was overwritten has the more else wrong with it."""
    assert cause.x and cause.y and cause.breach
    troubles = Counter(name for breach in breaches for name in breach.key[1:])
    x, y = sorted((cause.x, cause.y), key=lambda name: -troubles[name])
    return wording.of_pair(replace(cause.breach, key=Key("copy", y, x)))


def _behind_relations(broken: Sequence[Breach], sags: Mapping[Key, float]) -> Iterator[Cause]:
    """The fewest columns that account for them."""
    while broken:
        partners = _partners([breach.key for breach in broken])
        predicted = Counter(breach.key.y for breach in broken)
        # A few wrong rows break a lookup, and show in nothing else.
        others = (
            sags
            if any(breach.excess > SLIGHT or breach.key.statistic != "exceptions" for breach in broken)
            else {}
        )
        ranking = {
            name: (len(own), _other_sag(name, own, others), predicted[name]) for name, own in partners.items()
        }
        suspect = max(ranking, key=ranking.__getitem__)
        own = [breach for breach in broken if suspect in breach.key[1:]]
        worst = min(own, key=lambda breach: (OF_PAIRS.index(breach.key.statistic), -breach.excess))
        yield wording.of_pair(worst, suspect, len(partners[suspect]) - 1)
        broken = [breach for breach in broken if suspect not in breach.key[1:]]


def _other_sag(name: str, partners: set[str], sags: Mapping[Key, float]) -> float:
    """A column whose other relations have held is less suspect than one that has none."""
    others = [sag for key, sag in sags.items() if name in key[1:] and not partners & {*key[1:]}]
    return float(np.mean(others)) if others else 2 * SLIGHT


def _partners(keys: Sequence[Key]) -> dict[str, set[str]]:
    partners: dict[str, set[str]] = {}
    for _, x, y in keys:
        assert x and y
        partners.setdefault(x, set()).add(y)
        partners.setdefault(y, set()).add(x)
    return partners
