"""Taking the statistics of every batch of a table."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from zlib import crc32

import numpy as np
import polars as pl

from gcor_cli.core.arrays import Floats, Ints, ratio
from gcor_cli.core.progress import Progress
from gcor_cli.execute import Stored, in_pieces
from gcor_cli.gate.learned import relations
from gcor_cli.gate.learned.batches import Batches
from gcor_cli.gate.learned.ranks import Ranked, Sample, by_batch, ranked
from gcor_cli.gate.learned.series import DUPLICATES, ROWS, Key, Series
from gcor_cli.gate.learned.values import Hashes, Values, hashed, mixed
from gcor_cli.read import Table
from gcor_cli.read.text.words import MISSING_AMONG_VALUES


@dataclass(frozen=True, eq=False)
class Profile:
    series: Series
    evidence: Series
    """How many rows each value rests on."""


@dataclass(frozen=True, eq=False)
class Source:
    """The columns that are followed, in order of name."""

    table: Table
    columns: Sequence[Values]
    progress: Progress

    @cached_property
    def row_hashes(self) -> Stored:
        return self.table.executor.caller_store.keep(self._row_hashes(), self.table.rows, np.dtype(np.uint64))

    def _row_hashes(self) -> Iterator[Hashes]:
        for span in self.columns[0].pieces.spans():
            total = np.zeros(len(self.columns[0].pieces.read(*span)), np.uint64)
            for column in self.columns:
                if column.kind != "nested":
                    total += mixed(hashed(column.pieces.read(*span)) + np.uint64(crc32(column.name.encode())))
            yield total


class Measuring:
    """One way of cutting a table, with its sample."""

    def __init__(self, source: Source, batches: Batches) -> None:
        self.source, self.batches, self.store = source, batches, source.table.executor.caller_store
        self.sample = Sample.of(source.table, batches, source.row_hashes)
        self.ranked: dict[str, Ranked] = {}
        for done, column in enumerate(source.columns, start=1):
            if column.kind != "nested":
                self.ranked[column.name] = ranked(column, self.sample, self.store)
            source.progress("Measuring", done, len(source.columns))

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
        for key, values, rows in chain(self._of_columns(followed), self._of_pairs(followed)):
            series[key], evidence[key] = values, rows
        for key, values in relations.copies(list(self.ranked.values()), len(sizes)).items():
            series[key], evidence[key] = values, sizes
        return Profile(series, evidence)

    def _of_columns(self, followed: Collection[Key]) -> Iterator[relations.Measured]:
        sizes = self.batches.sizes.astype(float)
        for column in self.source.columns:
            name, gaps = column.name, self._count((at, piece.is_null()) for at, piece in column.walk())
            unreadable = self._count(self._strays(column) if column.warnings else ())
            yield Key("missing", name), ratio(gaps - unreadable, sizes, np.nan), sizes
            if name not in self.ranked:
                continue
            filled = sizes - gaps
            yield Key("unreadable", name), ratio(unreadable, sizes, np.nan), sizes
            sampled = self.sample.sums(self.sample.batch) * ratio(filled, sizes, 0)
            yield from ((key, values, sampled) for key, values in self.ranked[name].statistics.items())
            if (key := Key("repeats", name)) in followed:
                yield key, ratio(self._repeats(self._with_hashes(column)), filled, np.nan), filled

    def _of_pairs(self, followed: Collection[Key]) -> Iterator[relations.Measured]:
        for statistic, x, y in followed:
            if x in self.ranked and y in self.ranked:
                if statistic == "strength":
                    yield from relations.relation(self.ranked[x], self.ranked[y], self.sample)
                elif statistic == "exceptions":
                    yield relations.lookup(self.ranked[x], self.ranked[y], self.sample)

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
            yield self.batches.ids[at][piece.is_not_null().to_numpy()], mixed(hashed(piece.drop_nulls()))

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
