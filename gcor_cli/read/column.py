"""A raw column in, a typed one out."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from gcor_cli.errors import GcorError
from gcor_cli.read.infer import TextReader
from gcor_cli.read.words import PROBE_ROWS, Words, is_text
from gcor_cli.settings import Kind, Settings


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    values: pl.Series
    """Missing is always null, never NaN or a marker."""
    forced: bool = False
    """Whether the user set its kind."""
    guesses: Sequence[str] = ()
    warnings: Sequence[str] = ()

    def distinct(self) -> int:
        return self.values.n_unique() - self.values.has_nulls()

    def most_distinct(self) -> int:
        """A bound on `distinct` that needs no pass over the rows."""
        dtype = self.values.dtype
        return len(dtype.categories.to_series()) if isinstance(dtype, pl.Categorical) else len(self.values)


def typed(name: str, raw: pl.Series, settings: Settings, forced: Kind | None) -> Column:
    values = _unwrapped(raw)
    if values.dtype.is_nested() or values.dtype == pl.Object:
        if forced:
            raise GcorError(f"--{forced}: the column {name!r} is nested, and cannot be scored.")
        return Column(name, "nested", values)
    if not is_text(values):
        kind: Kind = "categorical" if values.dtype == pl.Boolean else "numeric"
        kind = forced or ("temporal" if values.dtype.is_temporal() else kind)
        return Column(name, kind, _without_markers(values, settings.null), forced is not None)
    # Whoever stored a column as categories meant them as categories.
    reader = TextReader(name, settings, forced or (None if values.dtype == pl.String else "categorical"))
    words = Words(values)
    reader.add(words)
    reader.settle()
    values = _without_markers(reader.parse(words), settings.null)
    warnings = [*reader.warnings, *_near_duplicates(name, values)]
    return Column(name, reader.kind, values, forced is not None, reader.guesses, warnings)


def _near_duplicates(name: str, values: pl.Series) -> list[str]:
    """`Rain` beside `rain` may be a slip, and `Aa` beside `AA` is not. Only the user can tell."""
    if not isinstance(values.dtype, pl.Categorical):
        return []
    seen: dict[str, str] = {}
    for word in sorted(values.dtype.categories.to_series().drop_nulls().head(PROBE_ROWS).to_list()):
        if (other := seen.setdefault(word.casefold().rstrip("."), word)) != word:
            return [f"{name!r} has look-alike values, kept apart: {other[:40]!r} and {word[:40]!r}."]
    return []


def _unwrapped(values: pl.Series) -> pl.Series:
    """The values that a column holds, in one of the few types that later stages know."""
    if isinstance(values.dtype, pl.BaseExtension):
        values = values.ext.storage()
    dtype = values.dtype
    if dtype.is_float():
        values = values.cast(pl.Float32) if dtype == pl.Float16 else values
        return values.fill_nan(None) if values.is_nan().any() else values
    if isinstance(dtype, pl.Datetime) and dtype.time_zone:
        return values.to_physical().cast(pl.Datetime(dtype.time_unit))
    if dtype in (pl.Binary, pl.Null):
        try:
            return values.cast(pl.String)
        except pl.exceptions.PolarsError:
            return "0x" + values.bin.encode("hex")
    return values


def _without_markers(values: pl.Series, markers: Sequence[str]) -> pl.Series:
    """`--null -999` means that number, however it is spelt or stored."""
    if not markers or not values.dtype.is_numeric():
        return values
    numbers = pl.Series(markers).cast(pl.Float64, strict=False).drop_nulls()
    comparable = values if values.dtype.is_float() else values.cast(pl.Float64)
    is_marker = comparable.is_in(numbers.cast(comparable.dtype).implode())
    return values.set(is_marker.fill_null(False), None)
