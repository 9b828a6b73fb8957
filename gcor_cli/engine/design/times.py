"""Each row's time, as one number."""

import calendar
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import ceil

import numpy as np
import polars as pl

from gcor_cli.core.arrays import Floats, Ints
from gcor_cli.core.frozen import frozen
from gcor_cli.engine.design.rows import RECENT_ROWS, Tally, in_rows
from gcor_cli.execute import Sorted, Stored, in_pieces
from gcor_cli.read import Column, Pieces, Table

YEAR = 365.2425
CYCLES = (YEAR, 7.0, 1.0)
# A mere count of steps may be one of days, months or hours.
COUNTED_CYCLES = (7, 12, 24)
MONTHS = {calendar.month_abbr[month].lower(): month for month in range(1, 13)}
TICK_BITS = 32


@frozen
class Times:
    values: Stored
    """For each of the sheet's rows: days since 1970 if it is a date, and NaN if it is missing."""
    first: float
    last: float
    least_step: float
    tally: Tally
    recent: float
    """Where the latest few thousand rows begin. They span at least two times."""
    cycles: Sequence[float]
    """The lengths of the seasons that it can show."""
    has_dates: bool

    @classmethod
    def of(cls, table: Table, names: Sequence[str], is_years: bool) -> Times | None:
        """From a column and its finer parts, or else from the rows' order. None if it never moves."""
        rows, store = table.sheet.rows, table.executor.store
        parts = list(replace(table, mask=None).map(lambda own: _numbers(as_dates(own)), names))
        has_dates = bool(parts) and parts[0][1] in (pl.Date, pl.Datetime)

        def work(_: None) -> Times | None:
            cycles = [*CYCLES] if has_dates else [1.0] * is_years
            columns = [pieces for pieces, _ in parts] or [Pieces(_row_numbers, rows, 2**20)]
            values = store.keep(_joined(columns, cycles), rows, np.dtype(np.float64))
            ordered = _ordered(replace(table, mask=None), values)
            kept = ordered if table.mask is None else _ordered(table, values)
            if (tally := Tally.of(kept)).distinct < 2:
                return None
            # By all the sheet's rows, so that `where` and `by` cut the time alike.
            first, last = ordered.take(np.array([0, len(ordered) - 1])).tolist()
            gaps = map(np.diff, in_pieces(ordered))
            least = min(np.min(own, where=own > 0, initial=last - first) for own in gaps)
            before_last = kept.searchsorted(kept[len(kept) - 1 :]) - 1
            [recent] = kept.take(np.minimum(before_last, max(len(kept) - RECENT_ROWS, 0)))
            cycles = cycles or [least * steps for steps in COUNTED_CYCLES]
            seen = [cycle for cycle in dict.fromkeys(cycles) if 2 * least < cycle < (last - first) / 1.5]
            least = max(least, (last - first) / (2**TICK_BITS - 3))
            return cls(values, first, last, least, tally, recent, seen, has_dates)

        [times] = table.executor.map(work, [None])
        return times

    @property
    def is_regular(self) -> bool:
        """Whether it comes in even steps, of which not too many are missing."""
        return (self.last - self.first) / self.least_step <= 3 * self.tally.distinct

    @property
    def bits(self) -> int:
        return (ceil((self.last - self.first) / self.least_step) + 1).bit_length()

    def ticks(self, values: Floats) -> Ints:
        """Whole numbers in the same order. The rows that have no time come last."""
        ticks = np.nan_to_num((values - self.first) / self.least_step + 0.5, nan=2**self.bits - 1)
        return ticks.astype(np.uint64)

    def spelt(self, values: Floats) -> list[str]:
        if not self.has_dates:
            return [f"{round(value, 2):.12g}" for value in values.tolist()]
        seconds = (values * 86_400).round().astype("datetime64[s]")
        return [own.replace("T", " ") for own in np.datetime_as_string(seconds, "auto").tolist()]

    def phases(self, values: Floats, cycle: float, bits: int) -> Ints:
        # Half a step keeps the first of January off the edge of the year.
        turns = np.nan_to_num((values + self.least_step / 2) / cycle)
        return np.asarray((turns - np.floor(turns)) * (2**bits - 1e-6), np.uint64)


