"""A delimited file's rows as they were parsed, before any is trimmed. Columns are named by position."""

from collections.abc import Callable, Sequence
from dataclasses import field

import polars as pl

from gcor_cli.core.frozen import frozen
from gcor_cli.read.csv.records import Record

RunOnce = Callable[[pl.LazyFrame], pl.LazyFrame]


@frozen
class Parsed:
    frame: pl.LazyFrame
    """It has a row for each blank line too, so that a row's line can be told."""
    blank_lines: int = 0
    blank_rows: list[int] = field(default_factory=list)
    """Which rows those are, if `keep_rows` needs to tell them from rows of bare separators."""
    short: dict[int, Record] = field(default_factory=dict)
    """The rows at the end that lack fields. They are footnotes, or else errors."""
    has_fractions: bool = False
    """Whether a column was parsed as fractions."""
    notes: Sequence[str] = ()


def is_blank(name: str, dtype: pl.DataType) -> pl.Expr:
    cell = pl.col(name)
    return cell.is_null() | (cell.str.strip_chars() == "") if dtype == pl.String else cell.is_null()


def blank_rows(frame: pl.LazyFrame) -> pl.Series:
    # Numbers first, whose gaps are found at once.
    columns = sorted(frame.collect_schema().items(), key=lambda column: column[1] == pl.String)
    return rows_where(frame, [is_blank(name, dtype) for name, dtype in columns])


def rows_where(frame: pl.LazyFrame, conditions: Sequence[pl.Expr]) -> pl.Series:
    numbered = frame.with_row_index("row")
    # The first condition alone nearly always settles it, without a look at the other columns.
    rows = numbered.filter(conditions[0]).select("row").collect()
    if rows.height:
        rows = numbered.filter(*conditions).select("row").collect()
    return rows.to_series()
