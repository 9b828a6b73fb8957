"""Reading typed columns side by side, and hashing them alike in every format and release."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any
from zlib import crc32

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gcor_cli.core.arrays import Ints
from gcor_cli.core.frozen import frozen
from gcor_cli.core.options import Kind
from gcor_cli.engine.levels.levels import CHUNK_ROWS
from gcor_cli.read import Column, Pieces, Table, as_categorical, is_text
from gcor_cli.read.unify import EXACT_FLOATS

Hashes = NDArray[np.uint64]

MICROSECONDS = {"ms": 1e3, "us": 1.0, "ns": 1e-3}
MICROSECONDS_A_DAY = 86_400e6


@frozen
class Values:
    name: str
    kind: Kind
    pieces: Pieces
    """Every column's pieces cover the same rows."""
    warnings: Sequence[str]

    def walk(self) -> Iterator[tuple[slice, pl.Series]]:
        """Each piece, and where it stands among the chosen rows."""
        start = 0
        for piece in self.pieces:
            yield slice(start, start := start + len(piece)), piece

    def gather(self, rows: Ints) -> pl.Series:
        """`rows` are in rising order."""
        return pl.concat(
            piece.gather(rows[slice(*np.searchsorted(rows, [at.start, at.stop]))] - at.start)
            for at, piece in self.walk()
        )


def read_values(table: Table, wanted: Sequence[str]) -> list[Values]:
    step = table.executor.budget.piece_rows
    return [
        replace(values, pieces=replace(values.pieces, step=step)) for values in table.map(_values, wanted)
    ]


def _values(column: Column) -> Values:
    return Values(column.name, column.kind, column.again, column.warnings)


def as_numbers(values: pl.Series) -> NDArray[np.float64]:
    """NaN where missing. Times are in days."""
    return _stored_numbers(values) / (MICROSECONDS_A_DAY if values.dtype.is_temporal() else 1)


def _stored_numbers(values: pl.Series) -> NDArray[np.float64]:
    """Times are in microseconds, whatever unit they were stored in."""
    dtype = values.dtype
    if not dtype.is_temporal():
        return values.cast(pl.Float64).to_numpy()
    unit = MICROSECONDS_A_DAY if dtype == pl.Date else MICROSECONDS[getattr(dtype, "time_unit", "ns")]
    return np.asarray(values.to_physical().cast(pl.Float64).to_numpy() * unit)


def hashed(values: pl.Series, salt: int = 0) -> Hashes:
    """polars' own hashes change between its releases, and a baseline outlives those."""
    if values.dtype == pl.Boolean:
        values = values.cast(pl.String)
    if is_text(values):
        words, indices = as_categorical(values)
        return mixed(np.append(_word_bits(words), np.uint64(0)) + np.uint64(salt))[indices]
    hashes = np.empty(len(values), np.uint64)
    # Hashing makes a dozen passes, which are twice as fast over rows that stay in the cache.
    for start in range(0, len(values), CHUNK_ROWS):
        bits = _number_bits(values.slice(start, CHUNK_ROWS))
        hashes[start : start + CHUNK_ROWS] = mixed(bits + np.uint64(salt))
    return hashes


def _word_bits(words: pl.Series) -> Hashes:
    spelt = words.cast(pl.Binary).fill_null(b"").to_list()
    return np.fromiter((crc32(word) << 32 | crc32(word[::-1], 1) for word in spelt), np.uint64, len(spelt))


def _number_bits(values: pl.Series) -> Hashes:
    numbers = _stored_numbers(values)
    # Adding zero makes one value of 0.0 and −0.0.
    bits: Hashes = ~(numbers + 0.0).view(np.uint64)
    bits[np.isnan(numbers)] = 0
    is_exact = values.dtype.is_integer() or values.dtype.is_decimal()
    if is_exact and (is_long := np.abs(numbers) >= EXACT_FLOATS).any():
        bits[is_long] = _word_bits(values.filter(is_long).cast(pl.String))
    return bits


def mixed(numbers: NDArray[Any]) -> Hashes:
    """SplitMix64's finalizer: each bit of the input reaches every bit of the result."""
    bits = numbers.astype(np.uint64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    bits ^= bits >> np.uint64(31)
    return bits


def together(columns: Sequence[Hashes]) -> Hashes:
    """One hash for each row, from one for each of its values."""
    hashes = columns[0]
    for own in columns[1:]:
        hashes = (hashes ^ hashes >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15) + own
    return hashes
