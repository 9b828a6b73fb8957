"""The options that every command has, and the step from them to a `Job`."""

from collections.abc import Callable, Collection
from functools import wraps
from typing import Any

import click

from gcor_cli.cli import options
from gcor_cli.cli.helping import option
from gcor_cli.cli.job import Job
from gcor_cli.cli.options import PATH, Decorator, together
from gcor_cli.core.options import DEFAULTS
from gcor_cli.present import Format

OF_THE_GATE = DEFAULTS.keys() - {"count", "weight", "given", "time", "unit"}


def shared(
    formats: tuple[Format, ...],
    in_a_pipe: Format = "csv",
    takes: Collection[str] = DEFAULTS.keys(),
    needs_input: bool = True,
) -> Decorator:
    """Adds the settings that the command `takes`, and hands it a `Job`. Terminals get the first format."""

    def as_job(command: Callable[[Job], Any]) -> Callable[..., Any]:
        return wraps(command)(
            lambda **_: command(Job.of(click.get_current_context(), formats, in_a_pipe, needs_input))
        )

    usual = formats[0] if formats[0] == in_a_pipe else f"{formats[0]} on a terminal and {in_a_pipe} in a pipe"
    return together(
        option(
            "Output",
            "-f",
            "--format",
            "output_format",
            type=click.Choice(formats),
            help=f"[default: by the extension of -o; else {usual}]",
        ),
        option(
            "Output",
            "-o",
            "--output",
            type=PATH,
            metavar="FILE",
            multiple=True,
            help="Write to this file. Repeatable.",
        ),
        option("Output", "-q", "--quiet", is_flag=True, help="Print no notes and no progress."),
        *(option for name, option in options.SETTINGS.items() if name in takes),
        option(
            "Running",
            "--config",
            type=PATH,
            metavar="FILE",
            help="[default: gcor.toml or pyproject.toml, if here]",
        ),
        option("Running", "--no-config", is_flag=True, help="Read no configuration file."),
        option(
            "Running", "--debug", is_flag=True, expose_value=False, help="Show the traceback of an error."
        ),
        as_job,
    )
