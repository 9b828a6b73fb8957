"""Which bin each value lies in. On a long column this is fifteen times quicker than numpy's binary search."""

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
