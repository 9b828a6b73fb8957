"""Timing whole processes side by side.

This process stays small on purpose: a child's peak memory starts from its parent's.
"""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(__file__).parent.parent / "build"
DATA = BUILD / "tables"
RUNS = int(os.environ.get("RUNS", 3))
# A command that has used this long is not run again.
PATIENCE_SECONDS = 1.7 * RUNS


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float


def data(name):
    path = DATA / name
    if not path.exists():
        DATA.mkdir(parents=True, exist_ok=True)
        subprocess.run([sys.executable, "-m", "benchmarks.tables", path], check=True)
    return path


def gcor(*arguments, output="out.csv"):
    return [Path(sys.executable).with_name("gcor"), *arguments, "--quiet", "--output", BUILD / output]


def python(code):
    return [sys.executable, "-c", code]


def peer(code):
    return [BUILD / "peers" / "bin" / "python", "-W", "ignore", "-c", code]


def megabytes(timing):
    return f"{timing.megabytes:,.0f}"


def once(command):
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stdin=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    # A failed check is still a finished run.
    if process.returncode and not (process.returncode == 1 and {"check", "watch"} & {*command}):
        raise subprocess.CalledProcessError(process.returncode, command)
    return Timing(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)


def race(*commands, patience=PATIENCE_SECONDS):
    """The best time and the greatest peak memory of each. They take turns, so noise falls on all alike."""
    runs = [[] for _ in commands]
    for _ in range(RUNS):
        for command, timings in zip(commands, runs, strict=True):
            if sum(timing.seconds for timing in timings) < patience:
                timings.append(once(command))
    return [Timing(min(t.seconds for t in timings), max(t.megabytes for t in timings)) for timings in runs]


def heading(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print(
        "|",
        " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells),
        "|",
        flush=True,
    )


def label(name):
    shape, size = name.split(".")[0].split("-")
    if shape == "real":
        return size.replace("_", "/", 1)
    return f"{shape} " + " × ".join(f"{int(side):,}" for side in size.split("x"))


def main(suites, slow=()):
    """Runs the suites named on the command line, or else all but the slow ones."""
    by_name = {suite.__name__: suite for suite in (*suites, *slow)}
    if unknown := set(sys.argv[1:]) - set(by_name):
        sys.exit(f"No suite {', '.join(unknown)}. There are: {', '.join(by_name)}.")
    for name in sys.argv[1:] or [suite.__name__ for suite in suites]:
        by_name[name]()
