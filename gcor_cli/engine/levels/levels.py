"""A column as levels: a small integer code for each row, and each level's count."""

from dataclasses import field
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gcor_cli.core.arrays import Ints
from gcor_cli.core.frozen import frozen
from gcor_cli.execute import Store, Stored, in_pieces

# Rows taken at a time by work that should stay in cache.
CHUNK_ROWS = 2**16


@frozen
class Levels:
    """Levels follow the order of the values, so row order cannot reach the scores. None is empty."""

    codes: Stored
    counts: NDArray[Any]
    """The rows in each level, or their weight."""
    has_missing: bool = False
    """Whether the last level holds the missing rows."""
    lows: NDArray[Any] | pl.Series = field(default_factory=lambda: np.empty(0))
    highs: NDArray[Any] | pl.Series = field(default_factory=lambda: np.empty(0))
    """The least and greatest value in each level but the missing one. Dates are held as their integers."""
    is_ordered: bool = False

    @property
    def size(self) -> int:
        return len(self.counts)

    @property
    def present(self) -> Ints:
        """The counts of all the levels but the missing one."""
        return self.counts[: self.size - self.has_missing]

    @property
    def has_each_value(self) -> bool:
        """Whether every value has a level of its own, so that no k could add one."""
        return not self.is_ordered or np.array_equal(self.lows, self.highs)

    def is_constant(self, drop_missing: bool) -> bool:
        return self.size - (drop_missing and self.has_missing) <= 1


@frozen
class Crossed:
    """The codes of two columns taken as one, made a slice at a time."""

    outer: Stored
    inner: Stored
    inner_size: int
    outer_size: int

    def __len__(self) -> int:
        return len(self.outer)

    def __getitem__(self, rows: slice) -> Ints:
        codes = np.multiply(
            self.outer[rows], self.inner_size, dtype=code_type(self.outer_size * self.inner_size + 1)
        )
        codes += self.inner[rows]
        return codes


def code_type(levels: int) -> np.dtype[Any]:
    return np.min_scalar_type(max(levels - 1, 0))


@frozen
class Merged:
    """The codes of coarser levels, made a slice at a time."""

    source: Stored
    lookup: Ints

    @classmethod
    def of(cls, codes: Stored, level_of_code: Ints) -> Merged:
        return cls(codes, level_of_code.astype(code_type(int(level_of_code.max()) + 1)))

    def __len__(self) -> int:
        return len(self.source)

    def __getitem__(self, rows: slice) -> Ints:
        return self.lookup.take(self.source[rows])

    def kept_in(self, store: Store) -> Stored:
        return store.keep(in_pieces(self, CHUNK_ROWS), len(self), self.lookup.dtype)
