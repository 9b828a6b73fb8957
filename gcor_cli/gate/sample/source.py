"""A table's columns, cut into batches one way."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice, product
from zlib import crc32

import numpy as np
import polars as pl

from gcor_cli.core.arrays import Floats, Ints
from gcor_cli.core.frozen import frozen
from gcor_cli.core.progress import Progress
from gcor_cli.execute import Executor, Stored, in_pieces
from gcor_cli.facts.values import Hashes, Values, hashed, mixed
from gcor_cli.gate.batches import Batches
from gcor_cli.gate.sample.ranks import Ranked, Sample, by_batch
from gcor_cli.read import Table


@frozen
class Source:
    """The columns that are followed, in order of name."""

    table: Table
    columns: Sequence[Values]
    progress: Progress

    @cached_property
    def threads(self) -> Executor:
        """This process's own, even beside a cluster: a row's hash needs all its columns in one place."""
        return Executor(self.table.executor.budget, self.table.executor.caller_store)

    @cached_property
    def row_hashes(self) -> Stored:
        return self.threads.store.keep(self._row_hashes(), self.table.rows, np.dtype(np.uint64))

    def _row_hashes(self) -> Iterator[Hashes]:
        def of_piece(job: tuple[tuple[int, int], Values]) -> Hashes:
            span, column = job
            return hashed(column.pieces.read(*span), crc32(column.name.encode()))

        flat = [column for column in self.columns if column.kind != "nested"]
        mask, length, step = self.table.mask, self.table.sheet.rows, self.table.executor.budget.piece_rows
        spans = [(start, min(start + step, length)) for start in range(0, length, step)]
        pieces = self.threads.map(of_piece, product(spans, flat))
        for start, stop in spans:
            total = np.zeros(stop - start if mask is None else int(mask[start:stop].sum()), np.uint64)
            for hashes in islice(pieces, len(flat)):
                total += hashes
            yield total


class Batched:
    def __init__(self, source: Source, batches: Batches) -> None:
        self.source, self.batches, self.sizes = source, batches, batches.sizes.astype(float)
        self.sample = Sample.of(source.table, batches, source.row_hashes)
        self.ranked: dict[str, Ranked] = {}
        """Filled as the columns are measured."""

    def digests(self) -> list[str]:
        """Equal for batches of the same rows, in any order."""
        sums = np.zeros(len(self.batches) + 1, np.uint64)
        for ids, hashes in self.with_row_hashes():
            np.add.at(sums, ids, mixed(hashes))
        return [f"{total:016x}" for total in sums[:-1].tolist()]

    def count(self, marks: Iterable[tuple[slice, pl.Series]]) -> Floats:
        """The marked rows of each batch."""
        counts = np.zeros(len(self.batches) + 1)
        for at, is_marked in marks:
            if is_marked.any():
                counts += np.bincount(self.batches.ids[at][is_marked.to_numpy()], minlength=len(counts))
        return counts[:-1]

    def with_row_hashes(self) -> Iterator[tuple[Ints, Hashes]]:
        step = self.source.table.executor.budget.piece_rows
        return zip(in_pieces(self.batches.ids, step), in_pieces(self.source.row_hashes, step), strict=True)

    def repeats(self, pieces: Iterable[tuple[Ints, Hashes]]) -> Floats:
        """For each batch, the rows whose hash an earlier row of it has."""
        count, table = len(self.batches), self.source.table
        keys = (by_batch(ids, hashes, count) for ids, hashes in pieces)
        ordered = self.source.threads.store.sort(keys, table.rows, np.dtype(np.uint64))
        repeats = np.zeros(count + 1)
        for start in range(0, len(ordered), step := table.executor.budget.piece_rows):
            run = ordered[start : start + step + 1]
            batch = run[1:][run[1:] == run[:-1]] >> np.uint64(64 - count.bit_length())
            repeats += np.bincount(batch.astype(np.intp), minlength=count + 1)
        return repeats[:-1]
