"""One column in, a small integer code for each row out (docs/method.md, "Levels")."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gcor_cli.core.arrays import Bools, Floats, Ints
from gcor_cli.engine.design.weights import Weights
from gcor_cli.engine.levels.levels import CHUNK_ROWS, Levels, Merged, code_type
from gcor_cli.engine.levels.search import search
from gcor_cli.execute import Sorted, in_pieces, value_ends
from gcor_cli.read import Column, Pieces, as_categorical, present

# Few pairs can fill a table with more levels than these, so past twice k their codes are made on demand.
MOST_KEPT_LEVELS = 256


def discretize(
    column: Column, rows: int, ks: Sequence[int], bins: Sequence[int] = (), weights: Weights | None = None
) -> list[Levels]:
    """The column's levels at each k. The first follows `bins`, another sample's level counts, if given."""
    if column.kind != "categorical":
        return _ordered_levels(column, rows, ks, bins, weights)
    if not isinstance(column.dtype, pl.String | pl.Categorical | pl.Enum):
        # With as many bins as rows, each value has a level of its own.
        return _ordered_levels(column, rows, [rows], (), weights) * len(ks)
    levels = replace(_category_levels(column, rows), is_ordered=column.dtype == pl.Enum and not column.forced)
    if weights:
        levels = replace(levels, counts=np.bincount(levels.codes[:], weights.values))
    return [levels] * len(ks)


def _passes[Converted](
    pieces: Pieces, convert: Callable[[pl.Series], Converted]
) -> Callable[[], Iterable[Converted]]:
    """Each call goes through the converted pieces. Most columns are one piece, which is converted once."""
    if pieces.length > pieces.step:
        return lambda: map(convert, pieces)
    return cache(lambda: list(map(convert, pieces)))


def _category_levels(column: Column, rows: int) -> Levels:
    pieces = column.pieces
    if column.dtype == pl.String:
        # An Enum's categories are fixed, so that every piece has the same.
        words = reduce(
            lambda seen, piece: pl.concat([seen, piece]).unique(), pieces, pl.Series("values", [], pl.String)
        )
        categories = pl.Enum(words.drop_nulls())
        pieces = pieces.map(lambda piece: piece.cast(categories))
    each_piece = _passes(pieces, as_categorical)
    counts: Any = 0
    for words, indices in each_piece():
        counts += np.bincount(indices, minlength=len(words) + 1)
    ranks = np.arange(len(words)) if column.dtype == pl.Enum else words.arg_sort().to_numpy()
    order = np.concatenate([ranks, [len(words)]])
    order = order[counts[order] > 0]
    code_of_word = np.zeros(len(counts), code_type(len(order)))
    code_of_word[order] = np.arange(len(order))
    codes = (
        code_of_word.take(chunk) for _, indices in each_piece() for chunk in in_pieces(indices, CHUNK_ROWS)
    )
    labels = words.gather(order[order < len(words)])
    return Levels(
        column.store.keep(codes, rows, code_of_word.dtype), counts[order], bool(counts[-1]), labels, labels
    )


class _Piece(NamedTuple):
    present: NDArray[Any]
    is_present: Bools | None
    """None if every value is."""

    @classmethod
    def of(cls, keys: pl.Series) -> _Piece:
        return cls(present(keys), keys.is_not_null().to_numpy() if keys.has_nulls() else None)

    def parts(self, tops: NDArray[Any], dtype: np.dtype[Any]) -> Ints:
        """For each row, the first of `tops` that is not below its value; for a missing one, past the last."""
        found = search(tops, self.present, dtype)
        if self.is_present is None:
            return found
        codes = np.full(len(self.is_present), len(tops), dtype)
        codes[self.is_present] = found
        return codes


def _ordered_levels(
    column: Column, rows: int, ks: Sequence[int], bins: Sequence[int], weights: Weights | None
) -> list[Levels]:
    """Sorts once and searches once, for the finest partition. Each k's levels are unions of its parts."""
    keys, dtype, value_of_key = _sort_keys(column)
    each_piece = _passes(keys, _Piece.of)
    if weights:
        ordered, below = _sorted_with(keys, weights)
    else:
        ordered, below = (
            column.store.sort((piece.present for piece in each_piece()), rows, dtype),
            None,
        )
    has_missing = len(ordered) < rows
    ends_by_k = [_level_ends(ordered, k, below, weights.unit if weights else 1) for k in ks]
    if bins and len(ends_by_k[0]) > 1:
        ends_by_k[0] = _ends_at_shares(ordered, np.cumsum(bins)[:-1] / sum(bins))
    finest = ends_by_k[0] if len(ks) == 1 else np.unique(np.concatenate(ends_by_k))
    bounds = [(ordered.take(np.concatenate([[0], ends])[:-1]), ordered.take(ends - 1)) for ends in ends_by_k]
    tops = ordered.take(finest - 1)
    del ordered
    part_type = code_type(len(tops) + has_missing)
    parts = column.store.keep((piece.parts(tops, part_type) for piece in each_piece()), rows, part_type)

    found = []
    for ends, (lows, highs) in zip(ends_by_k, bounds, strict=True):
        counts = np.diff(np.array([0, *ends.tolist(), *[rows] * has_missing]))
        if weights and below is not None:
            counts = np.diff([0, *below[ends], *[weights.values.sum()] * has_missing])
        codes = parts
        if len(ends) < len(finest):
            level_of_part = np.concatenate([np.searchsorted(ends, finest), [len(ends)]])
            codes = merged = Merged.of(parts, level_of_part[: len(finest) + has_missing])
            if len(ends) <= max(2 * ks[0] + 1, MOST_KEPT_LEVELS):
                codes = merged.kept_in(column.store)
        if value_of_key is not None:
            lows, highs = value_of_key.gather(lows), value_of_key.gather(highs)
        found.append(Levels(codes, counts, has_missing, lows, highs, column.kind != "categorical"))
    return found


