"""From the statistics that left their limits to the few causes that account for them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from gcor_cli.core.frozen import frozen
from gcor_cli.core.names import listed
from gcor_cli.gate.series import ROWS
from gcor_cli.gate.statistics import STATISTICS
from gcor_cli.gate.statistics.statistic import Breach, OfSeveral

PRECEDENCE = {name: place for place, name in enumerate(STATISTICS)}
SLIGHT = 0.05

type Sags = Mapping[tuple[str, ...], float]
"""For each related pair, the share of its usual strength that it has lost."""


@frozen
class Cause:
    name: str
    x: str | None
    y: str | None
    message: str
    breaches: Sequence[Breach] = ()
    """Those that it accounts for. It speaks of the first."""
    is_warning: bool = False
    others: Sequence[str] = ()
    """More columns than x that are at fault."""

    @property
    def is_measured(self) -> bool:
        """Whether it speaks of a statistic, and not of the table's columns as such."""
        return any(self.name == STATISTICS[own.key.statistic].cause for own in self.breaches[:1]) and not (
            self.others and self.y
        )

    @property
    def blamed(self) -> tuple[str, ...]:
        return () if self.x is None else (self.x, *self.others)


def explained(breaches: Sequence[Breach], sags: Sags, settled: Sequence[Cause]) -> list[Cause]:
    """The gravest first. `settled` are known already, such as a column that has vanished."""
    troubles = Counter(name for breach in breaches for name in breach.key.columns)
    causes = list[Cause]()
    # Of two equal columns, the one that was overwritten has the more else wrong with it.
    rest = sorted(
        breaches,
        key=lambda own: (PRECEDENCE[own.key.statistic], -sum(troubles[name] for name in own.key.columns)),
    )
    for cause in settled:
        if cause.is_warning or not any(
            {*cause.blamed} & {*other.blamed} for other in causes if not other.is_warning
        ):
            own = (
                []
                if cause.is_warning
                else [breach for breach in rest if {*cause.blamed} & {*breach.key.columns}]
            )
            causes.append(replace(cause, breaches=own))
            rest = _less(rest, own)
    while first := next((breach for breach in rest if len(breach.key.columns) < 2), None):
        own = [breach for breach in rest if breach is first or _follows_from(breach, first)]
        causes.append(_of_column(own))
        rest = _less(rest, own)
    stray = [breach for breach in rest if breach.value < STATISTICS[breach.key.statistic].warns_below]
    causes += _behind_several(_less(rest, stray), sags)
    blamed = {name for cause in causes if not cause.is_warning for name in cause.blamed}
    causes += (
        replace(cause, is_warning=True)
        for cause in _behind_several([own for own in stray if blamed.isdisjoint(own.key.columns)], sags)
    )

    def gravity(cause: Cause) -> tuple[bool, bool, bool, float]:
        return (
            cause.is_warning,
            cause.x is not None,
            cause.is_measured,
            -max((own.excess for own in cause.breaches), default=0),
        )

    return sorted(_with_gaps_together(causes), key=gravity)


def _less(breaches: Sequence[Breach], some: Sequence[Breach]) -> list[Breach]:
    taken = set(some)
    return [breach for breach in breaches if breach not in taken]


def _follows_from(breach: Breach, first: Breach) -> bool:
    if first.key.statistic == "duplicates":
        return STATISTICS[breach.key.statistic].cause == "key" or (
            breach.key == ROWS and breach.value > breach.forecast
        )
    is_its_twin = first.twin is not None and breach.key == first.key._replace(columns=(first.twin,))
    return is_its_twin or any(name in breach.key.columns for name in first.key.columns)


def _of_column(breaches: Sequence[Breach]) -> Cause:
    """Or of the whole batch."""
    first = STATISTICS[breaches[0].key.statistic].most_telling(breaches)
    statistic, x = STATISTICS[first.key.statistic], next(iter(first.key.columns), None)
    formulas = [own for own in breaches if own.key.statistic == "formula"]
    text = "; and ".join(STATISTICS[own.key.statistic].sentence(own) for own in [first, *formulas[:1]])
    return Cause(
        statistic.cause,
        x,
        first.twin,
        text if x is None else f"{x!r}: {text}",
        [first, *_less(breaches, [first])],
    )


def _with_gaps_together(causes: Sequence[Cause]) -> list[Cause]:
    """Three or more columns with about the same share missing have one cause, such as a failed join."""
    gaps = {cause: cause.breaches[0].value for cause in causes if cause.name == "missing"}
    worst = max(gaps, key=gaps.__getitem__, default=None)
    others = [cause for cause in gaps if worst and cause is not worst and gaps[cause] > 0.9 * gaps[worst]]
    if worst is None or len(others) < 2:
        return list(causes)
    names = [cause.x or "" for cause in others]
    breaches = [breach for cause in (worst, *others) for breach in cause.breaches]
    merged = replace(
        worst, message=f"{worst.message}; so are {listed(names)}", breaches=breaches, others=names
    )
    return [merged if cause is worst else cause for cause in causes if cause not in others]


def _behind_several(broken: Sequence[Breach], sags: Sags) -> Iterator[Cause]:
    """A broken formula or key speaks for itself, and accounts for the relations of its columns."""
    rest = list(broken)
    while first := next((own for own in rest if isinstance(STATISTICS[own.key.statistic], OfSeveral)), None):
        statistic, (x, *others) = STATISTICS[first.key.statistic], first.key.columns
        kinds = [own for own in rest if isinstance(STATISTICS[own.key.statistic], OfSeveral)]
        own = [first, *(own for own in _less(rest, kinds) if _follows_from(own, first))]
        yield Cause(statistic.cause, x, None, statistic.sentence(first), own, others=others)
        rest = _less(rest, own)
    yield from behind_pairs(rest, sags)


def behind_pairs(broken: Sequence[Breach], sags: Sags) -> Iterator[Cause]:
    """The fewest columns that account for them."""
    # A few wrong rows break a lookup, and show in nothing else.
    if all(breach.key.statistic == "exceptions" and breach.value < SLIGHT for breach in broken):
        sags = {}
    by_partner: dict[str, dict[str, list[Breach]]] = {}
    for breach in broken:
        for name, other in (breach.key.columns, breach.key.columns[::-1]):
            by_partner.setdefault(name, {}).setdefault(other, []).append(breach)
    # A column whose other relations have held is less suspect than one that has none.
    intact: dict[str, list[float]] = {}
    for pair, sag in sags.items():
        for name, other in (pair, pair[::-1]):
            if name in by_partner and other not in by_partner[name]:
                intact.setdefault(name, []).append(sag)
    predicted = Counter(breach.key.columns[1] for breach in broken if breach.key.statistic != "moved")
    ties = {name: (float(np.mean(intact.get(name, 2 * SLIGHT))), predicted[name]) for name in by_partner}
    while (
        by_partner
        and by_partner[suspect := max(by_partner, key=lambda name: (len(by_partner[name]), ties[name]))]
    ):
        partners = by_partner.pop(suspect)
        for other in partners:
            del by_partner[other][suspect]
        own = sorted(
            (breach for some in partners.values() for breach in some),
            key=lambda own: (PRECEDENCE[own.key.statistic], -own.excess),
        )
        statistic, [other] = STATISTICS[own[0].key.statistic], {*own[0].key.columns} - {suspect}
        rest = f"; {len(partners) - 1:,} more of its relations changed too" * (len(partners) > 1)
        yield Cause(
            statistic.cause,
            suspect,
            other,
            f"{suspect!r}: {statistic.pair_sentence(own[0], suspect, other)}{rest}",
            own,
        )
