"""A hint on which rows are wanted. A source may give more than these, but never fewer."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from math import floor
from typing import NamedTuple

import polars as pl

from gcor_cli.core.errors import NoRowsError
from gcor_cli.core.frozen import frozen
from gcor_cli.core.names import distinct_names, tidy
from gcor_cli.core.options import Reading
lazy from gcor_cli.read.sources.files import File
lazy from gcor_cli.read.sources.finding import Found

ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
WHOLE_NUMBER = re.compile(r"-?[0-9]{1,19}")


@frozen
class Since:
    column: str | None = None
    start: date | int | float | str | None = None
    """Rows whose `column` is below this, or null, are not wanted."""
    is_seen: Callable[[File], bool] | None = None
    """Files for which this is true are not wanted, and are not opened."""


class Cutoff(NamedTuple):
    """A start, rounded down to what every source can compare: a day or a whole number."""

    column: str
    start: date | int
    old_texts: tuple[tuple[str, str], ...] = ()
    """Ranges of text, each without its end, in which every date is before the start."""

    def position_in(self, names: Iterable[str]) -> int | None:
        known = distinct_names(names)
        return known.index(self.column) if self.column in known else None

    def excludes_texts(self, least: str, greatest: str) -> bool:
        return any(first <= least and greatest < end for first, end in self.old_texts)

    def excludes_folder(self, value: str | None) -> bool:
        if value is None:
            return True
        if isinstance(self.start, date):
            return self.excludes_texts(value, value)
        return bool(WHOLE_NUMBER.fullmatch(value)) and int(value) < self.start

    def as_sql(self, column: str, dtype: pl.DataType, collation: str = "") -> str | None:
        """What a wanted row satisfies. Only digits and dashes of the start reach it."""
        if not isinstance(self.start, date):
            return f"{column} >= {self.start}" if dtype.is_numeric() else None
        if dtype in (pl.Date, pl.Datetime):
            midnight = " 00:00:00+00:00" if getattr(dtype, "time_zone", None) else ""
            return f"{column} >= '{self.start}{midnight}'"
        if dtype != pl.String or not self.old_texts:
            return None
        # As plain ranges, which an index or a file's statistics can answer.
        (first, gap), (gap_end, end) = self.old_texts
        text = f"{column} {collation}"
        return f"({text} < '{first}' OR ({text} >= '{gap}' AND {text} < '{gap_end}') OR {text} >= '{end}')"


def cutoff_of(since: Since | None, reading: Reading) -> Cutoff | None:
    if since is None or since.column is None or (start := _rounded_down(since.start)) is None:
        return None
    # A format of the user's may put the day before the month.
    is_iso = all(spelling.startswith(("%Y-%m", "%F")) for spelling in reading.date_format)
    return Cutoff(tidy(since.column), start, _old_texts(start) if is_iso and isinstance(start, date) else ())


def without_unwanted(found: Found, since: Since | None, cutoff: Cutoff | None) -> Found:
    """By their names and folders alone."""

    def is_wanted(file: File) -> bool:
        if cutoff and any(
            key == cutoff.column and cutoff.excludes_folder(text) for key, text in file.partition
        ):
            return False
        return not (since and since.is_seen and since.is_seen(file))

    if not (files := tuple(filter(is_wanted, found.files))):
        raise nothing_new(found)
    return replace(found, files=files)


def nothing_new(found: Found) -> NoRowsError:
    others = f" and {len(found.files) - 1:,} more" if len(found.files) > 1 else ""
    return NoRowsError(f"There are no new rows in {found.files[0].label}{others}.")


def _rounded_down(start: date | float | str | None) -> date | int | None:
    if isinstance(start, str):
        # Only ISO dates are known to sort in a source as they do once read. Their offsets may cost a day.
        with suppress(ValueError, OverflowError):
            return date.fromisoformat(start[:10]) - timedelta(1) if ISO_DAY.match(start) else None
        return None
    if isinstance(start, date):
        return date(start.year, start.month, start.day)
    return floor(start) if start is not None and abs(start) < 2**63 else None


def _old_texts(start: date) -> tuple[tuple[str, str], ...]:
    """Text there opens with an earlier year of the century, or with the same year and an earlier day.

    So 20/03/2026, 2026 Mar 20 and 20260320 all lie outside, and the month 2026-03 counts as its first day.
    """
    year, end = start.year, start.isoformat().removesuffix("-01")
    return (f"{year // 100:02}00-01", f"{year - 1:04}-13"), (f"{year:04}-01", end)
