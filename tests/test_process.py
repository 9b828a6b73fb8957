"""What only a real process shows: pipes, signals, terminals and imports."""

import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import suppress

import polars as pl
import pytest
from conftest import BIKES, IRIS

GCOR = [sys.executable, "-m", "gcor_cli"]


def run(*arguments, **options):
    return subprocess.run([*GCOR, *map(str, arguments)], capture_output=True, timeout=60, **options)


def on_a_terminal(*arguments, stdin_after=None, **environment):
    controller, terminal = pty.openpty()
    environment = {"TERM": "xterm-256color", "COLUMNS": "80", **environment}
    stdin = subprocess.PIPE if stdin_after else terminal
    screen = b""
    command = [*GCOR, *map(str, arguments)]
    with subprocess.Popen(command, stdin=stdin, stdout=terminal, stderr=terminal, env=environment) as process:
        os.close(terminal)
        with suppress(OSError):
            while chunk := os.read(controller, 65536):
                screen += chunk
                if stdin_after and stdin_after in screen and not process.stdin.closed:
                    process.stdin.write(IRIS.read_bytes())
                    process.stdin.close()
    os.close(controller)
    return screen.decode()


def imported_by(*arguments):
    trace = run(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr.decode()
    return {line.split("|")[-1].strip() for line in trace.splitlines()}


@pytest.mark.parametrize("path", [BIKES, BIKES.with_suffix(".parquet")])
def test_a_pipe_needs_no_argument(path):
    assert run(input=path.read_bytes()).stdout == run(path).stdout != b""


def test_process_substitution():
    shell = subprocess.run(["bash", "-c", '"$@" <(cat "$0")', IRIS, *GCOR], capture_output=True)
    assert shell.stdout == run(IRIS).stdout != b""


def test_redirected_input_is_not_overwritten(write):
    path = write(IRIS.read_bytes())
    with path.open() as stdin:
        assert run("-o", path, stdin=stdin).returncode == 2


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_closed_pipe_is_141_and_silent(tmp_path, random, unbuffered):
    pl.DataFrame(random.random((50, 200))).write_parquet(tmp_path / "wide.parquet")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "env": {"PYTHONUNBUFFERED": unbuffered}}
    with subprocess.Popen([*GCOR, tmp_path / "wide.parquet"], **pipes) as process:
        process.stdout.read(10_000)
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_leaves_no_traceback_and_no_files(tmp_path, number, code):
    options = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "env": {"TMPDIR": str(tmp_path)}}
    # A background job inherits SIGINT as ignored.
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen([*GCOR, "-o", tmp_path / "out.csv"], **options) as process:
        while not list(tmp_path.glob(".gcor-*/*")):
            assert process.poll() is None
            time.sleep(0.01)
        assert next(tmp_path.iterdir()).stat().st_mode & 0o077 == 0
        process.send_signal(number)
        assert (process.wait(30), process.stderr.read()) == (code, b"")
    assert list(tmp_path.iterdir()) == []


def test_a_terminal_gets_colour_unless_no_color_is_set():
    assert "48;5;" in on_a_terminal(IRIS)
    plain = on_a_terminal(IRIS, NO_COLOR="1")
    assert "0.95" in plain and "8;5;" not in plain


def test_slow_work_shows_progress_on_a_terminal():
    screen = on_a_terminal(stdin_after=b"Reading")
    assert screen.index("Reading") < screen.index("Sepal.Length")


def test_no_arguments_on_a_terminal_show_help():
    assert "Usage: gcor" in on_a_terminal()


def test_help_imports_nothing_heavy():
    imported = imported_by("--help")
    assert "click" in imported and not imported & {"polars", "numpy", "rich", "pyarrow", "llvmlite", "scipy"}


def test_a_small_matrix_loads_only_what_it_uses():
    imported = imported_by(BIKES.with_suffix(".parquet"))
    assert "polars" in imported and not imported & {"rich", "pyarrow", "llvmlite", "scipy", "pandas"}


@pytest.mark.parametrize("arguments", [["pairs"], ["-f", "table"]])
def test_a_format_loads_no_other_command(arguments):
    imported = imported_by(*arguments, BIKES)
    others = {"gcor_cli.gate", "gcor_cli.analyses.explain", "gcor_cli.present.findings", "rich.table"}
    assert "gcor_cli.present.notes" in imported and not imported & others


def test_the_kernel_runs_under_cron_with_nowhere_to_write():
    environment = {"HOME": "/nonexistent", "LC_ALL": "C", "PYTHONDONTWRITEBYTECODE": "1"}
    outcome = run(
        IRIS, "--engine", "dense", "-f", "table", env=environment, cwd="/", stdin=subprocess.DEVNULL
    )
    assert (outcome.returncode, outcome.stderr) == (0, b"") and "█".encode() in outcome.stdout
