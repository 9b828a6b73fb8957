"""Some rows of each column, in an order that is as good as random. So any first few are a sample too."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from gcor_cli.core.arrays import Bools, Floats, Ints
from gcor_cli.facts.formula import Slack
from gcor_cli.facts.values import Hashes, Values, as_numbers, mixed
from gcor_cli.read import Column, Table, is_text

# Formulas are sought on so many rows.
FORMULA_ROWS = 2_000
# What a value takes, with its hash and the arrays that a search makes of it.
CELL_BYTES = 100
# The error that a few steps of arithmetic leave, for each unit of a value's size.
SINGLE, DOUBLE = 3e-7, 1e-13
MOST_DECIMALS = 15


class Sampled:
    def __init__(self, column: Values, values: pl.Series) -> None:
        self.column, self.name, self.values = column, column.name, values
        self.is_temporal = values.dtype.is_temporal()
        self.is_dated = values.dtype in (pl.Date, pl.Datetime)
        self.has_numbers = column.kind in ("numeric", "temporal") and not is_text(values)

    @cached_property
    def is_present(self) -> Bools:
        return (
            self.values.is_not_null().to_numpy()
            if self.values.has_nulls()
            else np.ones(len(self.values), bool)
        )

    @cached_property
    def filled(self) -> int:
        return self.values.count()

    @cached_property
    def hashes(self) -> Hashes:
        return self.values.hash().to_numpy()

    @cached_property
    def counts(self) -> Ints:
        """Of each distinct value."""
        return np.unique(self.hashes[self.is_present], return_counts=True)[1]

    @cached_property
    def numbers(self) -> Floats:
        """Of the first rows, and NaN where missing."""
        numbers = as_numbers(self.values[:FORMULA_ROWS])
        # A square of such a number is finite too.
        return np.where(np.abs(numbers) < 1e100, numbers, np.nan)

    @cached_property
    def is_whole(self) -> bool:
        return not (self.numbers > np.floor(self.numbers)).any()

    @property
    def is_measure(self) -> bool:
        """Such a column names nothing, so it is no part of a key."""
        return self.has_numbers and not self.is_temporal and not self.is_whole

    @cached_property
    def _precision(self) -> tuple[int, float, float]:
        """The decimals that it shows, the noise of its floats, and any rounding to significant digits."""
        sizes = np.unique(np.abs(self.numbers[np.abs(self.numbers) > 0][:200]))
        if self.is_temporal or not len(sizes):
            return 0 if self.is_whole else MOST_DECIMALS, DOUBLE, 0
        with np.errstate(over="ignore"):
            is_single = bool((np.abs(sizes.astype(np.float32) - sizes) <= DOUBLE * sizes).all())
        if self.is_whole:
            return 0, SINGLE if is_single and sizes[-1] > 2**24 else DOUBLE, 0
        scaled = sizes[:, None] * 10.0 ** np.arange(MOST_DECIMALS)
        is_shown = np.abs(scaled - np.round(scaled)) <= (SINGLE / 4 if is_single else DOUBLE) * scaled
        decimals = MOST_DECIMALS - is_shown.sum(axis=1)
        # An odd value, such as a mean that fills a gap, may have more.
        usual = int(np.sort(decimals)[int(0.95 * len(sizes))])
        significant = int((decimals + np.floor(np.log10(sizes)) + 1).max())
        is_fixed = decimals[-len(sizes) // 4 :].max() >= usual
        is_short = usual > 4 and significant < 10
        return usual, SINGLE if is_single or is_short else DOUBLE, 0 if is_fixed else 5 * 10.0**-significant

    @property
    def decimals(self) -> int:
        return self._precision[0]

    def slack(self, is_rounded: bool) -> Slack:
        decimals, noise, relative = self._precision
        return (float(f"5e-{decimals + 1}"), float(f"{noise + relative:.2g}")) if is_rounded else (0, noise)


def draw(table: Table, names: Sequence[str], most_rows: int) -> list[Sampled]:
    """The columns that hold plain values, on up to so many rows as the budget allows."""
    rows = min(
        most_rows, max(table.executor.budget.working // (CELL_BYTES * max(len(names), 1)), FORMULA_ROWS)
    )
    every = (
        np.arange(table.rows)
        if table.rows <= 4 * rows
        else np.unique(mixed(np.arange(rows)) % np.uint64(table.rows))
    )
    chosen = every[np.argsort(mixed(every + 1))[:rows]].astype(np.intp)
    rising = np.sort(chosen)
    shuffle, step = np.searchsorted(rising, chosen), table.executor.budget.piece_rows

    def sampled(column: Column) -> Sampled | None:
        if column.kind == "nested":
            return None
        values = Values(column.name, column.kind, column.pieces, column.warnings)
        again = replace(values, pieces=replace(column.again, step=step))
        return Sampled(again, values.gather(rising).gather(shuffle))

    return [own for own in table.map(sampled, names) if own and own.filled]
