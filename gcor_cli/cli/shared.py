"""The options that every command has, and the step from them to a `Job`."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from gcor_cli.cli import options
from gcor_cli.cli.job import Job
from gcor_cli.cli.options import PATH, Decorator, together
from gcor_cli.present import Format


def shared(formats: tuple[Format, ...], in_a_pipe: Format = "csv") -> Decorator:
    """Adds the options of every command, and hands the command a `Job`. Terminals get the first format."""

    def as_job(command: Callable[[Job], Any]) -> Callable[..., Any]:
        return wraps(command)(lambda **_: command(Job.of(click.get_current_context(), formats, in_a_pipe)))

    usual = formats[0] if formats[0] == in_a_pipe else f"{formats[0]} on a terminal and {in_a_pipe} in a pipe"
    return together(
        click.option(
            "-f",
            "--format",
            "output_format",
            type=click.Choice(formats),
            help=f"[default: by the extension of -o; else {usual}]",
        ),
        click.option(
            "-o", "--output", type=PATH, metavar="FILE", multiple=True, help="Write to this file. Repeatable."
        ),
        click.option("-q", "--quiet", is_flag=True, help="Print no notes and no progress."),
        *(options.method, options.selection, options.reading, options.running),
        click.option(
            "--config", type=PATH, metavar="FILE", help="[default: gcor.toml or pyproject.toml, if here]"
        ),
        click.option("--no-config", is_flag=True, help="Read no configuration file."),
        click.option("--debug", is_flag=True, expose_value=False, help="Show the traceback of an error."),
        as_job,
    )
