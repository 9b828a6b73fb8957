"""From names, globs and folders to files, by the same rules on a disk and in a bucket."""

import glob
import os
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Protocol
from urllib.parse import unquote

from gcor_cli.core.errors import SECRET, GcorError, NoRowsError, redacted_url
from gcor_cli.read.sheet import explained
from gcor_cli.read.sources import database, lakes
from gcor_cli.read.sources.files import File, extension
lazy from gcor_cli.read.sources.remote import Buckets

type PathName = str | os.PathLike[str]

WILDCARD = re.compile(r"[*?[]")
# Settings such as host=db, a URL within other text, or user:password@host.
CONNECTION = re.compile(r"(?i)(^|[\s;])(host|hostaddr|dbname|server|driver|dsn)\s*=[^/]*$|://|^[^/:]+:.*@")
# What Spark, Hive and their kin leave beside the data, and their unfinished work.
MARKER = re.compile(
    r"_(SUCCESS|temporary|(common_|spark_)?metadata|(committed|started)_\w+|impala_insert_staging)"
    r"|\.(hive|spark)-staging.*|\..*\.crc|.*\._COPYING_|.*_\$folder\$"
)
# The parts that they write with no extension.
PART = re.compile(r"part-\d.*|[^.]*\d[^.]*(\.(gz|bz2|zst|xz))?")


class Storage(Protocol):
    def is_folder(self, path: str) -> bool: ...

    def exists(self, path: str) -> bool: ...

    def matching(self, pattern: str) -> list[str]:
        """The files and folders that a glob means."""

    def files_under(self, folder: str) -> list[str]:
        """At any depth. Each path starts with `folder`."""

    def folders_around(self, paths: Iterable[str]) -> Iterable[str]:
        """Those that hold the files, at any depth."""


class Disk:
    def is_folder(self, path: str) -> bool:
        return os.path.isdir(path)  # noqa: PTH112 - Path.is_dir raises in a folder that is closed to us

    def exists(self, path: str) -> bool:
        return os.path.lexists(path)

    def matching(self, pattern: str) -> list[str]:
        return glob.glob(pattern, recursive=True)  # noqa: PTH207 - Path.glob refuses absolute patterns

    def files_under(self, folder: str) -> list[str]:
        return list(self._walk(folder, set()))

    def folders_around(self, paths: Iterable[str]) -> Iterable[str]:
        # By strings, and once for each folder: pathlib takes longer over a small file than reading it does.
        real = (os.path.realpath(path) if os.path.islink(path) else path for path in paths)  # noqa: PTH114
        for folder in dict.fromkeys(map(os.path.dirname, real)):
            nearest = Path(folder).resolve()
            yield from map(str, [nearest, *nearest.parents])

    def _walk(self, folder: str, seen: set[Path]) -> Iterator[str]:
        """Follows links, but enters no folder twice. Unlike os.walk, it fails on one that it cannot list."""
        seen.add(Path(folder).resolve())
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: (entry.is_symlink(), entry.name))
        for entry in entries:
            if not entry.is_dir():
                yield entry.path
            elif not _is_hidden(entry.name) and Path(entry.path).resolve() not in seen:
                yield from self._walk(entry.path, seen)


@dataclass(frozen=True)
class Found:
    named: tuple[str, ...]
    files: tuple[File, ...]
    notes: tuple[str, ...]


def find_files(paths: Sequence[PathName], extensions: Collection[str]) -> Found:
    """In a folder, the files that count are those with one of the `extensions`, and numbered parts."""
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise GcorError("Expected paths, or a polars, pandas or Arrow table.")
    named = tuple(_without_file_scheme(os.fspath(path)) for path in paths)
    finder, files = _Finder(extensions), []
    # Several names are most often a glob that the shell has expanded, so they follow a glob's rules.
    shared = _shared_folder(named) if len(named) > 1 else None
    for name in named:
        if shared is None or not _is_marker(name, shared):
            with explained(redacted_url(name)):
                files += finder.files(name, is_alone=shared is None)
    if not files:
        raise NoRowsError(
            f"{redacted_url(named[0])} holds no table. Name the files, or use one of: {' '.join(extensions)}"
        )
    notes = []
    if others := finder.passed_over:
        notes = [f"Passed over files that are not named as tables: {len(others):,}, first {others[0]}."]
    return Found(
        named, tuple(files if shared is None else _with_shared_partitions(files, shared)), tuple(notes)
    )


def _without_file_scheme(name: str) -> str:
    with explained(redacted_url(name)):
        return str(Path.from_uri(name)) if name.lower().startswith("file:/") else name


