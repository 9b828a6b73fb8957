"""One file, and how it is fetched and unpacked."""

import posixpath
import re
import shutil
import sys
from codecs import BOM_UTF8
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import IO

from gcor_cli.core.options import Reading
from gcor_cli.core.scratch import Scratch
lazy from gcor_cli.read.sources.remote import download

COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd", b"\xfd7zXZ\0": "lzma"} | {
    b"BZh%d1AY" % level: "bz2" for level in range(1, 10)
}
PACKED_EXTENSIONS = (".gz", ".zst", ".zstd", ".bz2", ".xz")
SCHEME = re.compile(r"([a-z][a-z0-9+]+)://", re.IGNORECASE)
START_BYTES = 32


@dataclass(frozen=True)
class File:
    location: str
    """A path, a URL, or `-`."""
    label: str
    """What messages call it."""
    partition: tuple[tuple[str, str | None], ...] = ()
    """The `key=value` folders that lead to it."""
    lake: str | None = None
    """The table format, if this stands for a whole table of many files."""

    @cached_property
    def scheme(self) -> str:
        return match[1].lower() if (match := SCHEME.match(self.location)) else ""

    @property
    def is_url(self) -> bool:
        return bool(self.scheme)

    @cached_property
    def path(self) -> Path:
        return Path(self.location).absolute()

    @cached_property
    def size(self) -> int:
        return self.path.stat().st_size

    @cached_property
    def start(self) -> bytes:
        with self.path.open("rb", buffering=0) as file:
            return file.read(START_BYTES)

    @property
    def is_empty(self) -> bool:
        if self.is_url or self.lake:
            return False
        return self.size < START_BYTES and not self.start.removeprefix(BOM_UTF8).strip()

    def readable(self, scratch: Scratch) -> File:
        """The same bytes in a local file that can be read more than once, and is not compressed."""
        file = self
        if self.is_url:
            download(self.location, copy := scratch.new_path())
            file = replace(self, location=str(copy))
        elif self.location == "-":
            file = self._copy(sys.stdin.buffer, scratch)
        elif not self.path.is_file():
            with self.path.open("rb") as pipe:
                file = self._copy(pipe, scratch)
        for signature, codec in COMPRESSIONS.items():
            if file.start.startswith(signature):
                with _decompressed(file.path, codec) as stream:
                    return self._copy(stream, scratch)
        return file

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

    def _copy(self, stream: IO[bytes], scratch: Scratch) -> File:
        path = scratch.new_path()
        with path.open("wb") as copy:
            shutil.copyfileobj(stream, copy, 2**20)
        return replace(self, location=str(path))


def extension(name: str) -> str:
    stem, suffix = posixpath.splitext(name.lower())
    return posixpath.splitext(stem)[1] if suffix in PACKED_EXTENSIONS else suffix


def plain_file(name: str, scratch: Scratch) -> Path:
    """For a local path, a pipe or `-`."""
    return File(name if name == "-" else str(Path(name).absolute()), name).readable(scratch).path


def _decompressed(path: Path, codec: str) -> IO[bytes]:
    stream: IO[bytes] = import_module(f"compression.{codec}").open(path)
    return stream
