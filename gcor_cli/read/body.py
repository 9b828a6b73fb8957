"""The values of a sheet, wherever they lie. Columns go by position: polars reads some names as patterns."""

from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

import polars as pl

from gcor_cli.core.frozen import frozen

# A panic is not an Exception.
POLARS_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException)
LONGEST_LIKELY_TEXT = 2**16


class Body(Protocol):
    @property
    def rows(self) -> int: ...

    @property
    def dtypes(self) -> Sequence[pl.DataType]: ...

    @property
    def most_bytes(self) -> int:
        """A generous guess at the sum of `sizes`, which costs nothing."""

    def sizes(self, positions: Sequence[int]) -> list[int]:
        """The bytes that each column takes beyond a fixed few for each row, as long text does."""

    def read(self, positions: Sequence[int], start: int, stop: int) -> pl.DataFrame:
        """These columns, under any names, from one row up to another."""


@frozen
class Scan:
    """A query that gives the same rows in the same order each time, and any slice of them cheaply."""

    frame: pl.LazyFrame
    rows: int
    text_bytes: int | None = None
    """The most that its text can take, if that is known."""

    @cached_property
    def dtypes(self) -> Sequence[pl.DataType]:
        return self.frame.collect_schema().dtypes()

    @property
    def most_bytes(self) -> int:
        return self.text_bytes or LONGEST_LIKELY_TEXT * self.rows * self.dtypes.count(pl.String())

    def sizes(self, positions: Sequence[int]) -> list[int]:
        texts = [position for position in positions if self.dtypes[position] == pl.String]
        if not texts:
            return [0] * len(positions)
        totals = self.frame.select(pl.nth(texts).str.len_bytes().cast(pl.Int64).sum()).collect().row(0)
        by_position = dict(zip(texts, totals, strict=True))
        return [by_position.get(position, 0) for position in positions]

    def read(self, positions: Sequence[int], start: int, stop: int) -> pl.DataFrame:
        return self.frame.select(pl.nth(positions)).slice(start, stop - start).collect()


@frozen
class Chosen:
    """Another body's columns in a new order. A text or None, in place of a position, fills a column."""

    body: Body
    columns: Sequence[int | str | None]

    @property
    def rows(self) -> int:
        return self.body.rows

    @cached_property
    def dtypes(self) -> Sequence[pl.DataType]:
        own = self.body.dtypes
        return [own[column] if isinstance(column, int) else _constant_type(column) for column in self.columns]

    @property
    def most_bytes(self) -> int:
        return self.body.most_bytes

    def sizes(self, positions: Sequence[int]) -> list[int]:
        sizes = iter(self.body.sizes(self._stored(positions)))
        return [next(sizes) if isinstance(self.columns[position], int) else 0 for position in positions]

    def read(self, positions: Sequence[int], start: int, stop: int) -> pl.DataFrame:
        if len(stored := self._stored(positions)) == len(positions):
            return self.body.read(stored, start, stop)
        read = iter(self.body.read(stored, start, stop).get_columns() if stored else ())
        return side_by_side(
            [
                next(read)
                if isinstance(column := self.columns[position], int)
                else pl.Series([column], dtype=_constant_type(column)).new_from_index(0, stop - start)
                for position in positions
            ]
        )

    def _stored(self, positions: Sequence[int]) -> list[int]:
        return [column for position in positions if isinstance(column := self.columns[position], int)]


def side_by_side(columns: Sequence[pl.Series]) -> pl.DataFrame:
    return pl.DataFrame([values.alias(str(position)) for position, values in enumerate(columns)])


def is_nested(dtype: pl.DataType) -> bool:
    return dtype.is_nested() or dtype == pl.Object


def hollow(present: pl.Expr) -> pl.Expr:
    """Stands in for a nested column, of which only the gaps are ever looked at."""
    return pl.when(present).then(pl.struct(nested=present))


def hollowed(present: pl.Series) -> pl.Series:
    return pl.select(hollow(pl.lit(present))).to_series()


def _constant_type(value: str | None) -> pl.DataType:
    return pl.Null() if value is None else pl.String()