def _sort_keys(column: Column) -> tuple[Pieces, np.dtype[Any], Any]:
    """Numbers that numpy can hold, in exactly the order of the values. For ranks, also each one's value."""
    pieces, dtype = column.pieces, column.dtype
    if dtype.is_temporal():
        return pieces.map(pl.Series.to_physical), np.dtype(np.int32 if dtype == pl.Date else np.int64), None
    if dtype in (pl.Boolean, pl.Int8, pl.UInt8, pl.Int16, pl.UInt16):
        # numpy's fast sort is for 32 bits and more. On bytes it takes thirty times as long.
        return pieces.map(lambda piece: piece.cast(pl.Int32)), np.dtype(np.int32), None
    if dtype == pl.String:
        # id9 comes before id10.
        text = pl.concat(pieces).alias("text")
        stem, words = pl.col("text").str.replace("[0-9]+$", ""), text.drop_nulls().unique().to_frame()
        ordered = words.sort(stem, pl.col("text").str.len_bytes(), "text").to_series()
        return Pieces.of(text.cast(pl.Enum(ordered)).to_physical()), np.dtype(np.uint32), ordered
    if dtype not in (pl.Decimal, pl.Int128, pl.UInt128):
        return pieces, np.dtype(str(dtype).lower()), None
    # Floats tell apart all numbers of up to 15 digits.
    if not any((piece.to_physical().cast(pl.Float64).abs() >= 1e15).any() for piece in pieces):
        return pieces.map(lambda piece: piece.cast(pl.Float64)), np.dtype(np.float64), None
    values = pieces.whole()
    return Pieces.of(values.rank("dense") - 1), np.dtype(np.uint32), values.drop_nulls().unique().sort()


def _sorted_with(keys: Pieces, weights: Weights) -> tuple[Sorted, Floats]:
    """The present values in order, and the weight that lies before each position."""
    values, is_present = _Piece.of(pl.concat(keys))
    own = weights.values if is_present is None else weights.values[is_present]
    order, below = values.argsort(), np.zeros(len(values) + 1)
    own.take(order).cumsum(out=below[1:])
    return values.take(order), below


def _level_ends(ordered: Sorted, k: int, below: Floats | None, unit: float) -> Ints:
    """For each level, the position in `ordered` just past its last value."""
    each_value, distinct = [], 0
    for ends in value_ends(ordered):
        each_value.append(ends)
        if (distinct := distinct + len(ends)) > k:
            break
    else:
        return np.concatenate(each_value)
    if below is None:
        marks = ordered.take((len(ordered) - 1) * np.arange(k + 1) // k)
    else:
        places = below.searchsorted(max(below[-1] - unit, 0) * np.arange(k + 1) / k, side="right") - 1
        # The last mark is the greatest value, however little that weighs.
        marks = ordered.take(np.concatenate([places[:-1], [len(ordered) - 1]]))
    ends = ordered.searchsorted(marks, side="right")
    # A value under two marks is also cut off from those below it, which gives it a level of its own.
    tied = np.flatnonzero(marks[:-1] == marks[1:])
    ends[tied] = ordered.searchsorted(marks[tied])
    return np.array(sorted(set(ends[1:].tolist()) - {0}))


def _ends_at_shares(ordered: Sorted, shares: Floats) -> Ints:
    """Cuts between values, nearest to each share of the rows.

    Quantile marks jump from one tied value to the next between samples, and scores jump with them.
    The nearest cut stays put.
    """
    size = len(ordered)
    wanted = shares * size
    values = ordered.take(np.minimum(wanted.astype(np.intp), size - 1))
    below, above = ordered.searchsorted(values), ordered.searchsorted(values, side="right")
    is_below = (below > 0) & ((wanted - below <= above - wanted) | (above == size))
    return np.unique(np.concatenate([np.where(is_below, below, above), [size]]))
