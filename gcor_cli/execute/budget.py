"""How much memory there is, and how a run divides it."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gcor_cli.core.limits import LEAST_MEMORY
from gcor_cli.core.options import Resources, bytes_in

# What the interpreter and the libraries hold before any data.
FIXED_BYTES = 250 * 10**6
LEAST_WORKER_BYTES = 150 * 10**6
# Of the rest. What these two leave is for the allocators, which return memory late.
WORKING_SHARE = 0.55
KEPT_SHARE = 0.25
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

    @classmethod
    def of(cls, resources: Resources) -> "Budget":
        total = (
            max(int(0.8 * available()), LEAST_MEMORY)
            if resources.memory is None
            else bytes_in(resources.memory)
        )
        usable = total - FIXED_BYTES
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        workers = max(
            1, min(resources.threads or cores or 1, int(usable * WORKING_SHARE / LEAST_WORKER_BYTES))
        )
        return cls(workers, int(usable * WORKING_SHARE / workers), int(usable * KEPT_SHARE))

    @property
    def whole_cells(self) -> int:
        """How many cells a worker can hold as whole columns."""
        return self.working // ROW_BYTES

    @property
    def piece_rows(self) -> int:
        """How many rows of a longer column it takes at a time."""
        return min(self.whole_cells // 4, LONGEST_PIECE)


def available() -> int:
    """The least of what the machine has free and what the containers around this process allow."""
    amounts = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    with suppress(OSError):
        amounts += [
            1024 * int(size)
            for size in re.findall(r"MemAvailable:\s*(\d+)", Path("/proc/meminfo").read_text())
        ]
    for limit in _container_limits():
        with suppress(OSError, ValueError):
            amounts.append(int(limit.read_text()))
    return min(amounts)


def _container_limits() -> Iterator[Path]:
    """Of this process's control group and those above it, in both versions of the interface."""
    with suppress(OSError):
        for group in {"/", *re.findall(r":(?:memory)?:(/.*)", Path("/proc/self/cgroup").read_text())}:
            for folder in (path := Path(group.lstrip("/")), *path.parents):
                yield CGROUPS / folder / "memory.max"
                yield CGROUPS / "memory" / folder / "memory.limit_in_bytes"