def _ordered(table: Table, values: Stored) -> Sorted:
    known = (own[own == own] for [own] in in_rows(table, values))
    return table.executor.store.sort(known, table.rows, np.dtype(np.float64))


def as_dates(column: Column) -> Column:
    """Numbers such as 20200131, if the column's name says that they are times."""
    if column.dtype.is_numeric() and re.search("date|time|day|month|period|^ts$", column.name.casefold()):
        for least, most, convert in NUMBERED_DATES:
            if all(piece.cast(pl.Float64).is_between(least, most).all() for piece in column.pieces):
                pieces, again = (own.map(convert) for own in (column.pieces, column.again))
                if all(convert(piece).count() == piece.count() for piece in column.pieces):
                    return replace(
                        column, kind="temporal", dtype=pl.Datetime("ms"), pieces=pieces, again=again
                    )
    return column


def _from_digits(ending: str, numbers: pl.Series) -> pl.Series:
    return (numbers.cast(pl.Int64).cast(pl.String) + ending).str.to_datetime(
        "%Y%m%d", time_unit="ms", strict=False
    )


def _from_epoch(milliseconds: int, numbers: pl.Series) -> pl.Series:
    return (numbers.cast(pl.Float64) * milliseconds).cast(pl.Int64).cast(pl.Datetime("ms"))


NUMBERED_DATES = (
    (1800_01, 2199_12, partial(_from_digits, "01")),
    (1800_01_01, 2199_12_31, partial(_from_digits, "")),
    (5e8, 4e9, partial(_from_epoch, 1000)),
    (5e11, 4e12, partial(_from_epoch, 1)),
)


def can_be_time(column: Column) -> bool:
    if column.kind != "categorical":
        return column.kind != "nested"
    return column.dtype.is_numeric() or column.dtype.is_temporal() or _has_months(column)


def _has_months(column: Column) -> bool:
    words = column.pieces.read(0, min(column.pieces.length, 20)).cast(pl.String).drop_nulls()
    return any(word[:3].lower() in MONTHS for word in words)


def _numbers(column: Column) -> tuple[Pieces, pl.DataType]:
    def convert(values: pl.Series) -> pl.Series:
        if values.dtype in (pl.Date, pl.Datetime):
            ticks = {"ms": 1e3, "us": 1e6, "ns": 1e9}.get(getattr(values.dtype, "time_unit", ""))
            return values.to_physical().cast(pl.Float64) / (86_400 * ticks if ticks else 1)
        if not (values.dtype.is_numeric() or values.dtype.is_temporal()):
            heads = values.cast(pl.String).str.to_lowercase().str.head(3)
            return heads.replace_strict(MONTHS, default=None, return_dtype=pl.Float64)
        numbers = (values.to_physical() if values.dtype.is_temporal() else values).cast(pl.Float64)
        return numbers.set(~(numbers.abs() < 1e300).fill_null(True), None)

    return column.again.map(convert), column.dtype


def _row_numbers(start: int, stop: int) -> pl.Series:
    return pl.Series(np.arange(start + 1.0, stop + 1))


def _joined(columns: Sequence[Pieces], cycles: list[float]) -> Iterator[Floats]:
    """Each part divides the one before it, as months do a year. So it adds that one's length to `cycles`."""
    lows, lengths = [0.0], [1.0]
    for part in columns[1:]:
        values = pl.concat(piece.drop_nulls().unique() for piece in part).unique().sort().to_numpy()
        cycles.append(lengths[-1])
        lows.append(values[0] if len(values) else 0)
        lengths.append(lengths[-1] / (np.ptp(values) + np.diff(values).min() if len(values) > 1 else 1))
    for span in min(columns, key=lambda own: own.step).spans():
        parts = zip(columns, lows, lengths, strict=True)
        yield sum((own.read(*span).to_numpy() - low) * length for own, low, length in parts)  # type: ignore[misc]
