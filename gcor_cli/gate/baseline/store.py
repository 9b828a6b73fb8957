"""Changing a baseline's file, so that neither a second run nor a sudden end loses any of it."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gcor_cli.core.errors import GcorError, first_line
from gcor_cli.core.scratch import holds_a_baseline
from gcor_cli.gate.baseline.file import lines, load
from gcor_cli.gate.baseline.model import Baseline, FileName


class Locked:
    """A baseline's file, while no other run can change it."""

    def __init__(self, path: Path) -> None:
        self.path, self._draft = path, path.with_name(f".{path.name}.draft")
        # A run that was killed may have left one.
        self._draft.unlink(missing_ok=True)

    def write(self, baseline: Baseline) -> None:
        try:
            with _explained(self.path), self._draft.open("w", encoding="utf-8") as file:
                if self.path.exists():
                    shutil.copymode(self.path, self._draft)
                file.writelines(lines(baseline))
                file.flush()
                os.fsync(file.fileno())
                self._draft.replace(self.path)
        finally:
            self._draft.unlink(missing_ok=True)

    def require_no_loss(self, new: Baseline) -> None:
        """The parts of one table are no history: that table gives them again."""
        if not self.path.is_file() or not holds_a_baseline(self.path):
            return
        remedy = "Use `append=True` to add to it, or `replace=True` to start again."
        try:
            old = load(self.path)
        except GcorError as error:
            raise GcorError(f"{error} `replace=True` overwrites it.") from error
        if (
            lost := {own.digest for own in old.batches if not own.is_part}
            - {own.digest for own in new.batches}
            - new.forebears
        ):
            raise GcorError(
                f"{self.path} holds a history, and {len(lost):,} of its batches would be lost. {remedy}"
            )


@contextmanager
def locked(name: FileName) -> Iterator[Locked]:
    """Waits for any other run. The system frees the lock however a run ends."""
    path = Path(name).resolve()
    lock = path.with_name(f".{path.name}.lock")
    while True:
        with _explained(path):
            file = lock.open("ab")
        with file:
            with _explained(path):
                fcntl.flock(file, fcntl.LOCK_EX)
            # The run before may have removed the very file that this one waited on.
            if os.fstat(file.fileno()).st_nlink:
                try:
                    yield Locked(path)
                finally:
                    lock.unlink(missing_ok=True)
                return


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise GcorError(f"Cannot write {path}: {first_line(error)}.") from error
