"""One file, and how it is fetched and unpacked."""

import re
import shutil
import sys
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import IO

from gcor_cli.core.options import Reading
from gcor_cli.core.scratch import Scratch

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

    @property
    def scheme(self) -> str:
        return match[1].lower() if (match := SCHEME.match(self.location)) else ""

    @property
    def is_url(self) -> bool:
        return bool(self.scheme)

    @property
    def path(self) -> Path:
        return Path(self.location).absolute()

    @property
    def is_empty(self) -> bool:
        if self.is_url or self.lake:
            return False
        return self.path.stat().st_size < START_BYTES and not self.first_bytes().strip()

    def first_bytes(self) -> bytes:
        return _first_bytes(self.path)

    def readable(self, scratch: Scratch) -> "File":
        """On a local disk, and unpacked."""
        name = self.location
        if self.is_url:
            from gcor_cli.read.sources.remote import download

            download(name, copy := scratch.new_path())
            name = str(copy)
        return replace(self, location=str(plain_file(name, scratch)))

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
        return file.read(START_BYTES)
