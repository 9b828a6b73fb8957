"""From what the user named to one sheet. A source is a module that fits `Source`, and is in `SOURCES`."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Protocol, TypeAlias

import polars as pl

from gcor_cli.core.errors import GcorError, redacted
from gcor_cli.read.sheet import POLARS_ERRORS, Sheet, Workspace, explained, stack
from gcor_cli.read.sources import arrow, delimited, excel, frames, json_lines, parquet
from gcor_cli.read.sources.files import File, PathName, extension, find_files


class ArrowStream(Protocol):
    """An Arrow table, a pandas frame, or anything else that exports Arrow data."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Data: TypeAlias = PathName | Sequence[PathName] | pl.DataFrame | pl.LazyFrame | ArrowStream


class Source(Protocol):
    """Recognises its files by their first bytes, or else by their extension."""

    NAME: str
    SIGNATURES: tuple[bytes, ...]
    EXTENSIONS: tuple[str, ...]

    def read(self, file: File, workspace: Workspace) -> Sheet:
        """A source that cannot be read in slices hands its rows to `workspace.parser_for`."""


SOURCES: list[Source] = [delimited, parquet, arrow, json_lines, excel]
EXTENSIONS = {suffix: source for source in SOURCES for suffix in source.EXTENSIONS}
FEW_FILES = 8
CELL_BYTES = 16


def open_sheet(data: Data, workspace: Workspace) -> Sheet:
    paths = [data] if isinstance(data, str | os.PathLike) else data
    if not isinstance(paths, Sequence):
        with explained(frames.LABEL):
            return frames.read(data)
    sheet = open_files(find_files(paths, EXTENSIONS), workspace)
    return replace(sheet, sources=[redacted(os.fspath(path)) for path in paths])


def local_files(paths: Sequence[PathName]) -> list[str]:
    return [file.location for file in find_files(paths, EXTENSIONS) if not file.is_url]


def open_files(files: Sequence[File], workspace: Workspace) -> Sheet:
    workspace = replace(workspace, is_part=len(files) > 1)
    sheet = stack([_open_file(file, workspace).with_constants(dict(file.partition)) for file in files])
    # Each batch of columns would open every file again, so many files are read once if they fit.
    if len(files) > FEW_FILES and workspace.executor.store.reserve(
        CELL_BYTES * sheet.rows * len(sheet.names)
    ):
        with suppress(*POLARS_ERRORS):
            return replace(sheet, frame=sheet.frame.collect().lazy())
    return sheet


def _open_file(file: File, workspace: Workspace) -> Sheet:
    label, source = file.label, EXTENSIONS.get(extension(file.label), delimited)
    if not (file.is_url and source in (parquet, arrow)):
        with explained(label):
            file = file.readable(workspace.reading, workspace.scratch)
            if not (start := file.first_bytes()):
                raise GcorError(f"{label} is empty.")
        source = next((known for known in SOURCES if start.startswith(known.SIGNATURES)), source)
    if extension(label) == ".zip":
        raise GcorError(f"{label} is a zip archive. Unpack it, or pipe it in: unzip -p {label} | gcor")
    if workspace.reading.sheet and source is not excel:
        raise GcorError(f"`sheet` is for Excel workbooks, and {label} is {source.NAME}.")
    with explained(f"{label} as {source.NAME}"):
        return source.read(file, workspace)
