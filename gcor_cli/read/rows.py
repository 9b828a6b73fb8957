"""Choosing rows: `where`, then `sample`."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from gcor_cli.core import names
from gcor_cli.core.errors import GcorError, NoRowsError, first_line
from gcor_cli.read.body import POLARS_ERRORS
from gcor_cli.read.table import Table
from gcor_cli.read.text.words import is_text

WINDOW = re.compile(r"\bover\s*(\(|/\*|--)", re.IGNORECASE)
# The words that can open a query. After a value on the same line, FROM is part of EXTRACT and its kin.
QUERY_WORD = re.compile(
    r"""(?P<harmless>[\w'")] +from\b)|\b(?:select|from|values|table|insert|update|delete|merge)\b""",
    re.IGNORECASE,
)
SAMPLE_BLOCK = 2**21


def choose_rows(table: Table) -> Table:
    reading = table.reading
    if reading.where is not None:
        table = table.keeping(satisfying(table, reading.where))
        if not table.rows:
            raise NoRowsError(f"`where`: none of the {table.sheet.rows:,} rows satisfies {reading.where}")
    if reading.sample is not None and reading.sample < table.rows:
        table = table.keeping(pl.concat(_drawn(table.rows, reading.sample, reading.seed)))
    return table


def without_sample(table: Table) -> Table:
    if table.reading.sample is None:
        return table
    return choose_rows(replace(table, reading=replace(table.reading, sample=None), mask=None))


def _drawn(rows: int, wanted: int, seed: int) -> Iterator[pl.Series]:
    """Whether each row is in the sample, a block at a time: one draw would hold a number for every row."""
    random = np.random.default_rng(seed)
    for start in range(0, rows, SAMPLE_BLOCK):
        block = min(SAMPLE_BLOCK, rows - start)
        if not (later := rows - start - block):
            taken = wanted
        elif later < 10**9:
            taken = random.hypergeometric(block, later, wanted)
        else:
            # Past numpy's limit, where the two distributions all but agree.
            taken = min(max(random.binomial(block, wanted / (block + later)), wanted - later), wanted)
        chosen = np.zeros(block, bool)
        chosen[random.choice(block, taken, replace=False)] = True
        wanted -= taken
        yield pl.Series(chosen)


def _require_no_query(condition: str) -> None:
    """A subquery can read any file or URL, and polars opens those as soon as it parses one.

    So it first parses a copy in which the words that open a query are plain names. That makes no
    difference within quotes or to a column so named, and leaves a subquery without a meaning.
    """
    disarmed = QUERY_WORD.sub(lambda word: word["harmless"] or f"{word[0]}_", condition)
    try:
        pl.sql_expr(disarmed)
    except POLARS_ERRORS as error:
        if disarmed == condition:
            raise
        raise GcorError(
            "`where` must be one condition on the table's own columns, with no subquery. "
            "A window can take the place of one: x > AVG(x) OVER ()"
        ) from error


def _for_sql(values: pl.Series) -> pl.Series:
    """Arithmetic keeps the type of its column, and so would wrap in a narrow or unsigned one."""
    if values.dtype.is_integer() and values.dtype not in (pl.Int128, pl.UInt128):
        return values.cast(pl.Int128 if values.dtype == pl.UInt64 else pl.Int64)
    return values.cast(pl.String) if is_text(values) else values


def _with_truths(condition: str, booleans: list[str]) -> str:
    """polars compares a boolean with text by its lower-case spelling, so 'True' would match no row."""
    for name in booleans:
        compared = rf"""((?<!\w){re.escape(name)}"?\s*(?:[=<>!]+|(?:not\s+)?in\s*\()\s*)'(true|false)'"""
        condition = re.sub(compared, r"\1\2", condition, flags=re.IGNORECASE)
    return condition


def satisfying(table: Table, condition: str) -> pl.Series:
    def on_rows(span: tuple[int, int]) -> pl.Series:
        frame = pl.DataFrame({name: _for_sql(column.read(*span)) for name, column in columns.items()})
        # Through a query, not an expression: only there does '2024-01-31' compare with a date.
        spelt = _with_truths(condition, [own.name for own in frame if own.dtype == pl.Boolean])
        return frame.sql(f'SELECT *, ({spelt}\n) AS "\0" FROM self')["\0"]

    try:
        _require_no_query(condition)
        mentioned = dict.fromkeys(pl.sql_expr(condition).meta.root_names())
        used = [names.find(name, table.sheet.names, "`where`") for name in mentioned] or [
            *table.sheet.names[:1]
        ]
        sources = table.map(lambda column: column.again, used)
        columns = dict(zip(used, sources, strict=True))
        first = next(iter(columns.values()))
        fits = sum(map(table.cells, used)) <= table.executor.budget.whole_cells
        if not fits and WINDOW.search(condition):
            raise GcorError("`where`: a window needs whole columns, and so a larger `memory`.")
        step = first.length if fits else min(column.step for column in columns.values()) // len(columns) + 1
        chosen = pl.concat(table.executor.map(on_rows, replace(first, step=step).spans()))
    except POLARS_ERRORS as error:
        raise GcorError(
            f"`where`: {first_line(error)}. Write 'text' and \"column names\" as in SQL."
        ) from error
    if chosen.dtype != pl.Boolean:
        raise GcorError(f"`where` needs a condition that is true or false for each row, not {condition!r}.")
    return chosen.fill_null(False)
