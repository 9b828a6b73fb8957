"""The commands for looking at a table."""

from typing import get_args

import click

import gcor_cli
from gcor_cli.cli import options
from gcor_cli.cli.job import Job
from gcor_cli.present import DATA_FORMATS
from gcor_cli.settings import FLAGS, TOP_PAIRS, Measure


@click.command()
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
@options.shared(DATA_FORMATS)
def matrix(job: Job) -> None:
    """Show the matrix of one measure, and the top pairs.

    \b
    Examples:
      gcor matrix data.csv --measure pred
      gcor data.parquet --exclude 'raw_*' -o matrix.csv
    """
    job.run(gcor_cli.matrix, top=TOP_PAIRS if job.output.format in ("table", "json") else 0)


@click.command()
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
@options.shared(DATA_FORMATS)
def pairs(job: Job) -> None:
    """List each pair once, strongest first.

    \b
    Examples:
      gcor pairs data.csv --min 0.5
      gcor pairs data.csv --flag nonlinear
      gcor pairs data.csv --target churned --top 10
    """
    job.run(gcor_cli.pairs, top=TOP_PAIRS if job.output.format == "table" else None)


@click.command()
@options.files
@options.shared(DATA_FORMATS)
def columns(job: Job) -> None:
    """Show how each column was read and binned, or why it is skipped.

    \b
    Example:
      gcor columns export.csv --encoding cp1252
    """
    job.run(gcor_cli.columns)


@click.command()
@options.files
@click.argument("x")
@click.argument("y")
@options.shared(DATA_FORMATS)
def explain(job: Job) -> None:
    """Show one pair: its grid, its scores and the cells that drive them.

    \b
    Example:
      gcor explain data.csv temperature energy
    """
    job.run(gcor_cli.explain)
