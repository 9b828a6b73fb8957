"""Cutting a table's rows by the values of one column."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

import polars as pl

from gcor_cli.core.arrays import Ints
from gcor_cli.core.errors import GcorError
from gcor_cli.core.frozen import frozen
from gcor_cli.read import Pieces, Table, is_text

FIRST_DAY, LAST_DAY = ((day - date(1970, 1, 1)).days for day in (date.min, date.max))


@frozen
class Cut:
    pieces: Pieces
    values: pl.Series
    """Each once and in order, with missing first."""

    @classmethod
    def of(cls, pieces: Pieces, most: int, role: str, remedy: str = "") -> Cut:
        """`role` names the option and the column, for an error."""
        values = pieces.read(0, 1).clear()
        for piece in pieces:
            if (values := pl.concat([values, piece.unique()]).unique()).count() > most:
                raise GcorError(f"{role} has too many values: the limit is {most:,}.{remedy}")
        if not fits_the_calendar(values):
            raise GcorError(f"{role} has a date outside the years 1 to 9999. Leave it out with `where`.")
        return cls(pieces, values.sort())

    @property
    def labels(self) -> list[str | None]:
        """As they would stand in a file: 2024 and not 2024.0, and a date without its midnight."""
        if is_text(self.values):
            return self.values.to_list()
        spelt = pl.Series([None if value is None else str(value) for value in self.values], dtype=pl.String)
        return spelt.str.replace(r"\.0+$| 00:00:00$", "").replace("-0", "0").str.to_lowercase().to_list()

    def places(self) -> Iterator[Ints]:
        """Where each row's value stands among `values`, a piece at a time."""
        return (self.values.search_sorted(piece).to_numpy() for piece in self.pieces)


def labelling(table: Table, name: str, role: str) -> Pieces:
    """A column's values, as they can be cut by."""
    [(kind, pieces)] = table.map(lambda column: (column.kind, column.again), [name])
    if kind == "nested":
        raise GcorError(f"{role}: the column {name!r} is nested.")
    pieces = replace(pieces, step=table.executor.budget.piece_rows)
    return pieces.map(lambda piece: piece.cast(pl.String) if is_text(piece) else piece)


def fits_the_calendar(values: pl.Series) -> bool:
    """Whether every date is from the years 1 to 9999. Python cannot spell another, and polars may panic."""
    is_dated = values.dtype in (pl.Date, pl.Datetime)
    return not is_dated or bool(values.cast(pl.Date).to_physical().is_between(FIRST_DAY, LAST_DAY).all())
