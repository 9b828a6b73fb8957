"""Temporary files: private to the user, and removable all at once when a signal ends the process."""

import re
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from threading import Lock

from gcor_cli.core.errors import GcorError

_live_folders: set[Path] = set()


class Scratch:
    """Hands out paths in a folder that is made on first use: most runs need none."""

    def __init__(self, parent: Path | None) -> None:
        self._parent = parent
        self._numbers, self._lock = count(), Lock()
        self.folder: Path | None = None

    def new_path(self) -> Path:
        with self._lock:
            if self.folder is None:
                self.folder = Path(tempfile.mkdtemp(prefix=".gcor-", dir=self._parent))
                _live_folders.add(self.folder)
                # A cluster's worker has no block to leave, and keeps its scratch until it drops the table.
                weakref.finalize(self, _remove, self.folder)
        return self.folder / str(next(self._numbers))


@contextmanager
def scratch_space(parent: Path | None = None) -> Iterator[Scratch]:
    scratch = Scratch(parent)
    try:
        yield scratch
    finally:
        if scratch.folder:
            _remove(scratch.folder)


def replace_file(path: Path, chunks: Iterable[bytes]) -> None:
    """Writes the file whole, or leaves the old one as it was."""
    path = path.resolve()
    with scratch_space(path.parent) as scratch:
        draft = scratch.new_path()
        with draft.open("wb") as file:
            file.writelines(chunks)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)


def holds_a_baseline(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return re.search(rb'"format":\s*"gcor-baseline"', file.read(200)) is not None
    return False


def require_no_baseline(path: Path) -> None:
    """For any result but a baseline."""
    if path.is_file() and holds_a_baseline(path):
        raise GcorError(
            f"{path} is a baseline, and would be overwritten. Choose another name, or delete it first."
        )


def remove_all() -> None:
    for folder in list(_live_folders):
        _remove(folder)


def _remove(folder: Path) -> None:
    # Renamed first, so that a thread which is still running cannot add a file meanwhile.
    doomed = folder
    with suppress(OSError):
        doomed = folder.rename(f"{folder}-done")
    shutil.rmtree(doomed, ignore_errors=True)
    _live_folders.discard(folder)
