"""CSV, at full precision."""

import re
from collections.abc import Iterator
from io import BytesIO
from typing import Any

import polars as pl

from gcor_cli.present import class_of
from gcor_cli.present.notes import respelt
from gcor_cli.present.text import printable
lazy from gcor_cli.analyses.matrix import Matrix

# Where a spreadsheet would start a formula: in a cell's text, or after a semicolon, at which it splits
# cells in much of the world. Some take full-width signs too. A signed number is harmless.
FORMULA = re.compile(r'(?:^|(?<=;))(?=[\s"]*(?:[=@＝＠＋－]|[-+](?!\d+(?:\.\d+)?(?:;|$))))')
CHUNK_CELLS = 2**18


def render(result: Any) -> Iterator[bytes]:
    return _matrix(result) if class_of(result) == "Matrix" else render_table(respelt(result.as_rows()))


def _matrix(matrix: Matrix) -> Iterator[bytes]:
    """Rows are joined from one long column of text. A frame of thousands of columns is slow to write."""
    labels = pl.DataFrame({"name": ["column", *map(_inert, matrix.columns)]})
    corner, *names = _lines(labels, header=False).splitlines()
    yield b",".join([corner, *names]) + b"\n"
    step = max(1, CHUNK_CELLS // len(names))
    for start in range(0, len(names), step):
        values = matrix.values[start : start + step]
        cells = pl.Series(values.ravel(), nan_to_null=True).cast(pl.String).fill_null("")
        rows = cells.reshape(values.shape).arr.join(",").cast(pl.Binary)
        yield b"".join(b"%b,%b\n" % row for row in zip(names[start : start + step], rows, strict=True))


def render_table(table: pl.DataFrame) -> Iterator[bytes]:
    table = table.with_columns(pl.col(pl.List(pl.String)).list.join(";").replace("", None))
    for column in table.select(pl.col(pl.String)):
        changes = {text: _inert(text) for text in column.drop_nulls().unique() if _inert(text) != text}
        table = table.with_columns(column.replace(changes)) if changes else table
    yield _lines(table.clear(), header=True)
    for rows in table.iter_slices(CHUNK_CELLS // table.width):
        yield _lines(rows, header=False)


def _inert(text: str) -> str:
    return printable(FORMULA.sub("'", text))


def _lines(table: pl.DataFrame, header: bool) -> bytes:
    buffer = BytesIO()
    table.write_csv(buffer, include_header=header)
    return buffer.getvalue()
