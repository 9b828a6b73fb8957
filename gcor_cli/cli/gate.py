"""The commands of the gate."""

import re
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import gcor_cli
from gcor_cli.cli import options
from gcor_cli.cli.helping import Command
from gcor_cli.cli.job import Job
from gcor_cli.cli.output import Output, say
from gcor_cli.cli.rules import KEYS, take_rules
from gcor_cli.cli.shared import OF_THE_GATE, shared
from gcor_cli.core.errors import GcorError
from gcor_cli.core.options import MAX_DRIFT
from gcor_cli.present import EXTENSIONS, FORMATS, render
lazy from gcor_cli.gate.baseline.file import load
lazy from gcor_cli.gate.baseline.store import locked
lazy from gcor_cli.gate.results import Verdict
lazy from gcor_cli.present import findings, rows

CHECK_FAILED, COULD_NOT_RUN = 1, 2
# What some format of a verdict holds, so that no other file is overwritten.
OF_A_VERDICT = re.compile(
    rb'<testsuite|content="gcor check"|"verdict":\{"line"|^  "passed": '
    rb"|\Arule,name,severity|^\W*(Passed|Failed|Could not run):",
    re.MULTILINE,
)
BATCH = "file|COLUMN[:day]"


def checklist(job: Job) -> dict[str, Any]:
    """The arguments of a check, from the flags and the file."""
    arguments, config = job.arguments, job.config
    allow, strict = [*arguments.pop("allow", ()), *config.allow], arguments.pop("strict", config.strict)
    return {"rules": take_rules(arguments, config.rules()), "allow": allow, "strict": strict}


rule_options = options.together(*(key.option() for key in KEYS.values()), options.allow)
strict = click.option("--strict", is_flag=True, help="Fail on warnings too.")
no_values = click.option("--no-values", is_flag=True, help="Keep values out of an HTML page.")


def for_the_page(job: Job) -> Job:
    with_values = not job.arguments.pop("no_values", False)
    given = {name: value for name, value in job.given.items() if name != "no_values"}
    return replace(job, given=given, fitted=lambda verdict, _: replace(verdict, with_values=with_values))


def exit_code(verdict: Verdict) -> int:
    return COULD_NOT_RUN if any(own.error for own in verdict.parts) else 0 if verdict.passed else CHECK_FAILED


def say_where(job: Job, verdict: Verdict) -> None:
    """If nothing was printed of a failure."""
    if all(output.path for output in job.outputs) and not verdict.passed:
        first = findings.labelled(verdict.findings[0]) if verdict.findings else findings.verdict_line(verdict)
        say(f"check failed: {first}. {job.outputs[0].path} has the details.")


@click.command(cls=Command)
@options.files
@rule_options
@click.option("--batch", metavar=BATCH, help="Give a verdict for each file, value or period.")
@options.by_option("COLUMN", "Also judge the rows of each value on their own.")
@click.option(
    "--bad-rows",
    type=options.PATH,
    metavar="FILE",
    help="Write the rows that break an exact rule.",
)
@options.together(strict, no_values)
@shared(FORMATS["Verdict"], in_a_pipe="table")
def check(job: Job) -> int:
    """Hold a table to rules, for CI and cron.

    Exits 0 if it passes, 1 if the data fails, and 2 if it cannot be judged. Rules come from these
    flags and from gcor.toml. It changes no baseline.

    \b
    Examples:
      gcor check today.csv --baseline baseline.json -q
      gcor check history.parquet --baseline baseline.json --batch date:week
      gcor check data.csv --unique id --determines zip city --target churned
    """
    job, rules = for_the_page(job), checklist(job)
    if not rules["rules"]:
        raise GcorError("No rules to check. Give one, such as --max-gcor 0.95, or put them in gcor.toml.")
    baselines = [rule.baseline_file for rule in rules["rules"] if rule.baseline_file]
    job.require_apart_from(baselines)
    if rows_file := bad_rows_file(job):
        rows_file.require_apart_from([*job.files, *baselines, *filter(None, [job.config.path])])
    verdict = job.run(gcor_cli.check, job.is_silent, bad_rows=bool(rows_file), **rules)
    if rows_file and rows_file.path and verdict.bad_rows is not None:
        rows_file.write(rows.render(verdict.bad_rows, rows_file.path.suffix))
    say_where(job, verdict)
    return exit_code(verdict)


def bad_rows_file(job: Job) -> Output | None:
    if (name := job.arguments.pop("bad_rows", None)) is None:
        return None
    if Path(name).suffix.lower() not in (".csv", ".parquet"):
        raise GcorError(f"--bad-rows needs a name that ends in .csv or .parquet, not {name!r}.")
    if any(output.path and output.path.resolve() == Path(name).resolve() for output in job.outputs):
        raise GcorError("--bad-rows and -o name the same file.")
    return Output.of(name, "csv", ("csv",), "csv")


def record_error(command: click.Command, arguments: Sequence[str], message: str) -> None:
    """Puts the error in the command's files, or they would show the last run's verdict."""
    given = command.make_context(
        command.name, list(arguments), resilient_parsing=True, ignore_unknown_options=True
    ).params
    names = given["output"] or ()
    for name in names:
        with suppress(GcorError, OSError):
            is_by_extension = len(names) > 1 and Path(name).suffix.lower() in EXTENSIONS
            output = Output.of(
                name, None if is_by_extension else given["output_format"], FORMATS["Verdict"], "table"
            )
            # The error may be that -o names a baseline that is yet to be made.
            is_refused = str(output.path) in message and "would be overwritten" in message
            if output.file and not is_refused and not _holds_other_content(output.file):
                output.write(
                    render(
                        replace(Verdict.of_error(message), with_values=not given.get("no_values")),
                        output.format,
                    )
                )


def _holds_other_content(path: Path) -> bool:
    """The error may be that -o names an input."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(2**24)
    return bool(start) and not OF_A_VERDICT.search(start)


@click.command(cls=Command)
@options.files
@click.option(
    "--batch",
    metavar=BATCH,
    help="Take each file, or each value, hour, day, week or month of a column, as a batch.",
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
@shared(FORMATS["Baseline"], in_a_pipe="json", takes=OF_THE_GATE)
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


@click.command(cls=Command)
@click.argument("files", nargs=2, metavar="OLD NEW", type=options.PATH)
@click.option(
    "--max-drift",
    type=float,
    metavar="SCORE",
    help=f"List the pairs that moved by more than this.  [default: {MAX_DRIFT}]",
)
@shared(FORMATS["Diff"], takes=OF_THE_GATE)
def diff(job: Job) -> None:
    """List what changed between two tables or baselines, largest first.

    \b
    Example:
      gcor diff baseline.json today.csv --max-drift 0.05
    """
    job.run(lambda files, **arguments: gcor_cli.diff(*files, **arguments))
