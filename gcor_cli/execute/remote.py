"""Running the stages on a Dask cluster.

A task that stores arrays leaves them in its result on the worker, and the client gets only handles. A later
task names the handles it needs, and Dask moves the arrays to it, or makes them again if a worker has died.
"""

import copyreg
import logging
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice
from operator import itemgetter
from pathlib import Path
from types import LazyImportType
from typing import Any
from uuid import uuid4

import numpy as np
from cloudpickle import dumps, loads
from distributed import Client, KilledWorker

from gcor_cli.core.errors import GcorError, first_line, redacted
from gcor_cli.execute.budget import Budget, available
from gcor_cli.execute.local import Executor, ahead
from gcor_cli.execute.store import Array, Store, Stored, joined

PATIENCE_SECONDS = 10
# For each worker thread. Dask drops copies that no waiting task needs, and must then send them again.
TASKS_AHEAD = 256
TASKS_BEFORE_GROWING = 24
LARGEST_BATCH = 8
PACKAGES = ("gcor-cli", "polars")
PYTHON = [str(number) for number in sys.version_info[:2]]

# A lambda travels with the global names that it uses, and a lazy one cannot be pickled until it is resolved.
copyreg.pickle(LazyImportType, lambda name: (itemgetter(0), ([name.resolve()],)))

Outcome = tuple[bytes, bool, list[Array]]
"""A task's results, whether it stored arrays, and those arrays."""


@dataclass
class Task:
    key: str
    inputs: dict[str, list[Array]]
    arrays: list[Array] = field(default_factory=list)


_task: ContextVar[Task] = ContextVar("task")


@dataclass(frozen=True)
class Handle:
    """An array that a task made. It can be read only inside a task that names it."""

    key: str
    index: int
    length: int

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, rows: slice) -> Array:
        task = _task.get()
        return (task.arrays if self.key == task.key else task.inputs[self.key])[self.index][rows]


class TaskStore(Store):
    """Dask spills what a worker cannot hold. Nothing else is kept, since it would travel to the client."""

    def __reduce__(self) -> tuple[Any, ...]:
        return TaskStore, (self._budget,)

    def reserve(self, size: int) -> bool:
        return False

    def keep(self, pieces: Iterable[Array], length: int, dtype: np.dtype[Any]) -> Stored:
        task = _task.get()
        task.arrays.append(joined(pieces, length, dtype))
        return Handle(task.key, len(task.arrays) - 1, length)


