"""The commands of the gate."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import gcor_cli
from gcor_cli.cli import options
from gcor_cli.cli.job import Job
from gcor_cli.cli.output import Output, say
from gcor_cli.cli.rules import KEYS, take_rules
from gcor_cli.cli.shared import shared
from gcor_cli.core.errors import GcorError
from gcor_cli.core.options import MAX_DRIFT
from gcor_cli.present import FORMATS
lazy from gcor_cli.gate.baseline.file import load
lazy from gcor_cli.gate.baseline.store import locked
lazy from gcor_cli.present import findings, rows
lazy from gcor_cli.present.as_junit import render_error

CHECK_FAILED = 1
BATCH = "file|COLUMN[:hour|day|week|month]"


def checklist(job: Job) -> dict[str, Any]:
    """The arguments of a check, from the flags and the file."""
    arguments, config = job.arguments, job.config
    allow, strict = [*arguments.pop("allow", ()), *config.allow], arguments.pop("strict", config.strict)
    return {"rules": take_rules(arguments, config.rules()), "allow": allow, "strict": strict}


@click.command()
@options.files
@options.together(*(key.option() for key in KEYS.values()), options.allow)
@click.option(
    "--batch", metavar=BATCH, help="Give a verdict for each file, or each value or period of a column."
)
@options.by_option("COLUMN", "Also judge the rows of each value of this column on their own.")
@click.option(
    "--bad-rows",
    type=options.PATH,
    metavar="FILE",
    help="Write the rows that break --determines or --unique to this .csv or .parquet file.",
)
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@shared(FORMATS["Verdict"], in_a_pipe="table")
def check(job: Job) -> int:
    """Hold a table to rules, for CI and cron.

    Exits 0 if it passes, 1 if the data fails, and 2 if it cannot be judged. Rules come from these
    flags and from gcor.toml. With -q, a pass prints nothing.

    \b
    Examples:
      gcor check today.csv --baseline baseline.json -q
      gcor check history.parquet --baseline baseline.json --batch date:week
      gcor check data.csv --unique id --determines zip city --target churned
    """
    rules = checklist(job)
    if not rules["rules"]:
        raise GcorError("No rules to check. Give one, such as --max-gcor 0.95, or put them in gcor.toml.")
    baselines = [rule.baseline_file for rule in rules["rules"] if rule.baseline_file]
    job.require_apart_from(baselines)
    if rows_file := _rows_file(job):
        rows_file.require_apart_from([*job.files, *baselines, *filter(None, [job.config.path])])
    verdict = job.run(
        gcor_cli.check, lambda verdict: job.quiet and not verdict.findings, bad_rows=bool(rows_file), **rules
    )
    if rows_file and rows_file.path and verdict.bad_rows is not None:
        rows_file.write(rows.render(verdict.bad_rows, rows_file.path.suffix))
    if all(output.path for output in job.outputs) and not verdict.passed:
        first = findings.labelled(verdict.findings[0])
        say(f"check failed: {first}. {job.outputs[0].path} has the details.")
    return 0 if verdict.passed else CHECK_FAILED


def _rows_file(job: Job) -> Output | None:
    if (name := job.arguments.pop("bad_rows", None)) is None:
        return None
    if Path(name).suffix.lower() not in (".csv", ".parquet"):
        raise GcorError(f"--bad-rows needs a name that ends in .csv or .parquet, not {name!r}.")
    if any(output.path and output.path.resolve() == Path(name).resolve() for output in job.outputs):
        raise GcorError("--bad-rows and -o name the same file.")
    return Output.of(name, "csv", ("csv",), "csv")


def record_error(arguments: Sequence[str], message: str) -> None:
    """Puts the error in a check's JUnit files, or CI would show the last run's pass."""
    given = check.make_context(
        "check", list(arguments), resilient_parsing=True, ignore_unknown_options=True
    ).params
    with suppress(GcorError, OSError):
        for output in Output.each_of(
            given["output"] or (), given["output_format"], FORMATS["Verdict"], "table"
        ):
            if output.path and output.format == "junit" and not _holds_other_content(output.path):
                output.write(render_error(message))


def _holds_other_content(path: Path) -> bool:
    """The error may be that -o names an input."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool((start := file.read(200)) and b"<testsuite" not in start)


@click.command()
@options.files
@click.option(
    "--batch", metavar=BATCH, help="Take each file, or each value or period of a column, as a batch."
)
@options.by_option("COLUMN", "Also learn each value of this column on its own.")
@click.option("--append", is_flag=True, help="Add the batches to the baseline that -o names.")
@click.option(
    "--forget",
    multiple=True,
    metavar="COLUMN",
    help="Accept a change in this column of the baseline that -o names. Repeatable.",
)
@click.option(
    "--window",
    type=int,
    metavar="N",
    help="Keep the latest N batches.  [default: 60, or all that are first given]",
)
@click.option("--replace", is_flag=True, help="Overwrite the baseline that -o names, and lose its history.")
@click.option(
    "--save-labels",
    is_flag=True,
    help="Save the common labels, so that a finding can name one that has gone.",
)
@shared(FORMATS["Baseline"], in_a_pipe="json")
def baseline(job: Job) -> None:
    """Learn what is usual for a table, for later checks.

    The file holds names and statistics but no values, so it is safe to commit.

    \b
    Examples:
      gcor baseline history.parquet --batch date:day -o baseline.json
      gcor baseline today.csv --append -o baseline.json
      gcor baseline --forget price -o baseline.json
    """
    is_appended, is_replaced = job.arguments.pop("append", False), job.arguments.pop("replace", False)
    forget, first = job.arguments.get("forget"), job.outputs[0].file
    if is_appended or forget:
        if first is None:
            raise GcorError(
                f"--{'append' if is_appended else 'forget'} changes a baseline. Name its file with -o."
            )
        if is_replaced:
            raise GcorError(
                "--replace starts a baseline again, so it goes with neither --append nor --forget."
            )
        job.arguments["append"] = first
    job.require_apart_from([*job.files, *filter(None, [job.config.path])])
    with ExitStack() as stack:
        # From before the old one is read, so that two runs at once take turns.
        files = [
            stack.enter_context(locked(path))
            for path in sorted(filter(None, (own.file for own in job.outputs)))
        ]
        job = replace(job, outputs=[output for output in job.outputs if not output.file])
        if first and forget and not is_appended and not job.has_files:
            job.write(made := load(first).forgetting(forget))
        else:
            made = job.run(gcor_cli.baseline)
        for file in () if is_replaced else files:
            file.require_no_loss(made)
        for file in files:
            file.write(made)
    # The reader's notes may quote values, so the file does not hold them.
    for note in made.run.notes if made.run and not job.quiet else ():
        say(f"note: {note}")


@click.command()
@click.argument("files", nargs=2, metavar="OLD NEW", type=options.PATH)
@click.option(
    "--max-drift",
    type=float,
    metavar="SCORE",
    help=f"List the pairs that moved by more than this.  [default: {MAX_DRIFT}]",
)
@shared(FORMATS["Diff"])
def diff(job: Job) -> None:
    """List what changed between two tables or baselines, largest first.

    \b
    Example:
      gcor diff baseline.json today.csv --max-drift 0.05
    """
    job.run(lambda files, **arguments: gcor_cli.diff(*files, **arguments))
