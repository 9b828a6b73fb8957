"""Finding a panel's unit: what makes a key together with the time, where chance would not have."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
import polars as pl

from gcor_cli.core.arrays import Ints
from gcor_cli.engine.design.rows import Tally, hashed, in_rows, mixed, tried
from gcor_cli.engine.design.times import Times
from gcor_cli.read import Column, Table

# A time with fewer repeats than this is a key by itself.
STRAY_REPEATS = 0.02
# With a unit, a key may have this share of repeats. Chance must give ten times as many, and at least so many.
MOST_REPEATS, FEWEST_TIES = 0.2, 5
# A unit of two columns is sought among so many, each with no more values than this.
MOST_PARTS, MOST_PART_VALUES = 8, 2**16


class _Tried(NamedTuple):
    distinct: int
    is_float: bool
    is_unit: bool
    codes: Ints | None
    """If it could be a part of one."""


def find_unit(table: Table, times: Times, wanted: Sequence[str]) -> list[str]:
    """Of several such columns, the one with the fewest values. Failing any, two columns."""
    is_key = times.tally.repeated < STRAY_REPEATS
    # A panel's rows may each have a time of day, and then it is their dates that repeat.
    by_day = is_key and times.has_dates and not times.is_regular and times.least_step < 1
    if not wanted or (is_key and not (by_day and table.rows > 2 * (times.last - times.first))):
        return []

    def recent(_: None) -> tuple[pl.Series, pl.Series]:
        pieces = [(own >= times.recent, own[own >= times.recent]) for [own] in in_rows(table, times.values)]
        chosen, values = (pl.concat(map(pl.Series, side)) for side in zip(*pieces, strict=True))
        return chosen, values

    [(chosen, values)] = table.executor.map(recent, [None], lambda _: [times.values])
    ticks = values.floor().hash().to_numpy() if by_day else times.ticks(values.to_numpy())
    ties = Tally.of(np.sort(ticks)).ties

    def as_unit(hashes: Ints) -> tuple[int, bool]:
        alone, both = Tally.of(np.sort(hashes)), Tally.of(np.sort(mixed(ticks, hashes)))
        by_chance = ties * (alone.ties - both.ties) / max(alone.rows * (alone.rows - 1) / 2 - ties, 1)
        return alone.distinct, both.repeated <= MOST_REPEATS and by_chance >= max(FEWEST_TIES, 10 * both.ties)

    def look_at(column: Column) -> _Tried:
        hashes = np.concatenate([hashed(piece) for piece in column.pieces])
        distinct, is_unit = as_unit(hashes)
        is_part = not is_unit and 1 < distinct < min(MOST_PART_VALUES, 2 * ties / len(hashes))
        codes = np.unique(hashes, return_inverse=True)[1].astype(np.uint16) if is_part else None
        return _Tried(distinct, column.dtype.is_float(), is_unit, codes)

    each = zip(wanted, table.keeping(chosen).map_untyped(partial(tried, look_at), wanted), strict=True)
    found = sorted(((name, own) for name, own in each if own), key=lambda item: item[1][:2])
    if single := [name for name, own in found if own.is_unit]:
        return single[:1]
    parts = {name: own.codes for name, own in found if own.codes is not None}
    pairs = list(combinations([name for name in wanted if name in parts][:MOST_PARTS], 2))
    sizes = [as_unit(parts[x].astype(np.uint64) * MOST_PART_VALUES + parts[y]) for x, y in pairs]
    return [
        *min(
            ((size, pair) for (size, is_unit), pair in zip(sizes, pairs, strict=True) if is_unit),
            default=(0, ()),
        )[1]
    ]
