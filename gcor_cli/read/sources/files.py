"""Finding the files that the user named, and unpacking them."""

import glob
import os
import shutil
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import IO, TypeAlias
from urllib.parse import unquote

import polars as pl

from gcor_cli.core.errors import GcorError, redacted
from gcor_cli.core.options import Reading
from gcor_cli.core.scratch import Scratch

PathName: TypeAlias = str | os.PathLike[str]

COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd", b"\xfd7zXZ\0": "lzma"} | {
    b"BZh%d1AY" % level: "bz2" for level in range(1, 10)
}
PACKED_EXTENSIONS = (".gz", ".zst", ".zstd", ".bz2", ".xz")


@dataclass(frozen=True)
class File:
    location: str
    """A path, a URL, or `-`."""
    label: str
    """What messages call it."""
    partition: tuple[tuple[str, str | None], ...] = ()
    """The `key=value` folders that lead to it from a folder or a glob."""

    @property
    def is_url(self) -> bool:
        return self.location.lower().startswith(("s3://", "https://", "http://"))

    @property
    def is_glob(self) -> bool:
        # A bucket can be listed. In a web address, `?` starts the query.
        return self.location.lower().startswith("s3:")

    @property
    def path(self) -> Path:
        return Path(self.location).absolute()

    def first_bytes(self) -> bytes:
        return _first_bytes(self.path)

    def readable(self, reading: Reading, scratch: Scratch) -> "File":
        """On a local disk, and unpacked."""
        if not self.is_url:
            return replace(self, location=str(plain_file(self.location, scratch)))
        if reading.encoding:
            raise GcorError("`encoding` does not work with a URL. Download the file, or pipe it in.")
        path = scratch.new_path()
        # polars unpacks gzip and zstd.
        pl.scan_lines(self.location, glob=False).sink_csv(path, include_header=False, quote_style="never")
        return replace(self, location=str(path))

    def in_utf8(self, reading: Reading, scratch: Scratch) -> Path:
        if not reading.encoding:
            return self.path
        path = scratch.new_path()
        with (
            self.path.open(encoding=reading.encoding, newline="") as text,
            path.open("w", encoding="utf-8", newline="") as copy,
        ):
            shutil.copyfileobj(text, copy)
        return path


def find_files(paths: Sequence[PathName], extensions: Collection[str]) -> list[File]:
    """In a folder, only files with one of the `extensions` count."""
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise GcorError("Expected paths, or a polars, pandas or Arrow table.")
    files = []
    for name in (os.fspath(path) for path in paths):
        if name == "-" or File(name, name).is_url:
            files.append(File(name, "standard input" if name == "-" else redacted(name)))
            continue
        if name and Path(name).exists():
            matches, root = [name], Path(name)
        else:
            matches = sorted(glob.glob(name, recursive=True))  # noqa: PTH207 - Path.glob refuses absolute patterns
            root = next((folder for folder in Path(name).parents if folder.exists()), Path())
        if not matches:
            raise GcorError(f"{name}: no such file.")
        found = dict.fromkeys(file for match in matches for file in _files_in(match, extensions))
        files += [File(file, file, _partition(Path(file).relative_to(root))) for file in found]
    return files


def _files_in(name: str, extensions: Collection[str]) -> list[str]:
    folder = Path(name)
    if not folder.is_dir():
        return [name]
    # Spark and its kin mark what is not data, such as _SUCCESS, by its first character.
    files = [
        str(path)
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and extension(path.name) in extensions
        and not any(part[0] in "._" and "=" not in part for part in path.relative_to(folder).parts)
    ]
    if not files:
        raise GcorError(f"{name} holds no table. Name the files, or use one of: {' '.join(extensions)}")
    return files


def _partition(path: Path) -> tuple[tuple[str, str | None], ...]:
    pairs = (part.split("=", 1) for part in path.parent.parts if "=" in part)
    return tuple(
        (unquote(key), None if text == "__HIVE_DEFAULT_PARTITION__" else unquote(text)) for key, text in pairs
    )


def extension(name: str) -> str:
    path = Path(name.lower())
    return (path.with_suffix("") if path.suffix in PACKED_EXTENSIONS else path).suffix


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
