"""One column in, a small integer code for each row out (docs/method.md, "Levels")."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isqrt
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gcor_cli.arrays import Floats, Ints, recode
from gcor_cli.limits import MAX_K
from gcor_cli.read import Column, as_categorical, is_text
from gcor_cli.settings import Settings

SkipStatus = Literal["identifier", "empty", "nested"]

IDENTIFIER_MIN_DISTINCT = 20
IDENTIFIER_MIN_SHARE = 0.9
# What `-k scan` multiplies the automatic k by, while a bin still holds this many rows.
SCAN_FACTORS = (2, 4, 16, 64)
SCAN_BIN_ROWS = 20
# polars searches ten times faster than numpy, but a call to it costs as much as this many rows.
POLARS_SEARCH_ROWS = 30_000


@dataclass(frozen=True)
class Levels:
    """Levels follow the order of the values, so row order cannot reach the scores. None is empty."""

    codes: Ints
    counts: Ints
    has_missing: bool
    """Whether the last level holds the missing rows."""
    lows: NDArray[Any] | pl.Series
    highs: NDArray[Any] | pl.Series
    """The least and greatest value in each level but the missing one. Dates are held as their integers."""

    @property
    def size(self) -> int:
        return len(self.counts)

    def is_constant(self, drop_missing: bool) -> bool:
        return self.size - (drop_missing and self.has_missing) <= 1


def ladder_of_k(rows: int, settings: Settings) -> list[int]:
    """The values of k to try: one, unless k is scanned."""
    if settings.k not in (None, "scan"):
        return [int(settings.k)]
    k = max(2, isqrt(rows // settings.cell_size))
    finer = [k * factor for factor in SCAN_FACTORS if settings.k == "scan"]
    # Twice k is always tried, since 2 bins cannot see a U shape.
    return [k, *(rung for rung in finer if rung <= max(2 * k, min(rows // SCAN_BIN_ROWS, MAX_K)))]


def ladder_for_rare_targets(rows: int, settings: Settings) -> list[int]:
    """A scan that goes on to the finest bins allowed, since a rare target hides inside any wider one."""
    ladder, finest = ladder_of_k(rows, replace(settings, k="scan")), min(rows // SCAN_BIN_ROWS, MAX_K)
    return [*ladder, finest] if finest > 1.2 * ladder[-1] else ladder


def skip_status(column: Column) -> SkipStatus | None:
    """Why the column cannot be scored, if it cannot."""
    if column.kind == "nested":
        return "nested"
    present = column.values.count()
    if present == 0:
        return "empty"
    if column.kind == "categorical" and not column.forced:
        most = max(IDENTIFIER_MIN_DISTINCT, IDENTIFIER_MIN_SHARE * present)
        if column.most_distinct() > most and column.distinct() > most:
            return "identifier"
    return None


def discretize(column: Column, ks: Sequence[int], bins: Sequence[int] = ()) -> list[Levels]:
    """The column's levels at each k. The first follows `bins`, another sample's level counts, if given."""
    values = column.values
    if is_text(values):
        return [_category_levels(values)] * len(ks)
    if column.kind == "categorical":
        # With as many bins as rows, each value has a level of its own.
        return _ordered_levels(values, [len(values)]) * len(ks)
    return _ordered_levels(values, ks, bins)


def code_type(levels: int) -> np.dtype[Any]:
    return np.min_scalar_type(max(levels - 1, 0))


def _category_levels(values: pl.Series) -> Levels:
    words, indices = as_categorical(values)
    counts = np.bincount(indices, minlength=len(words) + 1)
    order = np.append(words.arg_sort().to_numpy(), len(words))
    order = order[counts[order] > 0]
    code_of_word = np.zeros(len(counts), code_type(len(order)))
    code_of_word[order] = np.arange(len(order))
    labels = words.gather(order[order < len(words)])
    return Levels(recode(code_of_word, indices), counts[order], values.has_nulls(), labels, labels)


def _ordered_levels(values: pl.Series, ks: Sequence[int], bins: Sequence[int] = ()) -> list[Levels]:
    """Sorts once and searches once, for the finest partition. Each k's levels are unions of its parts."""
    keys, value_of_key = _sort_keys(values)
    present = keys.drop_nulls().to_numpy()
    ordered = np.sort(present)
    ends_by_k = [_level_ends(ordered, k) for k in ks]
    if bins and len(ends_by_k[0]) > 1:
        ends_by_k[0] = _ends_at_shares(ordered, np.cumsum(bins)[:-1] / sum(bins))
    finest = ends_by_k[0] if len(ks) == 1 else np.unique(np.concatenate(ends_by_k))
    bounds = [(ordered[np.append(0, ends)[:-1]], ordered[ends - 1]) for ends in ends_by_k]
    tops = ordered[finest - 1]
    del ordered
    parts = _search(tops, present, keys)

    missing = [keys.null_count()] if keys.has_nulls() else []
    found = []
    for ends, (lows, highs) in zip(ends_by_k, bounds, strict=True):
        counts = np.diff(ends, prepend=0, append=[len(present) + count for count in missing]).astype(np.int64)
        level_of_part = np.append(np.searchsorted(ends, finest), len(ends)).astype(code_type(len(counts)))
        codes = parts if len(ends) == len(finest) else recode(level_of_part, parts)
        if value_of_key is not None:
            lows, highs = value_of_key.gather(lows), value_of_key.gather(highs)
        found.append(Levels(codes, counts, bool(missing), lows, highs))
    return found


def _sort_keys(values: pl.Series) -> tuple[pl.Series, Any]:
    """Numbers that numpy can hold, in exactly the order of the values. For ranks, also each one's value."""
    if values.dtype.is_temporal():
        return values.to_physical(), None
    if values.dtype == pl.Boolean:
        return values.cast(pl.UInt8), None
    if values.dtype not in (pl.Decimal, pl.Int128, pl.UInt128):
        return values, None
    # Floats tell apart all numbers of up to 15 digits.
    if not (values.to_physical().cast(pl.Float64).abs() >= 1e15).any():
        return values.cast(pl.Float64), None
    return values.rank("dense") - 1, values.drop_nulls().unique().sort()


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


def _ends_at_shares(ordered: NDArray[Any], shares: Floats) -> Ints:
    """Cuts between values, nearest to each share of the rows.

    Quantile marks jump from one tied value to the next between samples, and scores jump with them.
    The nearest cut stays put.
    """
    size = len(ordered)
    wanted = shares * size
    values = ordered[np.minimum(wanted.astype(np.intp), size - 1)]
    below, above = np.searchsorted(ordered, values), np.searchsorted(ordered, values, side="right")
    is_below = (below > 0) & ((wanted - below <= above - wanted) | (above == size))
    return np.unique(np.append(np.where(is_below, below, above), size))


def _search(tops: NDArray[Any], present: NDArray[Any], keys: pl.Series) -> Ints:
    """For each row, the first of `tops` that is not below its value; for a missing one, past the last."""
    if len(present) < POLARS_SEARCH_ROWS:
        found = np.searchsorted(tops, present)
    else:
        found = pl.Series(tops).search_sorted(pl.Series(present)).to_numpy()
    if not keys.has_nulls():
        return found.astype(code_type(len(tops)))
    codes = np.full(len(keys), len(tops), code_type(len(tops) + 1))
    codes[keys.is_not_null().to_numpy()] = found
    return codes
