"""Paths, pipes and frames in; typed columns and notes on what was guessed out.

A source becomes a `Sheet` of raw columns. A `Table` then types each column when it is asked
for, from all of its values and by the same rules whatever the format (docs/reading.md).
"""

from collections.abc import Iterator
from contextlib import contextmanager

from gcor_cli.execute import open_executor
from gcor_cli.read.column import Column
from gcor_cli.read.pieces import Pieces, present
from gcor_cli.read.rows import choose_rows
from gcor_cli.read.sheet import Workspace
from gcor_cli.read.sources import Data, open_sheet
from gcor_cli.read.table import Table
from gcor_cli.read.words import as_categorical, is_text
from gcor_cli.scratch import scratch_space
from gcor_cli.settings import Settings

__all__ = ["Column", "Data", "Pieces", "Table", "as_categorical", "is_text", "open_table", "present"]


@contextmanager
def open_table(data: Data, settings: Settings) -> Iterator[Table]:
    with scratch_space() as scratch, open_executor(settings) as executor:
        sheet = open_sheet(data, Workspace(settings, scratch, executor))
        yield choose_rows(Table.of(sheet, settings, executor))
