"""Taking every statistic of every batch."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gcor_cli.core.arrays import Floats
from gcor_cli.core.frozen import frozen
from gcor_cli.facts.values import Hashes, Values
from gcor_cli.gate.sample.column import Sampled
from gcor_cli.gate.sample.ranks import Ranked
from gcor_cli.gate.sample.source import Batched
from gcor_cli.gate.series import ROWS, Key, Series, taken
from gcor_cli.gate.statistics import STATISTICS, of_kind
from gcor_cli.gate.statistics.copies import Copies
from gcor_cli.gate.statistics.mapping import Cells
from gcor_cli.gate.statistics.statistic import (
    Compared,
    Measured,
    Members,
    Memory,
    OfColumn,
    OfPair,
    OfSeveral,
    OfTable,
)

MOST_EXAMPLES = 3


class Traits(NamedTuple):
    """What a column's values suggest before there is a history."""

    is_whole: bool
    could_count: bool


@frozen
class Profile:
    series: Series
    evidence: Series
    sets: Mapping[Key, Members] = frozendict()
    patterns: Mapping[str, Hashes] = frozendict()
    """Equal for columns that are equal."""
    traits: Mapping[str, Traits] = frozendict()

    def __len__(self) -> int:
        return len(self.series[ROWS])

    def at(self, span: slice) -> Profile:
        sets = {
            key: own._replace(values=own.values[:, span], evidence=own.evidence[span])
            for key, own in self.sets.items()
        }
        patterns = {name: own[span] for name, own in self.patterns.items()}
        return Profile(taken(self.series, span), taken(self.evidence, span), sets, patterns, self.traits)

    def adding(self, found: Mapping[Key, Measured | Members]) -> Profile:
        numbers = {key: own for key, own in found.items() if isinstance(own, Measured)}
        return replace(
            self,
            series={**self.series, **{key: own.values for key, own in numbers.items()}},
            evidence={**self.evidence, **{key: own.evidence for key, own in numbers.items()}},
            sets={**self.sets, **{key: own for key, own in found.items() if isinstance(own, Members)}},
        )

    def compared(self, past: Series, is_learning: bool) -> Profile:
        """With the statistics that compare a set with the `past`, and with what may be saved of the sets.

        While learning, each batch joins the past of the next.
        """
        series, evidence = dict(self.series), dict(self.evidence)
        for key, now in self.sets.items():
            before, memory = _recalled(key, now, past), STATISTICS[key.statistic]
            assert isinstance(memory, Memory)
            kept = memory.remembered(now, np.isfinite(before).any(axis=1))
            series |= {
                key._replace(member=now.names[at]): kept[at]
                for at in np.flatnonzero(np.isfinite(kept).any(axis=1)).tolist()
            }
            both, size = np.hstack([before, kept]), before.shape[1]
            for statistic in (own for own in of_kind(Compared) if own.memory is memory):
                values = [
                    statistic.compare(both[:, : size + at * is_learning], now.values[:, at], rows)
                    for at, rows in enumerate(now.evidence.tolist())
                ]
                own = Key(statistic.name, key.columns)
                series[own], evidence[own] = np.array(values, float), now.evidence
        return replace(self, series=series, evidence=evidence)

    def examples(self, key: Key, batch: int, past: Series, saved: Mapping[str, str]) -> list[str]:
        """The labels that are most to blame, of those that are in the batch or `saved`."""
        if not isinstance(statistic := STATISTICS[key.statistic], Compared):
            return []
        now = self.sets[key := key._replace(statistic=statistic.memory.name)]
        shares, spelt = (
            statistic.culprits(_recalled(key, now, past), now.values[:, batch]),
            {**saved, **now.spelt},
        )
        names = (now.names[at] for at in np.argsort(-shares, kind="stable").tolist() if shares[at] > 0)
        return [spelt[name] for name in names if name in spelt][:MOST_EXAMPLES]

    def twin(self, name: str, batch: int) -> str | None:
        pattern = self.patterns[name][batch]
        return next(
            (other for other, own in self.patterns.items() if other != name and own[batch] == pattern), None
        )


