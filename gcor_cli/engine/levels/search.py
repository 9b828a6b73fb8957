"""Where each value lies: among some bins, or among the others. On long columns numpy's own ways are slow."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gcor_cli.core.arrays import Ints
from gcor_cli.engine.levels.levels import CHUNK_ROWS
from gcor_cli.execute import in_pieces

Finder = Callable[[NDArray[Any]], Ints]

# A shorter column does not repay the making of a table.
FEWEST_ROWS = 8_000
# Up to this many, comparing with each beats a search. It saves 3% of a run on a wide table.
FEW_TOPS = 32
# The leading bits of a 32-bit float: its sign, its exponent, and nine more.
BUCKET_BITS = 18


def search(tops: NDArray[Any], values: NDArray[Any], dtype: np.dtype[Any]) -> Ints:
    """For each value, the first of the ascending `tops` that is not below it. There must be one."""
    if len(values) < FEWEST_ROWS:
        is_few = len(tops) <= FEW_TOPS
        return np.asarray(
            (tops[:, None] < values).sum(axis=0, dtype=dtype) if is_few else tops.searchsorted(values)
        )
    if values.dtype.kind == "i" and 4 * (int(tops[-1]) - (least := int(values.min()))) < len(values):
        # Integers of a small range are their own buckets, which is four times quicker still.
        found = tops.searchsorted(least + np.arange(int(tops[-1]) - least + 1)).astype(dtype)
        return _in_chunks(lambda chunk: found.take(np.subtract(chunk, least, dtype=np.intp)), values)
    return _in_chunks(_through_buckets(tops, dtype), values)


def distinct(values: NDArray[Any]) -> tuple[NDArray[Any], Ints, Ints]:
    """What `np.unique` gives: the distinct values, each row's place among them, and their counts.

    numpy sorts three times as fast as it finds an order. So each row's number takes the last bits of its
    value, and what that leaves out of order is mended by a sort that is quick on nearly sorted values.
    """
    keys, row_bits = np.clip(values, -1e308, 1e308, dtype=np.float64), 2 ** len(values).bit_length() - 1
    order = keys.view(np.int64)
    order &= ~row_bits
    order |= np.arange(len(values))
    keys.sort()
    order &= row_bits
    ordered = values.take(order)
    if (ordered[1:] < ordered[:-1]).any():
        mended = ordered.argsort(kind="stable")
        order, ordered = order.take(mended), ordered.take(mended)
    is_new = np.ones(len(values) + 1, bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_new[1:-1])
    places = np.empty(len(values), np.uint32)
    places[order] = is_new[:-1].cumsum(dtype=np.uint32) - 1
    edges = np.flatnonzero(is_new)
    return ordered.take(edges[:-1]), places, np.diff(edges).astype(np.int32)


def _in_chunks(find: Finder, values: NDArray[Any]) -> Ints:
    return np.concatenate([find(chunk) for chunk in in_pieces(values, CHUNK_ROWS)])


def _through_buckets(tops: NDArray[Any], dtype: np.dtype[Any]) -> Finder:
    """A table gives the first top in or past a value's bucket, so only that bucket's few need searching."""
    centre, half = float(np.nan_to_num(tops[len(tops) // 2], posinf=0, neginf=0)), 2 ** (BUCKET_BITS - 1)
    # Adding 0 turns −0 into 0. The bits of negative floats run backwards, and after the positive ones.
    buckets = _buckets(tops + 0, centre)
    spans = np.diff(np.where(buckets < half, half + buckets, 2 * half - 1 - buckets), prepend=-1)
    rising = np.arange(len(tops), dtype=dtype).repeat(np.append(spans[:-1], 2 * half - spans[:-1].sum()))
    firsts = np.concatenate([rising[half:], rising[half - 1 :: -1]])
    most_in_a_bucket = int(np.diff(np.flatnonzero(spans), append=len(tops)).max())

    def find(chunk: NDArray[Any]) -> Ints:
        found: Ints = firsts.take(_buckets(chunk, centre))
        for power in reversed(range(most_in_a_bucket.bit_length())):
            # Past the last top, `clip` takes that one, and no value is above it.
            found += (chunk > tops[2**power - 1 :].take(found, mode="clip")) * dtype.type(2**power)
        return found

    return find


def _buckets(values: NDArray[Any], centre: float) -> Ints:
    """They widen with the distance from the centre, so they suit long tails and large offsets alike."""
    with np.errstate(over="ignore"):
        distances = np.subtract(values, centre, dtype=np.float64).astype(np.float32)
    buckets: Ints = np.right_shift(distances.view(np.uint32), 32 - BUCKET_BITS, dtype=np.intp)
    return buckets
