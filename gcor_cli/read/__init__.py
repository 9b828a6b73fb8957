"""Paths, pipes and frames in; typed columns and notes on what was guessed out.

A source becomes a `Sheet` of raw columns. A `Table` then types each column when it is asked
for, from all of its values and by the same rules whatever the format (docs/reading.md).
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from gcor_cli.core.options import Reading, Resources
from gcor_cli.core.scratch import scratch_space
from gcor_cli.execute import open_executor
from gcor_cli.read.column import Column
from gcor_cli.read.pieces import Pieces, present
from gcor_cli.read.prefetch import little_prefetch
from gcor_cli.read.rows import WINDOW, choose_rows
from gcor_cli.read.shared import open_shared
from gcor_cli.read.sheet import Workspace
from gcor_cli.read.since import Since
from gcor_cli.read.sources import Data, open_sheet
from gcor_cli.read.sources.files import File
from gcor_cli.read.table import Table
from gcor_cli.read.text.words import as_categorical, is_text

__all__ = [
    "Column",
    "Data",
    "File",
    "Pieces",
    "Since",
    "Table",
    "as_categorical",
    "is_text",
    "open_table",
    "present",
]


@contextmanager
def open_table(
    data: Data, reading: Reading, resources: Resources, keep: bool = False, since: Since | None = None
) -> Iterator[Table]:
    if since and WINDOW.search(reading.where or ""):
        # Which rows a window keeps depends on the old ones too.
        since = replace(since, start=None)
    with scratch_space() as scratch, open_executor(resources) as executor:
        opener = open_sheet if resources.scheduler is None else open_shared
        with little_prefetch(executor):
            table = Table.of(opener(data, Workspace(reading, scratch, executor), since), reading, executor)
        yield choose_rows(replace(table, kept={} if keep else None))
