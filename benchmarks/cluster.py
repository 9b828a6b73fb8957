"""A Dask scheduler and one-thread workers on loopback, for the tests and the benchmark."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

STARTUP_SECONDS = 60


@contextmanager
def cluster(workers, certificate=None):
    """Gives the scheduler's address and the worker processes, once all have joined."""
    tls = (
        ["--protocol=tls", f"--tls-ca-file={certificate}", f"--tls-cert={certificate}"] if certificate else []
    )
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        log = stack.enter_context((folder / "log").open("w"))

        def start(*arguments):
            local = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0", *tls]
            environment = os.environ | {
                "POLARS_MAX_THREADS": "1",
                "OPENBLAS_NUM_THREADS": "1",
                "TMPDIR": str(folder),
            }
            command = [
                sys.executable,
                "-m",
                "dask",
                *arguments,
                f"--scheduler-file={folder / 'scheduler'}",
                *local,
            ]
            process = stack.enter_context(
                subprocess.Popen(command, stdout=log, stderr=log, env=environment, cwd=folder)
            )
            stack.callback(process.kill)
            return process

        def wait_for(phrase, times):
            deadline = time.monotonic() + STARTUP_SECONDS
            while (text := (folder / "log").read_text()).count(phrase) < times:
                if time.monotonic() > deadline:
                    raise TimeoutError(text)
                time.sleep(0.05)

        start("scheduler", "--port=0")
        processes = [
            start("worker", "--nthreads=1", "--no-nanny", "--memory-limit=8GB") for _ in range(workers)
        ]
        wait_for("Registered to:", workers)
        wait_for("Scheduler at:", 1)
        while not (folder / "scheduler").exists() or not (folder / "scheduler").read_text().endswith("}"):
            time.sleep(0.05)
        yield json.loads((folder / "scheduler").read_text())["address"], processes
