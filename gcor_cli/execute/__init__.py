"""Where the work runs and where its arrays are kept: on this machine within a budget, or on a Dask cluster.

The stages are the same functions either way (docs/scale.md).
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from gcor_cli.core.errors import missing_extra
from gcor_cli.core.options import Resources
from gcor_cli.execute.budget import Budget
from gcor_cli.execute.local import Executor
from gcor_cli.execute.store import Sorted, Store, Stored, in_pieces, value_ends
lazy from gcor_cli.execute.remote import ClusterExecutor

__all__ = ["Executor", "Sorted", "Store", "Stored", "in_pieces", "open_executor", "value_ends"]


@contextmanager
def open_executor(resources: Resources) -> Iterator[Executor]:
    budget = Budget.of(resources)
    if resources.scheduler is None:
        executor = Executor(budget, Store(budget))
    else:
        try:
            executor = ClusterExecutor(budget, resources.scheduler)
        except ImportError as error:
            raise missing_extra("`scheduler`", "cluster") from error
    with closing(executor):
        yield executor