class _Finder:
    def __init__(self, extensions: Collection[str]) -> None:
        self._extensions = extensions
        self._outside_lakes: set[str] = set()
        self._storages: dict[str, Storage] = {"": Disk()}
        self.passed_over: list[str] = []

    def files(self, name: str, is_alone: bool) -> list[File]:
        file = File(name, "standard input" if name == "-" else name)
        if name == "-":
            return [file]
        if file.scheme in ("http", "https") or database.is_server(file):
            return [replace(file, label=redacted_url(name))]
        storage = self._storage(file)
        is_literal = bool(name) and storage.exists(name)
        if is_literal and name.removesuffix(".gz").endswith(lakes.ICEBERG_METADATA):
            return [replace(file, lake="Iceberg")]
        if is_literal and is_alone and not storage.is_folder(name):
            return [file]
        if not (matches := [name] if is_literal else sorted(storage.matching(name))):
            if not file.is_url and (CONNECTION.search(name) or SECRET.search(name)):
                raise GcorError(
                    "The source is no file. It looks like a connection string, and so is not shown. "
                    "Name a server as postgresql://user@host/database, with the password in PGPASSWORD."
                )
            raise NoRowsError(f"{redacted_url(name)}: no such file.")
        root = name if is_literal else fixed_folder(name)
        found = (
            file
            for match in matches
            if not _is_marker(match, root)
            for file in self._in(match, root, storage)
        )
        files = list(dict.fromkeys(found))
        for folder in storage.folders_around(file.location for file in files if not file.lake):
            if folder not in self._outside_lakes:
                lakes.refuse_parts_of(folder, storage)
                self._outside_lakes.add(folder)
        return files

    def _storage(self, file: File) -> Storage:
        if file.scheme == "s3" and "s3" not in self._storages:
            self._storages["s3"] = Buckets()
        if file.scheme not in self._storages:
            raise GcorError(f"gcor reads s3://, https:// and postgresql:// URLs, and not {file.scheme}://.")
        return self._storages[file.scheme]

    def _in(self, match: str, root: str, storage: Storage) -> list[File]:
        paths = [match]
        if storage.is_folder(match):
            if lakes.format_of(match, storage) == "Delta":
                return [File(match, match, _partition(match, root), "Delta")]
            lakes.refuse_parts_of(match, storage)
            listing = sorted(storage.files_under(match), key=lambda path: path.split("/"))
            shown = [path for path in listing if not any(map(_is_hidden, _below(path, match)))]
            paths = [path for path in shown if self._is_table(path, match)]
            self.passed_over += sorted(set(shown) - set(paths))
        return [File(path, path, _partition(path, root)) for path in paths]

    def _is_table(self, path: str, folder: str) -> bool:
        name, suffix = posixpath.basename(path), extension(path)
        if suffix in self._extensions:
            return suffix not in database.EXTENSIONS
        return bool(PART.fullmatch(name) or (not suffix and _partition(path, folder)))


def fixed_folder(pattern: str) -> str:
    """The part of a glob that has no wildcard, up to its last slash."""
    head = WILDCARD.split(pattern)[0]
    return head[: head.rfind("/") + 1]


def _shared_folder(names: Sequence[str]) -> str:
    """By the text of the names, since `commonpath` would fold the two slashes of a URL."""
    levels = zip(*(name.rstrip("/").split("/")[:-1] for name in names), strict=False)
    shared = takewhile(lambda level: len(set(level)) == 1, levels)
    return fixed_folder("".join(f"{level[0]}/" for level in shared))


def _below(path: str, folder: str) -> list[str]:
    return [part for part in path.removeprefix(folder).split("/") if part not in ("", ".")]


def _is_marker(path: str, root: str) -> bool:
    return any(map(MARKER.fullmatch, _below(path, root)))


def _is_hidden(name: str) -> bool:
    return bool(MARKER.fullmatch(name)) or (name[0] in "._" and "=" not in name)


def _partition(path: str, root: str) -> tuple[tuple[str, str | None], ...]:
    pairs = (part.split("=", 1) for part in _below(path, root)[:-1] if "=" in part)
    return tuple(
        (unquote(key), None if text == "__HIVE_DEFAULT_PARTITION__" else unquote(text)) for key, text in pairs
    )


def _with_shared_partitions(files: Sequence[File], root: str) -> list[File]:
    """Adds the `key=value` folders below `root` whose key every file has."""
    partitions = [dict(_partition(file.location.partition("?")[0], root)) for file in files]
    keys = [key for key in partitions[0] if all(key in partition for partition in partitions)]
    return [
        replace(file, partition=tuple(({key: partition[key] for key in keys} | dict(file.partition)).items()))
        for file, partition in zip(files, partitions, strict=True)
    ]
