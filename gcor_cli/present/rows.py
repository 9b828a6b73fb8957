"""The rows that break an exact rule, as a file."""

from collections.abc import Iterable
from io import BytesIO
from itertools import islice

import polars as pl

from gcor_cli.engine.split import fits_the_calendar
from gcor_cli.present import as_csv


def render(rows: pl.DataFrame, extension: str) -> Iterable[bytes]:
    if extension.lower() == ".parquet":
        rows.write_parquet(buffer := BytesIO())
        return [buffer.getvalue()]
    # The names are users' text too, so they go in as a row, in place of the header that comes first.
    cells = {
        str(at): pl.concat([pl.Series([own.name]), _as_text(own.alias(""))]) for at, own in enumerate(rows)
    }
    return islice(as_csv.render_table(pl.DataFrame(cells)), 1, None)


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        return column.cast(pl.String).str.strip_suffix(".0")
    if not fits_the_calendar(column):
        return pl.Series(column.to_numpy().astype(str)).set(column.is_null(), None)
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
        return pl.Series([None if cell is None else str(cell) for cell in column.to_list()], dtype=pl.String)
    return column.cast(pl.String)
