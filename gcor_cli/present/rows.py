"""The rows that break an exact rule, as a file."""

from collections.abc import Iterable
from io import BytesIO

import polars as pl

from gcor_cli.present import as_csv


def render(rows: pl.DataFrame, extension: str) -> Iterable[bytes]:
    if extension.lower() == ".parquet":
        rows.write_parquet(buffer := BytesIO())
        return [buffer.getvalue()]
    return as_csv.render(pl.DataFrame([_as_text(column) for column in rows]))


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        return column.cast(pl.String).str.strip_suffix(".0")
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
        return pl.Series(
            column.name, [None if cell is None else str(cell) for cell in column.to_list()], pl.String
        )
    return column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column
