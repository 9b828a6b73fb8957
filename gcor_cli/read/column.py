"""A raw column in, a typed one out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import field, replace
from itertools import islice

import numpy as np
import polars as pl

from gcor_cli.core.errors import GcorError
from gcor_cli.core.frozen import frozen
from gcor_cli.core.options import Kind, Reading
from gcor_cli.execute import Store, value_ends
from gcor_cli.read.binary import spelt, uuids
from gcor_cli.read.pieces import Pieces, nan_as_null
from gcor_cli.read.text.infer import TextReader
from gcor_cli.read.text.words import PROBE_ROWS, Words, is_text


@frozen
class Column:
    name: str
    kind: Kind
    dtype: pl.DataType
    pieces: Pieces
    """Missing is always null, never NaN or a marker."""
    again: Pieces
    """The same values, to come back to later. Unless the table keeps them, they are read anew each time."""
    store: Store
    forced: bool = False
    """Whether the user set its kind."""
    guesses: Sequence[str] = ()
    warnings: Sequence[str] = ()

    @property
    def values(self) -> pl.Series:
        return self.pieces.whole()

    def distinct(self) -> int:
        if self.pieces.length <= self.pieces.step:
            return self.values.drop_nulls().n_unique()
        # By sorted hashes, which can spill. Two of a billion values share one about once in forty times.
        hashes = (piece.drop_nulls().hash().to_numpy() for piece in self.pieces)
        ordered = self.store.sort(hashes, self.pieces.length, np.dtype(np.uint64))
        return sum(map(len, value_ends(ordered)))

    def presence(self) -> pl.Series:
        return pl.concat(piece.is_not_null() for piece in self.pieces)

    def most_distinct(self) -> int:
        """A bound on `distinct` that needs no pass over the rows."""
        dtype = self.dtype
        return len(dtype.categories.to_series()) if isinstance(dtype, pl.Categorical) else self.pieces.length


@frozen
class _WordPieces:
    raw: Pieces
    remembered: dict[tuple[int, int], Words] = field(default_factory=dict)

    def read(self, start: int, stop: int) -> Words:
        return self.remembered.get((start, stop)) or Words(_unwrapped(self.raw.read(start, stop)))

    def __iter__(self) -> Iterator[Words]:
        return (self.read(*span) for span in self.raw.spans())


def typed(
    name: str,
    raw: Pieces,
    raw_again: Pieces,
    reading: Reading,
    forced: Kind | None,
    store: Store,
    uses_points: Callable[[], bool],
) -> Column:
    def plain(values: pl.Series) -> pl.Series:
        return _without_markers(_unwrapped(values), reading.null)

    def verbatim(values: pl.Series) -> pl.Series:
        text = _unwrapped(values)
        return text.set(text.is_in(reading.null).fill_null(False), None) if reading.null else text

    stored = _stored(raw.read(0, 1))
    if stored.dtype == pl.Binary and forced != "numeric":
        # Bytes are not trimmed, and spell no number, date or marker of their own accord.
        labels, labels_again = raw.map(verbatim), raw_again.map(verbatim)
        return Column(name, "categorical", pl.String(), labels, labels_again, store, bool(forced))

    sample = _unwrapped(stored)
    if not is_text(sample):
        kind = _kind_of(sample.dtype)
        if forced and kind == "nested":
            raise GcorError(f"`{forced}`: the column {name!r} is nested, and cannot be scored.")
        return Column(
            name, forced or kind, sample.dtype, raw.map(plain), raw_again.map(plain), store, bool(forced)
        )

    # Whoever stored a column as categories meant them as categories.
    reader = TextReader(name, reading, forced or (None if sample.dtype == pl.String else "categorical"))
    pieces = _WordPieces(raw)
    for span in raw.spans():
        reader.add(words := pieces.read(*span), is_whole=raw.length <= raw.step)
        # Few distinct words take a byte or two for each row, and save reading the text again.
        if raw.length <= raw.step or (words.are_compact and store.has_room_for(2 * raw.length)):
            pieces.remembered[span] = words
    reader.settle(pieces, uses_points)

    def parsed(words: Words) -> pl.Series:
        return _without_markers(reader.parse(words), reading.null)

    def read(start: int, stop: int) -> pl.Series:
        return parsed(pieces.read(start, stop))

    again = raw_again.map(lambda values: parsed(Words(_unwrapped(values))))
    warnings = [*reader.warnings, *_near_duplicates(name, reader.dtype)]
    return Column(
        name,
        reader.kind,
        reader.dtype,
        replace(raw, read=read),
        again,
        store,
        bool(forced),
        reader.guesses,
        warnings,
    )


def _kind_of(dtype: pl.DataType) -> Kind:
    if dtype.is_nested() or dtype == pl.Object:
        return "nested"
    return "temporal" if dtype.is_temporal() else "categorical" if dtype == pl.Boolean else "numeric"


def _near_duplicates(name: str, dtype: pl.DataType) -> list[str]:
    """`Rain` beside `rain` may be a slip, and `Aa` beside `AA` is not. Only the user can tell."""
    if not isinstance(dtype, pl.Categorical):
        return []
    seen: dict[str, str] = {}
    for word in sorted(filter(None, islice(dtype.categories, PROBE_ROWS))):
        if (other := seen.setdefault(word.casefold().rstrip("."), word)) != word:
            return [f"{name!r} has look-alike values, kept apart: {other[:40]!r} and {word[:40]!r}."]
    return []


def _stored(values: pl.Series) -> pl.Series:
    if not isinstance(dtype := values.dtype, pl.BaseExtension):
        return values
    return uuids(values.ext.storage()) if dtype.ext_name() == "arrow.uuid" else values.ext.storage()


def _unwrapped(values: pl.Series) -> pl.Series:
    """The values that a column holds, in one of the few types that later stages know."""
    values = _stored(values)
    dtype = values.dtype
    if dtype.is_float():
        return nan_as_null(values.cast(pl.Float32) if dtype == pl.Float16 else values)
    if isinstance(dtype, pl.Datetime) and dtype.time_zone:
        return values.to_physical().cast(pl.Datetime(dtype.time_unit))
    if dtype == pl.Binary:
        return spelt(values)
    return values.cast(pl.String) if dtype == pl.Null else values


def _without_markers(values: pl.Series, markers: Sequence[str]) -> pl.Series:
    """A marker such as -999 or 1900-01-01 means that value, however it is spelt or stored."""
    if not markers:
        return values
    dtype, given = values.dtype, pl.Series(markers)
    if dtype.is_numeric():
        numbers = given.cast(pl.Float64, strict=False)
        if dtype.is_integer():
            # As floats, a huge integer would equal its neighbours.
            whole = numbers.set(numbers != numbers.floor(), None).cast(dtype, strict=False)
            numbers = given.cast(dtype, strict=False).fill_null(whole)
        comparable = values.cast(pl.Float64) if dtype == pl.Decimal else values
        is_marker = comparable.is_in(numbers.cast(comparable.dtype).drop_nulls().implode())
    elif dtype == pl.Boolean:
        is_marker = values.cast(pl.String).is_in(given.str.to_lowercase().implode())
    elif dtype in (pl.Date, pl.Datetime, pl.Time) and given.str.contains("[0-9][-:][0-9]").any():
        is_marker = values.cast(pl.String).str.replace(r"( 00:00:00)?\.0+$", "").is_in(markers)
    else:
        return values
    return values.set(is_marker.fill_null(False), None)
