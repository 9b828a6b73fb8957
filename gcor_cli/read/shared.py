"""A sheet that the workers of a cluster can open for themselves."""

import os
from dataclasses import replace
from functools import lru_cache, partial

from gcor_cli.core.errors import GcorError
from gcor_cli.core.options import Reading
from gcor_cli.core.scratch import Scratch
from gcor_cli.execute import Executor, Store
from gcor_cli.execute.budget import Budget
from gcor_cli.read.sheet import Sheet, Workspace, explained
from gcor_cli.read.since import Cutoff, Since, cutoff_of, without_unwanted
from gcor_cli.read.sources import EXTENSIONS, Data, as_paths, open_files, parquet
from gcor_cli.read.sources.files import File, extension
from gcor_cli.read.sources.finding import Found, find_files


def open_shared(data: Data, workspace: Workspace, since: Since | None = None) -> Sheet:
    paths, cutoff = as_paths(data), cutoff_of(since, workspace.reading)
    found = without_unwanted(find_files(paths, EXTENSIONS), since, cutoff) if paths else None
    if not (found and all(map(_is_parquet, found.files))):
        raise GcorError("`scheduler` needs Parquet files that every worker can open.")
    files = tuple(file if file.is_url else replace(file, location=str(file.path)) for file in found.files)
    workspace.executor.require_visible([file.location for file in files if not file.is_url])
    shared = replace(found, files=files)
    reopen = partial(_reopen, shared, cutoff, workspace.reading, workspace.executor.budget, os.urandom(8))
    return replace(open_files(found, workspace, cutoff, is_shared=True), reopen=reopen)


def _is_parquet(file: File) -> bool:
    with explained(file.label):
        if file.is_url:
            return extension(file.label) in parquet.EXTENSIONS
        return file.path.is_file() and (file.is_empty or file.start.startswith(parquet.SIGNATURES))


@lru_cache(maxsize=4)
def _reopen(found: Found, cutoff: Cutoff | None, reading: Reading, budget: Budget, run: bytes) -> Sheet:
    """On a worker, once for each run: the files may have changed since the last."""
    executor = Executor(budget, Store(replace(budget, kept=0)))
    sheet = open_files(found, Workspace(reading, Scratch(None), executor), cutoff, is_shared=True)
    return replace(sheet, reopen=partial(_reopen, found, cutoff, reading, budget, run))
