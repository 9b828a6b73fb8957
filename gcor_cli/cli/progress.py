"""A progress bar, on a terminal, for work of over a second."""

import sys
from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Thread

lazy from rich import progress
lazy from rich.console import Console

from gcor_cli.core.progress import Progress

PATIENCE_SECONDS = 1.0
REFRESH_SECONDS = 0.1


def with_progress[Result](work: Callable[[Progress], Result], show: bool) -> Result:
    """`work` runs on another thread, so this one is free to draw and to answer a signal at once."""
    outcome: Future[Result] = Future()
    state = ("Reading", 0, 0)

    def report(stage: str, done: int, total: int) -> None:
        nonlocal state
        state = stage, done, total

    def run() -> None:
        try:
            outcome.set_result(work(report))
        except BaseException as error:
            outcome.set_exception(error)

    Thread(target=run, daemon=True).start()
    if show and sys.stderr and sys.stderr.isatty() and not wait([outcome], PATIENCE_SECONDS).done:
        _draw(lambda: state, lambda: bool(wait([outcome], REFRESH_SECONDS).done))
    # A signal that lands on another thread is only handled when this one wakes.
    while not wait([outcome], REFRESH_SECONDS).done:
        pass
    return outcome.result()


def _draw(state: Callable[[], tuple[str, int, int]], wait_until_done: Callable[[], bool]) -> None:
    console = Console(stderr=True)
    columns = (progress.TextColumn("{task.description}"), progress.BarColumn(), progress.TaskProgressColumn())
    with progress.Progress(
        *columns, console=console, transient=True, auto_refresh=False, redirect_stdout=False
    ) as bar:
        # A signal ends the process without unwinding, which would leave the cursor hidden.
        console.show_cursor()
        task = bar.add_task("", total=None)
        while not wait_until_done():
            stage, done, total = state()
            bar.update(task, description=stage, completed=done, total=total or None, refresh=True)
