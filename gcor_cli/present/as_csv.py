"""CSV, at full precision."""

import re
from collections.abc import Iterator
from functools import singledispatch
from io import BytesIO

import polars as pl

from gcor_cli.present import Screen
from gcor_cli.present.text import printable
from gcor_cli.results import Columns, Diff, Explanation, Groups, Matrix, Pairs, Verdict

# What a spreadsheet would run as a formula. A signed number is harmless.
FORMULA = re.compile(r"\s*(?:[=@]|[-+](?!\d+(?:\.\d+)?$))")
CHUNK_CELLS = 2**20


@singledispatch
def render(result: object, screen: Screen) -> Iterator[bytes]:
    raise NotImplementedError(type(result))


@render.register
def _matrix(matrix: Matrix, screen: Screen) -> Iterator[bytes]:
    names = [_inert(name) for name in matrix.columns]
    yield _lines(pl.DataFrame([["column", *names]]).transpose(), header=False)
    step = max(1, CHUNK_CELLS // len(names))
    for start in range(0, len(names), step):
        rows = pl.DataFrame(matrix.values[start : start + step].T.copy(), orient="col", nan_to_null=True)
        yield _lines(rows.insert_column(0, pl.Series("name", names[start : start + step])), header=False)


@render.register
def _pairs(pairs: Pairs, screen: Screen) -> Iterator[bytes]:
    return _table(pairs.table)


@render.register
def _columns(columns: Columns, screen: Screen) -> Iterator[bytes]:
    return _table(columns.table.drop("histogram"))


@render.register
def _explanation(explanation: Explanation, screen: Screen) -> Iterator[bytes]:
    """The grid, with a row for each cell."""
    grid = explanation.grid
    cells = pl.DataFrame({"x": grid.x_labels}).join(
        pl.DataFrame({"y": grid.y_labels}), how="cross", maintain_order="left_right"
    )
    numbers = {"count": grid.counts.ravel(), "expected": grid.expected.ravel(), "lift": grid.lift.ravel()}
    return _table(cells.hstack(pl.DataFrame(numbers, nan_to_null=True)))


@render.register
def _verdict(verdict: Verdict, screen: Screen) -> Iterator[bytes]:
    from gcor_cli.present.findings import findings_table

    return _table(findings_table(verdict))


@render.register
def _diff(diff: Diff, screen: Screen) -> Iterator[bytes]:
    from gcor_cli.present.findings import changes_table

    return _table(changes_table(diff))


@render.register
def _groups(groups: Groups, screen: Screen) -> Iterator[bytes]:
    return _table(groups.to_polars())


def _table(table: pl.DataFrame) -> Iterator[bytes]:
    table = table.with_columns(pl.col(pl.List(pl.String)).list.join(";").replace("", None))
    for column in table.select(pl.col(pl.String)):
        changes = {text: _inert(text) for text in column.drop_nulls().unique() if _inert(text) != text}
        table = table.with_columns(column.replace(changes)) if changes else table
    yield _lines(table.clear(), header=True)
    for rows in table.iter_slices(CHUNK_CELLS // table.width):
        yield _lines(rows, header=False)


def _inert(text: str) -> str:
    return printable(f"'{text}" if FORMULA.match(text) else text)


def _lines(table: pl.DataFrame, header: bool) -> bytes:
    buffer = BytesIO()
    table.write_csv(buffer, include_header=header)
    return buffer.getvalue()
