"""From what the user named to one sheet. A source is a module that fits `Source`, and is in `SOURCES`."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any, Protocol

import polars as pl

from gcor_cli.core.errors import GcorError, NoRowsError, redacted_url
from gcor_cli.core.options import Reading
from gcor_cli.read.sheet import Sheet, Workspace, explained, stack
from gcor_cli.read.since import Cutoff, Since, cutoff_of, nothing_new, without_unwanted
from gcor_cli.read.sources import (
    arrow,
    database,
    delimited,
    excel,
    foreign,
    frames,
    json_lines,
    lakes,
    parquet,
)
from gcor_cli.read.sources.files import File, extension
from gcor_cli.read.sources.finding import Found, PathName, find_files
from gcor_cli.read.sources.small import Join, is_small, joined_sheets


class ArrowStream(Protocol):
    """An Arrow table, a pandas frame, or anything else that exports Arrow data."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


type Data = PathName | Sequence[PathName] | pl.DataFrame | pl.LazyFrame | ArrowStream


class Source(Protocol):
    """Recognises its files by their first bytes, or else by their extension."""

    NAME: str
    SIGNATURES: tuple[bytes, ...]
    EXTENSIONS: tuple[str, ...]

    def read(self, file: File, workspace: Workspace) -> Sheet:
        """A source that cannot be read in slices hands its rows to the workspace."""


SOURCES: list[Source] = [delimited, parquet, arrow, json_lines, excel, database]
EXTENSIONS = {suffix: source for source in SOURCES for suffix in source.EXTENSIONS}
JOINS: dict[Source, Join] = {delimited: delimited.join, parquet: parquet.join}
# The sources that can leave old rows unread.
READS_FROM_CUTOFF: dict[Source, Callable[[File, Workspace, Cutoff | None], Sheet]] = {
    parquet: parquet.read,
    lakes: lakes.read,
    database: database.read,
}
# What pandas and Dask call an index that has no name. It numbers the rows, and is no data.
ROW_NUMBERS = re.compile(r"__index_level_\d+__|__null_dask_index__")
DOWNLOADS_AT_ONCE = 8


def open_sheet(data: Data, workspace: Workspace, since: Since | None = None) -> Sheet:
    if (paths := as_paths(data)) is None:
        _require_options_fit(workspace.reading, frames.LABEL, "in memory", None)
        with explained(frames.LABEL):
            return _without_row_numbers(frames.read(data, workspace))
    found, cutoff = find_files(paths, EXTENSIONS), cutoff_of(since, workspace.reading)
    workspace = replace(workspace, is_part=len(found.files) > 1)
    return open_files(without_unwanted(found, since, cutoff), workspace, cutoff)


def as_paths(data: Data) -> Sequence[PathName] | None:
    return [data] if isinstance(data, str | os.PathLike) else data if isinstance(data, Sequence) else None


def local_files(paths: Sequence[PathName]) -> list[str]:
    local = [path for path in paths if File(os.fspath(path), "").scheme in ("", "file")]
    return [file.location for file in find_files(local, EXTENSIONS).files] if local else []


def open_files(found: Found, workspace: Workspace, cutoff: Cutoff | None, is_shared: bool = False) -> Sheet:
    """With `is_shared`, as few rows as possible are read: they are for a cluster's workers."""
    pool = ThreadPoolExecutor(DOWNLOADS_AT_ONCE)
    try:
        each = pool.map if any(file.is_url for file in found.files) else map
        files = list(filter(None, each(partial(_at_hand, workspace, cutoff, is_shared), found.files)))
    finally:
        pool.shutdown(cancel_futures=True)
    if not files:
        raise nothing_new(found)
    if not (filled := [file for file in files if not file.is_empty]):
        raise NoRowsError(f"{files[0].label} is empty, and so has no rows.")
    notes = list(found.notes)
    if empty := [file.label for file in files if file.is_empty]:
        notes.append(f"Passed over {len(empty):,} of {len(files):,} files as empty, first {empty[0]}.")
    sheets = [
        _without_row_numbers(sheet) for sheet in _sheets(filled, workspace, cutoff, may_join=not is_shared)
    ]
    sheet = stack(sheets, None if is_shared else workspace.executor)
    if empty:
        sizes = dict(sheet.files)
        sheet = replace(sheet, parts=[(file.label, sizes.get(file.label, 0)) for file in files])
    return replace(sheet, notes=[*notes, *sheet.notes], sources=list(map(redacted_url, found.named)))


def _at_hand(workspace: Workspace, cutoff: Cutoff | None, is_shared: bool, file: File) -> File | None:
    """Downloaded and unpacked, unless its source reads it where it is. None if all its rows are old."""
    with explained(file.label):
        if cutoff and parquet.is_all_before(file, cutoff):
            return None
        if file.lake or database.is_server(file) or parquet.is_read_in_ranges(file, is_shared):
            return file
        return file.readable(workspace.scratch)


def _sheets(
    files: Sequence[File], workspace: Workspace, cutoff: Cutoff | None, may_join: bool
) -> Iterator[Sheet]:
    def kind(file: File) -> tuple[Source, bool, list[str]]:
        return _source_of(file), may_join and is_small(file), [key for key, _ in file.partition]

    for (source, are_small, _), group in groupby(files, kind):
        alike = list(group)
        _require_options_fit(workspace.reading, alike[0].label, source.NAME, source)
        join = JOINS.get(source) if are_small else None
        for item in joined_sheets(alike, join, workspace) if join else alike:
            yield item if isinstance(item, Sheet) else _sheet_of(item, source, workspace, cutoff)


def _sheet_of(file: File, source: Source, workspace: Workspace, cutoff: Cutoff | None) -> Sheet:
    with explained(f"{file.label} as {source.NAME}"):
        read = READS_FROM_CUTOFF.get(source)
        sheet = read(file, workspace, cutoff) if read else source.read(file, workspace)
        return sheet.with_constants(dict(file.partition))


def _source_of(file: File) -> Source:
    if file.lake:
        return lakes
    if file.is_url:
        return database if database.is_server(file) else parquet
    start, suffix = file.start, extension(file.label)
    foreign.refuse_by_name(file.label, start, suffix)
    if database.is_duckdb(start):
        return database
    by_extension = EXTENSIONS.get(suffix, delimited)
    return next((known for known in SOURCES if start.startswith(known.SIGNATURES)), by_extension)


def _require_options_fit(reading: Reading, label: str, name: str, source: Source | None) -> None:
    if reading.sheet and source is not excel:
        raise GcorError(f"`sheet` is for Excel workbooks, and {label} is {name}.")
    if (reading.table or reading.query) and source is not database:
        option, remedy = ("`table`", "") if reading.table else ("`query`", " `where` chooses rows.")
        raise GcorError(f"{option} is for databases, and {label} is {name}.{remedy}")


def _without_row_numbers(sheet: Sheet) -> Sheet:
    return sheet.select([at for at, name in enumerate(sheet.names) if not ROW_NUMBERS.fullmatch(name)])
