"""What every result can do for its caller: show itself, become a data frame, and be saved."""

import os
from importlib import import_module
from types import ModuleType

lazy import pandas as pd
lazy import polars as pl

type Document = dict[str, object]


class Result:
    """A dataclass that extends this needs `repr=False`, or it would print every field.

    Each offers its table, its document and its words, so that a format needs no case for each command. Those
    of the gate leave them to `present.frames`.
    """

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {_present('notebook').headline(self)}>"

    def _repr_html_(self) -> str:
        return str(_present("notebook").as_html(self))

    def heading(self) -> str:
        """What it holds, in a few words."""
        return str(_present("frames").heading_of(self))

    def remarks(self) -> list[str]:
        """What a reader of its rows alone would miss."""
        return []

    def document(self) -> Document:
        """The members of its JSON, beside those of its run. Data frames and arrays stay as they are."""
        return dict(_present("frames").document_of(self))

    def as_rows(self) -> pl.DataFrame:
        """Its table in a shape that is the same for any input, as CSV has it."""
        return self.to_polars()

    def to_polars(self) -> pl.DataFrame:
        """The result as one flat table."""
        table: pl.DataFrame = _present("frames").table_of(self)
        return table

    def to_pandas(self) -> pd.DataFrame:
        """`to_polars`, for pandas. A matrix has its columns' names as the index."""
        return _present("notebook").as_pandas(self)

    def save(self, path: str | os.PathLike[str], format: str | None = None, *, replace: bool = False) -> None:
        """Writes the file that the command would, whole or not at all.

        `format` is one of the command's. Without it, the extension of `path` decides. A baseline that holds a
        history is overwritten only by one that continues it, or with `replace`.
        """
        _present("saving").save(self, path, format, replace)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _present(module: str) -> ModuleType:
    # The one call that goes up the layers. Only a caller who holds a finished result makes it.
    return import_module(f"gcor_cli.present.{module}")
