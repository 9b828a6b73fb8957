"""The command that lists a table's formulas, keys and lookups."""

import click

import gcor_cli
from gcor_cli.cli import options
from gcor_cli.cli.gate import bad_rows_file
from gcor_cli.cli.helping import Command
from gcor_cli.cli.job import Job
from gcor_cli.cli.shared import OF_THE_GATE, shared
from gcor_cli.present import FORMATS
lazy from gcor_cli.present import rows

# It bins and scores nothing.
TAKES = OF_THE_GATE - {"k", "cell_size", "missing", "estimator", "min_support", "engine"}


@click.command(cls=Command)
@options.files
@click.option("--bad-rows", type=options.PATH, metavar="FILE", help="Write the rows that break a fact.")
@shared(FORMATS["Structure"], takes=TAKES)
def structure(job: Job) -> None:
    """List the formulas, copies, keys and lookups that hold in all the rows, or nearly all.

    \b
    Examples:
      gcor structure data.csv
      gcor structure data.csv --bad-rows exceptions.csv
    """
    if rows_file := bad_rows_file(job):
        rows_file.require_apart_from([*job.files, *filter(None, [job.config.path])])
    found = job.run(gcor_cli.structure, bad_rows=bool(rows_file))
    if rows_file and rows_file.path and found.bad_rows is not None:
        rows_file.write(rows.render(found.bad_rows, rows_file.path.suffix))
