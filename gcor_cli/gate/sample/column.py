"""One column in every batch, in the forms that its statistics share. Each is made when first asked for."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from gcor_cli.core.arrays import Bools, Floats, Ints, ratio
from gcor_cli.core.frozen import frozen
from gcor_cli.facts.values import Values, as_numbers
from gcor_cli.gate.sample.ranks import FEWEST_VALUES, Sample, ranked
from gcor_cli.gate.sample.source import Batched
from gcor_cli.read import as_categorical, is_text
from gcor_cli.read.text.words import MISSING_AMONG_VALUES

# The share at each end that is drawn in before a mean is taken.
TAIL = 0.1


@frozen
class Numbers:
    """Finite, by batch, and rising within each."""

    values: Floats
    batch: Ints
    sample: Sample

    @cached_property
    def count(self) -> Floats:
        return self.sample.sums(self.batch)

    def mean(self, terms: Floats | Bools) -> Floats:
        """NaN for a batch with too few values."""
        return ratio(
            self.sample.sums(self.batch, terms), np.where(self.count < FEWEST_VALUES, 0, self.count), np.nan
        )

    def quantiles(self, *shares: float) -> Floats:
        places = np.cumsum(self.count) - self.count + np.round(np.outer(shares, self.count - 1))
        is_known = self.count >= FEWEST_VALUES
        return np.asarray(np.append(self.values, np.nan)[np.where(is_known, places, -1).astype(np.intp)])

    @cached_property
    def moments(self) -> tuple[Floats, Floats]:
        """The mean and the standard deviation, with the tails drawn in."""
        low, high = self.quantiles(TAIL, 1 - TAIL)
        width = np.where(high > low, high - low, 1)
        lengths = self.count.astype(np.intp)
        # From 0 to 1, so that no square overflows.
        shares = ((self.values - low.repeat(lengths)) / width.repeat(lengths)).clip(0, 1)
        mean, width = self.mean(shares), high - low
        return low + width * mean, width * np.sqrt(np.maximum(self.mean(shares * shares) - mean * mean, 0))


class Words(NamedTuple):
    """Each distinct text of each batch."""

    text: pl.Series
    """Each once, whatever the batch."""
    batch: Ints
    word: Ints
    rows: Ints
    filled: Floats

    @classmethod
    def of(cls, values: pl.Series, sample: Sample) -> Words:
        text, indices = as_categorical(values.cast(pl.String))
        is_present = indices < len(text)
        cells, count = np.unique((sample.batch * len(text) + indices)[is_present], return_counts=True)
        batch, word = np.divmod(cells, max(len(text), 1))
        return cls(text, batch, word, count, sample.sums(batch, count.astype(float)))

    def mean(self, of_each: pl.Series) -> Floats:
        """Of a number for each word. NaN for a batch with too few values."""
        sums = np.bincount(self.batch, of_each.to_numpy()[self.word] * self.rows, len(self.filled))
        return ratio(sums, np.where(self.filled < FEWEST_VALUES, 0, self.filled), np.nan)


class Sampled:
    def __init__(self, column: Values, batched: Batched) -> None:
        self.column, self.batched, self.sample = column, batched, batched.sample
        self.name, self.kind = column.name, column.kind
        self.gaps = batched.count((at, piece.is_null()) for at, piece in column.walk())
        """Of all the rows. They include the `strays`."""
        if self.kind != "nested":
            values = column.gather(self.sample.rows).gather(self.sample.shuffle)
            # A column's own list of categories may be far longer than its sample.
            self.values = values.cast(pl.String) if is_text(values) else values
            self.ranked, self.runs = ranked(
                self.name, self.kind, self.values, self.sample, batched.source.threads.store
            )
            self.filled = self.sample.sums(self.runs.batch, self.runs.rows.astype(float))

    @property
    def is_dated(self) -> bool:
        return self.kind == "temporal" and self.values.dtype in (pl.Date, pl.Datetime)

    @cached_property
    def numbers(self) -> Numbers:
        order = self.ranked.order[:]
        values = as_numbers(self.values)[order]
        # The difference of two such numbers is finite too.
        is_finite = np.abs(values) < 1e300
        return Numbers(values[is_finite], self.sample.batch[order][is_finite], self.sample)

    @cached_property
    def sizes(self) -> Numbers:
        """The logarithms of the sizes of the values that are not zero."""
        numbers = self.numbers
        batch, logs = numbers.batch[numbers.values != 0], np.log(np.abs(numbers.values[numbers.values != 0]))
        # The logarithm of a float lies within ±800, so the batches stay apart.
        return Numbers(np.sort(logs + 2000.0 * batch) - 2000.0 * batch, batch, self.sample)

    @cached_property
    def words(self) -> Words:
        return Words.of(self.values, self.sample)

    @cached_property
    def written(self) -> Words | None:
        """Text, or dates as their source spells them."""
        if self.kind == "categorical":
            return self.words
        table = self.batched.source.table
        if self.kind != "temporal" or table.sheet.body.dtypes[table.positions[self.name]] != pl.String:
            return None
        text = self._raw().gather(self.sample.rows).gather(self.sample.shuffle).str.strip_chars()
        return Words.of(text.set(self.values.is_null(), None), self.sample)

    @cached_property
    def strays(self) -> Floats:
        """Of all the rows, those that hold a word where a number or a date belongs."""
        return self.batched.count(
            self._strays() if self.column.warnings and self.kind != "categorical" else ()
        )

    def _strays(self) -> Iterator[tuple[slice, pl.Series]]:
        table = self.batched.source.table
        codes = (*table.reading.null, *table.codes.get(self.name, ()))
        markers = [*MISSING_AMONG_VALUES, *(code.lower() for code in codes)]
        for (at, piece), text in zip(self.column.walk(), self._raw().pieces, strict=True):
            text = text.bin.encode("hex") if text.dtype == pl.Binary else text
            words = text.cast(pl.String, strict=False).str.strip_chars().str.to_lowercase().fill_null("")
            yield at, piece.is_null() & ~words.is_in(markers)

    def _raw(self) -> Values:
        table = self.batched.source.table
        pieces = replace(table.raw(self.name), step=self.column.pieces.step).where(table.mask)
        return replace(self.column, pieces=pieces)
