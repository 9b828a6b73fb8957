"""Arrays with an item for each of a sheet's rows, gone through in pieces."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gcor_cli.core.arrays import Ints
from gcor_cli.core.errors import GcorError
from gcor_cli.core.options import Reading
from gcor_cli.execute import Executor, Sorted, Stored, value_ends
from gcor_cli.read import Column, Table
from gcor_cli.read.body import Scan, side_by_side
from gcor_cli.read.sheet import Sheet

# A long table's design is found from about so many of its rows.
RECENT_ROWS = 2**15
PIECE_ROWS = 2**17


class Tally(NamedTuple):
    rows: int
    distinct: int
    ties: float
    """The pairs of rows that are equal."""

    @classmethod
    def of(cls, ordered: Sorted) -> Tally:
        distinct, squares, done = 0, 0.0, 0
        for ends in value_ends(ordered):
            sizes = np.diff(ends, prepend=done).astype(np.float64)
            distinct, squares, done = distinct + len(ends), squares + sizes @ sizes, ends.max(initial=done)
        return cls(len(ordered), distinct, (squares - len(ordered)) / 2)

    @property
    def repeated(self) -> float:
        """The share of the rows that repeat an earlier one."""
        return 1 - self.distinct / self.rows if self.rows else 0


def in_rows(table: Table, *arrays: Stored) -> Iterator[list[NDArray[Any]]]:
    """The same stretch of each array, with only the rows that the table keeps."""
    for start in range(0, table.sheet.rows, PIECE_ROWS):
        rows = slice(start, start + PIECE_ROWS)
        kept = slice(None) if table.mask is None else table.mask[rows].to_numpy()
        yield [array[rows][kept] for array in arrays]


def hashed(values: pl.Series) -> Ints:
    """By value: a category's own hash depends on where it first came."""
    return (values.cast(pl.String) if values.dtype in (pl.Categorical, pl.Enum) else values).hash().to_numpy()


def mixed(hashes: Ints, more: Ints) -> Ints:
    return np.asarray(pl.Series(hashes).hash(1).to_numpy() + more)


def held_table(like: Table, names: Sequence[str], frame: pl.DataFrame) -> Table:
    """A small table that is worked on here, even if the other lies on a cluster."""
    body = Scan(side_by_side(frame.get_columns()).lazy(), frame.height)
    sheet = Sheet(like.sheet.label, names, body, points=like.sheet.points)
    return Table.of(sheet, Reading(), Executor(like.executor.budget, like.executor.caller_store))


def tried[Result](work: Callable[[Column], Result], _: str, load: Callable[[], Column]) -> Result | None:
    """A column that cannot be read stops only the questions that use it."""
    try:
        return work(load())
    except GcorError:
        return None
