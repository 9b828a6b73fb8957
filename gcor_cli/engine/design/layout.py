"""How a table's rows hang together: in time, in units, or as copies. Each way orders the rows by a key."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Literal, NamedTuple

import numpy as np

from gcor_cli.core.arrays import Ints
from gcor_cli.core.frozen import frozen
from gcor_cli.engine.design.rows import Tally, hashed, in_rows, mixed
from gcor_cli.engine.design.times import Times
from gcor_cli.engine.run import Design
from gcor_cli.execute import Stored
from gcor_cli.read import Table

YEARS = {"year", "yr", "yearid", "jahr", "année", "annee", "año", "ano", "anno", "年", "年度"}
CALENDAR = YEARS | {
    "season",
    "quarter",
    "qtr",
    "month",
    "week",
    "day",
    "weekday",
    "dayofweek",
    "hour",
    "minute",
}
PHASE_BITS = 5


def plain_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


@frozen
class Units:
    hashes: Stored
    """For each of the sheet's rows."""
    count: int

    @classmethod
    def of(cls, table: Table, names: Sequence[str]) -> Units:
        columns = list(replace(table, mask=None).map(lambda column: column.again, names))
        rows, store, dtype = table.sheet.rows, table.executor.store, np.dtype(np.uint64)

        def work(_: None) -> Units:
            spans = min(columns, key=lambda own: own.step).spans()
            hashes = store.keep(
                (reduce(mixed, (hashed(own.read(*span)) for own in columns)) for span in spans), rows, dtype
            )
            ordered = store.sort((own for [own] in in_rows(table, hashes)), rows, dtype)
            return cls(hashes, Tally.of(ordered).distinct)

        [units] = table.executor.map(work, [None])
        return units


class Nesting(NamedTuple):
    """Rows share a block if their keys begin with the same bits."""

    kind: Literal["time", "season", "unit", "copies"]
    keys: Callable[[Table, int], Iterator[Ints]]
    """For a table's rows, in pieces, and in so many bits."""
    halvings: int
    """How many of the last bits each cut a block in two. The bits before those name a unit, or are 0."""


@frozen
class Layout:
    design: Design = Design()
    times: Times | None = None
    units: Units | None = None
    copies: Units | None = None

    @property
    def stored(self) -> list[Stored]:
        hashes = [own.hashes for own in (self.units, self.copies) if own]
        return [self.times.values, *hashes] if self.times else hashes

    def nestings(self) -> list[Nesting]:
        found, times = [], self.times
        if times:
            found.append(Nesting("time", Layout(times=times).cell_keys, times.bits))
            found += [Nesting("season", partial(_phases, times, own), PHASE_BITS) for own in times.cycles]
        if self.units:
            found.append(Nesting("unit", self.cell_keys, times.bits if times else 0))
        if self.copies:
            found.append(Nesting("copies", Layout(units=self.copies).cell_keys, 0))
        return found

    def cell_keys(self, table: Table, bits: int = 64) -> Iterator[Ints]:
        """By unit, and then by time."""
        times, time_bits = self.times, self.times.bits if self.times else 0
        for own in in_rows(table, *replace(self, copies=None).stored):
            keys = times.ticks(own[0]) if times else np.zeros(len(own[0]), np.uint64)
            yield keys | own[-1] >> (64 - bits + time_bits) << time_bits if self.units else keys

    def is_clock(self, name: str) -> bool:
        """Whether the column is the time or a part of it. To depend on it is to have a trend or a season."""
        return name in self.design.time or plain_name(name) in CALENDAR


def _phases(times: Times, cycle: float, table: Table, _: int) -> Iterator[Ints]:
    return (times.phases(own, cycle, PHASE_BITS) for [own] in in_rows(table, times.values))
