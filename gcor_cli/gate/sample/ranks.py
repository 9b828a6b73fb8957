"""A sample of each batch's rows, and a column's ranks within each batch. All the batches are done at once."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gcor_cli.core.arrays import Bools, Floats, Ints, ratio
from gcor_cli.core.frozen import frozen
from gcor_cli.core.options import Kind
from gcor_cli.execute import Store, Stored
from gcor_cli.facts.values import Hashes, as_numbers, hashed, mixed
from gcor_cli.gate.batches import Batches, positions
from gcor_cli.read import Table, as_categorical, is_text

# The batches share so many sampled rows, and each gets a number within these bounds.
ROWS_IN_ALL, ROWS_OF_EACH = 300_000, (500, 20_000)
# A share of fewer values than this says nothing.
FEWEST_VALUES = 10
FEW_LABELS = 100
# A gap in ranks counts as no more than this.
FAR = 0.4


@frozen
class Sample:
    """Its rows stand by batch, and within one in an order that is as good as random."""

    rows: Ints
    """Positions in the table, rising."""
    shuffle: Ints
    """Takes them into the sample's order."""
    batch: Ints
    count: int

    @classmethod
    def of(cls, table: Table, batches: Batches, row_hashes: Stored) -> Sample:
        most = np.clip(ROWS_IN_ALL // len(batches), *ROWS_OF_EACH)
        # Rows that belong to no batch have the id past the last.
        share, parts = np.append(most / np.maximum(batches.sizes, 1), -1), []
        for rows in positions(table):
            at = slice(rows[0], rows[-1] + 1)
            chosen = mixed(rows + 1) / 2**64 <= share[batches.ids[at]]
            parts.append((rows[chosen], batches.ids[at][chosen], row_hashes[at][chosen]))
        rows, batch, hashes = map(np.concatenate, zip(*parts, strict=True))
        shuffle = np.argsort(by_batch(batch, _told_apart(hashes, batch), len(batches)))
        return cls(rows, shuffle, batch[shuffle].astype(np.intp), len(batches))

    def bounds(self, batch: Ints) -> Ints:
        """Where each batch starts in `batch`, which is in rising order, and where the last one ends."""
        return np.searchsorted(batch, np.arange(self.count + 1))

    def sums(self, batch: Ints, weights: Floats | Bools | None = None) -> Floats:
        """For each batch. `batch` is in rising order, which makes this quicker than `bincount`."""
        bounds = self.bounds(batch)
        sums = np.diff(bounds).astype(float)
        if weights is not None and len(batch):
            sums[sums > 0] = np.add.reduceat(weights, bounds[:-1][sums > 0], dtype=float)
        return sums


def by_batch(batch: Ints, hashes: Hashes, count: int) -> Hashes:
    """Keys that sort by batch first."""
    bits = np.uint64(count.bit_length())
    return batch.astype(np.uint64) << (np.uint64(64) - bits) | hashes >> bits


def _told_apart(hashes: Hashes, batch: Ints) -> Hashes:
    """Equal rows must not stand together, and the file's order must not matter."""
    order = np.argsort(keys := hashes ^ mixed(batch))
    starts = _run_starts(keys[order])
    occurrence = np.empty(len(hashes), np.uint64)
    occurrence[order] = np.arange(len(hashes)) - np.repeat(starts, np.diff(starts, append=len(hashes)))
    return mixed(hashes + occurrence)


def _run_starts(ordered: Ints) -> Ints:
    return np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1]])[: len(ordered)])


@frozen
class Ranked:
    name: str
    is_ordered: bool
    codes: Stored
    """Equal for equal values, and −1 where missing."""
    ranks: Stored
    """From 0 to 1 within the row's batch, and NaN where missing."""
    order: Stored
    """The rows that have a value, by batch and then by value."""
    numbers: Stored | None
    labels: Stored | None
    """For a column of few values: a hash of each row's, which is the same in every table."""
    varied: Floats
    """For each batch, the rows outside its commonest value."""
    spread: Floats
    """For each batch, the mean `distance` between two rows taken at random."""
    pattern: Hashes
    """For each batch. Two columns with the same values in the same rows share it."""


