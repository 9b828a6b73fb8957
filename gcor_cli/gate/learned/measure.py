"""Taking the statistics of every batch of a table."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, islice, product
from zlib import crc32

import numpy as np
import polars as pl

from gcor_cli.core.arrays import Floats, Ints, ratio
from gcor_cli.core.frozen import frozen
from gcor_cli.core.progress import Progress
from gcor_cli.execute import Executor, Stored, in_pieces
from gcor_cli.gate.learned import relations
from gcor_cli.gate.learned.batches import Batches
from gcor_cli.gate.learned.ranks import Ranked, Sample, by_batch, ranked
from gcor_cli.gate.learned.series import DUPLICATES, ROWS, Key, Series
from gcor_cli.gate.learned.values import Hashes, Values, hashed, mixed
from gcor_cli.read import Table
from gcor_cli.read.text.words import MISSING_AMONG_VALUES


@frozen
class Profile:
    series: Series
    evidence: Series
    """How many rows each value rests on."""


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
    def flat(self) -> list[Values]:
        """A nested column has only its gaps to measure."""
        return [column for column in self.columns if column.kind != "nested"]

    @cached_property
    def row_hashes(self) -> Stored:
        return self.threads.store.keep(self._row_hashes(), self.table.rows, np.dtype(np.uint64))

    def _row_hashes(self) -> Iterator[Hashes]:
        def of_piece(job: tuple[tuple[int, int], Values]) -> Hashes:
            span, column = job
            return hashed(column.pieces.read(*span), crc32(column.name.encode()))

        mask, spans = self.table.mask, list(self.columns[0].pieces.spans())
        pieces = self.threads.map(of_piece, product(spans, self.flat))
        for start, stop in spans:
            total = np.zeros(stop - start if mask is None else int(mask[start:stop].sum()), np.uint64)
            for hashes in islice(pieces, len(self.flat)):
                total += hashes
            yield total


class Measuring:
    """One way of cutting a table, with its sample."""

    def __init__(self, source: Source, batches: Batches) -> None:
        self.source, self.batches, self.store = source, batches, source.threads.store
        self.sample = Sample.of(source.table, batches, source.row_hashes)
        self.ranked: dict[str, Ranked] = {}
        for column in source.threads.map(partial(ranked, sample=self.sample, store=self.store), source.flat):
            self.ranked[column.name] = column
            source.progress("Measuring", len(self.ranked), len(source.flat))

    def digests(self) -> list[str]:
        """Equal for batches of the same rows, in any order."""
        sums = np.zeros(len(self.batches), np.uint64)
        for ids, hashes in self._with_row_hashes():
            np.add.at(sums, ids, mixed(hashes))
        return [f"{total:016x}" for total in sums.tolist()]

    def profile(self, followed: Collection[Key]) -> Profile:
        """Every column's own statistics, and of the keys, relations and lookups those that are `followed`."""
        sizes = self.batches.sizes.astype(float)
        series = {ROWS: sizes, DUPLICATES: ratio(self._repeats(self._with_row_hashes()), sizes, np.nan)}
        evidence = {ROWS: sizes, DUPLICATES: sizes * (1 - series[DUPLICATES])}
        threads, pairs = (
            self.source.threads,
            [key for key in followed if {key.x, key.y} <= self.ranked.keys()],
        )
        of_columns = threads.map(lambda column: list(self._of_column(column, followed)), self.source.columns)
        for key, values, rows in chain(*of_columns, *threads.map(self._of_pair, pairs)):
            series[key], evidence[key] = values, rows
        for key, values in relations.copies(list(self.ranked.values()), len(sizes)).items():
            series[key], evidence[key] = values, sizes
        return Profile(series, evidence)

    def _of_column(self, column: Values, followed: Collection[Key]) -> Iterator[relations.Measured]:
        sizes = self.batches.sizes.astype(float)
        name, gaps = column.name, self._count((at, piece.is_null()) for at, piece in column.walk())
        unreadable = self._count(self._strays(column) if column.warnings else ())
        yield Key("missing", name), ratio(gaps - unreadable, sizes, np.nan), sizes
        if name not in self.ranked:
            return
        filled = sizes - gaps
        yield Key("unreadable", name), ratio(unreadable, sizes, np.nan), sizes
        sampled = self.sample.sums(self.sample.batch) * ratio(filled, sizes, 0)
        yield from ((key, values, sampled) for key, values in self.ranked[name].statistics.items())
        if (key := Key("repeats", name)) in followed:
            yield key, ratio(self._repeats(self._with_hashes(column)), filled, np.nan), filled

    def _of_pair(self, key: Key) -> list[relations.Measured]:
        """A relation's `trend` and `above` come with its `strength`."""
        assert key.x and key.y
        x, y = self.ranked[key.x], self.ranked[key.y]
        if key.statistic == "strength":
            return list(relations.relation(x, y, self.sample))
        return [relations.lookup(x, y, self.sample)] if key.statistic == "exceptions" else []

    def _strays(self, column: Values) -> Iterator[tuple[slice, pl.Series]]:
        """The rows that hold a word where a number or a date belongs."""
        table = self.source.table
        codes = (*table.reading.null, *table.codes.get(column.name, ()))
        markers = [*MISSING_AMONG_VALUES, *(code.lower() for code in codes)]
        texts = replace(table.raw(column.name), step=column.pieces.step).where(table.mask)
        for (at, piece), text in zip(column.walk(), texts, strict=True):
            words = text.cast(pl.String, strict=False).str.strip_chars().str.to_lowercase().fill_null("")
            yield at, piece.is_null() & ~words.is_in(markers) & (column.kind != "categorical")

    def _count(self, marks: Iterable[tuple[slice, pl.Series]]) -> Floats:
        counts = np.zeros(len(self.batches))
        for at, is_marked in marks:
            if is_marked.any():
                counts += np.bincount(self.batches.ids[at][is_marked.to_numpy()], minlength=len(counts))
        return counts

    def _with_row_hashes(self) -> Iterator[tuple[Ints, Hashes]]:
        step = self.source.table.executor.budget.piece_rows
        return zip(in_pieces(self.batches.ids, step), in_pieces(self.source.row_hashes, step), strict=True)

    def _with_hashes(self, column: Values) -> Iterator[tuple[Ints, Hashes]]:
        for at, piece in column.walk():
            yield self.batches.ids[at][piece.is_not_null().to_numpy()], hashed(piece.drop_nulls())

    def _repeats(self, pieces: Iterable[tuple[Ints, Hashes]]) -> Floats:
        """For each batch, the rows whose hash an earlier row of it has."""
        count, table = len(self.batches), self.source.table
        keys = (by_batch(ids, hashes, count) for ids, hashes in pieces)
        ordered, repeats = self.store.sort(keys, table.rows, np.dtype(np.uint64)), np.zeros(count)
        for start in range(0, len(ordered), step := table.executor.budget.piece_rows):
            run = ordered[start : start + step + 1]
            batch = run[1:][run[1:] == run[:-1]] >> np.uint64(64 - count.bit_length())
            repeats += np.bincount(batch.astype(np.intp), minlength=count)
        return repeats
