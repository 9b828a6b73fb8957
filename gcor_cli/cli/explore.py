"""The commands for looking at a table."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, get_args

import click

import gcor_cli
from gcor_cli.cli import options
from gcor_cli.cli.gate import checklist
from gcor_cli.cli.job import Job
from gcor_cli.cli.rules import KEYS
from gcor_cli.cli.shared import shared
from gcor_cli.core.errors import GcorError
from gcor_cli.core.options import FLAGS, REDUNDANT, TOP_PAIRS, Measure, Order
from gcor_cli.present import FORMATS, IMAGE_FORMATS, Format, class_of

VIEWS = {"table", *IMAGE_FORMATS}
# These have a place for a matrix's top pairs, and for the pairs on which groups differ.
WITH_HIGHLIGHTS = {"table", "json"}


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
@click.option(
    "--order",
    type=click.Choice(get_args(Order)),
    help="As in the table, or with related columns together.  [default: table]",
)
@options.by
@shared(FORMATS["Matrix"])
def matrix(job: Job) -> None:
    """Show the matrix of one measure, and the top pairs.

    \b
    Examples:
      gcor matrix data.csv --measure pred
      gcor data.parquet --exclude 'raw_*' -o matrix.csv
      gcor data.csv --order cluster -o matrix.png
    """
    _run(
        job,
        gcor_cli.matrix,
        top=TOP_PAIRS if job.formats & WITH_HIGHLIGHTS else 0,
        brief=job.formats == {"table"},
    )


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
@options.target("Score only the pairs with this column, by how well they predict it.")
@click.option(
    "--direct", is_flag=True, help="Leave out the pairs that chance or one other column accounts for."
)
@click.option("--via", is_flag=True, help="Add a field that names the column that accounts for a pair.")
@options.by
@shared(FORMATS["Pairs"])
def pairs(job: Job) -> None:
    """List each pair once, strongest first.

    \b
    Examples:
      gcor pairs data.csv --min 0.5
      gcor pairs data.csv --flag nonlinear
      gcor pairs data.csv --target churned --top 10
    """
    if "top" not in job.arguments:
        job = replace(job, fitted=_short_in_a_view)
    top = TOP_PAIRS if job.formats <= VIEWS else None
    _run(
        job,
        gcor_cli.pairs,
        top=top,
        contrasts=bool(job.formats & WITH_HIGHLIGHTS),
        brief=job.formats == {"table"},
    )


def _short_in_a_view(result: Any, output_format: Format) -> object:
    """A view lists only the top pairs, even if another output needs them all."""
    if output_format not in VIEWS:
        return result
    if class_of(result) == "ByGroup":
        groups = {label: _short_in_a_view(own, output_format) for label, own in result.groups.items()}
        return replace(result, groups=groups)
    return replace(result, table=result.table.head(TOP_PAIRS), bounds=result.bounds[:, :TOP_PAIRS])


@click.command()
@options.files
@options.target("The column to predict.", required=True)
@click.option(
    "--top", type=int, metavar="N", help="Choose at most N.  [default: while one adds more than chance]"
)
@options.by
@shared(FORMATS["Selection"])
def select(job: Job) -> None:
    """Choose predictors one by one, by what each adds to those already chosen.

    \b
    Examples:
      gcor select data.csv --target price --top 8
      gcor select data.csv --target churned --format names > features.txt
    """
    _run(job, gcor_cli.select)


@click.command()
@options.files
@options.by
@shared(FORMATS["Columns"])
def columns(job: Job) -> None:
    """Show how each column was read and binned, or why it is skipped.

    \b
    Example:
      gcor columns export.csv --encoding cp1252
    """
    _run(job, gcor_cli.columns)


@click.command()
@options.files
@click.argument("x")
@click.argument("y")
@options.by
@shared(FORMATS["Explanation"])
def explain(job: Job) -> None:
    """Show one pair: its grid, its scores and the cells that drive them.

    \b
    Example:
      gcor explain data.csv temperature energy
    """
    _run(job, gcor_cli.explain)


@click.command()
@options.files
@click.option(
    "--min",
    "min_score",
    type=float,
    metavar="SCORE",
    help=f"The least adjusted gCor within a group.  [default: {REDUNDANT}]",
)
@click.option(
    "--keep", multiple=True, metavar="NAME", help="Never suggest dropping these columns. Repeatable."
)
@options.target("Keep this column, and those that add to it.")
@click.option("--drop", is_flag=True, help="Print only the columns to drop, one on each line.")
@options.by
@shared(FORMATS["Groups"])
def groups(job: Job) -> None:
    """List groups of columns that carry the same information, and suggest one to keep from each.

    \b
    Examples:
      gcor groups data.csv --min 0.95 --keep price
      gcor groups data.csv --drop > redundant.txt
    """
    if job.arguments.pop("drop", False):
        job = replace(job, outputs=[replace(output, format="drop") for output in job.outputs])
    _run(job, gcor_cli.groups)


@click.command()
@options.files
@options.target("Show what predicts this column.")
@click.option("--select", is_flag=True, help="Also show the steps of gcor select for the target.")
@options.by
@click.option(
    "--values/--no-values", default=True, help="Whether labels and bin edges from the data may appear."
)
@options.together(*(key.option() for key in KEYS.values() if key.name != "target"), options.allow)
@shared(FORMATS["Report"], in_a_pipe="html")
def report(job: Job) -> None:
    """Write one HTML page that opens offline.

    With rules, as for check, it shows their findings too. The exit code does not depend on them.

    \b
    Example:
      gcor report data.csv --target price -o report.html
    """
    # Here a target alone asks for its predictors, and is a rule only with a limit.
    if (target := job.arguments.pop("target", None)) is not None and "max_pred" in job.arguments:
        job.arguments["target"] = [target]
    job.run(gcor_cli.report, target=target, **checklist(job))


def _run(job: Job, call: Callable[..., object], **defaults: Any) -> None:
    for output in job.outputs:
        if "by" in job.arguments and output.format not in FORMATS["ByGroup"]:
            named = "--drop" if output.format == "drop" else f"the format {output.format}"
            raise GcorError(f"--by does not work with {named}.")
    job.run(call, **defaults)
