"""The commands for looking at a table."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from typing import Any, get_args

import click

import gcor_cli
from gcor_cli.cli import options
from gcor_cli.cli.gate import checklist
from gcor_cli.cli.helping import Command
from gcor_cli.cli.job import Job
from gcor_cli.cli.rules import KEYS
from gcor_cli.cli.shared import shared
from gcor_cli.core.errors import GcorError
from gcor_cli.core.options import DEFAULTS, FLAGS, REDUNDANT, SHOWN_LAGS, TOP_PAIRS, Measure, Order
from gcor_cli.present import FORMATS, IMAGE_FORMATS, Format, class_of

VIEWS = {"table", *IMAGE_FORMATS}
# These have a place for a matrix's top pairs, and for the pairs on which groups differ.
WITH_HIGHLIGHTS = {"table", "json"}
# The fewest characters that a cell of the matrix takes.
NARROWEST_CELL = 3

by = click.option(
    "--by",
    metavar="NAME",
    multiple=True,
    help="Give the result for each group of rows: by a column, date:month or age:5 bins. Repeatable.",
)


@click.command(cls=Command)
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
@by
@shared(FORMATS["Matrix"])
def matrix(job: Job) -> None:
    """Show the matrix of one measure, and the top pairs.

    \b
    Examples:
      gcor matrix data.csv --measure pred
      gcor data.parquet --exclude 'raw_*' -o matrix.csv
      gcor data.csv --order cluster -o matrix.png
    """
    is_on_screen = all(output.is_terminal and output.format == "table" for output in job.outputs)
    _run(
        job,
        gcor_cli.matrix,
        most_columns=shutil.get_terminal_size().columns // NARROWEST_CELL if is_on_screen else None,
        top=TOP_PAIRS if job.formats & WITH_HIGHLIGHTS else 0,
        fold="table" in job.formats and "by" not in job.arguments,
        brief=job.formats == {"table"},
    )


@click.command(cls=Command)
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
@click.option("--via", is_flag=True, help="Name the column that accounts for a pair, and what remains.")
@click.option(
    "--lags", type=int, metavar="N", help="Score each pair at its best lag, of up to N steps in time."
)
@by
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
        # A view lists only the top pairs, even if another output needs them all.
        job = _in_views(job, lambda listed: listed.head(TOP_PAIRS))
    top = TOP_PAIRS if job.formats <= VIEWS else None
    _run(
        job,
        gcor_cli.pairs,
        top=top,
        contrasts=bool(job.formats & WITH_HIGHLIGHTS),
        brief=job.formats == {"table"},
    )


def _in_views(job: Job, change: Callable[[Any], object]) -> Job:
    """Changes the result, or each group's, for the formats that people look at."""

    def fitted(result: Any, output_format: Format) -> object:
        if output_format in VIEWS and class_of(result) == "ByGroup":
            return replace(result, groups={label: change(own) for label, own in result.groups.items()})
        return change(result) if output_format in VIEWS else result

    return replace(job, fitted=fitted)


@click.command(cls=Command)
@options.files
@options.target("The column to predict.", required=True)
@click.option(
    "--top", type=int, metavar="N", help="Choose at most N.  [default: while one adds more than chance]"
)
@by
@shared(FORMATS["Selection"], takes=DEFAULTS.keys() - {"scheduler"})
def select(job: Job) -> None:
    """Choose predictors one by one, by what each adds to those already chosen.

    \b
    Examples:
      gcor select data.csv --target price --top 8
      gcor select data.csv --target churned --format names > features.txt
    """
    _run(job, gcor_cli.select)


@click.command(cls=Command)
@options.files
@by
@shared(FORMATS["Columns"], takes=DEFAULTS.keys() - {"given", "time", "unit"})
def columns(job: Job) -> None:
    """Show how each column was read and binned, or why it is skipped.

    \b
    Example:
      gcor columns export.csv --encoding cp1252
    """
    _run(job, gcor_cli.columns)


@click.command(cls=Command)
@options.files
@click.argument("x")
@click.argument("y")
@click.option("--details", is_flag=True, help="Also show the driving cells, other measures, and other k.")
@click.option("--lags", type=int, metavar="N", help=f"Show lags of up to N steps.  [default: {SHOWN_LAGS}]")
@by
@shared(FORMATS["Explanation"])
def explain(job: Job) -> None:
    """Show one pair: its scores and its grid.

    \b
    Example:
      gcor explain data.csv temperature energy
    """
    _run(job, gcor_cli.explain)


@click.command(cls=Command)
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
@click.option("--details", is_flag=True, help="Also show the tree in which all the columns join.")
@by
@shared(FORMATS["Groups"], takes=DEFAULTS.keys() - {"time", "unit"})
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


@click.command(cls=Command)
@options.files
@options.target("Show what predicts this column.")
@click.option("--select", is_flag=True, help="Also show the steps of gcor select for the target.")
@by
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
    if job.arguments.pop("details", False):
        job = _in_views(job, lambda result: replace(result, is_detailed=True))
    job.run(call, **defaults)
