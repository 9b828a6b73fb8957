"""Running one command: the library call under a progress bar, then the write."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from gcor_cli.cli import config
from gcor_cli.cli.output import Output, say
from gcor_cli.cli.progress import with_progress
from gcor_cli.core.frozen import frozen
from gcor_cli.core.limits import MAX_THREADS
from gcor_cli.core.progress import Progress
from gcor_cli.core.scratch import require_no_baseline
from gcor_cli.present import Format, render
lazy from gcor_cli.gate.results import Verdict
lazy from gcor_cli.present.notes import side_notes

# The other formats have no place for notes, which then go to stderr.
WITH_NOTES = {"table", "json", "markdown", "html"}


@frozen
class Job:
    files: tuple[str, ...]
    has_files: bool
    """Whether any were named. If not, the table is read from standard input."""
    outputs: Sequence[Output]
    quiet: bool
    config: config.Config
    arguments: dict[str, Any]
    """The options that the user gave, by flag or in the configuration, and that are for the library."""
    given: Mapping[str, Any]
    """Those that were given by flag."""
    fitted: Callable[[Any, Format], object] = lambda result, _: result
    """The part of the result that a format shows."""

    @classmethod
    def of(
        cls, context: click.Context, formats: tuple[Format, ...], in_a_pipe: Format, needs_input: bool
    ) -> Job:
        given = {
            name: value
            for name, value in context.params.items()
            if context.get_parameter_source(name) != ParameterSource.DEFAULT
        }
        files = given.pop("files", ())
        if (
            files
            and files[0] in getattr(context.find_root().command, "commands", ())
            and not Path(files[0]).exists()
        ):
            context.fail(f"Put the command before the options: gcor {files[0]} …")
        if not files and Path(given.get("x", "")).is_file():
            context.fail("Name two columns after the file.")
        outputs = Output.each_of(
            given.pop("output", ()), given.pop("output_format", None), formats, in_a_pipe
        )
        for output in outputs:
            output.require_possible()
            if output.file and context.command.name != "baseline":
                require_no_baseline(output.file)
        configured = config.load(given.pop("config", None), given.pop("no_config", False))
        # The file's other keys are for other commands.
        own = {name: value for name, value in configured.options.items() if name in context.params}
        quiet, arguments = given.pop("quiet", False), {**own, **given}
        if 0 < arguments.get("threads", 0) <= MAX_THREADS:
            # polars sizes its pool when it is imported.
            os.environ["POLARS_MAX_THREADS"] = str(arguments["threads"])
        job = cls(files or ("-",), bool(files), outputs, quiet, configured, arguments, given)
        if needs_input and "forget" not in given:
            job.require_input()
        return job

    def require_input(self) -> None:
        if not self.has_files and (sys.stdin is None or sys.stdin.isatty()):
            click.get_current_context().fail("Name a file, or pipe a table in.")

    def is_silent(self, verdict: Verdict) -> bool:
        """With -q, a verdict that has nothing to tell prints nothing."""
        return self.quiet and not any(own.findings or own.resolved or own.error for own in verdict.parts)

    @property
    def formats(self) -> set[Format]:
        return {output.format for output in self.outputs}

    def require_apart_from(self, inputs: Sequence[str | Path]) -> None:
        for output in self.outputs:
            output.require_apart_from(inputs)

    def write(self, result: object) -> None:
        for output in self.outputs:
            self._write(result, output)

    def run[Result](
        self,
        call: Callable[..., Result],
        is_silent: Callable[[Result], bool] = lambda _: False,
        inputs: Sequence[str] | None = None,
        **defaults: Any,
    ) -> Result:
        def work(progress: Progress) -> Result:
            self.require_apart_from(
                [*(self.files if inputs is None else inputs), *filter(None, [self.config.path])]
            )
            result = call(self.files, progress=progress, **{**defaults, **self.arguments})
            for output in self.outputs:
                if output.path:
                    progress("Writing", 0, 0)
                    self._write(result, output)
            return result

        result = with_progress(work, show=not self.quiet)
        for output in self.outputs:
            if not (output.path or is_silent(result)):
                self._write(result, output)
        if self.outputs and not (self.quiet or self.formats & WITH_NOTES):
            for note in side_notes(result):
                say(f"note: {note}")
        return result

    def _write(self, result: object, output: Output) -> None:
        output.write(render(self.fitted(result, output.format), output.format, output.is_terminal))
