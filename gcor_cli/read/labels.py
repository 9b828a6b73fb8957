"""What is known of one column beyond its values: its codes for missing, and its categories' order."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import polars as pl

from gcor_cli.core.options import Reading
from gcor_cli.read.column import Column
from gcor_cli.read.text.words import is_text, normalized


def with_codes(typed: Callable[[Reading], Column], reading: Reading, codes: Sequence[str]) -> Column:
    """The codes add to whatever else means missing."""
    column = typed(replace(reading, null=[*reading.null, *codes]))
    if reading.null or not is_text(pl.Series(dtype=column.dtype)):
        return column
    # In text, `null` takes the place of NA and the like.
    return _mapped(
        typed(reading), lambda values: values.set(values.cast(pl.String).is_in(codes).fill_null(False), None)
    )


def in_order_of(stored: pl.DataType, column: Column) -> Column:
    """A column of categories as an Enum, in the order of the one that it was stored as."""
    if not isinstance(stored, pl.Enum):
        return column
    ordered = pl.Enum(normalized(stored.categories.str.strip_chars()).unique(maintain_order=True))
    return replace(_mapped(column, lambda values: values.cast(pl.String).cast(ordered)), dtype=ordered)


def _mapped(column: Column, convert: Callable[[pl.Series], pl.Series]) -> Column:
    return replace(column, pieces=column.pieces.map(convert), again=column.again.map(convert))
