"""Finding a table's time and its unit from its values, whatever the order of its rows (docs/time.md)."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import polars as pl

from gcor_cli.core import names
from gcor_cli.core.errors import GcorError
from gcor_cli.core.options import Method
from gcor_cli.engine.design.copies import MOST_COLUMNS, find_copies
from gcor_cli.engine.design.layout import CALENDAR, YEARS, Layout, Units, plain_name
from gcor_cli.engine.design.rows import held_table, tried
from gcor_cli.engine.design.times import Times, as_dates, can_be_time
from gcor_cli.engine.design.units import STRAY_REPEATS, find_unit
from gcor_cli.engine.run import Design
from gcor_cli.read import Column, Table
from gcor_cli.read.sheet import explained

OFF, ROW_ORDER = "none", "row"
HEAD_ROWS = 1_000
MOST_CANDIDATES = 3
# Without a unit, fewer times than this are just a category.
FEWEST_TIMES = 8
COUNTERS = {"t", "time", "period", "wave", "step", "date", "day", "days", "week", "month", "quarter"}
FINER_PARTS = (("month", "quarter", "qtr", "week"), ("day",), ("hour", "time"), ("minute",))


class _Head(NamedTuple):
    """What a column's first rows show."""

    name: str
    dtype: pl.DataType
    distinct: int
    is_time_like: bool
    has_years: bool
    has_dates: bool
    has_whole_days: bool


class _Candidate(NamedTuple):
    names: Sequence[str]
    is_years: bool
    is_sure: bool
    """If not, it counts only as a key, alone or with a unit."""


def find_layout(table: Table, method: Method) -> Layout:
    time, unit = (
        _named(table, own, role) for own, role in ((method.time, "`time`"), (method.unit, "`unit`"))
    )
    if both := {*time} & {*unit}:
        raise GcorError(f"{min(both)!r} is named by both `time` and `unit`.")
    finds_time, finds_unit = not method.time, not method.unit
    [heads] = table.executor.map(_heads, [table]) if finds_time or finds_unit else [[]]
    times = _named_times(table, time) if time or tuple(method.time) == (ROW_ORDER,) else None
    if times and finds_unit:
        unit = _find_unit(table, times, time, heads)
    if finds_time:
        time, times, unit = _find_time(table, heads, unit, finds_unit)
    copies = None
    # Rows that are counted are said to be separate.
    if (
        finds_unit
        and not unit
        and method.count is None
        and not (times and times.tally.repeated < STRAY_REPEATS)
    ):
        selected = set(table.selected) - {names.tidy(method.weight or "")}
        by_variety = sorted(heads, key=lambda head: -head.distinct)
        copies = find_copies(table, [head.name for head in by_variety if head.name in selected])
    design = Design(tuple(time) or (ROW_ORDER,) * bool(times), tuple(unit), copies is not None)
    return Layout(design, times, Units.of(table, unit) if unit else None, copies)


def _named(table: Table, given: Sequence[str], role: str) -> Sequence[str]:
    """A column of that name comes before a word's special meaning."""
    words = {OFF, *[ROW_ORDER] * (role == "`time`")} - set(table.sheet.names)
    if len(given) == 1 and given[0] in words:
        return []
    return [names.find(name, table.sheet.names, role) for name in given]


def _named_times(table: Table, time: Sequence[str]) -> Times | None:
    for name, can_be in zip(time, table.map(can_be_time, time), strict=True):
        if not can_be:
            raise GcorError(
                f"`time`: {name!r} holds no dates or numbers. Give its `date_format`, "
                "or use `time='row'` if the rows are in order."
            )
    times = Times.of(table, time, bool(time) and plain_name(time[0]) in YEARS)
    if time and not times:
        raise GcorError(f"`time`: {time[0]!r} is the same in every row.")
    return times


