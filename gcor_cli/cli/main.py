"""The process: signals, errors and the exit code."""

import gc
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn
lazy from ctypes import CDLL
lazy from traceback import format_exception

import click
lazy from click.shell_completion import shell_complete

from gcor_cli.cli.commands import gcor
from gcor_cli.cli.gate import COULD_NOT_RUN, record_error
from gcor_cli.cli.output import describe, say, spelt
from gcor_cli.core import scratch
from gcor_cli.core.errors import redacted

CLOSED_PIPE = 141
COMPLETION = "_GCOR_COMPLETE"
M_ARENA_MAX = -8


def run() -> NoReturn:
    # Imports make most of this process's objects, and collecting among them finds nothing.
    gc.disable()
    # numpy's BLAS would start a spinning thread for each core, and we thread our own work.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _keep_freed_memory()
    if "--debug" not in sys.argv:
        os.environ["RUST_BACKTRACE"] = "0"
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        # nohup, and a shell that starts a background job, ask for a signal to be ignored.
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda number, _: _leave(128 + number))
    # A library's plans for the future are no news for a user, and cron would mail them.
    warnings.simplefilter("ignore", FutureWarning)
    warnings.showwarning = lambda message, *_, **__: say(f"note: {message}")
    _leave(main(sys.argv[1:]))


def _keep_freed_memory() -> None:
    # Once glibc has freed a block this large it reuses smaller ones. Until then, it maps each array anew.
    bytes(2**23)
    # It would also give each thread a heap, and what one stage's threads freed would be lost to the next.
    if sys.platform == "linux" and (mallopt := getattr(CDLL(None), "mallopt", None)):
        mallopt(M_ARENA_MAX, 1)


def main(arguments: Sequence[str]) -> int:
    if instruction := os.environ.get(COMPLETION):
        return shell_complete(gcor, {}, "gcor", COMPLETION, instruction)
    try:
        with gcor.make_context("gcor", list(arguments)) as context:
            return gcor.invoke(context) or 0
    except click.exceptions.Exit as done:
        return done.exit_code
    except BrokenPipeError:
        return CLOSED_PIPE
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "gcor"
        message = f"{error.format_message()} See '{command} --help'."
    except BaseException as error:  # A polars panic is not an Exception.
        if "--debug" in arguments:
            click.echo(redacted("".join(format_exception(error))), err=True, nl=False)
        message = describe(error)
    say(f"error: {message}")
    if arguments and arguments[0] in ("check", "watch", "status"):
        record_error(gcor.commands[arguments[0]], arguments[1:], spelt(message))
    return COULD_NOT_RUN


def _leave(code: int) -> NoReturn:
    """Ends the process at once: other threads are not awaited, and the table is not freed.

    Nothing waits in a buffer, since every write flushes.
    """
    scratch.remove_all()
    os._exit(code)
