"""Arrays that stay in memory while the budget lasts, and after that lie in a temporary file.

The files have no name, so they are private, and they go with the process however it ends. They are
read by plain reads: the pages of a mapped file would count as resident memory.
"""

import os
import tempfile
import weakref
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from threading import Lock
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from gcor_cli.core.errors import scratch_errors
from gcor_cli.execute.budget import Budget

Array = NDArray[Any]
PIECE_ROWS = 2**21


class Stored(Protocol):
    """A numpy array, or something that gives one for any slice."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: slice, /) -> Array: ...


def in_pieces(array: Stored, rows: int | None = None) -> Iterator[Array]:
    rows = rows or PIECE_ROWS
    return (array[start : start + rows] for start in range(0, len(array), rows))


def value_ends(ordered: Stored) -> Iterator[Array]:
    """The position just past each distinct value of a sorted array, a few at a time."""
    for start in range(0, len(ordered), 2**16):
        values = ordered[start : start + 2**16 + 1]
        yield start + 1 + np.flatnonzero(values[1:] != values[:-1])
    yield np.array([len(ordered)] if len(ordered) else [], np.intp)


class SpillFile:
    def __init__(self) -> None:
        with scratch_errors():
            self.file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 - closed with the last reference to it
        self.close = weakref.finalize(self, self.file.close)
        self._size, self._lock = 0, Lock()

    def write(self, pieces: Iterable[Array], most: int, dtype: np.dtype[Any]) -> Spilled:
        with self._lock:
            start, self._size = self._size, self._size + most * dtype.itemsize
        end = start
        for piece in pieces:
            data = np.ascontiguousarray(piece, dtype).data.cast("B")
            with scratch_errors():
                while data:
                    written = os.pwrite(self.file.fileno(), data, end)
                    data, end = data[written:], end + written
        return Spilled(self, start, (end - start) // dtype.itemsize, dtype)


class Spilled:
    """Offers the few methods of an array that the stages use."""

    def __init__(self, file: SpillFile, offset: int, length: int, dtype: np.dtype[Any]) -> None:
        self._file, self._offset, self._length, self.dtype = file, offset, length, dtype

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, rows: slice) -> Array:
        start, stop, _ = rows.indices(self._length)
        size = self.dtype.itemsize
        data = os.pread(self._file.file.fileno(), max(stop - start, 0) * size, self._offset + start * size)
        return np.frombuffer(data, self.dtype)

    def take(self, rows: Array) -> Array:
        return np.array([self._item(row) for row in rows.tolist()], self.dtype)

    def searchsorted(self, values: Array, side: str = "left") -> Array:
        search = bisect_left if side == "left" else bisect_right
        return np.array([search(range(len(self)), value, key=self._item) for value in values], np.intp)

    def _item(self, row: int) -> Any:
        return self[row : row + 1][0]


Sorted = Array | Spilled


class Store:
    def __init__(self, budget: Budget) -> None:
        self._budget, self._left = budget, budget.kept
        self._file: SpillFile | None = None
        self._lock = Lock()

    def reserve(self, size: int) -> bool:
        """Whether so many bytes may stay in memory for the rest of the run."""
        with self._lock:
            fits = size <= self._left
            self._left -= size * fits
        return fits

    def has_room_for(self, size: int) -> bool:
        """Whether one worker may hold so many bytes while it works on a column."""
        return size <= 0.85 * self._budget.working

    def keep(self, pieces: Iterable[Array], length: int, dtype: np.dtype[Any]) -> Stored:
        if self.reserve(length * dtype.itemsize):
            return joined(pieces, length, dtype)
        return self._spill_file().write(pieces, length, dtype)

    def spill(self, content: memoryview) -> Stored:
        return self._spill_file().write([np.asarray(content)], len(content), np.dtype(np.uint8))

    def _spill_file(self) -> SpillFile:
        with self._lock:
            self._file = self._file or SpillFile()
        return self._file

    def sort(self, pieces: Iterable[Array], most: int, dtype: np.dtype[Any]) -> Sorted:
        """All the values in order. If they do not fit, by sorting runs into a file and merging them."""
        if self.has_room_for(most * dtype.itemsize):
            values = joined(pieces, most, dtype)
            values.sort()
            return values
        file = SpillFile()
        runs = [file.write([np.sort(piece)], len(piece), dtype) for piece in pieces]
        return SpillFile().write(_merged(runs, self._budget.whole_cells // len(runs) + 1), most, dtype)

    def close(self) -> None:
        if self._file:
            self._file.close()


def joined(pieces: Iterable[Array], most: int, dtype: np.dtype[Any]) -> Array:
    """Like `np.concatenate`, but with only one piece alive at a time."""
    whole, end = np.empty(most, dtype), 0
    for piece in pieces:
        whole[end : end + len(piece)] = piece
        end += len(piece)
    return whole[:end]


def _merged(runs: Sequence[Spilled], window: int) -> Iterator[Array]:
    """Each round gives the values up to the least end of the runs' next windows. None can come after them."""
    starts = {run: 0 for run in runs if len(run)}
    while starts:
        windows = {run: run[start : start + window] for run, start in starts.items()}
        limit = min(values[-1] for values in windows.values())
        taken = {run: values[: values.searchsorted(limit, "right")] for run, values in windows.items()}
        yield np.sort(np.concatenate(list(taken.values())))
        starts = {run: end for run, start in starts.items() if (end := start + len(taken[run])) < len(run)}
