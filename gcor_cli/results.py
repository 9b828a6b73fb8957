"""What the API returns, and all that a renderer is given."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from gcor_cli.arrays import Bools, Floats
from gcor_cli.settings import Measure, Settings

SKIP_REASONS = {
    "identifier": "nearly every value is different; --categorical keeps it",
    "empty": "it has no value",
    "nested": "it holds lists or records",
}


@dataclass(frozen=True)
class Skipped:
    name: str
    reason: str
    """One of `identifier`, `empty` and `nested`."""

    @property
    def sentence(self) -> str:
        return f"{self.name!r} is skipped as {self.reason} ({SKIP_REASONS[self.reason]})."


@dataclass(frozen=True)
class Run:
    """What a result was computed from."""

    n: int
    k: int
    settings: Settings
    skipped: Sequence[Skipped]
    constant: Sequence[str]
    notes: Sequence[str]
    """What the reader left out or had doubts about."""


@dataclass(frozen=True)
class Columns:
    run: Run
    table: pl.DataFrame
    """A row for each column."""


@dataclass(frozen=True)
class Pairs:
    run: Run
    table: pl.DataFrame
    """A row for each pair, strongest first."""
    total: int
    """How many pairs met the filters, before `top` cut the list."""
    target: str | None = None


@dataclass(frozen=True)
class Matrix:
    run: Run
    measure: Measure
    title: str
    is_directed: bool
    columns: Sequence[str]
    values: Floats
    """The row predicts the column in a directed measure. NaN is undefined."""
    is_thin: Bools
    is_chance: Bools
    top_pairs: Pairs

    def __getitem__(self, pair: tuple[str, str]) -> float:
        row, column = map(self.columns.index, pair)
        return float(self.values[row, column])

    @property
    def thin(self) -> list[tuple[str, str]]:
        return [(self.columns[x], self.columns[y]) for x, y in np.argwhere(np.triu(self.is_thin))]

    def to_polars(self) -> pl.DataFrame:
        """A column for each of `columns`, and the rows in the same order."""
        return pl.DataFrame(dict(zip(self.columns, self.values.T, strict=True)), nan_to_null=True)