def _heads(table: Table) -> list[_Head]:
    """Columns that were left out still tell how the rows were drawn."""
    rows, dtypes = min(table.sheet.rows, HEAD_ROWS), table.sheet.body.dtypes
    wanted = [
        name
        for at, name in enumerate(table.sheet.names)
        if not dtypes[at].is_nested() and (at < MOST_COLUMNS or dtypes[at].is_temporal() or _is_named(name))
    ]
    if not wanted:
        return []
    with explained(table.sheet.label):
        frame = table.sheet.body.read([table.positions[name] for name in wanted], 0, rows)
    head = replace(
        held_table(table, wanted, frame), reading=table.reading, forced=table.forced, codes=table.codes
    )
    return list(filter(None, head.map_untyped(partial(tried, _head), wanted)))


def _is_named(name: str) -> bool:
    return plain_name(name) in CALENDAR | COUNTERS


def _head(column: Column) -> _Head | None:
    if column.kind == "nested":
        return None
    column = as_dates(column)
    values, dtype = column.values.drop_nulls(), column.dtype
    return _Head(
        column.name,
        dtype,
        values.n_unique(),
        is_time_like=can_be_time(column),
        has_years=dtype.is_numeric() and values.cast(pl.Float64).is_between(1600, 2200).all(),
        has_dates=dtype in (pl.Date, pl.Datetime),
        has_whole_days=dtype == pl.Date
        or (dtype == pl.Datetime and (values == values.dt.truncate("1d")).all()),
    )


def _candidates(heads: Sequence[_Head]) -> Iterator[_Candidate]:
    """Dates first, then years, and then counters."""
    by_name = {plain_name(head.name): head.name for head in heads if head.is_time_like}

    def with_parts(name: str, parts: Sequence[Sequence[str]]) -> list[str]:
        found = [name]
        for words in parts:
            if not (own := [by_name[word] for word in words if by_name.get(word, name) != name]):
                break
            found.append(own[0])
        return found

    # A date of birth tells of the row, and not of when it was taken.
    heads = [head for head in heads if not re.search("birth|born|dob", head.name.casefold())]
    for head in heads:
        if head.has_dates:
            yield _Candidate(with_parts(head.name, FINER_PARTS[2:] * head.has_whole_days), False, True)
    numbers = [head for head in heads if head.dtype.is_numeric()]
    for head in numbers:
        if plain_name(head.name) in YEARS:
            yield _Candidate(with_parts(head.name, FINER_PARTS), True, True)
    for head in numbers:
        if plain_name(head.name) not in YEARS and (head.has_years or plain_name(head.name) in COUNTERS):
            parts = FINER_PARTS[1:] * (plain_name(head.name) == "month")
            yield _Candidate(with_parts(head.name, parts), head.has_years, False)


def _find_time(
    table: Table, heads: Sequence[_Head], unit: Sequence[str], finds_unit: bool
) -> tuple[Sequence[str], Times | None, Sequence[str]]:
    """The first candidate that makes a key, alone or with a unit, or else the first that is sure."""
    fallback: tuple[Sequence[str], Times | None, Sequence[str]] = (), None, unit
    for time, is_years, is_sure in islice(
        _candidates([own for own in heads if own.name not in unit]), MOST_CANDIDATES
    ):
        try:
            times = Times.of(table, time, is_years)
        except GcorError:
            continue
        if not times or 2 * times.tally.rows < table.rows:
            continue
        # A duration can be unique too, but it does not come in even steps.
        if not is_sure and not times.is_regular:
            continue
        if finds_unit and (found := _find_unit(table, times, time, heads)):
            return time, times, found
        has_enough = times.tally.distinct >= FEWEST_TIMES
        if (has_enough and times.tally.repeated < STRAY_REPEATS) or (
            _find_unit(table, times, time, [own for own in heads if own.name in unit])
        ):
            return time, times, unit
        if is_sure and has_enough and not fallback[1]:
            fallback = time, times, unit
    return fallback


def _find_unit(table: Table, times: Times, time: Sequence[str], heads: Sequence[_Head]) -> list[str]:
    wanted = [
        head.name
        for head in heads
        if not (head.name in time or head.has_dates or plain_name(head.name) in CALENDAR)
        # In a long table, floats are not worth reading for this.
        and not (head.dtype.is_float() and table.rows > 10 * HEAD_ROWS)
    ]
    return find_unit(table, times, wanted)
