"""The commands, and the rule that `matrix` is implied."""

import sys
from pathlib import Path
from typing import Any, get_args

import click

import gcor_cli
from gcor_cli.cli import options
from gcor_cli.cli.job import Job
from gcor_cli.settings import FLAGS, TOP_PAIRS, Measure

HELP_FLAGS = ["-h", "--help"]


class MatrixByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if ctx.resilient_parsing or (args and args[0] in (*self.commands, *HELP_FLAGS, "--version")):
            return super().parse_args(ctx, args)
        if not args and (sys.stdin is None or sys.stdin.isatty()):
            return super().parse_args(ctx, ["--help"])
        if args and args[0].isalpha() and not Path(args[0]).exists():
            from difflib import get_close_matches

            if close := get_close_matches(args[0].lower(), self.commands, n=1):
                ctx.fail(f"No such command or file: {args[0]!r}. Did you mean 'gcor {close[0]}'?")
        return super().parse_args(ctx, ["matrix", *args])

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=MatrixByDefault, context_settings={"help_option_names": HELP_FLAGS, "max_content_width": 100}
)
@click.version_option(gcor_cli.__version__, prog_name="gcor", message="%(prog)s %(version)s")
def gcor() -> None:
    """Find which columns of a table depend on which.

    Scores run from 0 (independent) to 1 (each determines the other), whatever the columns' types
    and however curved the relation. With no command, matrix is meant.

    \b
    Examples:
      gcor data.csv
      gcor pairs data.parquet --target price
      cat data.csv | gcor -o matrix.json
    """


@gcor.command()
@options.files
@click.option(
    "-m",
    "--measure",
    type=click.Choice(get_args(Measure)),
    default="gcor",
    show_default=True,
    metavar="NAME",
    help=f"What the cells hold: {', '.join(get_args(Measure))}.",
)
@options.shared
def matrix(files: tuple[str, ...], **arguments: Any) -> None:
    """Show the matrix of one measure, and the top pairs.

    \b
    Examples:
      gcor matrix data.csv --measure pred
      gcor data.parquet --exclude 'raw_*' -o matrix.csv
    """
    job = Job.take(files, arguments)
    top = TOP_PAIRS if job.output.format in ("table", "json") else 0
    job.run(lambda progress: gcor_cli.matrix(job.files, top=top, progress=progress, **arguments))


@gcor.command()
@options.files
@click.option(
    "--top", type=int, metavar="N", help=f"List the N strongest.  [default: all; {TOP_PAIRS} in a table]"
)
@click.option(
    "--min", "min_score", type=float, metavar="SCORE", help="List those with at least this adjusted score."
)
@click.option("--max-q", type=float, metavar="Q", help="List those with at most this false discovery rate.")
@click.option(
    "--flag", "flags", type=click.Choice(FLAGS), multiple=True, help="List those with this flag. Repeatable."
)
@click.option(
    "--target", metavar="NAME", help="Score only the pairs with this column, by how well they predict it."
)
@options.shared
def pairs(files: tuple[str, ...], top: int | None, **arguments: Any) -> None:
    """List each pair once, strongest first.

    \b
    Examples:
      gcor pairs data.csv --min 0.5
      gcor pairs data.csv --flag nonlinear
      gcor pairs data.csv --target churned --top 10
    """
    job = Job.take(files, arguments)
    if top is None and job.output.format == "table":
        top = TOP_PAIRS
    job.run(lambda progress: gcor_cli.pairs(job.files, top=top, progress=progress, **arguments))


@gcor.command()
@options.files
@options.shared
def columns(files: tuple[str, ...], **arguments: Any) -> None:
    """Show how each column was read and binned, or why it is skipped.

    \b
    Example:
      gcor columns export.csv --encoding cp1252
    """
    job = Job.take(files, arguments)
    job.run(lambda progress: gcor_cli.columns(job.files, progress=progress, **arguments))


@gcor.command()
@options.files
@click.argument("x")
@click.argument("y")
@options.shared
def explain(files: tuple[str, ...], **arguments: Any) -> None:
    """Show one pair: its grid, its scores and the cells that drive them.

    \b
    Example:
      gcor explain data.csv temperature energy
    """
    job = Job.take(files, arguments)
    job.run(lambda progress: gcor_cli.explain(job.files, progress=progress, **arguments))
