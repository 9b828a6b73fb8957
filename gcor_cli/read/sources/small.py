"""Small files, read many at a time. Opening each by itself would cost far more than its rows do."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from gcor_cli.core.arrays import runs_within
from gcor_cli.read.batches import Batch, batch_bytes
from gcor_cli.read.body import side_by_side
from gcor_cli.read.sheet import FEW_FILES, Points, Sheet, Workspace
from gcor_cli.read.sources.files import File

SMALL_BYTES = 2**17
# How many times its size in the file a run may take while it is read.
GROWTH = 64


class Joined(NamedTuple):
    """The rows of several files, one file after another."""

    names: Sequence[str]
    frame: pl.DataFrame
    counts: Sequence[int]
    notes: Sequence[str] = ()
    points: Points = None
    doubt: str | None = None


Join = Callable[[Sequence[File], Workspace], Joined | None]
"""Gives None unless the files are alike, and each would give just these rows by itself."""


def is_small(file: File) -> bool:
    return not (file.is_url or file.lake) and file.size <= SMALL_BYTES


def joined_sheets(files: Sequence[File], join: Join, workspace: Workspace) -> Iterator[Sheet | File]:
    """In order: a sheet for each run that could be joined, and the files that are left to read."""
    for run in runs_within(batch_bytes(workspace.executor) / GROWTH, files, lambda file: file.size):
        if len(run) <= FEW_FILES:
            yield from run
        elif joined := join(run, workspace):
            yield _sheet(run, joined, workspace)
        else:
            for half in (run[: len(run) // 2], run[len(run) // 2 :]):
                yield from joined_sheets(half, join, workspace)


def _sheet(files: Sequence[File], joined: Joined, workspace: Workspace) -> Sheet:
    partitions = [dict(file.partition) for file in files]
    file_of_row = np.repeat(np.arange(len(files)), joined.counts)
    added = {
        key: pl.Series([partition[key] for partition in partitions], dtype=pl.String).gather(file_of_row)
        for key in partitions[0]
        if key not in joined.names
    }
    body = Batch(side_by_side([*joined.frame.get_columns(), *added.values()]), workspace.executor)
    parts = [(file.label, count) for file, count in zip(files, joined.counts, strict=True)]
    # Like any stack, it goes by the name of its first file that has rows.
    label = next((label for label, count in parts if count), files[0].label)
    names = [*joined.names, *added]
    return Sheet(label, names, body, joined.notes, parts=parts, points=joined.points, doubt=joined.doubt)
