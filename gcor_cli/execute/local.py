"""Running a stage on threads. polars, numpy and the kernel all release the GIL."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from gcor_cli.execute.budget import Budget
from gcor_cli.execute.store import Store, Stored


class Executor:
    def __init__(self, budget: Budget, store: Store) -> None:
        self.budget, self.store = budget, store
        self.caller_store = store
        """For arrays that are made outside `map`. On a cluster they stay with the client."""

    def map[Item, Result](
        self,
        work: Callable[[Item], Result],
        items: Iterable[Item],
        needs: Callable[[Item], Iterable[Stored]] = lambda _: (),
    ) -> Iterator[Result]:
        """`work` on each item, in order. `needs` names the stored arrays that an item's work reads."""
        pool = ThreadPoolExecutor(self.budget.workers)
        try:
            for future in ahead((pool.submit(work, item) for item in items), 4 * self.budget.workers):
                yield future.result()
        finally:
            pool.shutdown(cancel_futures=True)

    def require_visible(self, paths: Sequence[str]) -> None:
        """Raises unless the work can read these files wherever it runs."""

    def close(self) -> None:
        self.caller_store.close()


def ahead[Item](items: Iterable[Item], count: int) -> Iterator[Item]:
    """Draws `count` items ahead of the consumer: enough to keep workers busy, and few enough to hold."""
    drawn: deque[Item] = deque()
    for item in items:
        drawn.append(item)
        if len(drawn) > count:
            yield drawn.popleft()
    while drawn:
        yield drawn.popleft()
