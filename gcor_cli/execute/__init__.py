"""Where the work runs and where its arrays are kept: on this machine within a budget, or on a Dask cluster.

The stages are the same functions either way (docs/scale.md).
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from gcor_cli.errors import missing_extra
from gcor_cli.execute.budget import Budget
from gcor_cli.execute.local import Executor
from gcor_cli.execute.store import Sorted, Store, Stored, in_pieces, value_ends
from gcor_cli.settings import Settings

__all__ = ["Executor", "Sorted", "Store", "Stored", "in_pieces", "open_executor", "value_ends"]


@contextmanager
def open_executor(settings: Settings) -> Iterator[Executor]:
    budget = Budget.of(settings)
    if settings.scheduler is None:
        executor = Executor(budget, Store(budget))
    else:
        try:
            from gcor_cli.execute.remote import ClusterExecutor
        except ImportError as error:
            raise missing_extra("--scheduler", "cluster") from error
        executor = ClusterExecutor(budget, settings.scheduler)
    with closing(executor):
        yield executor
