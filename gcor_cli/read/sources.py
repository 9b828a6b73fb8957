"""From what the user named to one sheet: finding the files, unpacking them and telling their format."""

import glob
import json
import os
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from importlib import import_module
from pathlib import Path
from typing import IO, Any, Protocol, TypeAlias
from urllib.parse import unquote

import polars as pl

from gcor_cli.errors import GcorError, redacted
from gcor_cli.execute import open_executor
from gcor_cli.read import columnar, frames, urls
from gcor_cli.read.sheet import POLARS_ERRORS, Sheet, Workspace, explained, stack
from gcor_cli.scratch import Scratch
from gcor_cli.settings import Settings


class ArrowStream(Protocol):
    """An Arrow table, a pandas frame, or anything else that exports Arrow data."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


PathName: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = PathName | Sequence[PathName] | pl.DataFrame | pl.LazyFrame | ArrowStream
Files: TypeAlias = list[tuple[str, dict[str, str | None]]]

FEW_FILES = 8
CELL_BYTES = 16
PARQUET_ONLY = "--scheduler needs Parquet files that every worker can open."
COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd", b"\xfd7zXZ\0": "lzma"} | {
    b"BZh%d1AY" % level: "bz2" for level in range(1, 10)
}
SIGNATURES = {
    b"PAR1\x15": "Parquet",
    b"ARROW1\0": "Arrow",
    b"\xff\xff\xff\xff": "Arrow",
    b"PK\x03\x04": "Excel",
    b"\xd0\xcf\x11\xe0": "Excel",
    b'{"': "JSON Lines",
}
EXTENSIONS = {
    **dict.fromkeys([".csv", ".tsv"], "CSV"),
    **dict.fromkeys([".parquet", ".pq"], "Parquet"),
    **dict.fromkeys([".arrow", ".arrows", ".feather", ".ipc"], "Arrow"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "JSON Lines"),
    ".xlsx": "Excel",
}
PACKED_EXTENSIONS = (".gz", ".zst", ".zstd", ".bz2", ".xz")


def open_sheet(data: Data, workspace: Workspace) -> Sheet:
    on_cluster = workspace.settings.scheduler is not None
    if isinstance(data, str | os.PathLike):
        data = [data]
    if not isinstance(data, Sequence):
        if on_cluster:
            raise GcorError(PARQUET_ONLY)
        with explained("the table"):
            return frames.read(data)
    files = find_files(data)
    sheet = replace(_open_files(files, workspace), sources=[redacted(os.fspath(name)) for name in data])
    if not on_cluster:
        return sheet
    shared = [(name if is_url(name) else str(Path(name).absolute()), partition) for name, partition in files]
    workspace.executor.require_visible([name for name, _ in shared if not is_url(name)])
    return replace(sheet, reopen=partial(_reopen, json.dumps(shared), workspace.settings, os.urandom(8)))


def is_url(name: str) -> bool:
    return name.lower().startswith(("s3://", "https://", "http://"))


def _open_files(files: Files, workspace: Workspace) -> Sheet:
    sheets = []
    for name, partition in files:
        sheet = _open_file(name, workspace)
        sheets.append(sheet.with_constants(partition) if partition else sheet)
    sheet = stack(sheets)
    # Each batch of columns would open every file again, so many files are read once if they fit.
    size = CELL_BYTES * sheet.rows * len(sheet.names)
    if (
        len(sheets) > FEW_FILES
        and not workspace.settings.scheduler
        and workspace.executor.store.reserve(size)
    ):
        with suppress(*POLARS_ERRORS):
            return replace(sheet, frame=sheet.frame.collect().lazy())
    return sheet


@lru_cache(maxsize=4)
def _reopen(files: str, settings: Settings, run: bytes) -> Sheet:
    """On a worker, once for each run: the files may have changed since the last."""
    with open_executor(replace(settings, scheduler=None)) as executor:
        sheet = _open_files(json.loads(files), Workspace(settings, Scratch(None), executor))
    return replace(sheet, reopen=partial(_reopen, files, settings, run))


def find_files(names: Sequence[PathName]) -> Files:
    """Each file, with the `key=value` folders that lead to it from a folder or a glob."""
    if not names or not all(isinstance(name, str | os.PathLike) for name in names):
        raise GcorError("Expected paths, or a polars, pandas or Arrow table.")
    files: Files = []
    for name in (os.fspath(name) for name in names):
        if is_url(name):
            files.append((name, {}))
            continue
        if name == "-" or (name and Path(name).exists()):
            matches, root = [name], Path(name)
        else:
            matches = sorted(glob.glob(name, recursive=True))  # noqa: PTH207 - Path.glob refuses absolute patterns
            root = next((folder for folder in Path(name).parents if folder.exists()), Path())
        if not matches:
            raise GcorError(f"{name}: no such file.")
        found = dict.fromkeys(file for match in matches for file in _files_in(match))
        files += [(file, _partition(Path(file).relative_to(root))) for file in found]
    return files


def _files_in(name: str) -> list[str]:
    folder = Path(name)
    if name == "-" or not folder.is_dir():
        return [name]
    # Spark and its kin mark what is not data, such as _SUCCESS, by its first character.
    files = [
        str(path)
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and _extension(path.name) in EXTENSIONS
        and not any(part[0] in "._" and "=" not in part for part in path.relative_to(folder).parts)
    ]
    if not files:
        raise GcorError(f"{name} holds no table. Name the files, or use one of: {' '.join(EXTENSIONS)}")
    return files


def _partition(path: Path) -> dict[str, str | None]:
    pairs = (part.split("=", 1) for part in path.parent.parts if "=" in part)
    return {
        unquote(key): None if text == "__HIVE_DEFAULT_PARTITION__" else unquote(text) for key, text in pairs
    }


def _extension(name: str) -> str:
    path = Path(name.lower())
    return (path.with_suffix("") if path.suffix in PACKED_EXTENSIONS else path).suffix


def _open_file(name: str, workspace: Workspace) -> Sheet:
    settings, scratch = workspace.settings, workspace.scratch
    label = "standard input" if name == "-" else redacted(name) if is_url(name) else name
    kind = EXTENSIONS.get(_extension(label), "CSV")
    if is_url(name) and kind in ("Parquet", "Arrow"):
        with explained(label):
            return columnar.read_remote(name, label, kind)
    with explained(label):
        path = urls.copy_text(name, settings, scratch) if is_url(name) else plain_file(name, scratch)
        if not (start := _first_bytes(path)):
            raise GcorError(f"{label} is empty.")
    kind = next((found for signature, found in SIGNATURES.items() if start.startswith(signature)), kind)
    if settings.scheduler and (kind != "Parquet" or path != Path(name).absolute()):
        raise GcorError(PARQUET_ONLY)
    if _extension(label) == ".zip":
        raise GcorError(f"{label} is a zip archive. Unpack it, or pipe it in: unzip -p {label} | gcor")
    if settings.sheet and kind != "Excel":
        raise GcorError(f"--sheet is for Excel workbooks, and {label} is {kind}.")
    with explained(f"{label} as {kind}"):
        if kind == "Parquet":
            return columnar.read_parquet(path, label)
        if kind == "Arrow":
            return columnar.read_arrow(path, label, is_stream=not start.startswith(b"ARROW1"))
        if kind == "Excel":
            from gcor_cli.read import excel

            return excel.read(path, label, workspace)
        if settings.encoding:
            with path.open(encoding=settings.encoding, newline="") as text:
                path = scratch.new_path()
                with path.open("w", encoding="utf-8", newline="") as recoded:
                    shutil.copyfileobj(text, recoded)
        if kind == "JSON Lines" and start.startswith((b"[", b"{\n", b"{\r")):
            raise GcorError(
                f"{label} is one JSON document, and a table needs a record on each line: jq -c '.[]'"
            )
        if kind == "JSON Lines":
            return columnar.read_json_lines(path, label, workspace)
        # Imported here, since a Parquet run on a small table would notice the wait.
        from gcor_cli.read import delimited

        return delimited.read(path, label, workspace)


def plain_file(name: str, scratch: Scratch) -> Path:
    """The same bytes in a file that can be read more than once, and not compressed."""
    path = Path(name).absolute()
    if name == "-":
        path = _copy(sys.stdin.buffer, scratch)
    elif not path.is_file():
        with path.open("rb") as pipe:
            path = _copy(pipe, scratch)
    start = _first_bytes(path)
    for signature, codec in COMPRESSIONS.items():
        if start.startswith(signature):
            with _decompressed(path, codec) as stream:
                return _copy(stream, scratch)
    return path


def _decompressed(path: Path, codec: str) -> IO[bytes]:
    # The standard library has no zstd before Python 3.14.
    stream: IO[bytes] = (
        import_module("pyarrow").input_stream(path, codec)
        if codec == "zstd"
        else import_module(codec).open(path)
    )
    return stream


def _copy(stream: IO[bytes], scratch: Scratch) -> Path:
    path = scratch.new_path()
    with path.open("wb") as copy:
        shutil.copyfileobj(stream, copy, 2**20)
    return path


def _first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8)
