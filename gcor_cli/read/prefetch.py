"""Holding polars' readers to a small budget. Left alone, they read some 300 MB ahead."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from gcor_cli.execute import Executor
from gcor_cli.read.batches import LARGEST_BATCH_BYTES, batch_bytes

QUEUES = ("CSV_CHUNK_PREFETCH_LIMIT", "ROW_GROUP_PREFETCH_SIZE")


@contextmanager
def little_prefetch(executor: Executor) -> Iterator[None]:
    """polars takes these settings only from the environment. They change no result."""
    wanted = {}
    if (size := batch_bytes(executor)) < LARGEST_BATCH_BYTES:
        wanted = dict.fromkeys([*QUEUES, "INFLIGHT_SINK_MORSEL_LIMIT"], executor.budget.workers)
        wanted["CSV_CHUNK_SIZE"] = max(size // 4, 2**16)
    added = {
        f"POLARS_{name}": str(value) for name, value in wanted.items() if f"POLARS_{name}" not in os.environ
    }
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)