def _recalled(key: Key, now: Members, past: Series) -> Floats:
    never = np.full(len(past[ROWS]), np.nan)
    rows = [past.get(key._replace(member=name), never) for name in now.names]
    return np.array(rows).reshape(len(rows), len(never))


def members_of(past: Series) -> dict[Key, list[str]]:
    members: dict[Key, list[str]] = {}
    for key in past:
        if key.member and isinstance(STATISTICS[key.statistic], Memory):
            members.setdefault(key._replace(member=""), []).append(key.member)
    return members


def of_columns(batched: Batched, past: Series, salt: str | None, is_searching: bool) -> Profile:
    """Without a `salt`, no sets are made."""
    held = members_of(past)

    def measure(values: Values) -> tuple[dict[Key, Measured | Members], Ranked | None, Traits]:
        column, found = Sampled(values, batched), dict[Key, Measured | Members]()
        for name, statistic in STATISTICS.items():
            key = Key(name, (column.name,))
            own: Measured | Members | None = None
            if isinstance(statistic, OfColumn) and column.kind in statistic.kinds:
                if (
                    not statistic.is_sought
                    or key in past
                    or (is_searching and statistic.is_worth_following(column))
                ):
                    own = statistic.measure(column)
            elif isinstance(statistic, Memory) and column.kind in statistic.kinds and salt is not None:
                own = statistic.measure(column, held.get(key, ()), salt)
            if own is not None:
                found[key] = own
        return found, None if column.kind == "nested" else column.ranked, _traits(column)

    source, traits = batched.source, dict[str, Traits]()
    found: dict[Key, Measured | Members] = {Key(own.name): own.measure(batched) for own in of_kind(OfTable)}
    for values, (own, ranked, own_traits) in zip(
        source.columns, source.threads.map(measure, source.columns), strict=True
    ):
        found |= own
        traits[values.name] = own_traits
        batched.ranked |= {values.name: ranked} if ranked else {}
        source.progress("Measuring", len(traits), len(source.columns))
    found |= {
        Key(Copies.name, (name,)): own
        for name, own in Copies().measure_all([*batched.ranked.values()]).items()
    }
    return Profile(
        {}, {}, patterns={name: own.pattern for name, own in batched.ranked.items()}, traits=traits
    ).adding(found)


def of_several(batched: Batched, followed: Collection[Key]) -> dict[Key, Measured | Members]:
    """Of the pairs, the formulas and the composite keys."""
    columns = {own.name: own for own in batched.source.columns}

    def measure(key: Key) -> Measured | None:
        statistic, (x, y, *_) = STATISTICS[key.statistic], _ranked(batched, key)
        if isinstance(statistic, OfSeveral):
            return statistic.measure(key, [columns[name] for name in key.columns], batched)
        return statistic.measure(x, y, batched.sample) if isinstance(statistic, OfPair) else None

    keys = [key for key in followed if len(key.columns) == len(_ranked(batched, key)) > 1]
    return {key: own for key, own in zip(keys, batched.source.threads.map(measure, keys), strict=True) if own}


def of_mappings(
    batched: Batched, followed: Collection[Key], past: Series, salt: str
) -> Iterator[tuple[Key, Members]]:
    held = members_of(past)
    for key in {
        Key(Cells.name, key.columns): None
        for key in followed
        if isinstance(STATISTICS[key.statistic], OfPair)
    }:
        if len(pair := _ranked(batched, key)) == 2 and (
            cells := Cells().measure_pair(pair[0], pair[1], batched.sample, held.get(key, ()), salt)
        ):
            yield key, cells


def _ranked(batched: Batched, key: Key) -> Sequence[Ranked]:
    return [batched.ranked[name] for name in key.columns if name in batched.ranked]


def _traits(column: Sampled) -> Traits:
    if column.kind != "numeric":
        return Traits(is_whole=True, could_count=False)
    numbers = column.numbers
    is_whole = bool((numbers.values == np.floor(numbers.values)).all())
    # A counter gives a batch each number once, and skips few.
    low, high = numbers.quantiles(0.1, 0.9)
    is_distinct = len(column.runs.batch) >= 0.99 * len(numbers.values)
    return Traits(is_whole, is_whole and is_distinct and bool((high - low < 20 * column.batched.sizes).any()))
