"""Running one command: the library call under a progress bar, then the write."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import click

from gcor_cli.cli.output import Output, say
from gcor_cli.cli.progress import with_progress
from gcor_cli.parallel import Progress
from gcor_cli.present import Screen, render

Result = TypeVar("Result")


@dataclass(frozen=True)
class Job:
    files: tuple[str, ...]
    output: Output
    quiet: bool

    @classmethod
    def take(cls, files: tuple[str, ...], arguments: dict[str, Any]) -> "Job":
        """Removes its own options from `arguments`, which leaves those of the library call."""
        if not files and (sys.stdin is None or sys.stdin.isatty()):
            click.get_current_context().fail("Name a file, or pipe a table in.")
        if (threads := arguments.get("threads")) and 0 < threads <= 1024:
            # polars sizes its pool when it is imported.
            os.environ["POLARS_MAX_THREADS"] = str(threads)
        output = Output.of(arguments.pop("output"), arguments.pop("output_format"))
        return cls(files or ("-",), output, arguments.pop("quiet"))

    def run(self, call: Callable[[Progress], Result]) -> Result:
        def work(progress: Progress) -> Result:
            self.output.require_apart_from(self.files)
            result = call(progress)
            if self.output.path:
                progress("Writing", 0, 0)
                self._write(result)
            return result

        result = with_progress(work, show=not self.quiet)
        if not self.output.path:
            self._write(result)
        if self.output.format == "csv" and not self.quiet:
            from gcor_cli.present.notes import side_notes

            for note in side_notes(result):  # type: ignore[arg-type]
                say(f"note: {note}")
        return result

    def _write(self, result: object) -> None:
        self.output.write(render(result, self.output.format, Screen(self.output.is_terminal)))
