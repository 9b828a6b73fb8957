"""One column in, a small integer code for each row out (docs/method.md, "Levels")."""

from dataclasses import dataclass
from math import isqrt
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gcor_cli.arrays import Ints
from gcor_cli.read import Column, as_categorical, is_text

SkipStatus = Literal["identifier", "empty", "nested"]

IDENTIFIER_MIN_DISTINCT = 20
IDENTIFIER_MIN_SHARE = 0.9
# polars searches ten times faster than numpy, but a call to it costs as much as this many rows.
POLARS_SEARCH_ROWS = 30_000


@dataclass(frozen=True)
class Levels:
    """Levels follow the order of the values, so row order cannot reach the scores. None is empty."""

    codes: Ints
    counts: Ints
    has_missing: bool
    """Whether the last level holds the missing rows."""

    @property
    def size(self) -> int:
        return len(self.counts)

    def is_constant(self, drop_missing: bool) -> bool:
        return self.size - (drop_missing and self.has_missing) <= 1


def automatic_k(rows: int, cell_size: int) -> int:
    return max(2, isqrt(rows // cell_size))


def skip_status(column: Column) -> SkipStatus | None:
    """Why the column cannot be scored, if it cannot."""
    if column.kind == "nested":
        return "nested"
    present = column.values.count()
    if present == 0:
        return "empty"
    if column.kind == "categorical" and not column.forced:
        distinct = column.distinct()
        if distinct > max(IDENTIFIER_MIN_DISTINCT, IDENTIFIER_MIN_SHARE * present):
            return "identifier"
    return None


def discretize(column: Column, k: int) -> Levels:
    values = column.values
    if is_text(values):
        return _category_levels(values)
    # With as many bins as rows, each value has a level of its own.
    return _ordered_levels(_sort_keys(values), len(values) if column.kind == "categorical" else k)


def _category_levels(values: pl.Series) -> Levels:
    words, indices = as_categorical(values)
    counts = np.bincount(indices, minlength=len(words) + 1)
    order = np.append(words.arg_sort().to_numpy(), len(words))
    order = order[counts[order] > 0]
    code_of_word = np.zeros(len(counts), _code_type(len(order)))
    code_of_word[order] = np.arange(len(order))
    return Levels(code_of_word.take(indices), counts[order], values.has_nulls())


def _sort_keys(values: pl.Series) -> pl.Series:
    """Numbers that numpy can hold, in exactly the order of the values."""
    keys = values.cast(pl.UInt8) if values.dtype == pl.Boolean else values.to_physical()
    if keys.dtype not in (pl.Int128, pl.UInt128):
        return keys
    narrow = keys.cast(pl.Int64, strict=False)
    return narrow if narrow.null_count() == keys.null_count() else keys.rank("dense")


def _ordered_levels(keys: pl.Series, k: int) -> Levels:
    present = keys.drop_nulls().to_numpy()
    ordered = np.sort(present)
    ends = _level_ends(ordered, k)
    counts = np.diff(ends, prepend=0)
    tops = ordered[ends - 1]
    del ordered
    if len(present) < POLARS_SEARCH_ROWS:
        found = np.searchsorted(tops, present)
    else:
        found = pl.Series(tops).search_sorted(pl.Series(present)).to_numpy()
    if not keys.has_nulls():
        return Levels(found.astype(_code_type(len(tops))), counts, has_missing=False)
    codes = np.full(len(keys), len(tops), _code_type(len(tops) + 1))
    codes[keys.is_not_null().to_numpy()] = found
    return Levels(codes, np.append(counts, keys.null_count()), has_missing=True)


def _level_ends(ordered: NDArray[Any], k: int) -> Ints:
    """For each level, the position in `ordered` just past its last value."""
    size = len(ordered)
    if size == 0:
        return np.zeros(0, np.intp)
    steps = ordered[1:] != ordered[:-1]
    if np.count_nonzero(steps) < k:
        return np.append(np.flatnonzero(steps) + 1, size)
    marks = ordered[(size - 1) * np.arange(k + 1) // k]
    ends = np.searchsorted(ordered, marks, side="right")
    # A value under two marks is also cut off from those below it, which gives it a level of its own.
    ends[:-1] = np.where(marks[:-1] == marks[1:], np.searchsorted(ordered, marks[:-1]), ends[:-1])
    ends[0] = 0
    return np.array(sorted(set(ends.tolist()) - {0}))


def _code_type(levels: int) -> np.dtype[Any]:
    return np.min_scalar_type(max(levels - 1, 0))
