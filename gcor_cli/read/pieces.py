"""A column as a run of pieces, each read when it is wanted. A column in memory is just the cheap case."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from math import isnan
from typing import Any

import polars as pl
from numpy.typing import NDArray

from gcor_cli.core.frozen import frozen

# Even in memory, work goes piece by piece, so that its temporary arrays are reused and not mapped anew.
HELD_STEP = 2**20


@frozen
class Pieces:
    read: Callable[[int, int], pl.Series]
    """The values from one row up to another. There may be fewer, if some rows are left out."""
    length: int
    step: int

    @classmethod
    def of(cls, values: pl.Series, step: int | None = None) -> Pieces:
        def read(start: int, stop: int) -> pl.Series:
            return values if stop - start == len(values) else values.slice(start, stop - start)

        return cls(read, len(values), step or HELD_STEP)

    def spans(self) -> Iterator[tuple[int, int]]:
        return ((start, min(start + self.step, self.length)) for start in range(0, self.length, self.step))

    def __iter__(self) -> Iterator[pl.Series]:
        return (self.read(*span) for span in self.spans())

    def whole(self) -> pl.Series:
        return self.read(0, self.length)

    def map(self, convert: Callable[[pl.Series], pl.Series]) -> Pieces:
        read = self.read
        return replace(self, read=lambda start, stop: convert(read(start, stop)))

    def where(self, mask: pl.Series | None) -> Pieces:
        read = self.read
        if mask is None:
            return self
        return replace(self, read=lambda start, stop: read(start, stop).filter(mask[start:stop]))


def present(values: pl.Series) -> NDArray[Any]:
    # The test saves a query, which on a short column costs more than all the rest.
    return (values.drop_nulls() if values.has_nulls() else values).to_numpy()


def nan_as_null(floats: pl.Series) -> pl.Series:
    # A sum is the quickest way to learn that there is no NaN.
    return floats.fill_nan(None) if isnan(floats.sum()) else floats
