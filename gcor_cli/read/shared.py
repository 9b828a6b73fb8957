"""A sheet that the workers of a cluster can open for themselves."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial

from gcor_cli.core.errors import GcorError
from gcor_cli.core.options import Reading
from gcor_cli.core.scratch import Scratch
from gcor_cli.execute import Executor, Store
from gcor_cli.execute.budget import Budget
from gcor_cli.read.sheet import Sheet, Workspace, explained
from gcor_cli.read.sources import EXTENSIONS, Data, open_files, open_sheet, parquet
from gcor_cli.read.sources.files import File, extension, find_files


def open_shared(data: Data, workspace: Workspace) -> Sheet:
    paths = [data] if isinstance(data, str | os.PathLike) else data
    files = find_files(paths, EXTENSIONS) if isinstance(paths, Sequence) else []
    if not (files and all(map(_is_parquet, files))):
        raise GcorError("`scheduler` needs Parquet files that every worker can open.")
    shared = tuple(file if file.is_url else replace(file, location=str(file.path)) for file in files)
    workspace.executor.require_visible([file.location for file in shared if not file.is_url])
    reopen = partial(_reopen, shared, workspace.reading, workspace.executor.budget, os.urandom(8))
    return replace(open_sheet(data, workspace), reopen=reopen)


def _is_parquet(file: File) -> bool:
    with explained(file.label):
        if file.is_url:
            return extension(file.label) in parquet.EXTENSIONS
        return file.path.is_file() and file.first_bytes().startswith(parquet.SIGNATURES)


@lru_cache(maxsize=4)
def _reopen(files: tuple[File, ...], reading: Reading, budget: Budget, run: bytes) -> Sheet:
    """On a worker, once for each run: the files may have changed since the last."""
    executor = Executor(budget, Store(replace(budget, kept=0)))
    sheet = open_files(files, Workspace(reading, Scratch(None), executor))
    return replace(sheet, reopen=partial(_reopen, files, reading, budget, run))