class ClusterExecutor(Executor):
    def __init__(self, budget: Budget, address: str) -> None:
        super().__init__(budget, Store(budget))
        self._address = redacted(address)
        self._holders: dict[str, Any] = {}
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        with self._explained():
            # TLS comes from Dask's own configuration, for a tls:// address.
            self._client = Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)
        try:
            with self._explained():
                self._require_workers()
                self._require_versions()
                self.budget = budget.on_workers(self._client.run(_capacity).values())
                self.store = TaskStore(self.budget)
        except BaseException:
            self.close()
            raise

    def __reduce__(self) -> tuple[Any, ...]:
        return _on_a_worker, (self.budget,)

    def map[Item, Result](
        self,
        work: Callable[[Item], Result],
        items: Iterable[Item],
        needs: Callable[[Item], Iterable[Stored]] = lambda _: (),
    ) -> Iterator[Result]:
        def submit(batch: Sequence[Item]) -> tuple[Any, Any]:
            # An array that is made from another when it is read names that one as its `source`.
            arrays = (getattr(array, "source", array) for item in batch for array in needs(item))
            keys = sorted({array.key for array in arrays if isinstance(array, Handle)})
            key = f"gcor-{uuid4().hex}"
            whole = client.submit(
                _run, shared, dumps((batch, key, keys)), *map(self._holders.get, keys), key=key
            )
            return whole, client.submit(itemgetter(slice(2)), whole, pure=False, priority=1)

        client: Any = self._client
        with self._explained():
            # As bytes, so that the scheduler neither opens the files nor searches the arguments for tasks.
            shared, threads = client.submit(bytes, dumps(work), pure=False), self._require_workers()
            for whole, light in ahead(map(submit, _batches(items, threads)), TASKS_AHEAD * threads):
                results, has_arrays = self._wait_for(light)
                if has_arrays:
                    self._holders[whole.key] = whole
                yield from loads(results)

    def require_visible(self, paths: Sequence[str]) -> None:
        with self._explained():
            seen = self._client.run(_sizes, paths)
        for worker, sizes in seen.items():
            for path, theirs, ours in zip(paths, sizes, _sizes(paths), strict=True):
                if theirs != ours:
                    problem = "cannot see" if theirs is None else "sees a different file at"
                    raise GcorError(
                        f"The worker {worker} {problem} {path}. Put it on storage that all of them share."
                    )

    def close(self) -> None:
        super().close()
        self._client.close()

    def _wait_for(self, future: Any) -> Any:
        while True:
            try:
                return future.result(timeout=PATIENCE_SECONDS)
            except TimeoutError:
                self._require_workers()

    def _require_workers(self) -> int:
        """The number of their threads."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (threads := sum(self._client.nthreads().values())):
            if time.monotonic() > deadline:
                raise GcorError(f"The cluster has no workers. Start one with: dask worker {self._address}")
            time.sleep(0.2)
        return int(threads)

    def _require_versions(self) -> None:
        # First, and by Dask's own call: our functions travel as bytecode, which crashes another Python.
        for worker, found in self._client.get_versions()["workers"].items():
            if (python := found["host"]["python"].split(".")[:2]) != PYTHON:
                raise GcorError(
                    f"The worker {worker} has Python {'.'.join(python)}. Use {'.'.join(PYTHON)}, as here."
                )

        # A local function travels whole, so it runs on a worker that has no gcor.
        def versions(names: Sequence[str] = PACKAGES) -> dict[str, str]:
            from importlib.metadata import distributions

            return {
                name: next((found.version for found in distributions(name=name)), "none") for name in names
            }

        ours = versions()
        for worker, theirs in self._client.run(versions).items():
            for name in PACKAGES:
                if theirs[name] != ours[name]:
                    raise GcorError(
                        f"The worker {worker} has {name} {theirs[name]}. Install {ours[name]} there, as here."
                    )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker as error:
            raise GcorError(
                "The same task killed several workers. Give them more memory, or lower `memory`."
            ) from error
        except (OSError, RuntimeError, ValueError, CancelledError) as error:
            raise GcorError(f"Cannot use the cluster at {self._address}: {first_line(error)}.") from error


def _batches[Item](items: Iterable[Item], threads: int) -> Iterator[list[Item]]:
    """A task costs Dask milliseconds. So once every thread has had plenty, each takes more items."""
    rest, done = iter(items), 0
    while batch := list(islice(rest, min(1 + done // (TASKS_BEFORE_GROWING * threads), LARGEST_BATCH))):
        done += len(batch)
        yield batch


def _capacity(dask_worker: Any) -> tuple[int, int]:
    return dask_worker.memory_manager.memory_limit or available(), dask_worker.state.nthreads


def _on_a_worker(budget: Budget) -> Executor:
    return Executor(replace(budget, workers=1), TaskStore(budget))


def _run(work: bytes, details: bytes, *inputs: Outcome) -> Outcome:
    batch, key, keys = loads(details)
    task = Task(key, {name: arrays for name, (_, _, arrays) in zip(keys, inputs, strict=True)})
    token = _task.set(task)
    try:
        return dumps(list(map(_unpacked(work), batch))), bool(task.arrays), task.arrays
    finally:
        _task.reset(token)


_unpacked = lru_cache(maxsize=2)(loads)


def _sizes(paths: Sequence[str]) -> list[int | None]:
    return [Path(path).stat().st_size if os.access(path, os.R_OK) else None for path in paths]
