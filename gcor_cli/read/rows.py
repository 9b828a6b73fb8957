"""Choosing rows: `where`, then `sample`."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from gcor_cli.core import names
from gcor_cli.core.errors import GcorError, first_line
from gcor_cli.read.sheet import POLARS_ERRORS
from gcor_cli.read.table import Table
from gcor_cli.read.text.words import is_text

ACROSS_ROWS = re.compile(r"\bover\s*\(|\(\s*select\b", re.IGNORECASE)


def choose_rows(table: Table) -> Table:
    reading = table.reading
    if reading.where is not None:
        table = table.keeping(_satisfying(table, reading.where))
        if not table.rows:
            raise GcorError(f"`where`: none of the {table.sheet.rows:,} rows satisfies {reading.where}")
    if reading.sample is not None and reading.sample < table.rows:
        chosen = np.zeros(table.rows, bool)
        chosen[np.random.default_rng(reading.seed).choice(table.rows, reading.sample, replace=False)] = True
        table = table.keeping(pl.Series(chosen))
    return table


def _satisfying(table: Table, condition: str) -> pl.Series:
    def on_rows(span: tuple[int, int]) -> pl.Series:
        pieces = {name: column.read(*span) for name, column in columns.items()}
        frame = pl.DataFrame(
            {name: piece.cast(pl.String) if is_text(piece) else piece for name, piece in pieces.items()}
        )
        # Through a query, not an expression: only there does '2024-01-31' compare with a date.
        return frame.sql(f'SELECT *, ({condition}\n) AS "\0" FROM self')["\0"]

    try:
        mentioned = dict.fromkeys(pl.sql_expr(condition).meta.root_names())
        used = [names.find(name, table.sheet.names, "`where`") for name in mentioned]
        sources = table.map(lambda column: column.again, used or table.sheet.names[:1])
        columns = dict(zip(used or ["_"], sources, strict=True))
        first = next(iter(columns.values()))
        fits = first.length * len(columns) <= table.executor.budget.whole_cells
        if not fits and ACROSS_ROWS.search(condition):
            raise GcorError("`where`: a window or a subquery needs whole columns, and so a larger `memory`.")
        step = first.length if fits else first.step // len(columns) + 1
        chosen = pl.concat(table.executor.map(on_rows, replace(first, step=step).spans()))
    except POLARS_ERRORS as error:
        raise GcorError(
            f"`where`: {first_line(error)}. Write 'text' and \"column names\" as in SQL."
        ) from error
    if chosen.dtype != pl.Boolean:
        raise GcorError(f"`where` needs a condition that is true or false for each row, not {condition!r}.")
    return chosen.fill_null(False)
