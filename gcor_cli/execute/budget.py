"""How much memory there is, and how a run divides it."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path

from gcor_cli.core.errors import GcorError
from gcor_cli.core.limits import LEAST_MEMORY
from gcor_cli.core.options import Resources, bytes_in

# What the interpreter and the libraries hold before any data.
FIXED_BYTES = 250 * 10**6
LEAST_WORKER_BYTES = 150 * 10**6
# Of the rest. What these two leave is for the allocators, which return memory late.
WORKING_SHARE = 0.55
KEPT_SHARE = 0.25
# Of a cluster's worker. Dask fills 60% with codes before it spills them.
CLUSTER_SHARE = 0.3
# Bytes for each row while a column is typed and binned, with every copy.
ROW_BYTES = 120
LONGEST_PIECE = 2**20
CGROUPS = Path("/sys/fs/cgroup")


@dataclass(frozen=True)
class Budget:
    workers: int
    working: int
    """Bytes that each worker may use at a time."""
    kept: int
    """Bytes for what lasts from one stage to the next."""
    total: int = sys.maxsize
    """Bytes for the whole process."""

    @classmethod
    def of(cls, resources: Resources) -> Budget:
        total = (
            max(int(0.8 * available()), LEAST_MEMORY)
            if resources.memory is None
            else bytes_in(resources.memory)
        )
        usable = total - FIXED_BYTES
        workers = max(1, min(resources.threads or cores(), int(usable * WORKING_SHARE / LEAST_WORKER_BYTES)))
        return cls(workers, int(usable * WORKING_SHARE / workers), int(usable * KEPT_SHARE), total)

    def on_workers(self, capacities: Iterable[tuple[int, int]]) -> Budget:
        """With no more for a task than any thread has, given each worker's bytes and threads."""
        shares = [
            CLUSTER_SHARE * (max(size, LEAST_MEMORY) - FIXED_BYTES) / threads for size, threads in capacities
        ]
        return replace(self, working=int(min(self.working, *shares)))

    def require(self, size: int, job: str, remedy: str = "choose fewer `columns`") -> None:
        """Refuses a job that must hold so many bytes at once, unless they fit beside the libraries."""
        if (needed := FIXED_BYTES + size) > self.total:
            raise GcorError(
                f"{job} needs about {_spelt(needed)} of memory, and the budget is {_spelt(self.total)}. "
                f"Set `memory='{_spelt(needed)}'`, or {remedy}."
            )

    @property
    def whole_cells(self) -> int:
        """How many cells a worker can hold as whole columns."""
        return self.working // ROW_BYTES

    @property
    def piece_rows(self) -> int:
        """How many rows of a longer column it takes at a time."""
        return min(self.whole_cells // 4, LONGEST_PIECE)


def _spelt(size: int) -> str:
    """Rounded up, and as `memory` takes it."""
    return f"{ceil(size / 10**7) * 10}M" if size < 10**9 else f"{ceil(size / 10**8) / 10:g}G"


def available() -> int:
    """The least of what the machine has free and what the containers around this process allow."""
    amounts = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    with suppress(OSError):
        amounts += [
            1024 * int(size)
            for size in re.findall(r"MemAvailable:\s*(\d+)", Path("/proc/meminfo").read_text())
        ]
    for name in ("memory.max", "memory.high", "memory.limit_in_bytes"):
        amounts += [limit for (limit,) in _container_limits("memory", name)]
    return min(amounts)


def cores() -> int:
    """Those that this process may run on, or fewer if a container allows it less time than they have."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [
        *_container_limits("cpu", "cpu.max"),
        *_container_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"),
    ]
    return min([usable, *(ceil(quota / period) for quota, period in quotas if quota > 0)])


def _container_limits(controller: str, *files: str) -> Iterator[list[int]]:
    """The numbers in these files, for each control group around this process that sets them."""
    groups = {"/"}
    with suppress(OSError):
        listing = Path("/proc/self/cgroup").read_text()
        groups.update(re.findall(rf"(?m)^\d+:(?:[^:]*\b{controller}\b[^:]*)?:(/.*)", listing))
    paths = [Path(group.lstrip("/")) for group in groups]
    for folder in {folder for path in paths for folder in (path, *path.parents)}:
        # The first version of the interface has a tree for each controller.
        for root in (CGROUPS, CGROUPS / controller):
            with suppress(OSError, ValueError):
                yield [int(word) for file in files for word in (root / folder / file).read_text().split()]