class Runs(NamedTuple):
    """Each distinct value of each batch, in order."""

    batch: Ints
    rows: Ints


def ranked(name: str, kind: Kind, values: pl.Series, sample: Sample, store: Store) -> tuple[Ranked, Runs]:
    """`values` are in the sample's order."""
    codes, size = _codes(values), len(values)
    present = np.flatnonzero(codes >= 0)
    batch = sample.batch[present]
    order, starts = _by_batch_and_value(present, batch, codes[present], sample)
    runs, filled = Runs(batch[starts], np.diff(starts, append=len(order))), sample.sums(batch)
    below = starts - (np.cumsum(filled) - filled)[runs.batch]
    ranks, commonest = np.full(size, np.nan, np.float32), np.zeros(sample.count, np.intp)
    ranks[order] = np.repeat((below + runs.rows / 2) / filled[runs.batch], runs.rows)
    np.maximum.at(commonest, runs.batch, runs.rows)
    pattern, hashes = np.zeros(sample.count, np.uint64), hashed(values)
    np.add.at(pattern, sample.batch, mixed(hashes + np.arange(size, dtype=np.uint64)))
    numbers = as_numbers(values) if kind == "numeric" else None
    return Ranked(
        name=name,
        is_ordered=kind != "categorical",
        codes=store.keep([codes], size, np.dtype(np.int32)),
        ranks=store.keep([ranks], size, ranks.dtype),
        order=store.keep([order], len(order), np.dtype(np.int32)),
        numbers=None if numbers is None else store.keep([numbers], size, numbers.dtype),
        labels=store.keep([hashes], size, hashes.dtype) if len(starts) <= FEW_LABELS else None,
        varied=filled - commonest,
        spread=_spread(ranks[present], batch, kind != "categorical", sample),
        pattern=pattern,
    ), runs


def _by_batch_and_value(rows: Ints, batch: Ints, codes: Ints, sample: Sample) -> tuple[Ints, Ints]:
    """The rows in that order, and where each run of one value starts among them.

    One plain sort does the work of a stable sort by two keys. A row is given by its place in its batch, so
    that all three fit in 64 bits.
    """
    bounds = sample.bounds(sample.batch)
    first, bits = bounds[batch], int(np.diff(bounds).max()).bit_length()
    keys = np.sort((batch * (int(codes.max(initial=0)) + 1) + codes) << bits | (rows - first))
    return first + (keys & (1 << bits) - 1), _run_starts(keys >> bits)


def distance(gaps: Floats, is_ordered: bool) -> Floats:
    """From the gap in two rows' ranks. It is bounded, so that a few wild rows cannot decide a mean."""
    return np.minimum(gaps * gaps, FAR**2) if is_ordered else (gaps != 0).astype(np.float32)


def _spread(ranks: NDArray[Any], batch: Ints, is_ordered: bool, sample: Sample) -> Floats:
    total, pairs = np.zeros((2, sample.count))
    for step in (1, 2, 3):
        is_pair = batch[step:] == batch[:-step]
        total += sample.sums(batch[step:], distance(ranks[step:] - ranks[:-step], is_ordered) * is_pair)
        pairs += sample.sums(batch[step:], is_pair)
    return ratio(total, pairs, 0)


def _codes(values: pl.Series) -> Ints:
    """In the order of the values, and −1 where missing."""
    if is_text(values):
        words, indices = as_categorical(values)
        codes: Ints = np.append(words.rank("dense").fill_null(0).to_numpy().astype(np.int64) - 1, -1)[indices]
        return codes
    values = values.to_physical()
    present = values.drop_nulls()
    # numpy sorts twice as fast as polars ranks, but has no integers this long.
    present = present.rank("dense") if present.dtype in (pl.Int128, pl.UInt128) else present
    codes = np.full(len(values), -1)
    codes[values.is_not_null().to_numpy()] = np.unique(present.to_numpy(), return_inverse=True)[1]
    return codes
