"""A nesting's blocks. Of the many small ones, a sample stands for the rest."""

from collections.abc import Iterator, Sequence
from math import sqrt

import numpy as np

from gcor_cli.core.arrays import Floats, Ints
from gcor_cli.core.frozen import frozen
from gcor_cli.engine.design.layout import Nesting
from gcor_cli.execute import Sorted, Stored
from gcor_cli.read import Table
from gcor_cli.stats.likeness import Blocks

# The sampled blocks of all sizes, times a column's usual number of levels.
MOST_CELLS = 2**18
# A size of block counts if it parts this share of the pairs of rows that the one before it holds.
LEAST_PARTED = 0.25


@frozen
class Partition:
    segments: Stored
    """For each row, the stretch between two edges of blocks in which it lies."""
    count: int
    sizes: Sequence[Blocks]
    """The widest first."""

    @classmethod
    def of(cls, table: Table, nesting: Nesting, strata: Stored | None, strata_count: int) -> Partition:
        """It reads stored arrays, so on a cluster it is called within a task."""
        rows, store, bits = table.rows, table.executor.store, 63 - (strata_count - 1).bit_length()

        def keys() -> Iterator[Ints]:
            done = 0
            for own in nesting.keys(table, bits):
                start, done = done, done + len(own)
                yield own if strata is None else own | strata[start:done].astype(np.uint64) << bits

        held = list(keys()) if store.has_room_for(24 * rows) else None
        ordered = store.sort(held or keys(), rows, np.dtype(np.uint64))
        shifts = [bits, *range(nesting.halvings, -1, -1)]
        probes = int(MOST_CELLS / max(16, sqrt(rows / 50)) / min(len(shifts), rows.bit_length()))
        spans = list(_sampled(ordered, shifts, min(max(probes, 64), rows)))
        edges = np.unique(np.concatenate([edge for low, high, _ in spans for edge in (low, high)]))
        sizes = [
            Blocks(
                edges.searchsorted(low) + 1,
                edges.searchsorted(high) + 1,
                weights,
                spans[0][0].searchsorted(low, "right") - 1,
            )
            for low, high, weights in spans
        ]
        dtype = np.min_scalar_type(len(edges))
        segments = (_places(edges, own) for own in held or keys())
        return cls(store.keep(segments, rows, dtype), len(edges) + 1, sizes)


def _sampled(ordered: Sorted, shifts: Sequence[int], probes: int) -> Iterator[tuple[Ints, Ints, Floats]]:
    """For each size, the blocks around evenly spread rows: their first keys, those past them, and weights."""
    rows, before = len(ordered), np.inf
    keys = ordered.take((2 * np.arange(probes) + 1) * rows // (2 * probes))
    for shift in shifts:
        low = np.unique(keys >> shift << shift)
        high = low + (1 << shift)
        size = ordered.searchsorted(high) - ordered.searchsorted(low)
        weights = np.maximum(rows / probes / size, 1)
        pairs = float(weights @ (size * (size - 1.0)))
        if before == np.inf or 0 < pairs <= (1 - LEAST_PARTED) * before:
            before = pairs
            yield low, high, weights


def _places(edges: Ints, keys: Ints) -> Ints:
    if len(keys) and (most := int(keys.max())) < len(keys):
        # Few times are quicker to look up than to search for.
        return edges.searchsorted(np.arange(most + 1, dtype=np.uint64), "right").take(keys.view(np.int64))
    return edges.searchsorted(keys, "right")
